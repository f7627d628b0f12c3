package vfs

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Snapshots returns the workspace's snapshots, newest first, without its checkpoints.
func (w *Workspace) Snapshots() ([]Snapshot, error) {
	rec, hold := w.read()
	defer hold.Release()
	rec.Checkpoints = tree.Table{}
	return w.log(context.Background(), &rec, "/")
}

// Log returns the workspace's snapshots and checkpoints, newest first. For a path other than "/", it has
// only the checkpoints that changed that path, and the snapshots in which it differs from the one before.
// It follows no symlinks and no moves.
func (w *Workspace) Log(ctx context.Context, name string) ([]Snapshot, error) {
	rec, hold := w.read()
	defer hold.Release()
	return w.log(ctx, &rec, path.Clean("/"+name))
}

func (w *Workspace) log(ctx context.Context, rec *record.Workspace, name string) (snaps []Snapshot, err error) {
	points, err := w.points(rec)
	var previous store.Digest
	for i := 0; i < len(points) && err == nil; i++ {
		at, before, same := points[i], previous, false
		if at.checkpoint != nil {
			before = at.checkpoint.Before.Tree
		} else {
			previous = at.Tree
		}
		if name != "/" {
			same, err = w.sameAt(ctx, name, before, at.Tree)
		}
		if !same && err == nil {
			var snap Snapshot
			snap, err = w.load(at)
			snaps = append(snaps, snap)
		}
	}
	if err != nil {
		return nil, w.wrap("log", err)
	}
	slices.Reverse(snaps)
	return snaps, nil
}

// points returns the snapshots and the checkpoints, oldest first.
func (w *Workspace) points(rec *record.Workspace) (points []point, err error) {
	for i, table := range []tree.Table{rec.Pins, rec.Checkpoints} {
		for row, err := range table.Rows(w.store, "") {
			var at point
			if err == nil {
				at, err = [...]func(tree.Row) (point, error){w.pinAt, w.checkpointAt}[i](row)
			}
			if err != nil {
				return points, err
			}
			points = append(points, at)
		}
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.Number, b.Number) })
	return points, nil
}

// sameAt compares a path in two trees. One that is zero has nothing.
func (w *Workspace) sameAt(ctx context.Context, name string, a, b store.Digest) (bool, error) {
	var tops [2]*tree.Entry
	for i, d := range []store.Digest{a, b} {
		if !d.IsZero() {
			top, err := tree.LoadRoot(w.store, d)
			if tops[i] = &top; err != nil {
				return false, err
			}
		}
	}
	walk := delta.NewWalk(ctx, w.store.Hold())
	same := func(x, y *tree.Entry) (bool, error) {
		x, errX := tree.Find(w.store, x, name)
		y, errY := tree.Find(w.store, y, name)
		if err := cmp.Or(errX, errY); err != nil || within(name, private.Dir) {
			return true, err
		}
		return walk.Equal(x, y)
	}
	if same, err := same(tops[0], tops[1]); !same || err != nil {
		return false, err
	}
	x, y, err := private.Between(walk, tops[0], tops[1])
	if err != nil {
		return false, err
	}
	return same(x, y)
}
