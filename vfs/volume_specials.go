package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// ScratchDir is a workspace's space for temporary files. It lasts between jobs, is outside snapshots,
// and is absent from listings of "/".
const ScratchDir = "/" + scratchName

const (
	scratchName = tree.PrivateName
	tmpName     = "tmp"
)

// specials adds to a workspace's tree the paths that are there only when named: the scratch space, and,
// where the tree has nothing of that name, /tmp and /dev/null.
type specials struct {
	*volume
	scratch, tmp Handle // nil for the tree alone, as another workspace sees it
	raw          bool   // it is the tree as it is stored, with the layers of private routes
	plain        bool   // it has neither /tmp nor /dev/null
}

// where returns where a name really is. A nil dir means the null device.
func (r *specials) where(dir Handle, name string) (Handle, string) {
	switch {
	case r.scratch == nil:
		if name == scratchName && !r.raw && r.same(dir, r.Root()) {
			return devDir, name // where nothing is, and nothing can be made
		}
	case name == scratchName && r.same(dir, r.Root()):
		return r.scratch, "."
	case name == tmpName && (r.same(dir, r.scratch) || !r.plain && r.same(dir, r.Root()) && r.missing(dir, name)):
		return r.tmp, "."
	case name == "null" && !r.plain && dir.Path() == "/dev" && (dir == devDir || r.missing(dir, name)):
		return nil, name
	}
	return dir, name
}

func (r *specials) same(a, b Handle) bool {
	x, _ := r.node(a)
	y, _ := r.node(b)
	return x == y
}

func (r *specials) missing(dir Handle, name string) bool {
	_, err := r.volume.Lookup(dir, name)
	return errors.Is(err, syscall.ENOENT)
}

// stored is where for an operation that the devices refuse.
func (r *specials) stored(dir Handle, name string, op func(Handle, string) error) error {
	switch dir, name = r.where(dir, name); dir {
	case nil:
		return syscall.EPERM
	case devDir:
		return syscall.ENOENT
	}
	return op(dir, name)
}

// own is stored for making a name, which is how a tree gets a tmp of its own.
func (r *specials) own(dir Handle, name string, op func(Handle, string) error) error {
	if name == tmpName && r.same(dir, r.Root()) {
		return op(dir, name)
	}
	return r.stored(dir, name, op)
}

func (r *specials) Lookup(dir Handle, name string) (info Info, err error) {
	if to, _ := r.where(dir, name); to == nil {
		return devNull.Stat()
	}
	err = r.stored(dir, name, func(dir Handle, name string) error {
		info, err = r.volume.Lookup(dir, name)
		return err
	})
	return info, err
}

func (r *specials) Open(dir Handle, name string, flag int, perm fs.FileMode) (h Handle, err error) {
	if to, _ := r.where(dir, name); to == nil {
		return openNull(flag)
	}
	if flag&openThrough != 0 && name == "dev" && r.scratch != nil && !r.plain && r.same(dir, r.Root()) && r.missing(dir, name) {
		return devDir, nil
	}
	at := r.stored
	if flag&os.O_CREATE != 0 {
		at = r.own
	}
	err = at(dir, name, func(dir Handle, name string) error {
		h, err = r.volume.Open(dir, name, flag, perm)
		return err
	})
	return h, err
}

func (r *specials) Readlink(dir Handle, name string) (target string, err error) {
	if to, _ := r.where(dir, name); to == nil {
		return "", syscall.EINVAL
	}
	err = r.stored(dir, name, func(dir Handle, name string) error {
		target, err = r.volume.Readlink(dir, name)
		return err
	})
	return target, err
}

func (r *specials) Tree(dir Handle, name string) (t Tree, err error) {
	err = r.stored(dir, name, func(dir Handle, name string) error {
		t, err = r.volume.Tree(dir, name)
		return err
	})
	return t, err
}

func (r *specials) Graft(dir Handle, name string, t Tree) error {
	if to, _ := r.where(dir, name); to == nil && t.Mode().IsRegular() {
		return nil
	}
	if name == "." && r.same(dir, r.Root()) {
		if err := checkTop(t); err != nil {
			return err
		}
	}
	return r.own(dir, name, func(dir Handle, name string) error { return r.volume.Graft(dir, name, t) })
}

func (r *specials) SetAttr(dir Handle, name string, attr Attr) error {
	return r.stored(dir, name, func(dir Handle, name string) error { return r.volume.SetAttr(dir, name, attr) })
}

func (r *specials) Mkdir(dir Handle, name string, perm fs.FileMode) error {
	return r.own(dir, name, func(dir Handle, name string) error { return r.volume.Mkdir(dir, name, perm) })
}

func (r *specials) Symlink(dir Handle, name, target string) error {
	return r.own(dir, name, func(dir Handle, name string) error { return r.volume.Symlink(dir, name, target) })
}

func (r *specials) Unlink(dir Handle, name string) error { return r.stored(dir, name, r.volume.Unlink) }

func (r *specials) Rmdir(dir Handle, name string) error { return r.stored(dir, name, r.volume.Rmdir) }

func (r *specials) RemoveAll(dir Handle, name string) error {
	return r.stored(dir, name, r.volume.RemoveAll)
}

func (r *specials) Link(fromDir Handle, from string, toDir Handle, to string) error {
	return r.both(fromDir, from, toDir, to, r.volume.Link)
}

func (r *specials) Rename(fromDir Handle, from string, toDir Handle, to string) error {
	return r.both(fromDir, from, toDir, to, r.volume.Rename)
}

func (r *specials) both(fromDir Handle, from string, toDir Handle, to string, op func(Handle, string, Handle, string) error) error {
	return r.stored(fromDir, from, func(fromDir Handle, from string) error {
		return r.own(toDir, to, func(toDir Handle, to string) error { return op(fromDir, from, toDir, to) })
	})
}

// checkTop refuses a tree for "/" that has something where the scratch space goes.
func checkTop(t Tree) error {
	if _, err := t.Files().Lstat(ScratchDir); err == nil {
		return fmt.Errorf("%w: %s is kept for scratch space", syscall.EEXIST, ScratchDir)
	}
	return nil
}

func newScratch(s *store.Store) (tree.Entry, error) {
	tmp := newEntry(fs.ModeDir | fs.ModeSticky | fs.ModePerm)
	tmp.Name = tmpName
	return tree.Edit(s, newEntry(fs.ModeDir|defaultDirPerm), []tree.Change{{Entry: tmp}})
}
