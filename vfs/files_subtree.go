package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// RemoveAll removes path and all that is below it. A path that does not exist is no error.
func (f *Files) RemoveAll(path string) error {
	err := f.atName(path, func(p place) error { return removeAll(f.fs, p.dir, p.name) })
	if errors.Is(err, syscall.ENOENT) {
		return nil
	}
	return pathError("remove", path, err)
}

func removeAll(fsys FS, dir Handle, name string) error {
	if fast, ok := fsys.(TreeFS); ok {
		if err := fast.RemoveAll(dir, name); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if err := fsys.Unlink(dir, name); !errors.Is(err, syscall.EISDIR) {
		return err
	}
	h, err := fsys.Open(dir, name, OpenDirectory, 0)
	if err != nil {
		return err
	}
	defer h.Close()
	for info, err := range Entries(h) {
		if err == nil {
			err = removeAll(fsys, h, info.Name)
		}
		if err != nil {
			return err
		}
	}
	return fsys.Rmdir(dir, name)
}

// Tree returns what path leads to, as it is now. It fails with [errors.ErrUnsupported] unless f is
// over a [TreeFS] that has it as one.
func (f *Files) Tree(path string) (t Tree, err error) {
	err = f.atExisting(path, true, func(p place, _ Info) error {
		t, err = treeOf(f.fs, p)
		return err
	})
	return t, pathError("open", path, err)
}

func treeOf(fsys FS, p place) (Tree, error) {
	if fast, ok := fsys.(TreeFS); ok {
		return fast.Tree(p.dir, p.name)
	}
	return Tree{}, errors.ErrUnsupported
}

// Graft puts t at path as cp -a would, with its modes, times and hard links. A directory is merged into
// one that is there, a file is written over one that is there, and a directory against anything else is
// an error. In a workspace of t's store it is all or nothing, and copies no bytes.
func (f *Files) Graft(path string, t Tree) error {
	return pathError("write", path, f.atTarget(path, t.Mode(), func(dst place) error {
		if fast, ok := f.fs.(TreeFS); ok {
			if err := fast.Graft(dst.dir, dst.name, t); !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
		}
		src := t.Files().fs
		return newCopier(src, f.fs).copy(place{dir: src.Root(), name: "."}, dst)
	}))
}

// atTarget is at for where something of the given mode is copied to. A symlink there is followed,
// unless it is to be replaced by another.
func (f *Files) atTarget(path string, mode fs.FileMode, op func(place) error) error {
	return f.at(path, !isSymlink(mode), func(p place) error {
		if _, err := f.lookup(p, !isSymlink(mode)); err != nil && !errors.Is(err, syscall.ENOENT) {
			return err
		}
		if p.wantDir && !mode.IsDir() {
			return errSlashAfterFile
		}
		return op(p)
	})
}

var (
	errSlashAfterFile = fmt.Errorf("%w: a file's path cannot end in a slash", syscall.ENOTDIR)
	errIntoItself     = fmt.Errorf("%w: it cannot go onto or into itself", syscall.EINVAL)
)

// Copy puts a copy of from at to, by the rules of Graft. It does not follow a final symlink in from.
func (f *Files) Copy(from, to string) error {
	var inner error // kept apart, so that its ELOOP is not taken for from's
	err := f.atExisting(from, false, func(src place, info Info) error {
		inner = f.atTarget(to, info.Mode, func(dst place) error {
			if within(dst.realPath(), src.realPath()) {
				return errIntoItself
			}
			return newCopier(f.fs, f.fs).copyFast(src, dst)
		})
		return nil
	})
	return linkError("copy", from, to, cmp.Or(err, inner))
}

// Move is Rename, but where that fails with EXDEV in a workspace, as between routes, it copies and then removes.
// The copy is in place and committed before anything is removed. File by file, it takes up to 4 GiB and 100,000 files.
func (f *Files) Move(from, to string) error {
	if mover, ok := f.fs.(MoveFS); ok {
		return f.rename("move", from, f, to, mover.Move)
	}
	return f.rename("move", from, f, to, f.fs.Rename)
}
