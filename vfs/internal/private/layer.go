package private

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A Layer is what one route's directory has for one path. Any of it may be nil.
type Layer struct {
	Path           string
	Now, Was, From *tree.Entry
	bytes          *tree.Entry
}

// Top returns the layer at "/" of a route's directory, which may be nil.
func Top(s *store.Store, dir *tree.Entry) (Layer, error) {
	l := Layer{"/", dir, dir, dir, dir}
	return l.follow(s, Now, Was, From, Bytes)
}

// child returns the layer of a name in l, whose path is at.
func (l Layer) child(s *store.Store, name, at string) (Layer, error) {
	l.Path = at
	return l.follow(s, name, name, name)
}

func (l Layer) follow(s *store.Store, names ...string) (_ Layer, err error) {
	for i, e := range []**tree.Entry{&l.Now, &l.Was, &l.From, &l.bytes}[:len(names)] {
		if *e, err = tree.Child(s, *e, names[i]); err != nil {
			break
		}
	}
	return l, err
}

// Find returns the layer of a path below l.
func (l Layer) Find(s *store.Store, at string) (_ Layer, err error) {
	for name := range strings.FieldsFuncSeq(at, func(r rune) bool { return r == '/' }) {
		if l, err = l.child(s, name, path.Join(l.Path, name)); err != nil {
			break
		}
	}
	return l, err
}

// Walk calls fn for each path below l that has anything, with a directory before what is in it.
func (l Layer) Walk(w *delta.Walk, fn func(Layer) error) error {
	return eachDifference(w, Layer{Path: l.Path}, l, func(_ string, _, child Layer) error {
		if err := fn(child); err != nil {
			return err
		}
		return child.Walk(w, fn)
	})
}

// eachDifference calls fn, in byte order, for the names in two layers where they differ.
func eachDifference(w *delta.Walk, x, y Layer, fn func(name string, x, y Layer) error) error {
	if strings.Count(x.Path, "/") > tree.MaxDepth {
		return tree.ErrTooDeep
	}
	var names []string
	add := func(name string, _, _ *tree.Entry) error {
		names = append(names, name)
		return nil
	}
	if err := cmp.Or(w.Children(x.Now, y.Now, add), w.Children(x.Was, y.Was, add)); err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		at := w.Join(x.Path, name)
		a, errA := x.child(w.Store, name, at)
		b, errB := y.child(w.Store, name, at)
		if err := cmp.Or(errA, errB); err != nil {
			return err
		}
		if err := fn(name, a, b); err != nil {
			return err
		}
	}
	return nil
}

// Marks returns that of the source's file at l's path, and that of the one that was moved there. A stub always has the
// second.
func (l Layer) Marks(s *store.Store) (was, origin *Mark, err error) {
	from, isStub := l.From, Flagged(l.Now) && !l.Now.IsDir()
	if isStub {
		from = l.Now
	}
	if was, err = ReadMark(s, l.Was); err == nil && l.Now != nil {
		origin, err = ReadMark(s, from)
	}
	if err == nil && (isStub && origin == nil || was == nil && l.Was != nil && !l.Was.IsDir()) {
		err = errBadMark
	}
	return was, origin, err
}

// Kept returns the file or the symlink that a mark describes, or nil if its bytes were not kept.
func (l Layer) Kept(s *store.Store, m *Mark) (*tree.Entry, error) {
	e, err := tree.Child(s, l.bytes, m.Key())
	switch {
	case m.Target != "":
		e = new(tree.Entry)
		*e, err = tree.NewSymlink(m.Target)
	case m.Size == 0:
		e = new(tree.Entry)
	case e != nil && !e.Mode.IsRegular():
		return nil, errBadMark
	}
	if e != nil {
		e.Mode, e.Mtime, e.Atime = m.Mode, m.ModTime, m.ModTime
	}
	return e, err
}

// Original is Kept, with a line of text to stand in for bytes that were never fetched.
func (l Layer) Original(s *store.Store, m *Mark) (*tree.Entry, error) {
	e, err := l.Kept(s, m)
	if e == nil && err == nil {
		e = &tree.Entry{Mode: m.Mode, Mtime: m.ModTime, Atime: m.ModTime}
		e.Content, err = tree.ReadContent(s, strings.NewReader(fmt.Sprintf("(%d%s%.12s)\n", m.Size, notFetched, m.Key())))
	}
	return e, err
}

