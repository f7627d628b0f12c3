package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"
)

// An anchor is the lock on a folder, and the filesystem that Pebble has there. Pebble works by path, so once
// the folder is deleted or moved it would write into whatever store is made in its place. This refuses.
type anchor struct {
	vfs.FS
	dir  string
	lock *flock.Flock
	held fs.FileInfo
}

func dropAnchor(dir, holder string) (*anchor, error) {
	// Pebble's own lock is per process, and is lost when the process closes any descriptor of it.
	a := &anchor{FS: vfs.Default, dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	ok, err := a.lock.TryLock()
	if err != nil {
		return nil, err
	} else if !ok {
		return nil, readHolder(dir)
	}
	if a.held, err = a.lock.Stat(); err != nil {
		return nil, errors.Join(err, a.lock.Close())
	}
	// Comparing two files, rather than with the process's user, suits filesystems that give all files one owner.
	if made := writeHolder(dir, holder); made != nil && owner(made) != owner(a.held) {
		return nil, errors.Join(fmt.Errorf("it belongs to user %d, who could not use the files that this one would leave in it: %w",
			owner(a.held), fs.ErrPermission), a.release())
	}
	return a, nil
}

// check returns ErrMoved unless the folder is still the one that was locked. A nil anchor is in memory.
func (a *anchor) check() error {
	if a == nil {
		return nil
	}
	info, err := os.Stat(a.lock.Path())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && !os.SameFile(info, a.held) {
		return ErrMoved
	}
	return nil
}

func (a *anchor) release() error {
	if a == nil {
		return nil
	}
	if a.check() == nil {
		_ = os.Remove(filepath.Join(a.dir, holderFile)) // the next holder replaces it anyway
	}
	return a.lock.Close()
}

func (a *anchor) do(op func() error) error {
	if err := a.check(); err != nil {
		return err
	}
	return op()
}

func (a *anchor) file(op func() (vfs.File, error)) (vfs.File, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	return op()
}

func (a *anchor) Create(name string, c vfs.DiskWriteCategory) (vfs.File, error) {
	return a.file(func() (vfs.File, error) { return a.FS.Create(name, c) })
}

func (a *anchor) Open(name string, opts ...vfs.OpenOption) (vfs.File, error) {
	return a.file(func() (vfs.File, error) { return a.FS.Open(name, opts...) })
}

func (a *anchor) OpenReadWrite(name string, c vfs.DiskWriteCategory, opts ...vfs.OpenOption) (vfs.File, error) {
	return a.file(func() (vfs.File, error) { return a.FS.OpenReadWrite(name, c, opts...) })
}

func (a *anchor) ReuseForWrite(from, to string, c vfs.DiskWriteCategory) (vfs.File, error) {
	return a.file(func() (vfs.File, error) { return a.FS.ReuseForWrite(from, to, c) })
}

func (a *anchor) Link(from, to string) error {
	return a.do(func() error { return a.FS.Link(from, to) })
}

func (a *anchor) Rename(from, to string) error {
	return a.do(func() error { return a.FS.Rename(from, to) })
}

func (a *anchor) Remove(name string) error { return a.do(func() error { return a.FS.Remove(name) }) }

func (a *anchor) RemoveAll(name string) error {
	return a.do(func() error { return a.FS.RemoveAll(name) })
}
