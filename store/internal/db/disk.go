package db

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/store/internal/direct"
)

// disk returns the filesystem that Pebble is given.
func (d *DB) disk() vfs.FS { return carefulFS{vfs.OnDiskFull(d.fs, d.room.release), d.room, d.direct} }

type carefulFS struct {
	vfs.FS
	room   *room
	direct *direct.Reader
}

func (fs carefulFS) Remove(name string) error { return fs.direct.Remove(name, fs.FS.Remove) }

func (fs carefulFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	// Pebble syncs a new manifest's name only together with the marker that points to it, so a loss of
	// power could keep the marker alone.
	if strings.HasPrefix(fs.PathBase(name), "marker.manifest.") {
		dir, err := fs.OpenDir(fs.PathDir(name))
		if err == nil {
			err = errors.Join(dir.Sync(), dir.Close())
		}
		if err != nil {
			return nil, err
		}
	}
	f, err := fs.FS.Create(name, category)
	switch {
	case err != nil:
		return nil, err
	case category == "pebble-compaction":
		return &yieldingFile{File: gathering(f), room: fs.room}, nil
	case strings.HasSuffix(name, ".sst"):
		f = gathering(f)
	}
	return plainFile{f}, nil
}

// plainFile keeps each write-ahead log from taking megabytes of disk that it seldom fills.
type plainFile struct{ vfs.File }

func (plainFile) Preallocate(_, _ int64) error { return nil }

// A gatheringFile is a table being written. Pebble would make a system call for each block.
type gatheringFile struct {
	vfs.File
	waiting *bufio.Writer
}

func gathering(f vfs.File) vfs.File { return gatheringFile{f, bufio.NewWriterSize(f, 128<<10)} }

func (f gatheringFile) Write(p []byte) (int, error) { return f.waiting.Write(p) }
func (f gatheringFile) Sync() error                 { return cmp.Or(f.waiting.Flush(), f.File.Sync()) }
func (f gatheringFile) SyncData() error             { return cmp.Or(f.waiting.Flush(), f.File.SyncData()) }
func (f gatheringFile) Close() error                { return cmp.Or(f.waiting.Flush(), f.File.Close()) }

func (f gatheringFile) SyncTo(length int64) (fullSync bool, err error) {
	if err := f.waiting.Flush(); err != nil {
		return false, err
	}
	return f.File.SyncTo(length)
}

// A yieldingFile fails before it takes the room that the log needs. A compaction can be tried again.
type yieldingFile struct {
	vfs.File
	room    *room
	allowed int
}

var errYielded = errors.New("a compaction gave way to other writes")

func (f *yieldingFile) Write(p []byte) (int, error) {
	if f.allowed -= len(p); f.allowed < 0 {
		if f.allowed = ballastStep; f.room.free() < reserve+int64(len(p)) {
			return 0, fmt.Errorf("%w: %w", errYielded, syscall.ENOSPC)
		}
	}
	return f.File.Write(p)
}
