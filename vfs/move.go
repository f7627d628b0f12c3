package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// Limits on a move that has to copy file by file.
const (
	maxMovedBytes = 4 << 30
	maxMovedFiles = 100_000
)

// Move is Rename, but where that fails with EXDEV in a workspace, as between routes, it copies and then removes.
// The copy is in place and committed before anything is removed. File by file, it takes up to 4 GiB and 100,000 files.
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
	src := place{dir: fromDir, name: from}
	if within(r.realPath(toDir, to), r.realPath(fromDir, from)) {
		return errIntoItself
	}
	// Renaming it to itself changes nothing, and has its source say whether it may go.
	if err := cmp.Or(r.mayReplace(fromDir, from, toDir, to), r.Rename(fromDir, from, fromDir, from)); err != nil {
		return err
	}
	before, err := r.versionOf(src)
	if err != nil {
		return err
	}
	// The copy has a name of its own until it is whole, so a failure takes nothing else with it.
	c := newCopier(r, r)
	c.room, c.own = &Quota{maxMovedBytes, maxMovedFiles}, fmt.Sprintf(".cairn-move-%x", tree.NewInode())
	if err = c.copyFast(src, place{dir: toDir, name: c.own}); err == nil {
		if now, _ := r.versionOf(src); now != before {
			err = fmt.Errorf("%w: it changed while it was being copied", syscall.EAGAIN)
		}
	}
	if err == nil {
		err = r.Rename(toDir, c.own, toDir, to)
	}
	if err != nil {
		_ = r.RemoveAll(toDir, c.own)
		return err
	}
	if err = r.Root().Sync(); err == nil {
		err = r.RemoveAll(fromDir, from)
	}
	if err != nil {
		return fmt.Errorf("it was copied, but not all of the original was removed: %w", err)
	}
	return nil
}

// realPath is the same for a name by whichever route it is reached.
func (r *router) realPath(dir Handle, name string) string {
	at := path.Join(dir.Path(), name)
	route := r.w.setup.Load().routeOf(at)
	if route == nil {
		return "own:" + at
	}
	if scheme, _ := route.scheme(); scheme == "mem" {
		return "mem:" + at
	}
	return path.Join(filepath.ToSlash(string(route.Source)), at[len(route.Path):])
}

// versionOf is empty for a symlink.
func (r *router) versionOf(p place) (string, error) {
	h, err := r.Open(p.dir, p.name, OpenFrozen, 0)
	if errors.Is(err, syscall.ELOOP) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer h.Close()
	return Version(h)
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
