package vfs

import (
	"io/fs"
	"path"

	"github.com/cairn/cairn/vfs/internal/private"
)

// A shelf is a directory that cairn keeps for itself. It follows no symlink, since agents make some of them.
type shelf struct {
	fs  TreeFS
	top string
}

// at calls op on a path's place, and with makeParents, first makes the directories that are missing.
func (s shelf) at(at string, makeParents bool, op func(dir Handle, name string) error) error {
	above, last := path.Split(path.Join(s.top, at))
	dir := s.fs.Root()
	defer func() { _ = dir.Close() }()
	for name := range namesIn(above) {
		next, err := enter(s.fs, dir, name, makeParents)
		if err != nil {
			return err
		}
		_ = dir.Close()
		dir = next
	}
	return op(dir, last)
}

// lookup returns nil where there is nothing.
func (s shelf) lookup(at string) (found *Info, err error) {
	err = s.at(at, false, func(dir Handle, name string) error {
		info, err := s.fs.Lookup(dir, name)
		if err == nil {
			found = &info
		}
		return err
	})
	return found, unlessMissing(err)
}

func (s shelf) open(at string, flag int, perm fs.FileMode) (h Handle, err error) {
	err = s.at(at, false, func(dir Handle, name string) error {
		h, err = s.fs.Open(dir, name, flag, perm)
		return err
	})
	return h, err
}

func (s shelf) tree(at string) (t Tree, err error) {
	err = s.at(at, false, func(dir Handle, name string) error {
		t, err = s.fs.Tree(dir, name)
		return err
	})
	return t, err
}

// put takes one step to write a file over another.
func (s shelf) put(at string, t Tree) error {
	return s.at(at, true, func(dir Handle, name string) error {
		if old, err := s.fs.Lookup(dir, name); err == nil && (old.IsDir() || t.Mode().IsDir()) {
			if err := s.fs.RemoveAll(dir, name); err != nil {
				return err
			}
		}
		return s.fs.Graft(dir, name, t)
	})
}

func (s shelf) mkdir(at string, perm fs.FileMode) error {
	return s.at(at, true, func(dir Handle, name string) error { return s.fs.Mkdir(dir, name, perm) })
}

func (s shelf) setAttr(at string, attr Attr) error {
	return s.at(at, false, func(dir Handle, name string) error { return s.fs.SetAttr(dir, name, attr) })
}

func (s shelf) remove(at string) error { return unlessMissing(s.at(at, false, s.fs.RemoveAll)) }

// prune removes a directory that is empty, and reports whether there is nothing there now.
func (s shelf) prune(at string) bool { return unlessMissing(s.at(at, false, s.fs.Rmdir)) == nil }

func (s shelf) rename(from, to string) error {
	return s.at(from, false, func(fromDir Handle, from string) error {
		return s.at(to, true, func(toDir Handle, to string) error { return s.fs.Rename(fromDir, from, toDir, to) })
	})
}

// mark returns nil unless a file is there.
func (s shelf) mark(at string) (*private.Mark, error) {
	if info, err := s.lookup(at); info == nil || !info.Mode.IsRegular() {
		return nil, err
	}
	t, err := s.tree(at)
	if err != nil {
		return nil, unlessMissing(err)
	}
	in, e := t.parts()
	return private.ReadMark(in, &e)
}
