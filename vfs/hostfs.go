package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

const maxUnsynced = 1024

var errSpecial = fmt.Errorf("%w: it is a device, a pipe or a socket", syscall.EACCES)

// hostFS is a directory of the host. An os.Root keeps it from leading outside, but follows symlinks inside,
// which an FS must not: so what is opened is checked to be what its name held.
type hostFS struct {
	top    *hostHandle
	hidden fs.FileInfo // the store's folder, or nil

	mu       sync.Mutex // held while a name is changed, and for handles' paths
	handles  map[*hostHandle]struct{}
	unsynced map[string]struct{} // directories
}

// checkHostDir keeps the store, with its tokens and its audit log, out of a route's reach.
func checkHostDir(dir, storeDir string, write bool) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	} else if !info.IsDir() {
		return &fs.PathError{Op: "open", Path: dir, Err: syscall.ENOTDIR}
	}
	if storeDir == "" {
		return nil
	}
	if storeDir, err = filepath.EvalSymlinks(storeDir); err != nil {
		return err
	}
	if hostWithin(dir, storeDir) || write && hostWithin(storeDir, dir) {
		return fmt.Errorf("%w: a route cannot lead into the store's folder, nor write to a directory that has it", fs.ErrPermission)
	}
	return nil
}

// openHostFS refuses a path that has come to have a symlink in it, which an agent may have put there.
func openHostFS(dir, storeDir string) (*hostFS, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &hostFS{handles: map[*hostHandle]struct{}{}, unsynced: map[string]struct{}{}}
	f.top = &hostHandle{fs: f, path: "/", dir: root}
	f.hidden, _ = os.Stat(storeDir)
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir || !f.isAt(dir) {
		return nil, errors.Join(errors.New("its path has a symlink now"), root.Close())
	}
	return f, nil
}

func (f *hostFS) isAt(dir string) bool {
	there, _ := os.Lstat(dir)
	here, _ := f.top.dir.Stat(".")
	return os.SameFile(here, there)
}

func (f *hostFS) close() { _ = f.top.dir.Close() }

func (f *hostFS) Root() Handle { return f.top }

func (f *hostFS) dirOf(dir Handle, name string) (*hostHandle, error) {
	switch h, ok := dir.(*hostHandle); {
	case !ok || h.fs != f:
		return nil, syscall.EXDEV
	case h.dir == nil:
		return nil, syscall.ENOTDIR
	case name == ".":
		return h, nil
	case !filepath.IsLocal(name) || filepath.Base(name) != name: // Windows has more separators, and devices
		return nil, syscall.EINVAL
	default:
		return h, tree.CheckName(name)
	}
}

func (f *hostFS) lstat(dir Handle, name string) (d *hostHandle, info fs.FileInfo, err error) {
	if d, err = f.dirOf(dir, name); err != nil {
		return nil, nil, err
	}
	if info, err = d.dir.Lstat(name); err != nil {
		return d, nil, withoutPath(err)
	}
	if os.SameFile(info, f.hidden) {
		return nil, nil, syscall.EACCES
	}
	if runtime.GOOS != "linux" && name != "." { // another spelling would get past a rule for the real one
		if names, err := d.names(); err != nil || !slices.Contains(names, name) {
			return nil, nil, syscall.EACCES
		}
	}
	return d, info, nil
}

func (f *hostFS) Lookup(dir Handle, name string) (Info, error) {
	_, info, err := f.lstat(dir, name)
	if err != nil {
		return Info{}, err
	}
	return hostInfo(name, info), nil
}

func (f *hostFS) Readlink(dir Handle, name string) (string, error) {
	d, _, err := f.lstat(dir, name)
	if err != nil {
		return "", err
	}
	target, err := d.dir.Readlink(name)
	return filepath.ToSlash(target), withoutPath(err)
}

func (f *hostFS) Open(dir Handle, name string, flag int, perm fs.FileMode) (Handle, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h := &hostHandle{fs: f, flag: flag}
	d, info, err := f.lstat(dir, name)
	switch {
	case d != nil && d.full(name):
		err = tree.ErrTooDeep
	case d != nil && errors.Is(err, syscall.ENOENT) && flag&os.O_CREATE != 0:
		h.file, err = d.dir.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm.Perm())
		f.touched(d.path)
	case err != nil:
	case flag&os.O_CREATE != 0 && flag&os.O_EXCL != 0:
		err = syscall.EEXIST
	default:
		err = h.open(d.dir, name, info)
	}
	if err != nil {
		return nil, withoutPath(err)
	}
	if d.path != "" {
		h.path = path.Join(d.path, name)
	}
	f.handles[h] = struct{}{}
	return h, nil
}

// change runs op on a name in a directory.
func (f *hostFS) change(dir Handle, name string, op func(d *hostHandle, old fs.FileInfo) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	d, old, err := f.lstat(dir, name)
	if d == nil || err != nil && !errors.Is(err, syscall.ENOENT) {
		return err
	} else if old == nil && d.full(name) {
		return tree.ErrTooDeep
	}
	f.touched(d.path)
	return withoutPath(op(d, old))
}

