package vfs

import (
	"errors"
	"io/fs"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Tree is an immutable file, symlink or directory, with all that is below it. It is a small value,
// valid while its store is open. The zero Tree is an empty directory.
type Tree tree.Tree

// Usage is the size of a tree. A file counts once for each of its names, and with its holes.
type Usage struct {
	Files int64 `json:"files"` // symlinks too
	Dirs  int64 `json:"dirs"`
	Bytes int64 `json:"bytes"`
}

func newTree(s *store.Store, e tree.Entry) Tree { return Tree(tree.New(s, e)) }

func (t Tree) parts() (*store.Store, tree.Entry) {
	s, e := tree.Tree(t).Parts()
	if s == nil {
		e = newEntry(fs.ModeDir | defaultDirPerm)
	}
	return s, e
}

// in reports whether t can be used by reference in s.
func (t Tree) in(s *store.Store) bool {
	own, _ := t.parts()
	return own == nil || own == s
}

// Put stores t, which must be of s, as one object, for a root or another object to keep.
func (t Tree) Put(s *store.Store) (store.Digest, error) {
	if !t.in(s) {
		return store.Digest{}, errors.New("the tree is in another store")
	}
	_, e := t.parts()
	return tree.PutRoot(s, e)
}

// LoadTree returns what [Tree.Put] stored.
func LoadTree(s *store.Store, d store.Digest) (Tree, error) {
	e, err := tree.LoadTop(s, d)
	if err != nil {
		return Tree{}, err
	}
	return newTree(s, e), nil
}

// Mode returns t's kind and permissions.
func (t Tree) Mode() fs.FileMode {
	_, e := t.parts()
	return e.Mode
}

// Usage returns what a directory holds, or the size of a file, at no cost.
func (t Tree) Usage() Usage {
	_, e := t.parts()
	totals := e.Totals
	if !e.Mode.IsDir() {
		totals = e.Sum()
	}
	return Usage{totals.Files, totals.Dirs, totals.Bytes}
}

// Files returns a read-only view with t at "/".
func (t Tree) Files() *Files {
	v := newVolume(t.parts())
	v.readOnly = true
	return NewFiles(v)
}

const (
	defaultDirPerm  = 0o755
	defaultFilePerm = 0o644
)

func now() time.Time { return time.Now().Round(0) }

func newEntry(mode fs.FileMode) tree.Entry {
	t := now()
	return tree.Entry{Mode: mode, Mtime: t, Atime: t}
}
