package vfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// ErrNothingToUndo is Undo's answer when no checkpoint is left to take back.
var ErrNothingToUndo = errors.New("there is nothing left to undo")

// Undo lands the reverse of a checkpoint, as a merge, so later work stays. It returns that checkpoint.
//
// If checkpoint is empty it takes the newest that is neither an undo nor undone, so each call goes further
// back. After [Workspace.As] it looks only at that actor's. An undo is a checkpoint too, and can be named.
func (w *Workspace) Undo(ctx context.Context, checkpoint string, settle Settle) (undone Snapshot, settled []Conflict, err error) {
	err = w.land("undo in", "undo", func(l *landing) error {
		at, err := w.toUndo(&l.rec, checkpoint)
		if err != nil {
			return err
		}
		c := at.checkpoint
		tops, err := delta.LoadRoots(l.hold, c.After.Tree, c.Before.Tree)
		if err != nil {
			return err
		}
		l.goal = &tops[1]
		if settled, err = l.reverse(ctx, c, tops[0], tops[1], settle); err != nil {
			return err
		}
		if err := l.mergeBase(ctx, c.After.Base, c.Before.Base, Theirs); err != nil {
			return err
		}
		l.checkpoint, l.backward = record.Checkpoint{ID: newCheckpointID(), Undoes: c.ID}, true
		switch { // so that a merge that is undone can be made again
		case !c.Join.IsZero():
			err = l.sever(c.Join)
		case !c.Parted.IsZero():
			err = l.join(c.Parted)
		case l.rec.Head == c.After.Head:
			l.rec.Head = c.Before.Head
		}
		if err != nil {
			return err
		}
		c.UndoneBy = l.checkpoint.ID
		if undone, err = w.load(at); err != nil {
			return err
		}
		return w.markUndone(&l.rec, at, l.checkpoint.ID, true)
	})
	return undone, settled, err
}

// reverse merges from after to before. Only Theirs takes back a path that the checkpoint shared with others.
func (l *landing) reverse(ctx context.Context, c *record.Checkpoint, after, before tree.Entry, settle Settle) (conflicts []Conflict, err error) {
	var kept tree.Draft
	for _, path := range c.Shared {
		e, err := tree.Find(l.hold, &after, string(path))
		if err = cmp.Or(err, kept.MakeParents(l.hold, &after, string(path))); err != nil {
			return nil, err
		}
		if conflicts = append(conflicts, Conflict{cmp.Or(private.Shown(string(path)), "/"), "another writer changed it in between"}); settle != Theirs {
			kept.At(string(path)).Set(e.Renumbered())
		}
	}
	top, err := kept.Apply(l.hold, &before)
	if err == nil && top != &before {
		before, err = tree.Recount(l.hold, *top, nil)
	}
	if err != nil {
		return nil, err
	}
	more, err := l.merge(ctx, after, before, settle, "later work", "the undo")
	if e, ok := errors.AsType[*ConflictError](err); ok {
		more, err = e.Conflicts, nil
	}
	if conflicts = append(conflicts, more...); err == nil && settle == Report && len(conflicts) > 0 {
		return nil, &ConflictError{Conflicts: conflicts}
	}
	return conflicts, err
}

func (w *Workspace) toUndo(rec *record.Workspace, name string) (at point, err error) {
	if name == "" {
		at, err = w.newestToUndo(rec)
	} else {
		at, err = w.find(rec, name)
	}
	switch c := at.checkpoint; {
	case err != nil:
	case c == nil:
		err = fmt.Errorf("%.140q is not a checkpoint", name)
	case c.UndoneBy != "":
		err = fmt.Errorf("checkpoint %s was undone already, by %s", c.ID, c.UndoneBy)
	case c.Mixed:
		err = fmt.Errorf("too much of others' work is mixed into checkpoint %s to take it back alone; restore %s@%[1]s%[3]s, if that may go too",
			c.ID, w.name, beforeSuffix)
	}
	return at, err
}

func (w *Workspace) newestToUndo(rec *record.Workspace) (point, error) {
	rows, err := rec.Checkpoints.All(w.store)
	if err != nil {
		return point{}, err
	}
	for _, row := range slices.Backward(rows) {
		at, err := w.checkpointAt(row)
		if c := at.checkpoint; err != nil || c.UndoneBy == "" && c.Undoes == "" && (w.actor == "" || w.actor == string(c.Actor)) {
			return at, err
		}
	}
	return point{}, ErrNothingToUndo
}

// markUndone goes down a chain of undos: taking one back brings back what it took.
func (w *Workspace) markUndone(rec *record.Workspace, at point, by string, undone bool) (err error) {
	c, row := *at.checkpoint, at.row
	if c.UndoneBy = ""; undone {
		c.UndoneBy = by
	}
	if row.Ref, err = record.Put(w.store, c); err != nil {
		return err
	}
	if err := rec.Checkpoints.Set(w.store, row); err != nil || c.Undoes == "" {
		return err
	}
	earlier, err := w.checkpointsByID(rec, c.Undoes)
	if err != nil || len(earlier) == 0 { // it has left the ring
		return err
	}
	return w.markUndone(rec, earlier[0], by, !undone)
}

func (w *Workspace) checkpointAt(row tree.Row) (point, error) {
	c, err := record.Load[record.Checkpoint](w.store, row.Ref)
	return point{record.Pin{Tree: c.After.Tree, Base: c.After.Base, Number: c.Number}, c.After.Head, &c, row}, err
}
