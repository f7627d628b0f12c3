package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/search"
)

const (
	childFlag = "child"
	hugeSize  = 10 * gib
	budget    = 128 // MiB, of a small machine
	// sameMemory allows for where the garbage collector happens to be.
	sameMemory = 1.15
)

// A cost is what a child took to import a directory, read all of it and grep it.
type cost struct {
	Import, Read, Grep time.Duration
	PeakMiB            float64
}

func (c cost) total() time.Duration { return c.Import + c.Read + c.Grep }

func (c cost) String() string {
	return fmt.Sprintf("import %.2fs, read %.2fs, grep %.2fs, %.0f MiB", c.Import.Seconds(), c.Read.Seconds(), c.Grep.Seconds(), c.PeakMiB)
}

func (b *bench) costOf(dir string, memory int64) (c cost) {
	check(b.command("sync").Run())
	check(json.Unmarshal([]byte(b.output(must(os.Executable()), "-"+childFlag, fmt.Sprint(memory, ":", dir), "-dir", b.dir)), &c))
	check(os.RemoveAll(b.path("child-store")))
	return c
}

// measuredChild does the work in a process of its own, and prints its cost. Upkeep is off, since only the
// larger side would last until it began.
func measuredChild(b *bench, budgetAndDir string) {
	budget, dir, _ := strings.Cut(budgetAndDir, ":")
	h := must(host.Open(b.path("child-store"), &host.Options{Upkeep: -1, Store: store.Options{Memory: must(strconv.ParseInt(budget, 10, 64))}}))
	var took times
	var w *host.Workspace
	took.add(func() { w = must(h.Create(b.ctx, "w", dir, nil)) })
	took.add(func() {
		check(fs.WalkDir(w.FS(), ".", func(path string, d fs.DirEntry, err error) error {
			if err != nil || !d.Type().IsRegular() {
				return err
			}
			f := must(w.Open(path))
			readAll(f, must(d.Info()).Size())
			return f.Close()
		}))
	})
	took.add(func() {
		for _, err := range search.Grep(b.ctx, w.Files, search.GrepQuery{Pattern: `0x[0-9]{8},$`}) {
			check(err)
		}
	})
	check(h.Close())
	check(json.NewEncoder(os.Stdout).Encode(cost{took[0], took[1], took[2], procMiB("/proc/self/status", "VmHWM")}))
}

// tenfold compares the middle ones of three rounds.
func (b *bench) tenfold(what, small, large string) (peak float64) {
	var costs [2][]cost
	for range 3 {
		for side, dir := range []string{small, large} {
			costs[side] = append(costs[side], b.costOf(dir, 0))
		}
	}
	for _, rounds := range costs {
		slices.SortFunc(rounds, func(a, b cost) int { return cmp.Compare(a.total(), b.total()) })
	}
	one, ten := costs[0][1], costs[1][1]
	b.atMost("Ten times the "+what, float64(ten.total())/float64(one.total()), 12, "of time", fmt.Sprintf("%v; a tenth: %v", ten, one))
	b.atMost("Its memory", ten.PeakMiB/one.PeakMiB, sameMemory, "of memory", "")
	return ten.PeakMiB
}

// hugeFile is 10 GiB of text, alone in a directory.
func (b *bench) hugeFile() (dir string) {
	if dir = b.path("huge"); os.Mkdir(dir, 0o755) == nil {
		b.writeText(dir+"/text", hugeSize)
	}
	return dir
}

func tenTimesTheBytes(b *bench) {
	if !hasProc("Ten times the bytes") {
		return
	}
	small := b.path("tenth")
	check(errors.Join(os.Mkdir(small, 0o755), os.Link(b.bigFile().path, small+"/text")))
	b.atMost("Import, read and grep 10 GiB", b.tenfold("bytes", small, b.hugeFile()), 400, "MiB peak", "")
}

// tenTimesTheFiles makes copies of the Go tree whose letters are shifted, so that they share no chunk.
func tenTimesTheFiles(b *bench) {
	if !hasProc("Ten times the files") {
		return
	}
	top, tree := b.path("trees"), os.DirFS(b.goTree())
	check(fs.WalkDir(tree, ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		data := must(fs.ReadFile(tree, path))
		for i := range 10 {
			to := filepath.Join(top, fmt.Sprint(i), path)
			check(errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, 0o644)))
			for i, c := range data {
				if 'a' <= c && c <= 'w' {
					data[i] = 'a' + (c-'a'+1)%('x'-'a')
				}
			}
		}
		return nil
	}))
	b.tenfold("files", top+"/0", top)
	one, ten := b.costOf(top+"/0", budget*mib), b.costOf(top, budget*mib) // where one tree fills more of the caches
	b.atMost("Its memory, on a budget", ten.PeakMiB/one.PeakMiB, sameMemory, "of memory", fmt.Sprintf("%v; a tenth: %v", ten, one))
	b.grepOfTenTrees(top)
	check(os.RemoveAll(top))
}

// grepOfTenTrees has filters that do not fit in memory.
func (b *bench) grepOfTenTrees(dir string) {
	const word = "ErrShortWrite"
	var ours, theirs times
	b.withHost("ten", func(h *host.Host) {
		w, find := must(h.Create(b.ctx, "w", dir, nil)), b.grep(search.GrepQuery{Pattern: word})
		find(w)
		find(w) // one search makes filters for only a GiB
		for range 11 {
			var got, want int
			theirs.add(func() { want = b.ripgrep(dir, "-n", word) })
			if ours.add(func() { got = find(w) }); got != want {
				check(fmt.Errorf("grep gives %d results, and ripgrep %d", got, want))
			}
		}
	})
	b.atMost("grep them for a rare word", ours.over(theirs), 1, "of ripgrep", fmt.Sprintf("%v; ripgrep %v", ours.median().Round(time.Millisecond), theirs.median().Round(time.Millisecond)))
	check(os.RemoveAll(b.path("ten")))
}

// onASmallMachine counts the client, the store process and the workers together.
func onASmallMachine(b *bench) {
	if !hasProc("A small machine") {
		return
	}
	check(os.MkdirAll(b.path("bin"), 0o755))
	executable := b.build("cmd/cairn", "bin/cairn")
	b.build("wasi/internal/guests/wreck", "bin/wreck.wasm", "GOOS=wasip1", "GOARCH=wasm")
	demo := filepath.Join(b.output("go", "list", "-m", "-f", "{{.Dir}}", module), "docs", "demo.sh")
	for _, step := range []struct {
		work string
		args []string
	}{
		{"The demo, on a budget", []string{"sh", demo, b.goTree() + "/net"}},
		{"Import 10 GiB, on it", []string{executable, "create", "w", "--from", b.hugeFile()}},
		{"Read that, on it", []string{executable, "cat", "w", "/text"}},
	} {
		cmd := b.command(step.args[0], step.args[1:]...)
		cmd.Dir, cmd.Env = b.dir, append(os.Environ(), fmt.Sprintf("CAIRN_MEMORY=%dMiB", budget), "CAIRN_STORE="+b.path("small"), "CAIRN_IDLE=5s")
		var took times
		peak := peakOfAll(executable, func() { took.add(func() { check(cmd.Run()) }) })
		b.atMost(step.work, peak, budget, "MiB peak", took.median().Round(100*time.Millisecond).String())
	}
	check(errors.Join(b.command(executable, "stop", "--store", b.path("small")).Run(), os.RemoveAll(b.path("small"))))
}
