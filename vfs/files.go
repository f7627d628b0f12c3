package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
)

// Files gives an [FS] the calls of package os, which behave as they do there on Linux, with no umask.
//
// Paths use slashes, and the leading one is optional. A symlink's absolute target starts at this
// filesystem's root, and ".." stops there, so no path leads outside.
type Files struct {
	fs  FS
	dir Handle // where relative paths start; nil for the root
}

// NewFiles returns the calls by path for fsys.
func NewFiles(fsys FS) *Files { return &Files{fs: fsys} }

// Unwrap returns the FS beneath f.
func (f *Files) Unwrap() FS { return f.fs }

// In returns f with relative paths starting at dir, wherever it moves, for as long as it is open.
func (f *Files) In(dir *File) *Files { return &Files{f.fs, dir.h} }

func (f *Files) stat(op, path string, follow bool) (info Info, err error) {
	err = f.atExisting(path, follow, func(_ place, found Info) error {
		info = found
		return nil
	})
	return info, pathError(op, path, err)
}

// Stat describes what path leads to.
func (f *Files) Stat(path string) (Info, error) { return f.stat("stat", path, true) }

// Lstat is Stat, but describes a final symlink itself.
func (f *Files) Lstat(path string) (Info, error) { return f.stat("lstat", path, false) }

// Open opens a file or directory for reading.
func (f *Files) Open(path string) (*File, error) { return f.OpenFile(path, os.O_RDONLY, 0) }

// Create opens a file for reading and writing, making or emptying it.
func (f *Files) Create(path string) (*File, error) {
	return f.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, defaultFilePerm)
}

// OpenFile takes the flags of [os.OpenFile], OpenDirectory, OpenNoFollow, OpenFrozen and OpenPeek.
func (f *Files) OpenFile(path string, flag int, perm fs.FileMode) (file *File, err error) {
	follow := flag&OpenNoFollow == 0 || strings.HasSuffix(path, "/")
	err = f.at(path, follow, func(p place) error {
		flag := flag &^ OpenNoFollow
		if p.wantDir && flag&os.O_CREATE != 0 {
			return syscall.EISDIR
		} else if p.wantDir {
			flag |= OpenDirectory
		}
		h, err := f.fs.Open(p.dir, p.name, flag, perm)
		if err == nil {
			file = &File{h: h, name: path, flag: flag}
		}
		return err
	})
	return file, pathError("open", path, err)
}

// ReadFile returns a whole file, of up to 1 GiB. To stream one, use Open.
func (f *Files) ReadFile(path string) ([]byte, error) {
	file, err := f.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size > maxReadFile {
		return nil, pathError("read", path, errReadFileSize)
	}
	data := make([]byte, info.Size)
	n, err := file.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data[:n], nil
}

// maxReadFile keeps a sparse file, which costs its maker nothing, from taking all of a reader's memory.
const maxReadFile = 1 << 30

var errReadFileSize = fmt.Errorf("%w: ReadFile takes up to 1 GiB; use Open", syscall.EFBIG)

// WriteFile makes data the content of a file, creating it with perm if need be. In a workspace, the
// old bytes give way to the new in one step, and stay if those are over its quota.
func (f *Files) WriteFile(path string, data []byte, perm fs.FileMode) error {
	file, err := f.OpenFile(path, os.O_WRONLY, perm)
	made := err != nil
	if made {
		file, err = f.OpenFile(path, os.O_WRONLY|os.O_CREATE, perm)
	}
	if err != nil {
		return err
	}
	if err = file.wrap("write", replace(file.h, data)); err != nil && made {
		if info, statErr := file.Stat(); statErr == nil && info.Size == 0 {
			_ = f.Unlink(file.h.Path())
		}
	}
	return errors.Join(err, file.Close())
}