func (f *hostFS) SetAttr(dir Handle, name string, attr Attr) error {
	return f.change(dir, name, func(d *hostHandle, old fs.FileInfo) (err error) {
		switch {
		case old == nil:
			return syscall.ENOENT
		case isSymlink(old.Mode()) && attr.Perm != nil:
			return syscall.ENOTSUP
		case isSymlink(old.Mode()): // os.Root would set its target's times
			return nil
		}
		return setHostAttr(d.dir, name, attr)
	})
}

// setHostAttr makes nothing setuid.
func setHostAttr(root *os.Root, name string, attr Attr) (err error) {
	if attr.Perm != nil {
		err = root.Chmod(name, attr.Perm.Perm())
	}
	if err == nil && (!attr.ModTime.IsZero() || !attr.AccessTime.IsZero()) {
		err = root.Chtimes(name, attr.AccessTime, attr.ModTime)
	}
	return withoutPath(err)
}

func (f *hostFS) Mkdir(dir Handle, name string, perm fs.FileMode) error {
	return f.change(dir, name, func(d *hostHandle, old fs.FileInfo) error {
		if old != nil {
			return syscall.EEXIST
		}
		return d.dir.Mkdir(name, perm.Perm())
	})
}

func (f *hostFS) Symlink(dir Handle, name, target string) error {
	return f.change(dir, name, func(d *hostHandle, _ fs.FileInfo) error { return d.dir.Symlink(target, name) })
}

func (f *hostFS) Unlink(dir Handle, name string) error { return f.remove(dir, name, false) }

func (f *hostFS) Rmdir(dir Handle, name string) error { return f.remove(dir, name, true) }

func (f *hostFS) remove(dir Handle, name string, wantDir bool) error {
	return f.change(dir, name, func(d *hostHandle, old fs.FileInfo) error {
		switch {
		case old == nil:
			return syscall.ENOENT
		case old.IsDir() && !wantDir:
			return syscall.EISDIR
		case !old.IsDir() && wantDir:
			return syscall.ENOTDIR
		}
		err := d.dir.Remove(name)
		if err == nil {
			f.moved(path.Join(d.path, name), "")
		}
		return err
	})
}

func (f *hostFS) Link(fromDir Handle, from string, toDir Handle, to string) error {
	return f.both(fromDir, from, toDir, to, func(from, to string) error { return f.top.dir.Link("."+from, "."+to) })
}

func (f *hostFS) Rename(fromDir Handle, from string, toDir Handle, to string) error {
	return f.both(fromDir, from, toDir, to, func(from, to string) error {
		src, err := f.top.dir.Lstat("." + from)
		dst, _ := f.top.dir.Lstat("." + to)
		switch { // package os replaces no directory
		case err != nil || os.SameFile(src, dst):
			return err
		case dst == nil || !dst.IsDir():
		case !src.IsDir():
			return syscall.EISDIR
		case within(to, from):
			return errIntoItself
		default:
			err = f.top.dir.Remove("." + to)
		}
		if err == nil {
			err = f.top.dir.Rename("."+from, "."+to)
		}
		if err == nil {
			f.moved(to, "")
			f.moved(from, to)
		}
		return err
	})
}

// both has to go by paths from the top, so it checks that they still lead to the two directories.
func (f *hostFS) both(fromDir Handle, from string, toDir Handle, to string, op func(from, to string) error) error {
	return f.change(fromDir, from, func(src *hostHandle, _ fs.FileInfo) error {
		dst, _, err := f.lstat(toDir, to)
		switch {
		case dst == nil:
			return err
		case from == "." || to == ".":
			return syscall.EBUSY
		case !src.isAtPath() || !dst.isAtPath():
			return syscall.ESTALE
		}
		f.touched(dst.path)
		return op(path.Join(src.path, from), path.Join(dst.path, to))
	})
}

// moved has the handles at or below a path follow it, or with to empty, lose it.
func (f *hostFS) moved(from, to string) {
	for h := range f.handles {
		if h.path != "" && within(h.path, from) {
			if h.path = to + h.path[len(from):]; to == "" {
				h.path = ""
			}
		}
	}
}

func (f *hostFS) touched(dir string) {
	if len(f.unsynced) >= maxUnsynced {
		_ = f.syncDirs() // a failing disk will fail the next sync too
	}
	f.unsynced[dir] = struct{}{}
}

// sync makes the changed names durable. A file's bytes are once it is closed.
func (f *hostFS) sync() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.syncDirs()
}

func (f *hostFS) syncDirs() (failure error) {
	for dir := range f.unsynced {
		if file, err := f.top.dir.OpenFile("."+dir, hostReadFlags, 0); err == nil { // it may have gone since
			if err := file.Sync(); errors.Is(err, syscall.EIO) || errors.Is(err, syscall.ENOSPC) { // some systems cannot at all
				failure = withoutPath(err)
			}
			_ = file.Close()
		}
	}
	clear(f.unsynced)
	return failure
}
