package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// Limits on a move that has to copy file by file.
const (
	maxMovedBytes = 4 << 30
	maxMovedFiles = 100_000
)

// Move is Rename, but where that fails with EXDEV in a workspace, as between routes, it copies and then removes.
// The copy is durable before anything is removed. File by file, it takes up to 4 GiB and 100,000 files.
func (f *Files) Move(from, to string) error {
	if mover, ok := f.fs.(MoveFS); ok {
		return f.rename("move", from, f, to, mover.Move)
	}
	return f.rename("move", from, f, to, f.fs.Rename)
}

func (r *router) Move(fromDir Handle, from string, toDir Handle, to string) error {
	if err := r.Rename(fromDir, from, toDir, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := r.mayReplace(fromDir, from, toDir, to); err != nil {
		return err
	}
	// The copy has a name of its own until the end, so a failure takes nothing else with it.
	temp := fmt.Sprintf(".cairn-move-%x", tree.NewInode())
	c := newCopier(r, r)
	c.room = &Quota{maxMovedBytes, maxMovedFiles}
	err := c.copyFast(place{dir: fromDir, name: from}, place{dir: toDir, name: temp})
	if err == nil {
		err = r.Root().Sync()
	}
	if err == nil {
		err = r.removeMoved(fromDir, from, toDir, temp, to)
	}
	if _, kept := errors.AsType[keptError](err); err != nil && !kept {
		_ = r.RemoveAll(toDir, temp)
	}
	return err
}

// keptError is a move that failed when its copy may be all that there is.
type keptError struct {
	error
	at string
}

func (e keptError) Error() string {
	return fmt.Sprintf("%v; all that was to move is in %s", e.error, e.at)
}
func (e keptError) Unwrap() error { return e.error }

func (r *router) removeMoved(fromDir Handle, from string, toDir Handle, temp, to string) error {
	whole := false // the source removes all or nothing
	err := r.at(fromDir, from, toChange, errFixed, func(s spot) error {
		_, whole = s.fs.(TreeFS)
		return removeAll(s.fs, s.dir, s.name)
	})
	if err != nil && whole && errors.Is(err, fs.ErrPermission) {
		return err
	}
	if err == nil {
		err = r.Rename(toDir, temp, toDir, to)
	}
	if err != nil {
		return keptError{err, path.Join(toDir.Path(), temp)}
	}
	return nil
}

// mayReplace has a rename's answers for what is in the way.
func (r *router) mayReplace(fromDir Handle, from string, toDir Handle, to string) error {
	src, err := r.Lookup(fromDir, from)
	if err != nil {
		return err
	}
	switch dst, err := r.Lookup(toDir, to); {
	case errors.Is(err, syscall.ENOENT):
		return nil
	case err != nil:
		return err
	case src.IsDir() && !dst.IsDir():
		return syscall.ENOTDIR
	case !dst.IsDir():
		return nil
	case !src.IsDir():
		return syscall.EISDIR
	}
	dir, err := r.Open(toDir, to, OpenDirectory, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	infos, err := dir.ReadDir("", 1)
	if len(infos) > 0 {
		return syscall.ENOTEMPTY
	}
	return err
}
