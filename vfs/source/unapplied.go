package source

import (
	"cmp"
	"context"

	"github.com/cairn/cairn/vfs"
)

// Unapplied returns the changes that Apply would start from, and those that it would hold back. It reads no
// host files. For a workspace without a source, that is all of the changes since the base.
func Unapplied(ctx context.Context, w *vfs.Workspace, snapshot string, opts *ApplyOptions) ([]vfs.Change, []HeldBack, error) {
	c := divide(w, *cmp.Or(opts, &ApplyOptions{}))
	changes, held, err := unsent(ctx, w, snapshot, c)
	if err != nil || c.directory == nil && len(cmp.Or(opts, &ApplyOptions{}).Paths) > 0 {
		return changes, held, err
	}
	own, ownHeld, err := unwritten(ctx, w, snapshot, cmp.Or(c.directory, opts))
	return append(own, changes...), append(ownHeld, held...), err
}

// unwritten returns the changes for the directory.
func unwritten(ctx context.Context, w *vfs.Workspace, snapshot string, opts *ApplyOptions) ([]vfs.Change, []HeldBack, error) {
	a, err := newApplier(ctx, w, opts)
	if err != nil {
		return nil, nil, err
	}
	a.IncludeGit = a.IncludeGit || w.Source().Dir == ""
	base, chosen, err := a.choose(snapshot)
	if err != nil {
		return nil, nil, err
	}
	if w.Source().Dir != "" {
		if p, err := a.probe(base, chosen, &prober{namesOnly: true}); err == nil { // a source that has gone has left nothing out
			chosen = p.target
		}
	}
	changes, err := vfs.Diff(ctx, a.tree(base), a.tree(chosen))
	return changes, a.done.HeldBack, err
}

// unsent returns the changes of the private routes.
func unsent(ctx context.Context, w *vfs.Workspace, snapshot string, c *choice) ([]vfs.Change, []HeldBack, error) {
	changes, strays, err := keeperOf(w).PrivateChanges(ctx, snapshot, c.wanted, c.held)
	for _, at := range strays {
		c.heldBack = append(c.heldBack, HeldBack{Path: at, Reason: "the source that it was changed for is not attached"})
	}
	return changes, c.heldBack, err
}
