package vfs

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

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

var errFrozenWrite = fmt.Errorf("%w: OpenFrozen is only for reading", syscall.EINVAL)
