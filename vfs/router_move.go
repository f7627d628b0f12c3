package vfs

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"syscall"
)

// Limits on a move that has to copy file by file.
const (
	maxMovedBytes = 4 << 30
	maxMovedFiles = 100_000
)

var errTooLargeToMove = fmt.Errorf("%w: the limit is %d GiB and %d files", syscall.EFBIG, maxMovedBytes>>30, maxMovedFiles)

func (r *router) Move(fromDir Handle, from string, toDir Handle, to string) error {
	if err := r.Rename(fromDir, from, toDir, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	src, dst := place{dir: fromDir, name: from}, place{dir: toDir, name: to}
	if within(dst.realPath(), src.realPath()) {
		return errIntoItself
	}
	// Renaming it to itself changes nothing, and has its source say whether it may go.
	if err := cmp.Or(r.mayReplace(fromDir, from, toDir, to), r.Rename(fromDir, from, fromDir, from)); err != nil {
		return err
	}
	before, err := r.fingerprint(src)
	if err != nil {
		return err
	}
	_, missing := r.Lookup(toDir, to)
	c := newCopier(r, r)
	c.room = &Quota{maxMovedBytes, maxMovedFiles}
	if err := c.copyFast(src, dst); err != nil {
		if left, _ := r.Lookup(toDir, to); left.IsDir() && (missing == nil || r.RemoveAll(toDir, to) != nil) {
			err = fmt.Errorf("%w; the original is whole, and a part of it has been copied", err)
		}
		return err
	}
	if err = r.Root().Sync(); err == nil {
		if now, _ := r.fingerprint(src); now != before {
			return fmt.Errorf("%w: it changed while it was being copied, so the original stays too", syscall.EAGAIN)
		}
		err = r.RemoveAll(fromDir, from)
	}
	if err != nil {
		return fmt.Errorf("it was copied, but not all of the original was removed: %w", err)
	}
	return nil
}

// route returns nil for a place in a workspace's own files.
func (p place) route() *route {
	if h, ok := beneath[*routed](p.dir); ok {
		return h.route
	} else if b, ok := beneath[*bridge](p.dir); ok {
		return b.router.w.setup.Load().routeOf(path.Join(p.dir.Path(), p.name))
	}
	return nil
}

// realPath is the same for a place by whichever route it is reached.
func (p place) realPath() string {
	at, route := path.Join(p.dir.Path(), p.name), p.route()
	if route == nil || route.Is("mem") || !within(at, string(route.Path)) {
		return at
	}
	return path.Join(filepath.ToSlash(string(route.Source)), at[len(route.Path):])
}

// fingerprint differs once anything at or below a place has changed.
func (r *router) fingerprint(top place) (string, error) {
	if t, err := treeOf(r, top); err == nil {
		return t.Version(), nil
	}
	sum, left := sha256.New(), maxMovedFiles
	var add func(place, Info) error
	add = func(p place, info Info) error {
		if left--; left < 0 {
			return errTooLargeToMove
		}
		if _, _ = fmt.Fprintln(sum, p.name, info.Mode, info.Size, info.ModTime.UnixNano(), info.Inode); !info.IsDir() {
			return nil
		}
		dir, err := r.Open(p.dir, p.name, OpenDirectory, 0)
		if err != nil {
			return err
		}
		defer dir.Close()
		for info, err := range Entries(dir) {
			if err == nil {
				err = add(place{dir: dir, name: info.Name}, info)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	info, err := r.Lookup(top.dir, top.name)
	if err == nil {
		err = add(top, info)
	}
	return string(sum.Sum(nil)), err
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
	case r.trueInode(fromDir, from, src) == r.trueInode(toDir, to, dst): // a bind mount can hide that from the paths
		return errIntoItself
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

func (r *router) trueInode(dir Handle, name string, info Info) uint64 {
	if route := r.w.setup.Load().routeOf(path.Join(dir.Path(), name)); route != nil && route.Is("dir") {
		return route.inode(info.Inode) // which undoes itself
	}
	return info.Inode
}
