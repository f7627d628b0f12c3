package main

import (
	"fmt"
	"time"

	"github.com/cairn/cairn/host"
)

func fileName(i int) string { return fmt.Sprintf("d%d/e%d/f%d.txt", i%10, i/10%(1+i/1000), i) }

// populate makes a workspace of files of 1,000 bytes, named after how many it has.
func (b *bench) populate(h *host.Host, files int) *host.Workspace {
	w := must(h.Create(b.ctx, fmt.Sprint("w", files), "", nil))
	for i := range files {
		check(w.WithParents(fileName(i), func() error { return w.WriteFile(fileName(i), fmt.Appendf(nil, "%01000d", i), 0o644) }))
	}
	return w
}

// history times each operation after a committed change to one file, so that it has something to do.
func history(b *bench) {
	sizes := [2]int{100, 100_000}
	b.withHost("history", func(h *host.Host) {
		var workspaces [2]*host.Workspace
		for side, files := range sizes {
			w := b.populate(h, files)
			must(w.Snapshot("start", ""))
			workspaces[side] = w
		}
		for _, op := range []struct {
			name string
			run  func(w *host.Workspace, round int)
		}{
			{"Snapshot", func(w *host.Workspace, _ int) { must(w.Snapshot("", "")) }},
			{"Fork", func(w *host.Workspace, round int) { must(w.Fork("", fmt.Sprint(w.Name(), "-", round), nil)) }},
			{"Restore", func(w *host.Workspace, _ int) { check(w.Restore("start")) }},
		} {
			var took [2]times
			for round := range 201 {
				for side, w := range workspaces {
					check(w.WriteFile(fileName(round*7919%sizes[side]), fmt.Append(nil, op.name, round), 0o644))
					check(w.Sync())
					took[side].add(func() { op.run(w, round) })
				}
			}
			b.atMost(op.name+" at 100,000 files", took[1].over(took[0]), 2, "of 100",
				fmt.Sprintf("%v; at 100 files %v", took[1].median().Round(time.Microsecond), took[0].median().Round(time.Microsecond)))
		}
	})
}
