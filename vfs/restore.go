package vfs

import (
	"fmt"
	"path"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Restore durably makes the workspace's files, and its base, those of a snapshot. Later snapshots stay,
// and so does the scratch space. It leaves a checkpoint, so it can be undone.
func (w *Workspace) Restore(snapshot string) error { return w.RestorePath(snapshot, "/") }

// RestorePath is Restore for one file or directory, which the snapshot must have. It makes any missing
// parents, and follows no symlinks. In a private route, what the snapshot had not changed shows the source again.
func (w *Workspace) RestorePath(snapshot, name string) error {
	if name == "" {
		return w.wrap("restore", notFound("the path is empty"))
	}
	name = path.Clean("/" + name)
	return w.land("restore", strings.TrimSuffix("restore @"+snapshot+" "+name, " /"), func(l *landing) error {
		at, err := w.find(&l.rec, snapshot)
		if err != nil {
			return err
		}
		top, err := tree.LoadRoot(l.hold, at.Tree)
		if err != nil {
			return err
		}
		if l.goal = &top; name == "/" {
			l.roots[0], l.rec.Base, l.rec.Head, l.backward = top, at.Base, at.head, true
			return nil
		}
		if within(name, ScratchDir) {
			return fmt.Errorf("%s in snapshot %s: %w", name, snapshot, syscall.ENOENT)
		}
		var layered bool
		if l.roots[0], layered, err = private.Restore(newWalk(l.hold), l.roots[0], top, name); err != nil {
			return err
		}
		if r := w.setup.Load().routeOf(name); r != nil && r.Private {
			return nil
		}
		var entries []tree.Entry
		e := &top
		for part := range strings.SplitSeq(name[1:], "/") {
			if e, err = tree.Child(l.hold, e, part); err != nil {
				return err
			} else if e == nil && layered {
				return nil
			} else if e == nil {
				return fmt.Errorf("%s in snapshot %s: %w", name, snapshot, syscall.ENOENT)
			}
			entries = append(entries, *e)
		}
		if entries[len(entries)-1], err = tree.Relink(l.hold, *e); err != nil {
			return err
		}
		l.roots, err = w.onCopy(l.hold, l.roots, ceiling{}, func(g *gate) error { return g.specials.restorePath(entries) })
		return err
	})
}
