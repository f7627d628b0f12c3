package vfs

import (
	"errors"
	"io"
	"math"
	"os"
	"sync"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// File is an open file or directory, like [os.File]. What is written is seen at once by every reader,
// and is durable after the next commit.
type File struct {
	h    Handle
	name string
	flag int

	mu    sync.Mutex
	off   int64
	after string // the last name that ReadDir gave
}

func (f *File) wrap(op string, err error) error {
	if err == io.EOF { //nolint:errorlint // io.EOF is never wrapped
		return err
	}
	return pathError(op, f.name, err)
}

// Handle returns the handle beneath f. It is closed with f.
func (f *File) Handle() Handle { return f.h }

// Close releases f. It does not commit.
func (f *File) Close() error { return f.wrap("close", f.h.Close()) }

// Stat describes f.
func (f *File) Stat() (Info, error) {
	info, err := f.h.Stat()
	return info, f.wrap("stat", err)
}

// ReadAt implements [io.ReaderAt]. It decodes only the chunks that the range touches, and reads in
// order are decoded ahead.
func (f *File) ReadAt(p []byte, off int64) (int, error) {
	n, err := f.h.ReadAt(p, off)
	return n, f.wrap("read", err)
}

// Read implements [io.Reader].
func (f *File) Read(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n, err := f.ReadAt(p, f.off)
	if f.off += int64(n); n > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// WriteAt implements [io.WriterAt], even on a file opened for appending.
func (f *File) WriteAt(p []byte, off int64) (int, error) {
	n, err := f.h.WriteAt(p, off)
	return n, f.synced("write", err)
}

// Write implements [io.Writer].
func (f *File) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.flag&os.O_APPEND == 0 {
		n, err := f.WriteAt(p, f.off)
		f.off += int64(n)
		return n, err
	}
	size, err := f.h.Append(p)
	if err != nil {
		return 0, f.wrap("write", err)
	}
	if len(p) > 0 {
		f.off = size
	}
	return len(p), f.synced("write", nil)
}

// WriteTree is Write for the bytes of the file t, of any size. In a workspace it is one step: no reader,
// writer or commit sees a part of it, and if it fails nothing has changed.
func (f *File) WriteTree(t Tree) error {
	s, e := t.parts()
	if !e.Mode.IsRegular() {
		return f.wrap("write", syscall.EINVAL)
	}
	reader := tree.NewReader(s, e.Content)
	defer reader.Release()
	from := io.NewSectionReader(reader, 0, e.Size)
	h, ok := f.h.(*handle)
	if !ok {
		_, err := io.Copy(f, from)
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	off := f.off
	if f.flag&os.O_APPEND != 0 {
		off = -1
	}
	size, err := h.writeFrom(from, off)
	if err == nil && off < 0 {
		f.off = size
	} else if err == nil {
		f.off += e.Size
	}
	return f.synced("write", err)
}

func (f *File) synced(op string, err error) error {
	if err == nil && f.flag&os.O_SYNC != 0 {
		err = f.h.Sync()
	}
	return f.wrap(op, err)
}

// Seek implements [io.Seeker]. It also starts ReadDir again from the first entry.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := f.h.Stat()
	var base int64
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		base = f.off
	case io.SeekEnd:
		base = info.Size
	default:
		err = syscall.EINVAL
	}
	if err == nil && (offset < -base || offset > math.MaxInt64-base) {
		err = syscall.EINVAL
	}
	if err != nil {
		return 0, f.wrap("seek", err)
	}
	f.off, f.after = base+offset, ""
	return f.off, nil
}

// Truncate sets f's size. What it adds is a hole, which takes no space.
func (f *File) Truncate(size int64) error { return f.synced("truncate", f.h.Truncate(size)) }

// Sync commits the whole workspace.
func (f *File) Sync() error { return f.wrap("sync", f.h.Sync()) }

// ReadDir returns the next n entries in byte order, or io.EOF if there are none.
// If n is not positive it returns all that remain, and never io.EOF.
func (f *File) ReadDir(n int) ([]Info, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	limit := n
	if n <= 0 {
		limit = math.MaxInt
	}
	infos, err := f.h.ReadDir(f.after, limit)
	if len(infos) > 0 {
		f.after = infos[len(infos)-1].Name
	} else if n > 0 && err == nil {
		err = io.EOF
	}
	return infos, f.wrap("readdir", err)
}
