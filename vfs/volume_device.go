package vfs

import (
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"
)

// A device is the null device, or the directory on the way to it in a tree that has no /dev.
type device struct {
	path  string
	mode  fs.FileMode
	inode uint64
}

var (
	devDir  Handle = &device{"/dev", fs.ModeDir | defaultDirPerm, 3}
	devNull Handle = &device{"/dev/null", fs.ModeDevice | fs.ModeCharDevice | 0o666, 4}
)

func openNull(flag int) (Handle, error) {
	switch {
	case flag&OpenDirectory != 0:
		return nil, syscall.ENOTDIR
	case flag&os.O_CREATE != 0 && flag&os.O_EXCL != 0:
		return nil, syscall.EEXIST
	}
	return devNull, nil
}

func (d *device) Stat() (Info, error) {
	epoch := time.Unix(0, 0)
	return Info{Name: path.Base(d.path), Mode: d.mode, ModTime: epoch, AccessTime: epoch, Inode: d.inode, Links: 1}, nil
}

func (d *device) Path() string                         { return d.path }
func (*device) ReadAt([]byte, int64) (int, error)      { return 0, io.EOF }
func (*device) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }
func (*device) Append([]byte) (int64, error)           { return 0, nil }
func (*device) ReadDir(string, int) ([]Info, error)    { return nil, syscall.ENOTDIR }
func (*device) SetAttr(Attr) error                     { return syscall.EPERM }
func (*device) Truncate(int64) error                   { return nil }
func (*device) Sync() error                            { return nil }
func (*device) Close() error                           { return nil }
