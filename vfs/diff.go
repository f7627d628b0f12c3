package vfs

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Change is a path that differs between two trees.
type Change struct {
	Path     string
	From     string // the old path of a file that moved
	Old, New *Tree  // nil where there is nothing
}

// Status returns the letter that git has for c: A, M, D or R.
func (c Change) Status() byte {
	switch {
	case c.From != "":
		return 'R'
	case c.Old == nil:
		return 'A'
	case c.New == nil:
		return 'D'
	}
	return 'M'
}

// Mode returns the mode of what the path holds, or held if it was removed.
func (c Change) Mode() fs.FileMode { return cmp.Or(c.New, c.Old, &Tree{}).Mode() }

// Diff returns the files and symlinks whose bytes, modes or paths differ between two directories of one
// store, in the order of a walk, at a cost that depends on what differs. Times are no difference. A
// directory is a change only if its mode differs, or if it is empty and came or went. A file has moved if
// it has the bytes of one that went, or at least half of its lines. In a private route, a line of text stands
// in for a file that was removed or moved unread.
//
// Past 1,048,576 paths it fails with E2BIG.
func Diff(ctx context.Context, before, after Tree) (changes []Change, err error) {
	hold, a, b, err := pair(before, after)
	if err != nil || hold == nil {
		return nil, err
	}
	walk := delta.NewWalk(ctx, hold)
	if changes, err = diffEntries(walk, &a, &b); err != nil {
		return nil, err
	}
	x, y, err := privateSides(walk, before, after)
	if err != nil {
		return nil, err
	}
	more, err := diffEntries(walk, x, y)
	if changes = append(changes, more...); len(more) > 0 {
		order := func(c Change) string { return strings.ReplaceAll(c.Path, "/", "\x00") }
		slices.SortStableFunc(changes, func(a, b Change) int { return strings.Compare(order(a), order(b)) })
	}
	return changes, err
}

func newWalk(s *store.Store) *delta.Walk { return delta.NewWalk(context.Background(), s) }

// privateSides returns two trees that differ as the private routes of two workspaces' do. The walk is in a hold.
func privateSides(walk *delta.Walk, x, y Tree) (a, b *tree.Entry, err error) {
	return private.Sides(walk, x.privateIn(walk.Store), y.privateIn(walk.Store))
}

func diffEntries(walk *delta.Walk, a, b *tree.Entry) (changes []Change, err error) {
	found, err := walk.Diff(a, b)
	if err == nil {
		found, err = walk.FindMoves(slices.DeleteFunc(found, func(c delta.Change) bool {
			return c.Old == nil && !c.New.Pages().IsZero() || c.New == nil && !c.Old.Pages().IsZero()
		}))
	}
	held := func(e *tree.Entry) *Tree {
		if e == nil {
			return nil
		}
		return new(heldTree(walk.Store, e))
	}
	for _, c := range found {
		changes = append(changes, Change{c.Path, c.From, held(c.Old), held(c.New)})
	}
	return changes, err
}

// pair returns the entries of two trees, and one hold on both, which is nil if both are zero.
func pair(x, y Tree) (hold *store.Store, a, b tree.Entry, err error) {
	s, _ := x.parts()
	other, _ := y.parts()
	if s = cmp.Or(s, other); s == nil {
		return nil, a, b, nil
	}
	hold = s.Hold()
	if a, err = x.entryIn(hold); err == nil {
		b, err = y.entryIn(hold)
	}
	return hold, a, b, err
}

// SinceBase returns a snapshot's base and its files, or if snapshot is empty, the workspace's as they are now.
func (w *Workspace) SinceBase(snapshot string) (base, files Tree, err error) {
	w.gate.touch()
	w.mu.Lock()
	defer w.mu.Unlock()
	at := point{Pin: record.Pin{Tree: w.record.Tree, Base: w.record.Base}}
	if snapshot != "" {
		if at, err = w.find(&w.record, snapshot); err != nil {
			return base, files, w.wrap("workspace", err)
		}
	}
	if base, err = LoadTree(w.store, at.Base); err == nil && snapshot != "" {
		files, err = loadTop(w.store, at.Tree)
	} else if err == nil {
		files, err = w.volume.Tree(w.volume.Root(), ".")
	}
	return base, files, err
}

// Modified reports whether the files differ from the base in anything but their times.
func (w *Workspace) Modified() (bool, error) {
	base, files, err := w.SinceBase("")
	if err != nil {
		return false, err
	}
	hold, a, b, err := pair(base, files)
	if err != nil {
		return false, err
	}
	defer hold.Release()
	if same, err := newWalk(hold).Equal(&a, &b); !same {
		return true, err
	}
	x, y, err := privateSides(newWalk(hold), base, files)
	if err != nil {
		return false, err
	}
	same, err := newWalk(hold).Equal(x, y)
	return !same, err
}
