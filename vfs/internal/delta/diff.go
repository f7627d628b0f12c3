// Package delta compares and merges trees, at a cost that depends on what differs. Times and inode numbers
// are never a difference. A nil entry is a path that does not exist.
package delta

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Copies by reference make a tree of any size at no cost, so work on one must be bounded.
const (
	MaxChanges = 1 << 20
	maxSteps   = 1 << 23
	maxNesting = 4 * tree.MaxDepth // a lazy workspace's tree may be deeper than it says
)

// ErrTooMany is for trees that differ in more than the limits allow.
// It is E2BIG.
var ErrTooMany error = tooMany{}

type tooMany struct{}

func (tooMany) Unwrap() error { return syscall.E2BIG }
func (tooMany) Error() string {
	return fmt.Sprintf("too many changes: the limit is %d changed paths, and %d that differ in any way", MaxChanges, maxSteps)
}

// A Walk is one bounded piece of work on the trees of a store.
type Walk struct {
	ctx   context.Context
	Store *store.Store
	steps int
	depth int
}

// NewWalk returns a Walk that ends with ctx.
func NewWalk(ctx context.Context, s *store.Store) *Walk { return &Walk{ctx: ctx, Store: s} }

// Children is [tree.Changed] for any two entries: what is not a directory has nothing in it.
func (w *Walk) Children(a, b *tree.Entry, fn func(name string, a, b *tree.Entry) error) error {
	if w.depth == maxNesting {
		return tree.ErrTooDeep
	}
	w.depth++
	defer func() { w.depth-- }()
	return tree.Changed(w.Store, a.Pages(), b.Pages(), func(name string, a, b *tree.Entry) error {
		if w.steps++; w.steps > maxSteps {
			return ErrTooMany
		}
		if w.ctx.Err() != nil {
			return context.Cause(w.ctx)
		}
		return fn(name, a, b)
	})
}

// Join returns the path of a name. It counts a long one as several steps, which bounds the memory of all that are kept.
func (w *Walk) Join(dir, name string) string {
	w.steps += (len(dir) + len(name)) / 64
	return strings.TrimSuffix(dir, "/") + "/" + name
}

var errDiffer = errors.New("they differ")

// Equal reports whether a and b have the same kinds, modes, names and bytes all the way down.
func (w *Walk) Equal(a, b *tree.Entry) (bool, error) {
	switch {
	case a == nil || b == nil:
		return a == b, nil
	case a.Mode != b.Mode || a.Totals.Files != b.Totals.Files || a.Totals.Bytes != b.Totals.Bytes:
		return false, nil
	case !a.IsDir():
		return tree.SameBytes(w.Store, a.Content, b.Content)
	}
	err := w.Children(a, b, func(_ string, a, b *tree.Entry) error {
		same, err := w.Equal(a, b)
		if err == nil && !same {
			err = errDiffer
		}
		return err
	})
	if errors.Is(err, errDiffer) {
		return false, nil
	}
	return err == nil, err
}

// A Change is a path that differs. If both of its entries are there, both or neither are directories.
type Change struct {
	Path     string
	From     string // where a file has moved from
	Old, New *tree.Entry
}

// Topmost calls fn for each path that differs, and goes below only those that are directories on both sides.
// Fn gets such a directory only if its mode differs. Here a file and a directory can be one change.
func (w *Walk) Topmost(at string, a, b *tree.Entry, fn func(Change) error) error {
	if !a.IsDir() || !b.IsDir() {
		if same, err := w.Equal(a, b); same || err != nil {
			return err
		}
		return fn(Change{Path: at, Old: a, New: b})
	}
	if a.Mode != b.Mode {
		if err := fn(Change{Path: at, Old: a, New: b}); err != nil {
			return err
		}
	}
	return w.Children(a, b, func(name string, a, b *tree.Entry) error { return w.Topmost(w.Join(at, name), a, b, fn) })
}

// Diff returns every path that differs, with each directory before what is in it, and at one path, what
// goes before what comes.
func (w *Walk) Diff(a, b *tree.Entry) (changes []Change, err error) {
	var add func(Change) error
	add = func(c Change) error {
		switch both := c.Old != nil && c.New != nil; {
		case int64(len(changes))+max(count(c.Old), count(c.New)) > MaxChanges && (!c.Old.IsDir() || !c.New.IsDir()):
			return ErrTooMany
		case both && c.Old.IsDir() != c.New.IsDir():
			return errors.Join(add(Change{Path: c.Path, Old: c.Old}), add(Change{Path: c.Path, New: c.New}))
		case both:
			changes = append(changes, c)
			return nil
		}
		changes = append(changes, c)
		return w.Children(c.Old, c.New, func(name string, a, b *tree.Entry) error {
			return add(Change{Path: w.Join(c.Path, name), Old: a, New: b})
		})
	}
	err = w.Topmost("/", a, b, add)
	return changes, err
}

func count(e *tree.Entry) int64 {
	if e == nil {
		return 0
	}
	return min(e.Totals.Files, MaxChanges) + min(e.Totals.Dirs, MaxChanges) + 1
}

// Text returns a file's bytes, unless they are too many to take by lines.
func Text(s *store.Store, e *tree.Entry) (text string, ok bool, err error) {
	if e == nil {
		return "", true, nil
	}
	if e.Size > lines.MaxSize || e.Newlines > lines.MaxLines {
		return "", false, nil
	}
	text, err = e.Text(s)
	return text, err == nil, err
}

// Advance makes in top those of the topmost changes between two trees that it is ready for, since it has
// their old side, and that are wanted. It leaves the modes of directories alone.
func (w *Walk) Advance(top, from, to tree.Entry, wanted func(Change) bool) (tree.Entry, error) {
	var draft tree.Draft
	err := w.Topmost("/", &from, &to, func(c Change) error {
		if (!c.Old.IsDir() || !c.New.IsDir()) && w.Has(&top, c.Path, c.Old) && wanted(c) {
			draft.At(c.Path).Set(c.New.Renumbered())
		}
		return nil
	})
	if err != nil {
		return top, err
	}
	advanced, err := draft.Apply(w.Store, &top)
	if err != nil || advanced == &top {
		return top, err
	}
	return tree.Recount(w.Store, *advanced, nil)
}

// Has reports whether a path is known to be equal to e.
func (w *Walk) Has(top *tree.Entry, at string, e *tree.Entry) bool {
	found, err := tree.Find(w.Store, top, at)
	same, _ := w.Equal(found, e)
	return err == nil && same
}
