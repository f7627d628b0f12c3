// Package wazerofs offers a workspace to a wazero runtime of your own.
//
// wazero's own file functions then serve the guest. They have fewer errnos than package wasi's, lose
// track of a directory that is renamed, and set no limits. Nothing commits the workspace for you.
package wazerofs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/tetratelabs/wazero"
	exsys "github.com/tetratelabs/wazero/experimental/sys"
	"github.com/tetratelabs/wazero/experimental/sysfs"
	"github.com/tetratelabs/wazero/sys"

	"github.com/cairn/cairn/vfs"
)

// Config returns a configuration that mounts files at "/". Make one for each instance.
func Config(files *vfs.Files) wazero.FSConfig {
	return wazero.NewFSConfig().(sysfs.FSConfig).WithSysFSMount(&adapter{files}, "/")
}

type adapter struct{ files *vfs.Files }

var errnos = map[syscall.Errno]exsys.Errno{
	syscall.EACCES: exsys.EACCES, syscall.EBADF: exsys.EBADF, syscall.EBUSY: exsys.EINVAL, syscall.EEXIST: exsys.EEXIST,
	syscall.EINVAL: exsys.EINVAL, syscall.EISDIR: exsys.EISDIR, syscall.ELOOP: exsys.ELOOP,
	syscall.ENAMETOOLONG: exsys.ENAMETOOLONG, syscall.ENOENT: exsys.ENOENT, syscall.ENOTDIR: exsys.ENOTDIR,
	syscall.ENOTEMPTY: exsys.ENOTEMPTY, syscall.ENOTSUP: exsys.ENOTSUP, syscall.EPERM: exsys.EPERM, syscall.EROFS: exsys.EROFS,
}

func errnoOf(err error) exsys.Errno {
	if err == nil || errors.Is(err, io.EOF) {
		return 0
	}
	if e, ok := errors.AsType[syscall.Errno](err); ok && errnos[e] != 0 {
		return errnos[e]
	}
	return exsys.EIO
}

func statOf(info vfs.Info, err error) (sys.Stat_t, exsys.Errno) {
	mtime := info.ModTime.UnixNano()
	return sys.Stat_t{
		Dev: 1, Ino: info.Inode, Mode: info.Mode, Nlink: uint64(info.Links), Size: info.Size,
		Atim: info.AccessTime.UnixNano(), Mtim: mtime, Ctim: mtime,
	}, errnoOf(err)
}

func timeOf(ns int64) time.Time {
	if ns == exsys.UTIME_OMIT {
		return time.Time{}
	}
	return time.Unix(0, ns)
}

var openFlags = map[exsys.Oflag]int{
	exsys.O_RDWR: os.O_RDWR, exsys.O_WRONLY: os.O_WRONLY, exsys.O_CREAT: os.O_CREATE, exsys.O_EXCL: os.O_EXCL,
	exsys.O_TRUNC: os.O_TRUNC, exsys.O_SYNC: os.O_SYNC, exsys.O_DSYNC: os.O_SYNC,
	exsys.O_DIRECTORY: vfs.OpenDirectory, exsys.O_NOFOLLOW: vfs.OpenNoFollow,
}

// OpenFile ignores wazero's mode, as Mkdir does: it is the owner's alone, and a guest cannot change it.
func (a *adapter) OpenFile(path string, oflag exsys.Oflag, _ fs.FileMode) (exsys.File, exsys.Errno) {
	flag := 0
	for theirs, ours := range openFlags {
		if oflag&theirs != 0 {
			flag |= ours
		}
	}
	f, err := a.files.OpenFile(path, flag, 0o644)
	if err != nil && path == "." && flag == 0 {
		return nil, exsys.ENOENT // wazero panics on any other failure to open the root
	} else if err != nil {
		return nil, errnoOf(err)
	}
	return &file{f: f, appending: oflag&exsys.O_APPEND != 0}, 0
}

func (a *adapter) Lstat(path string) (sys.Stat_t, exsys.Errno) {
	return statOf(a.files.Lstat(path))
}

func (a *adapter) Stat(path string) (sys.Stat_t, exsys.Errno) {
	return statOf(a.files.Stat(path))
}

func (a *adapter) Mkdir(path string, _ fs.FileMode) exsys.Errno {
	return errnoOf(a.files.Mkdir(path, 0o755))
}

func (a *adapter) Chmod(path string, perm fs.FileMode) exsys.Errno {
	return errnoOf(a.files.Chmod(path, perm))
}

func (a *adapter) Rename(from, to string) exsys.Errno {
	return errnoOf(a.files.Rename(from, to))
}

func (a *adapter) Rmdir(path string) exsys.Errno { return errnoOf(a.files.Rmdir(path)) }

func (a *adapter) Unlink(path string) exsys.Errno { return errnoOf(a.files.Unlink(path)) }

func (a *adapter) Link(from, to string) exsys.Errno {
	return errnoOf(a.files.Link(from, to))
}

// Symlink copies the target, which aliases the guest's memory.
func (a *adapter) Symlink(target, path string) exsys.Errno {
	return errnoOf(a.files.Symlink(strings.Clone(target), path))
}

func (a *adapter) Readlink(path string) (string, exsys.Errno) {
	target, err := a.files.Readlink(path)
	return target, errnoOf(err)
}

func (a *adapter) Utimens(path string, atime, mtime int64) exsys.Errno {
	return errnoOf(a.files.Chtimes(path, timeOf(atime), timeOf(mtime)))
}
