//go:build linux || darwin || freebsd

package source

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// readFlags do not wait for a pipe's writer, which cannot be cancelled, nor take over a terminal.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY

// linkID is the same for all names of a file that has several, and otherwise zero.
func linkID(info fs.FileInfo) uint64 {
	st, ok := info.Sys().(*syscall.Stat_t)
	if !ok || info.IsDir() || st.Nlink < 2 {
		return 0
	}
	return max(1, st.Ino^(uint64(st.Dev)+1)*0x9e3779b97f4a7c15) //nolint:unconvert // Dev's type varies
}

func isSparse(info fs.FileInfo) bool {
	st, ok := info.Sys().(*syscall.Stat_t)
	return ok && info.Size()-st.Blocks*512 > 1<<20
}

// nextData returns the first run of data at or after off, or all the rest if the system cannot tell.
func nextData(f *os.File, off, size int64) (start, end int64) {
	start, err := f.Seek(off, unix.SEEK_DATA)
	if errors.Is(err, syscall.ENXIO) || start >= size {
		return size, size
	}
	if err == nil {
		end, err = f.Seek(start, unix.SEEK_HOLE)
	}
	if err != nil || end <= start {
		return off, size
	}
	return start, min(end, size)
}

// setTimes does not follow a symlink, which os.Root's Chtimes would.
func setTimes(root *os.Root, name string, atime, mtime time.Time, _ bool) error {
	dir, err := root.Open(path.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	var times [2]unix.Timespec
	for i, t := range []time.Time{atime, mtime} {
		if times[i], err = unix.TimeToTimespec(t); err != nil {
			return err
		}
	}
	return unix.UtimesNanoAt(int(dir.Fd()), path.Base(name), times[:], unix.AT_SYMLINK_NOFOLLOW)
}

// identity returns what, with its size and mtime, tells a file from another or from itself at another time.
func identity(info fs.FileInfo) (device, inode uint64, changed time.Time) {
	st, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0, 0, info.ModTime()
	}
	return uint64(st.Dev), st.Ino, time.Unix(changeTime(st).Unix()) //nolint:unconvert // Dev's type varies
}

// copyOwner gives a new file the owner of another, if the process may.
func copyOwner(dir *os.Root, name string, from fs.FileInfo) {
	if st, ok := from.Sys().(*syscall.Stat_t); ok && dir.Lchown(name, int(st.Uid), int(st.Gid)) != nil {
		_ = dir.Lchown(name, -1, int(st.Gid))
	}
}

func syncDir(dir *os.Root) error {
	f, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func checkWritable(dir string) error { return unix.Access(dir, unix.W_OK) }
