package vfs

import (
	"cmp"
	"context"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/hook"
	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A keeper has the calls that keep a workspace in step with its source. They are for package source alone,
// since a wrong base would make an apply undo the host's own changes.
type keeper struct{ *Workspace }

func init() { hook.Keeper = func(w any) any { return keeper{w.(*Workspace)} } }

// ignoreFiles returns top with nothing but its .gitignore files.
func ignoreFiles(s *store.Store, top tree.Entry) (tree.Entry, error) {
	var kept []tree.Change
	for e, err := range tree.List(s, top.Ref, "") {
		if err != nil {
			return top, err
		}
		if e.IsDir() && e.Name != ".git" {
			if dir, err := ignoreFiles(s, *e); err != nil {
				return top, err
			} else if !dir.Ref.IsZero() {
				kept = append(kept, tree.Change{Entry: dir})
			}
		} else if e.Name == ".gitignore" && e.Mode.IsRegular() {
			kept = append(kept, tree.Change{Entry: *e})
		}
	}
	return tree.Edit(s, *top.Emptied(), kept)
}

// IgnoreFiles returns the .gitignore files that the first import had.
func (w keeper) IgnoreFiles() (Tree, error) {
	rec, hold := w.read()
	defer hold.Release()
	if rec.Ignores.IsZero() {
		return Tree{}, nil
	}
	return LoadTree(hold, rec.Ignores)
}

// Refresh lands the changes from the base to source, as Merge does, and makes source the base.
func (w keeper) Refresh(ctx context.Context, source Tree, settle Settle) (settled []Conflict, err error) {
	err = w.land("refresh", "refresh", func(l *landing) error {
		theirs, err := source.dirIn(l.hold)
		if err != nil {
			return err
		}
		base, err := tree.LoadRoot(l.hold, l.rec.Base)
		if err != nil {
			return err
		}
		if settled, err = l.merge(ctx, base, theirs, settle, w.name, "its source"); err != nil {
			return err
		}
		l.rec.Base, err = tree.PutRoot(l.hold, theirs)
		return err
	})
	return settled, err
}

// MoveBase durably makes the changes between two trees in the base, since the source has them now.
// In the same step it sets notes, as SetNotes does.
func (w keeper) MoveBase(ctx context.Context, from, to Tree, notes map[string]*Tree) error {
	return w.update("move the base of", func(rec *record.Workspace) (err error) {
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
		if rec.Base, err = delta.MergeRoots(ctx, w.store, tops[0], rec.Base, tops[1], lines.Theirs); err != nil {
			return err
		}
		return w.setNotes(rec, notes)
	})
}

// SetNotes durably keeps trees by name, and removes the names of those that are nil. Notes are outside the
// workspace's files and its history, and no fork has them. Their names follow the rules for a file's.
func (w keeper) SetNotes(notes map[string]*Tree) error {
	return w.amend("make a note in", false, func(rec *record.Workspace) error { return w.setNotes(rec, notes) })
}

func (w keeper) setNotes(rec *record.Workspace, notes map[string]*Tree) (err error) {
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
func (w keeper) Notes() (map[string]Tree, error) {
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

// TellOthers moves the bases of the other workspaces of the same source, for those of an apply's changes that
// they have or were forked with. Otherwise what they did on top of those would seem to conflict with the
// host. With a time, it takes back those of an apply that was made then. It does what it can.
func (w keeper) TellOthers(ctx context.Context, base, target Tree, reverted time.Time) {
	hold, from, to, err := pair(base, target)
	if err != nil {
		return
	}
	defer hold.Release()
	if !reverted.IsZero() {
		from, to = to, from
	}
	source := w.committed().Source
	_ = w.all.eachRecord(func(name string, rec record.Workspace) error {
		if name == w.name || rec.Source != source {
			return nil
		}
		fork, err := w.find(&rec, record.ForkLabel)
		if err != nil && !reverted.IsZero() && time.Unix(0, rec.Created).After(reverted) {
			return nil // it found those changes in the source, and will find them gone
		}
		tops, err := delta.LoadRoots(hold, rec.Base, rec.Tree, cmp.Or(fork.Tree, rec.Tree))
		if err != nil {
			return err
		}
		walk := delta.NewWalk(ctx, hold)
		moved, err := walk.Advance(tops[0], from, to, func(c delta.Change) bool {
			applied := c.New
			if !reverted.IsZero() {
				applied = c.Old
			}
			return walk.Has(&tops[1], c.Path, applied) || walk.Has(&tops[2], c.Path, applied)
		})
		if err != nil || moved == tops[0] {
			return err
		}
		other, err := w.all.Open(name)
		if err != nil {
			return err
		}
		return other.amend("", false, func(now *record.Workspace) (err error) {
			if now.Base == rec.Base {
				now.Base, err = tree.PutRoot(hold, moved)
			}
			return err
		})
	})
}
