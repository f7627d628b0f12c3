package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs/search"
)

// absent is a word that the Go tree lacks.
const absent = "Zyxqwvjk_plugh"

// A finder returns the number of its results.
type finder func(*host.Workspace) int

// ripgrep returns how many lines it prints in the Go tree.
func (b *bench) ripgrep(dir string, args ...string) int {
	cmd := b.command("rg", append(append([]string{"--no-config", "-uu"}, args...), ".")...)
	cmd.Dir = dir
	return bytes.Count(must(cmd.Output()), []byte{'\n'})
}

// raceRipgrep times find twice in each round, in a store that has just been opened: at once, and after prime, which
// loads the directories and what is derived, and next to no chunk. With isExact, the counts must agree.
func (b *bench) raceRipgrep(work string, target float64, isExact bool, prime, find finder, args ...string) {
	var first, ours, theirs times
	var got, want int
	dir := b.goTree()
	for range 11 {
		b.withHost("find", func(h *host.Host) {
			w := must(h.Workspace("w"))
			first.add(func() { find(w) })
		})
		b.withHost("find", func(h *host.Host) {
			w := must(h.Workspace("w"))
			prime(w)
			theirs.add(func() { want = b.ripgrep(dir, args...) })
			ours.add(func() { got = find(w) })
		})
		if isExact && got != want || got == 0 {
			check(fmt.Errorf("%s gives %d results, and ripgrep %d", work, got, want))
		}
	}
	round := func(ts times) time.Duration { return ts.median().Round(100 * time.Microsecond) }
	b.atMost(work, ours.over(theirs), target, "of ripgrep",
		fmt.Sprintf("%v; ripgrep %v. Just after opening: %v, or %.2f", round(ours), round(theirs), round(first), first.over(theirs)))
}

func (b *bench) grep(q search.GrepQuery) finder {
	return func(w *host.Workspace) (n int) {
		for line, err := range search.Grep(b.ctx, w.Files, q) {
			if check(err); !line.Binary {
				n++
			}
		}
		return n
	}
}

// goTreeToFind has the Go tree in the store "find", and prints what its first search costs.
func (b *bench) goTreeToFind(what string, first finder) (before, after float64) {
	if version := strings.Fields(b.output("rg", "--version"))[1]; !strings.HasPrefix(version, "15.") {
		check(fmt.Errorf("the targets are for ripgrep 15, and this is %s; conda-forge and Homebrew have it", version))
	}
	check(os.RemoveAll(b.path("find")))
	b.withHost("find", func(h *host.Host) { must(h.Create(b.ctx, "w", b.goTree(), nil)) })
	var took times
	before = b.diskUsed(b.path("find"))
	b.withHost("find", func(h *host.Host) { took.add(func() { first(must(h.Workspace("w"))) }) })
	after = b.diskUsed(b.path("find"))
	fmt.Printf("The first %s takes %v, and the store goes from %.1f to %.1f MiB.\n", what, took[0].Round(time.Millisecond), before/mib, after/mib)
	return before, after
}

func grepAndGlob(b *bench) {
	prime := b.grep(search.GrepQuery{Pattern: absent})
	b.goTreeToFind("grep", prime)
	for _, c := range []struct {
		pattern string
		fold    bool
		target  float64
	}{{"ErrShortWrite", false, 0.25}, {"deadline", true, 0.5}, {"TODO|FIXME|XXX", false, 1}, {"[A-Z]{4,}_[0-9]{3}", false, 3}} {
		args := []string{"-n", c.pattern}
		if c.fold {
			args = []string{"-n", "-i", c.pattern}
		}
		b.raceRipgrep("grep "+strings.Join(args[1:], " "), c.target, true, prime, b.grep(search.GrepQuery{Pattern: c.pattern, IgnoreCase: c.fold}), args...)
	}
	const glob = "**/*_test.go"
	b.raceRipgrep("glob "+glob, 1, true, prime, func(w *host.Workspace) (n int) {
		for _, err := range search.Glob(b.ctx, w.Files, glob) {
			check(err)
			n++
		}
		return n
	}, "--files", "-g", glob)
}

func rankedSearch(b *bench) {
	rank := func(text string) finder {
		return func(w *host.Workspace) int {
			return len(must(search.Rank(b.ctx, w.Files, search.RankQuery{Text: text})).Hits)
		}
	}
	before, after := b.goTreeToFind("ranked search", rank("zyxqwvjk"))
	b.atMost("Its index", after/before-1, 0.5, "of the store", "")
	b.raceRipgrep("Ranked search, three words", 0.5, false, rank("zyxqwvjk"), rank("connection deadline exceeded"), "-n", "deadline")
}
