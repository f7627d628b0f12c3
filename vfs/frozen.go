package vfs

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// maxHashed is the largest file whose version is found by reading it.
const maxHashed = 16 << 20

// frozen reads a file as it was when it was opened.
type frozen struct {
	*handle
	tree   Tree
	info   Info
	reader *tree.Reader
}

// freeze closes h if it fails.
func (h *handle) freeze() (Handle, error) {
	if err := h.v.lock(); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	e, err := h.v.sealOne(h.n)
	f := &frozen{handle: h, tree: newTree(h.v.store, e), info: h.n.info()}
	h.v.mu.Unlock()
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	if !e.IsDir() {
		f.info.Size, f.reader = e.Size, tree.NewReader(h.v.store, e.Content)
	}
	return f, nil
}

func (f *frozen) Stat() (Info, error) { return f.info, nil }

func (f *frozen) Version() (string, error) { return f.tree.Version(), nil }

func (f *frozen) ReadAt(p []byte, off int64) (int, error) {
	if f.reader == nil || off < 0 || f.closed.Load() {
		return f.handle.ReadAt(p, off) // which has the error
	}
	return f.reader.ReadAt(p, off)
}

func (f *frozen) Close() error {
	if f.reader != nil {
		f.reader.Release()
	}
	return f.handle.Close()
}

// beneath returns the first of h and the handles that it wraps which is a T.
func beneath[T any](h Handle) (found T, ok bool) {
	for {
		if found, ok = h.(T); ok {
			return found, true
		}
		wrapper, ok := h.(interface{ Unwrap() Handle })
		if !ok {
			return found, false
		}
		h = wrapper.Unwrap()
	}
}

// Version names the bytes of an open file, or all that is in a directory. With OpenFrozen in a workspace, it is
// that of [Tree.Version], and costs nothing. Otherwise it is a hash of the bytes; or for a directory or a file over
// 16 MiB, of the size and time, which proves less.
func Version(h Handle) (string, error) {
	if v, ok := beneath[interface{ Version() (string, error) }](h); ok {
		return v.Version()
	}
	info, err := h.Stat()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	if info.IsDir() || info.Size > maxHashed {
		_, err = fmt.Fprint(sum, info.Inode, info.Size, info.ModTime.UnixNano())
	} else {
		_, err = io.Copy(sum, io.NewSectionReader(h, 0, info.Size))
	}
	return fmt.Sprintf("%.16x", sum.Sum(nil)), err
}

// Paths returns the names of an open file, as far as they are known: on the host, only the one that opened it.
func Paths(h Handle) ([]string, error) {
	if p, ok := beneath[interface{ Paths() ([]string, error) }](h); ok {
		return p.Paths()
	}
	return []string{h.Path()}, nil
}

func (h *handle) Paths() (paths []string, err error) {
	if err := h.v.lock(); err != nil {
		return nil, err
	}
	defer h.v.mu.Unlock()
	if len(h.n.names) < h.n.nlink {
		err = h.v.loadLinked(h.n.top(), nil)
	}
	for _, n := range h.n.names {
		if at := n.path(); at != "" {
			paths = append(paths, at)
		}
	}
	return paths, err
}

// replace makes p the whole of a file, in one step if its handle can.
func replace(h Handle, p []byte) error {
	if r, ok := h.(interface{ replace([]byte) error }); ok {
		return r.replace(p)
	}
	return overwrite(h, io.NewSectionReader(bytes.NewReader(p), 0, int64(len(p))))
}

var errFrozenWrite = fmt.Errorf("%w: OpenFrozen is only for reading", syscall.EINVAL)
