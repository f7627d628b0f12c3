// Bench measures cairn beside its peers, prints each ratio with its target, and fails if one is missed.
// docs/benchmarks.md gives the methods.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
)

// A benchmark needs the programs that it names, and reports one or more rows.
type benchmark struct {
	name  string
	peers []string
	run   func(*bench)
}

var benchmarks = []benchmark{
	{"import", []string{"restic"}, importGoTree},
	{"copy", nil, importBesideCopy},
	{"read", []string{"zstd"}, readInOrder},
	{"random", nil, readAtRandom},
	{"cached", nil, readCached},
	{"stat", nil, statWarm},
	{"sweep", []string{"zstd"}, sweepReads},
	{"insert", nil, insertAndImport},
	{"history", nil, history},
	{"merge", nil, diffAndMerge},
	{"subtree", nil, subtrees},
	{"snapshots", nil, readAfterSnapshots},
	{"directory", nil, addToADirectory},
	{"forks", nil, forksAndCollection},
	{"again", []string{"git"}, importAgain},
	{"guest-compute", nil, guestComputes},
	{"guest-start", nil, guestStarts},
	{"guest-walk", nil, guestWalks},
	{"guest-create", nil, guestCreates},
	{"shell-tree", []string{"bash"}, shellOnTheGoTree},
	{"shell-sort", []string{"bash"}, shellSorts},
	{"grep", []string{"rg"}, grepAndGlob},
	{"commands", nil, commands},
	{"mcp", []string{"npm"}, toolsOverMCP},
	{"lines", nil, linesOfALog},
	{"search", []string{"rg"}, rankedSearch},
	{"ranking", nil, ranking},
	{"mount-tree", []string{"tar", "fusermount3"}, treeOnAMount},
	{"mount-read", []string{"fusermount3"}, readOnAMount},
	{"remote-tree", []string{"restic", "weed"}, pushAndPull},
	{"remote-small", []string{"weed"}, smallTransfers},
	{"remote-big", []string{"weed"}, middleOfALazyFile},
	{"remote-fleet", []string{"weed"}, fleetCosts},
	{"load", nil, manyClients},
	{"files", nil, tenTimesTheFiles},
	{"bytes", nil, tenTimesTheBytes},
	{"budget", nil, onASmallMachine},
}

// bench is one run. Its helpers end the run on any error, by a panic that run recovers.
type bench struct {
	ctx    context.Context
	dir    string
	out    string // for files to keep
	missed int
	big    *bigFile
	guest  *guest
	bucket *bucket
}

type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	only := flag.String("only", "", "run the benchmarks whose names match this `regexp`")
	dir := flag.String("dir", "", "work below this `directory`, which needs 16 GiB free (default: the temporary one)")
	out := flag.String("out", "bin", "write the read sweep's JSON and chart in this `directory`")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	child := flag.String(childFlag, "", "be the process whose cost is measured, with this `budget:directory`")
	flag.Parse()
	defer func() {
		if p := recover(); p != nil {
			f, ok := p.(failure)
			if !ok {
				panic(p)
			}
			err = f.error
		}
	}()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if *child != "" {
		measuredChild(&bench{ctx: ctx, dir: *dir}, *child)
		return nil
	}

	chosen := choose(must(regexp.Compile(*only)))
	b := &bench{ctx: ctx, dir: must(filepath.Abs(must(os.MkdirTemp(*dir, "cairn-bench")))), out: *out}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	defer b.stopServer()
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	fmt.Printf("%s, %s/%s, %d cores. Times are medians, with the page cache warm.\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	for _, bm := range chosen {
		if !slices.Contains(bm.peers, "weed") {
			b.stopServer()
		}
		bm.run(b)
	}
	if b.missed > 0 {
		return fmt.Errorf("%d missed", b.missed)
	}
	return nil
}

func choose(only *regexp.Regexp) (chosen []benchmark) {
	var missing []string
	for _, bm := range benchmarks {
		if !only.MatchString(bm.name) {
			continue
		}
		chosen = append(chosen, bm)
		for _, peer := range bm.peers {
			if _, err := exec.LookPath(peer); err != nil && !slices.Contains(missing, peer) {
				missing = append(missing, peer)
			}
		}
	}
	if names := strings.Join(missing, " "); names != "" {
		check(fmt.Errorf("peers are missing: %s; install them with apt-get or brew, where weed is conda-forge's or brew's seaweedfs", names))
	}
	if chosen == nil {
		check(fmt.Errorf("no benchmark matches %q", only))
	}
	return chosen
}

func (b *bench) atMost(work string, got, target float64, unit, detail string) {
	b.row(got <= target, work, got, target, unit, detail)
}

func (b *bench) atLeast(work string, got, target float64, unit, detail string) {
	b.row(got >= target, work, got, target, unit, detail)
}

func (b *bench) row(met bool, work string, got, target float64, unit, detail string) {
	verdict := "ok"
	if !met {
		verdict = "MISSED"
		b.missed++
	}
	fmt.Printf("%-6s  %-34s %7.3f %-10s target %-5v %s\n", verdict, work, got, unit, target, detail)
}