// ReadDir returns a whole directory in byte order. To stream one, use Open.
func (f *Files) ReadDir(path string) ([]Info, error) {
	dir, err := f.OpenFile(path, OpenDirectory, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

// Mkdir makes a directory.
func (f *Files) Mkdir(path string, perm fs.FileMode) error {
	return pathError("mkdir", path, f.at(path, false, func(p place) error { return f.fs.Mkdir(p.dir, p.name, perm) }))
}

// Remove removes a file, a symlink or an empty directory.
func (f *Files) Remove(path string) error {
	return pathError("remove", path, f.atName(path, func(p place) error {
		err := f.fs.Unlink(p.dir, p.name)
		if errors.Is(err, syscall.EISDIR) {
			err = f.fs.Rmdir(p.dir, p.name)
		}
		return err
	}))
}

// Unlink removes a file or a symlink.
func (f *Files) Unlink(path string) error {
	return pathError("unlink", path, f.atName(path, func(p place) error { return f.fs.Unlink(p.dir, p.name) }))
}

// Rmdir removes an empty directory.
func (f *Files) Rmdir(path string) error {
	return pathError("rmdir", path, f.atName(path, func(p place) error { return f.fs.Rmdir(p.dir, p.name) }))
}

// Rename moves from to to, atomically replacing a file or an empty directory there.
func (f *Files) Rename(from, to string) error { return f.RenameTo(from, f, to) }

// RenameTo is Rename with the new path in other, which came from f.In.
func (f *Files) RenameTo(from string, other *Files, to string) error {
	return f.rename("rename", from, other, to, f.fs.Rename)
}

func (f *Files) rename(op, from string, other *Files, to string, rename func(Handle, string, Handle, string) error) error {
	return linkError(op, from, to, f.at(from, false, func(src place) error {
		return other.at(to, false, func(dst place) error {
			if src.wantDir = src.wantDir || dst.wantDir; src.wantDir {
				if _, err := f.lookup(src, false); err != nil {
					return err
				}
			}
			return rename(src.dir, src.name, dst.dir, dst.name)
		})
	}))
}

// Link gives the file at from a second name. It does not follow a final symlink.
func (f *Files) Link(from, to string) error { return f.LinkTo(from, f, to) }

// LinkTo is Link with the new path in other, which came from f.In.
func (f *Files) LinkTo(from string, other *Files, to string) error {
	var inner error // kept apart, so that its ELOOP is not taken for from's
	err := f.atExisting(from, false, func(src place, _ Info) error {
		inner = other.atNew(to, func(dst place) error { return f.fs.Link(src.dir, src.name, dst.dir, dst.name) })
		return nil
	})
	return linkError("link", from, to, cmp.Or(err, inner))
}

// Symlink makes path a symlink to target.
func (f *Files) Symlink(target, path string) error {
	return linkError("symlink", target, path, f.atNew(path, func(p place) error { return f.fs.Symlink(p.dir, p.name, target) }))
}

// Readlink returns a symlink's target.
func (f *Files) Readlink(path string) (target string, err error) {
	err = f.atExisting(path, false, func(p place, _ Info) error {
		target, err = f.fs.Readlink(p.dir, p.name)
		return err
	})
	return target, pathError("readlink", path, err)
}

func (f *Files) setAttr(op, path string, follow bool, attr Attr) error {
	return pathError(op, path, f.atExisting(path, follow, func(p place, _ Info) error { return f.fs.SetAttr(p.dir, p.name, attr) }))
}

// Chmod sets permissions.
func (f *Files) Chmod(path string, perm fs.FileMode) error {
	return f.setAttr("chmod", path, true, Attr{Perm: &perm})
}

// Chtimes sets the access and modification times. A zero time is left alone.
func (f *Files) Chtimes(path string, atime, mtime time.Time) error {
	return f.setAttr("chtimes", path, true, Attr{AccessTime: atime, ModTime: mtime})
}

// Lchtimes is Chtimes, but changes a final symlink itself.
func (f *Files) Lchtimes(path string, atime, mtime time.Time) error {
	return f.setAttr("lchtimes", path, false, Attr{AccessTime: atime, ModTime: mtime})
}

// Truncate sets a file's size.
func (f *Files) Truncate(path string, size int64) error {
	file, err := f.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(size), file.Close())
}
