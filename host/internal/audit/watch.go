package audit

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/cairn/cairn/vfs"
)

// watched lies below the resolver, so it notes real paths, whatever symlinks led to them.
type watched struct {
	vfs.FS
	trail *Trail
}

// Watch returns fsys, with its use noted in t. Opening is what counts as reading or writing, and a directory
// that is opened as one does not count.
func (t *Trail) Watch(fsys vfs.FS) vfs.FS { return &watched{fsys, t} }

// IsRefusal reports whether err says that something was not allowed.
func IsRefusal(err error) bool {
	_, live := errors.AsType[*vfs.LiveRouteError](err)
	return !live && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS))
}

const unnoted Use = -1

func (w *watched) note(use Use, dir vfs.Handle, name string, err error) error {
	if err != nil && IsRefusal(err) {
		use = Refused
	} else if err != nil || use == unnoted {
		return err
	}
	w.trail.Note(use, path.Join(dir.Path(), name))
	return err
}

func (w *watched) Lookup(dir vfs.Handle, name string) (vfs.Info, error) {
	info, err := w.FS.Lookup(dir, name)
	return info, w.note(unnoted, dir, name, err)
}

func (w *watched) Open(dir vfs.Handle, name string, flag int, perm fs.FileMode) (vfs.Handle, error) {
	h, err := w.FS.Open(dir, name, flag, perm)
	use := Read
	switch {
	case flag&vfs.OpenDirectory != 0:
		use = unnoted
	case flag&os.O_RDWR != 0:
		_ = w.note(Read, dir, name, err)
		use = Wrote
	case flag&(os.O_WRONLY|os.O_CREATE|os.O_TRUNC) != 0:
		use = Wrote
	}
	return h, w.note(use, dir, name, err)
}

func (w *watched) Readlink(dir vfs.Handle, name string) (string, error) {
	target, err := w.FS.Readlink(dir, name)
	return target, w.note(unnoted, dir, name, err)
}

func (w *watched) SetAttr(dir vfs.Handle, name string, attr vfs.Attr) error {
	return w.note(Wrote, dir, name, w.FS.SetAttr(dir, name, attr))
}

func (w *watched) Mkdir(dir vfs.Handle, name string, perm fs.FileMode) error {
	return w.note(Wrote, dir, name, w.FS.Mkdir(dir, name, perm))
}

func (w *watched) Symlink(dir vfs.Handle, name, target string) error {
	return w.note(Wrote, dir, name, w.FS.Symlink(dir, name, target))
}

func (w *watched) Unlink(dir vfs.Handle, name string) error {
	return w.note(Wrote, dir, name, w.FS.Unlink(dir, name))
}

func (w *watched) Rmdir(dir vfs.Handle, name string) error {
	return w.note(Wrote, dir, name, w.FS.Rmdir(dir, name))
}

func (w *watched) Link(fromDir vfs.Handle, from string, toDir vfs.Handle, to string) error {
	return w.note(Wrote, toDir, to, w.note(Read, fromDir, from, w.FS.Link(fromDir, from, toDir, to)))
}

func (w *watched) Rename(fromDir vfs.Handle, from string, toDir vfs.Handle, to string) error {
	return w.note(Wrote, toDir, to, w.note(Wrote, fromDir, from, w.FS.Rename(fromDir, from, toDir, to)))
}

func (w *watched) Move(fromDir vfs.Handle, from string, toDir vfs.Handle, to string) error {
	mover, ok := w.FS.(vfs.MoveFS)
	if !ok {
		return w.Rename(fromDir, from, toDir, to)
	}
	return w.note(Wrote, toDir, to, w.note(Wrote, fromDir, from, mover.Move(fromDir, from, toDir, to)))
}

func (w *watched) fast(use Use, dir vfs.Handle, name string, op func(vfs.TreeFS) error) error {
	fast, ok := w.FS.(vfs.TreeFS)
	if !ok {
		return errors.ErrUnsupported
	}
	return w.note(use, dir, name, op(fast))
}

func (w *watched) Tree(dir vfs.Handle, name string) (t vfs.Tree, err error) {
	err = w.fast(Read, dir, name, func(fast vfs.TreeFS) error {
		t, err = fast.Tree(dir, name)
		return err
	})
	return t, err
}

func (w *watched) Graft(dir vfs.Handle, name string, t vfs.Tree) error {
	return w.fast(Wrote, dir, name, func(fast vfs.TreeFS) error { return fast.Graft(dir, name, t) })
}

func (w *watched) RemoveAll(dir vfs.Handle, name string) error {
	return w.fast(Wrote, dir, name, func(fast vfs.TreeFS) error { return fast.RemoveAll(dir, name) })
}
