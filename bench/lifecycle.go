package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs/search"
)

// forksAndCollection measures the disk with the store closed, but for the last time.
func forksAndCollection(b *bench) {
	dir := b.path("forks")
	b.withHost("forks", func(*host.Host) {})
	empty := b.diskUsed(dir)
	b.withHost("forks", func(h *host.Host) { must(h.Create(b.ctx, "go", b.goTree(), nil)) })
	imported := b.diskUsed(dir)
	b.withHost("forks", func(h *host.Host) {
		w := must(h.Workspace("go"))
		var sources []string
		for match, err := range search.Glob(b.ctx, w.Files, "**/*.go") {
			sources = append(sources, must(match, err))
		}
		for i := range 1000 {
			fork := must(w.Fork("", fmt.Sprint("fork-", i), nil))
			check(fork.Append(b.ctx, sources[i*len(sources)/1000], strings.NewReader(fmt.Sprintln("// edited in fork", i))))
		}
	})
	full := b.diskUsed(dir)
	b.atMost("1,000 forks, one edit each", (full-imported)/mib, 64, "MiB", fmt.Sprintf("on the Go tree's %.1f MiB", imported/mib))

	b.withHost("forks", func(h *host.Host) {
		for _, name := range must(h.List()) {
			check(h.Drop(name, &host.DropOptions{Force: true}))
		}
		start := time.Now()
		must(h.Collect(b.ctx))
		took, left := time.Since(start), b.diskUsed(dir)
		b.atMost("Left after drop and gc", 100*(left-empty)/(full-empty), 5, "%",
			fmt.Sprintf("%.1f MiB to %.1f in %v; an empty store has %.1f", full/mib, left/mib, took.Round(time.Millisecond), empty/mib))
	})
}

func importAgain(b *bench) {
	work, repo := b.path("checkout"), b.path("checkout.git") // apart, so that both look at the same files
	check(b.command("cp", "-a", b.goTree(), work).Run())
	git := func(args ...string) string {
		return b.output("git", append([]string{"--git-dir", repo, "--work-tree", work, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"}, args...)...)
	}
	time.Sleep(2 * time.Second) // or both would take the files for ones that may still be changing
	git("init", "-q")
	git("add", "-Af")
	git("commit", "-qm", "all")
	b.withHost("again", func(h *host.Host) {
		first := must(must(h.Create(b.ctx, "first", work, nil)).Usage())
		var ours, theirs times
		for round := range 31 {
			theirs.add(func() { expect(git("status", "--porcelain") == "") })
			ours.add(func() { expect(must(must(h.Create(b.ctx, fmt.Sprint("again-", round), work, nil)).Usage()) == first) })
		}
		b.atMost("Import the Go tree again", ours.over(theirs), 2, "of git", fmt.Sprintf("%v; git status %v", ours.short(), theirs.short()))
	})
	check(os.RemoveAll(work))
}
