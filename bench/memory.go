package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs/search"
)

const (
	childFlag = "child"
	hugeSize  = 10 * gib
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
	return fmt.Sprintf("import %.1fs, read %.1fs, grep %.1fs, %.0f MiB", c.Import.Seconds(), c.Read.Seconds(), c.Grep.Seconds(), c.PeakMiB)
}

func (b *bench) costOf(dir string) (c cost) {
	check(b.command("sync").Run())
	check(json.Unmarshal([]byte(b.output(must(os.Executable()), "-"+childFlag, dir, "-dir", b.dir)), &c))
	check(os.RemoveAll(b.path("child-store")))
	return c
}

// measuredChild does the work in a process of its own, and prints its cost.
func measuredChild(b *bench, dir string) {
	var took times
	b.withHost("child-store", func(h *host.Host) {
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
	})
	check(json.NewEncoder(os.Stdout).Encode(cost{took[0], took[1], took[2], procMiB("/proc/self/status", "VmHWM")}))
}

// tenfold compares the medians of three rounds.
func (b *bench) tenfold(what, small, large string) (peak float64) {
	var costs [2]cost
	var took [2]times
	for range 3 {
		for side, dir := range []string{small, large} {
			c := b.costOf(dir)
			c.PeakMiB = max(c.PeakMiB, costs[side].PeakMiB)
			costs[side], took[side] = c, append(took[side], c.total())
		}
	}
	b.atMost("Ten times the "+what, took[1].over(took[0]), 12, "of time", fmt.Sprintf("%v; a tenth: %v", costs[1], costs[0]))
	b.atMost("Its memory", costs[1].PeakMiB/costs[0].PeakMiB, sameMemory, "of memory", "")
	return costs[1].PeakMiB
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
	check(os.RemoveAll(top))
}

// onASmallMachine counts the client, the store process and the workers together.
func onASmallMachine(b *bench) {
	const budget = 128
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