const (
	notFetched = " bytes at the source, not fetched; "
	maxStandIn = 80
)

// unmistakable adds a line to a file that was written with a stand-in's text. A diff would otherwise take it for the
// source's file, and hide that it replaces that.
func unmistakable(s *store.Store, e *tree.Entry) (*tree.Entry, error) {
	if !e.Mode.IsRegular() || e.Size < int64(len(notFetched)) || e.Size > maxStandIn {
		return e, nil
	}
	text, err := e.Text(s)
	if err != nil || !strings.HasPrefix(text, "(") || !strings.HasSuffix(text, ")\n") || !strings.Contains(text, notFetched) {
		return e, err
	}
	shown := *e
	shown.Content, err = tree.ReadContent(s, strings.NewReader(text+"(the line above is all that this file has: it was written so in the workspace)\n"))
	return &shown, err
}

// shows returns what is at l's path, with a directory emptied. Where l has left that alone, other may know.
func (l Layer) shows(s *store.Store, other Layer) (*tree.Entry, error) {
	known := cmp.Or(l.Now, l.Was, other.Was)
	switch {
	case known == nil || l.Now == nil && Flagged(l.Was):
		return nil, nil
	case known.IsDir():
		dir := known.Emptied()
		dir.Mode &^= Flag
		return dir, nil
	case known == l.Now && !Flagged(known):
		return unmistakable(s, known)
	}
	m, err := ReadMark(s, known)
	if m == nil {
		return nil, cmp.Or(err, errBadMark)
	}
	// Both sides must show one file alike, though only one may have its bytes.
	e, err := other.Kept(s, m)
	if e == nil && err == nil {
		e, err = l.Original(s, m)
	}
	if err == nil && known == l.Now {
		e.Mode = known.Mode &^ Flag
	}
	return e, err
}

// Sides returns two trees that differ as the files do under two states of Dir, either of which may be nil.
// They have only the paths where those differ.
func Sides(w *delta.Walk, x, y *tree.Entry) (a, b *tree.Entry, err error) {
	a, b = &tree.Entry{Mode: fs.ModeDir}, &tree.Entry{Mode: fs.ModeDir}
	err = w.Children(x, y, func(_ string, x, y *tree.Entry) error {
		topX, errX := Top(w.Store, x)
		topY, errY := Top(w.Store, y)
		if err := cmp.Or(errX, errY); err != nil {
			return err
		}
		return fill(w, [2]*tree.Entry{a, b}, topX, topY)
	})
	return a, b, err
}

// Between is Sides for two whole trees, either of which may be nil.
func Between(w *delta.Walk, x, y *tree.Entry) (a, b *tree.Entry, err error) {
	x, errX := tree.Child(w.Store, x, tree.PrivateName)
	y, errY := tree.Child(w.Store, y, tree.PrivateName)
	if err := cmp.Or(errX, errY); err != nil {
		return nil, nil, err
	}
	return Sides(w, x, y)
}

// fill adds to those of two entries that are directories.
func fill(w *delta.Walk, dirs [2]*tree.Entry, x, y Layer) error {
	var changes [2][]tree.Change
	err := eachDifference(w, x, y, func(name string, x, y Layer) (err error) {
		var kids [2]*tree.Entry
		for i, l := range [][2]Layer{{x, y}, {y, x}} {
			if !dirs[i].IsDir() {
				continue
			}
			if kids[i], err = l[0].shows(w.Store, l[1]); err != nil {
				return err
			}
			if begun, _ := tree.Child(w.Store, dirs[i], name); begun.IsDir() { // by another route
				kids[i] = begun
			}
		}
		if kids[0].IsDir() || kids[1].IsDir() {
			err = fill(w, kids, x, y)
		}
		for i, kid := range kids {
			if kid != nil {
				changes[i] = append(changes[i], tree.Change{Entry: *kid})
				changes[i][len(changes[i])-1].Name = name
			}
		}
		return err
	})
	for i := 0; i < len(dirs) && err == nil; i++ {
		if changes[i] != nil {
			*dirs[i], err = tree.Edit(w.Store, *dirs[i], changes[i])
		}
	}
	return err
}
