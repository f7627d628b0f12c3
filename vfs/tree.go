package vfs

import (
	"cmp"
	"errors"
	"io/fs"
	"runtime"
	"syscall"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Tree is an immutable file, symlink or directory, with all that is below it. It is a small value,
// and for as long as the program has it, no collection frees what it holds. The zero Tree is an empty directory.
type Tree tree.Tree

// Usage is the size of a tree. A file counts once for each of its names, and with its holes.
type Usage struct {
	Files int64 `json:"files"` // symlinks too
	Dirs  int64 `json:"dirs"`
	Bytes int64 `json:"bytes"`
}

// newTree takes an entry that is alive just now.
func newTree(s *store.Store, e tree.Entry) Tree {
	if s != nil {
		s = s.Hold(e.Ref)
	}
	return Tree(tree.New(s, e))
}

// heldTree is newTree for an entry that a hold keeps already.
func heldTree(hold *store.Store, e *tree.Entry) Tree { return Tree(tree.New(hold, *e)) }

// newTop is newTree for a workspace's whole tree. It sets aside the changes to private routes, for Files and Diff.
func newTop(s *store.Store, e tree.Entry) (Tree, error) {
	s = s.Hold(e.Ref)
	own, aside, err := private.Split(s, e)
	s.Keep(e.Ref)
	return Tree(tree.New(s, own).SetAside(aside)), err
}

func loadTop(s *store.Store, d store.Digest) (Tree, error) {
	defer runtime.KeepAlive(s)
	e, err := tree.LoadRoot(s, d)
	if err != nil {
		return Tree{}, err
	}
	return newTop(s, e)
}

// privateIn returns what newTop set aside, or nil, and has s keep it.
func (t Tree) privateIn(s *store.Store) *tree.Entry {
	e := tree.Tree(t).Aside()
	if e != nil {
		s.Keep(e.Ref)
	}
	runtime.KeepAlive(t)
	return e
}

// with returns t with other attributes.
func (t Tree) with(change func(*tree.Entry)) Tree {
	s, e := t.parts()
	change(&e)
	return Tree(tree.New(s, e))
}

// entryIn returns t's entry, and has s keep it.
func (t Tree) entryIn(s *store.Store) (tree.Entry, error) {
	own, e := t.parts()
	if !t.in(s) {
		return e, errors.New("the tree is in another store")
	}
	s.Keep(e.Ref)
	runtime.KeepAlive(own)
	return e, nil
}

// dirIn is entryIn for the top of a workspace.
func (t Tree) dirIn(s *store.Store) (tree.Entry, error) {
	if !t.Mode().IsDir() {
		return tree.Entry{}, syscall.ENOTDIR
	}
	e, err := t.entryIn(s)
	return e, cmp.Or(err, checkTop(t))
}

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
	return own == nil || own.Is(s)
}

// Put stores t, which must be of s, as one object, for a root or another object to keep.
func (t Tree) Put(s *store.Store) (store.Digest, error) {
	e, err := t.entryIn(s)
	if err != nil {
		return store.Digest{}, err
	}
	return tree.PutRoot(s, e)
}

// LoadTree returns what [Tree.Put] stored.
func LoadTree(s *store.Store, d store.Digest) (Tree, error) {
	defer runtime.KeepAlive(s)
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

// Version names a file's bytes, a symlink's target, or all that is in a directory. Equal versions prove
// that those are equal. Writing the same bytes again seldom changes a file's.
func (t Tree) Version() string {
	_, e := t.parts()
	return e.Version()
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

// Emptied returns a directory without what is in it, and anything else as it is.
func (t Tree) Emptied() Tree {
	if s, e := t.parts(); e.IsDir() {
		return newTree(s, *e.Emptied())
	}
	return t
}

// Files returns a read-only view with t at "/". For a whole workspace, that has what was written to its private routes.
func (t Tree) Files() *Files {
	s, e := t.parts()
	var err error
	if aside := tree.Tree(t).Aside(); aside != nil {
		s = s.Hold(e.Ref, aside.Ref)
		e, err = private.Written(newWalk(s), e, aside)
	}
	v := newVolume(s, e)
	v.readOnly, v.ended = true, err
	return NewFiles(v)
}

const (
	defaultDirPerm  = 0o755
	defaultFilePerm = 0o644
)

var epoch = time.Unix(0, 0)

func now() time.Time { return time.Now().Round(0) }

func newEntry(mode fs.FileMode) tree.Entry {
	t := now()
	return tree.Entry{Mode: mode, Mtime: t, Atime: t}
}
