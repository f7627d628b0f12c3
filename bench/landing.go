package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

func (ts *times) short() time.Duration {
	m := ts.median()
	for _, unit := range []time.Duration{time.Millisecond, time.Microsecond} {
		if m >= 100*unit {
			return m.Round(unit)
		}
	}
	return m.Round(10 * time.Nanosecond)
}

func diffAndMerge(b *bench) {
	sizes := [2]int{1000, 100_000}
	b.withHost("merge", func(h *host.Host) {
		workspaces := [2]*host.Workspace{b.populate(h, sizes[0]), b.populate(h, sizes[1])}
		var diffs, merges [2]times
		for round := range 101 {
			for side, w := range workspaces {
				change := func(w *host.Workspace, from, to int) {
					for i := from; i < to; i++ {
						check(w.WriteFile(fileName((round*11+i)*7919%sizes[side]), fmt.Appendf(nil, "%0999d\n", -round), 0o644))
					}
					check(w.Sync())
				}
				fork := must(w.Fork("", fmt.Sprint(w.Name(), "-", round), nil))
				change(fork, 0, 10)
				before, after := must(w.Tree("/")), must(fork.Tree("/"))
				change(w, 10, 11) // so that the merge cannot just take the fork's tree
				diffs[side].add(func() { expect(len(must(vfs.Diff(b.ctx, before, after))) == 10) })
				merges[side].add(func() { must(w.Merge(b.ctx, fork.Name(), vfs.Report)) })
			}
		}
		for name, took := range [...][2]times{diffs, merges} {
			b.atMost([]string{"Diff", "Merge"}[name]+" 10 of 100,000 files", took[1].over(took[0]), 2, "of 1,000",
				fmt.Sprintf("%v; of 1,000 files %v", took[1].short(), took[0].short()))
		}
	})
}

func expect(ok bool) {
	if !ok {
		check(errors.New("a benchmark got a wrong result"))
	}
}

func subtrees(b *bench) {
	b.withHost("subtree", func(h *host.Host) {
		w := must(h.Create(b.ctx, "w", "", nil))
		for i := range 29_700 {
			name := fmt.Sprintf("entries/d%d/f%d.txt", i%300, i)
			check(errors.Join(os.MkdirAll(b.path(fmt.Sprint("entries/d", i%300)), 0o755), os.WriteFile(b.path(name), fmt.Appendf(nil, "%01000d", i), 0o644)))
		}
		check(w.Import(b.ctx, b.path("entries"), "/tree", nil))
		var ours, theirs [2]times
		for range 7 {
			theirs[0].add(func() { check(b.command("cp", "-a", b.path("entries"), b.path("copy")).Run()) })
			theirs[1].add(func() { check(b.command("rm", "-rf", b.path("copy")).Run()) })
			ours[0].add(func() { check(w.Record("cp", func(f *vfs.Files) error { return f.Copy("tree", "copy") })) })
			ours[1].add(func() { check(w.Record("rm", func(f *vfs.Files) error { return f.RemoveAll("copy") })) })
		}
		for i, row := range [][2]string{{"Copy", "cp -a"}, {"Delete", "rm -rf"}} {
			b.atMost(row[0]+" 30,000 entries", ours[i].over(theirs[i]), 0.02, "of "+row[1], fmt.Sprintf("%v; %s %v", ours[i].short(), row[1], theirs[i].short()))
		}
	})
	check(os.RemoveAll(b.path("entries")))
}

func readAfterSnapshots(b *bench) {
	const files = 1000
	stores := [2]string{"one-snapshot", "many-snapshots"}
	for side, snapshots := range [2]int{1, 10_000} {
		b.withHost(stores[side], func(h *host.Host) {
			w := b.populate(h, files)
			for i := range 10_000 { // the same writes on both sides
				check(w.WriteFile(fileName(i*7919%files), fmt.Appendf(nil, "%01000d", -i), 0o644))
				if i >= 10_000-snapshots {
					must(w.Snapshot("", ""))
				}
			}
		})
	}
	read := func(h *host.Host) {
		w := must(h.Workspace(fmt.Sprint("w", files)))
		for i := range files {
			expect(len(must(w.ReadFile(fileName(i)))) == 1000)
		}
	}
	var cold, warm [2]times
	for range 15 {
		b.withHost(stores[0], func(one *host.Host) {
			b.withHost(stores[1], func(many *host.Host) {
				for round := range 11 {
					for side, h := range [2]*host.Host{one, many} {
						[2]*times{&cold[side], &warm[side]}[min(round, 1)].add(func() { read(h) })
					}
				}
			})
		})
	}
	b.atMost("Read after 10,000 snapshots", warm[1].over(warm[0]), 1.2, "of 1",
		fmt.Sprintf("%v for 1,000 files; after one %v; just after opening %v and %v", warm[1].short(), warm[0].short(), cold[1].short(), cold[0].short()))
}

func addToADirectory(b *bench) {
	sizes := [2]int{1000, 1_000_000}
	b.withHost("directory", func(h *host.Host) {
		var workspaces [2]*host.Workspace
		for side, entries := range sizes {
			workspaces[side] = must(h.Create(b.ctx, fmt.Sprint("w", entries), "", nil))
			for i := range entries {
				check(workspaces[side].WriteFile(fmt.Sprintf("f%07d", i), []byte("small"), 0o644))
			}
			check(workspaces[side].Sync())
		}
		var took [2]times
		for round := range 301 {
			for side, w := range workspaces {
				name := fmt.Sprintf("f%07d-%d", round*104_729%sizes[side], round)
				took[side].add(func() {
					check(w.Record("write", func(f *vfs.Files) error { return f.WriteFile(name, []byte("new"), 0o644) }))
				})
			}
		}
		b.atMost("Add a file to 1,000,000", took[1].over(took[0]), 3, "of 1,000", fmt.Sprintf("%v; to 1,000 %v", took[1].short(), took[0].short()))
	})
}
