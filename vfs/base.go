package vfs

import (
	"context"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// These are for whoever sends a workspace's changes to its source.

// MoveBase durably makes the changes between two trees in the base, since the source has them now.
// In the same step it sets notes, as SetNotes does.
func (w *Workspace) MoveBase(ctx context.Context, from, to Tree, notes map[string]*Tree) error {
	return w.update("move the base of", func(rec *workspaceRecord) (err error) {
		var tops [2]store.Digest
		for i, t := range []Tree{from, to} {
			e, err := t.dirIn(w.store)
			if err == nil {
				tops[i], err = tree.PutRoot(w.store, e)
			}
			if err != nil {
				return err
			}
		}
		if rec.Base, err = mergeStored(ctx, w.store, tops[0], rec.Base, tops[1], Theirs); err != nil {
			return err
		}
		return w.setNotes(rec, notes)
	})
}

// SetNotes durably keeps trees by name, and removes the names of those that are nil. Notes are outside the
// workspace's files and its history, and no fork has them. Their names follow the rules for a file's.
func (w *Workspace) SetNotes(notes map[string]*Tree) error {
	return w.amend("make a note in", false, func(rec *workspaceRecord) error { return w.setNotes(rec, notes) })
}

func (w *Workspace) setNotes(rec *workspaceRecord, notes map[string]*Tree) (err error) {
	var rows []tree.Row
	for name, t := range notes {
		row := tree.Row{Name: name}
		if err = tree.CheckName(name); err == nil && t != nil {
			row.Ref, err = t.Put(w.store)
		}
		if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	return rec.Notes.Set(w.store, rows...)
}

// Notes returns those that have been set.
func (w *Workspace) Notes() (map[string]Tree, error) {
	rec, hold := w.read()
	defer hold.Release()
	notes := map[string]Tree{}
	for row, err := range rec.Notes.Rows(hold, "") {
		if err == nil {
			notes[row.Name], err = LoadTree(hold, row.Ref)
		}
		if err != nil {
			return nil, w.wrap("read the notes of", err)
		}
	}
	return notes, nil
}
