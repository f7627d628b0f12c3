package vfs

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
		tops, err := loadRoots(l.hold, c.After.Tree, c.Before.Tree)
		if err != nil {
			return err
		}
		if settled, err = l.merge(ctx, tops[0], tops[1], settle, "later work", "the undo"); err != nil {
			return err
		}
		if err := l.mergeBase(ctx, c.After.Base, c.Before.Base, Theirs); err != nil {
			return err
		}
		if l.rec.Head == c.After.Head { // so a merge that is undone can be made again
			l.rec.Head = c.Before.Head
		}
		if l.rec.Peers == c.After.Peers {
			l.rec.Peers = c.Before.Peers
		}
		l.checkpoint, l.backward = checkpointRecord{ID: newCheckpointID(), Undoes: c.ID}, true
		c.UndoneBy = l.checkpoint.ID
		if undone, err = w.load(at); err != nil {
			return err
		}
		return w.markUndone(&l.rec, at, l.checkpoint.ID, true)
	})
	return undone, settled, err
}

func (w *Workspace) toUndo(rec *workspaceRecord, name string) (at point, err error) {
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
		err = fmt.Errorf("others changed over %d paths during checkpoint %s, and their work would go too; restore %s@%[2]s%[4]s, if that is wanted",
			maxOthers, c.ID, w.name, beforeSuffix)
	}
	return at, err
}

func (w *Workspace) newestToUndo(rec *workspaceRecord) (point, error) {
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
func (w *Workspace) markUndone(rec *workspaceRecord, at point, by string, undone bool) (err error) {
	c, row := *at.checkpoint, at.row
	if c.UndoneBy = ""; undone {
		c.UndoneBy = by
	}
	if row.Ref, err = putRecord(w.store, c); err != nil {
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
	c, err := loadRecord[checkpointRecord](w.store, row.Ref)
	return point{pinRecord{Tree: c.After.Tree, Base: c.After.Base, Number: c.Number}, c.After.Head, &c, row}, err
}
