package vfs

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

var errClosed error = closedError{}

// closedError is both fs.ErrClosed and EBADF.
type closedError struct{}

func (closedError) Error() string   { return fs.ErrClosed.Error() }
func (closedError) Unwrap() []error { return []error{fs.ErrClosed, syscall.EBADF} }

// handle is a volume's Handle. Reading a file takes only that file's lock.
type handle struct {
	v         *volume
	n         *node
	flag      int
	permanent bool
	via       *gated // what its changes pass through; nil until it is handed out
	closed    atomic.Bool
	ahead     tree.Ahead
}

func (h *handle) Close() error {
	if h.permanent {
		return nil
	}
	if h.closed.Swap(true) {
		return errClosed
	}
	if h.via != nil {
		h.via.gate.touch()
	}
	if h.n.kind.IsDir() {
		h.n.opens.Add(-1)
		return nil
	}
	h.ahead.Release()
	h.v.mu.RLock()
	defer h.v.mu.RUnlock()
	h.n.opens.Add(-1)
	h.v.release(h.n.inode)
	return nil
}

func (h *handle) Path() string {
	h.v.mu.RLock()
	defer h.v.mu.RUnlock()
	return h.n.path()
}

func (h *handle) Stat() (Info, error) {
	if h.closed.Load() {
		return Info{}, errClosed
	}
	h.v.mu.RLock()
	defer h.v.mu.RUnlock()
	return h.n.info(), nil
}

func (h *handle) ReadDir(after string, n int) ([]Info, error) {
	h.v.mu.RLock()
	defer h.v.mu.RUnlock()
	switch {
	case h.closed.Load():
		return nil, errClosed
	case !h.n.kind.IsDir():
		return nil, syscall.ENOTDIR
	case h.v.ended != nil:
		return nil, h.v.ended
	}
	if after == "" {
		h.v.siblings.Opened(h.n.pages, "")
	}
	if !h.v.isTop(h.n) || after >= tree.PrivateName {
		return h.v.list(h.n, after, n)
	}
	infos, err := h.v.list(h.n, after, max(n, n+1))
	infos = slices.DeleteFunc(infos, func(i Info) bool { return i.Name == tree.PrivateName })
	return infos[:min(max(n, 0), len(infos))], err
}

// ReadAhead is for whoever serves a reader of many files, and has nothing to do until its next request.
// It decodes a little of the files that are likely to be next, and reports whether there was any to decode.
func (h *handle) ReadAhead() bool { return h.v.siblings.Step(h.v.store) }

func (h *handle) ReadAt(p []byte, off int64) (int, error) {
	h.n.mu.RLock()
	defer h.n.mu.RUnlock()
	switch {
	case h.closed.Load():
		return 0, errClosed
	case h.n.kind.IsDir():
		return 0, syscall.EISDIR
	case h.flag&os.O_WRONLY != 0:
		return 0, syscall.EBADF
	case off < 0:
		return 0, syscall.EINVAL
	}
	return h.n.data.ReadAt(h.v.store, &h.ahead, p, off)
}

func (h *handle) WriteAt(p []byte, off int64) (n int, err error) {
	if off < 0 {
		return 0, syscall.EINVAL
	}
	n, _, err = h.write(p, off)
	return n, err
}

func (h *handle) Append(p []byte) (size int64, err error) {
	_, size, err = h.write(p, -1)
	return size, err
}

// write puts p at off, or at the end if off is negative.
func (h *handle) write(p []byte, off int64) (n int, size int64, err error) {
	size, err = h.writing(off, int64(len(p)), func(off int64) error {
		n, err = h.patch(p, off)
		return err
	})
	return n, size, err
}

// writeFrom is write for all of r, and changes nothing if it fails.
func (h *handle) writeFrom(r *io.SectionReader, off int64) (size int64, err error) {
	return h.writing(off, r.Size(), func(off int64) error {
		before, err := h.v.buffers.flushOne(h.v.store, h.n.inode)
		if err != nil {
			return err
		}
		mtime, buf := h.n.mtime, make([]byte, min(r.Size(), 1<<20))
		for done := int64(0); done < r.Size() && err == nil; done += int64(len(buf)) {
			buf = buf[:min(int64(len(buf)), r.Size()-done)]
			if _, err = r.ReadAt(buf, done); err == nil {
				_, err = h.patch(buf, off+done)
			}
		}
		if err != nil {
			h.n.mtime = mtime
			h.v.buffers.reset(h.n.inode, before)
		}
		return err
	})
}

// writing checks a write of length bytes, and calls put with its true offset, under the inode's lock.
func (h *handle) writing(off, length int64, put func(off int64) error) (size int64, err error) {
	if !writes(h.flag) {
		return 0, syscall.EBADF
	}
	if h.v.buffers.total.Load() > int64(maxVolumeBuffer(h.v.store)) {
		if err := h.v.buffers.flush(h.v.store); err != nil {
			return 0, err
		}
	}
	err = h.modify(func(grow func(size int64) error) error {
		off := off
		if off < 0 {
			off = h.n.data.Size()
		}
		if off > MaxFileSize-length {
			return tree.ErrTooLarge
		}
		if length > 0 {
			if err := grow(off + length); err != nil {
				return err
			}
		}
		err := put(off)
		size = h.n.data.Size()
		return err
	})
	return size, err
}

func (h *handle) patch(p []byte, off int64) (n int, err error) {
	v, i, limit := h.v, h.n.inode, maxFileBuffer(h.v.store)
	for n < len(p) {
		if i.data.Cost() > limit {
			if _, err := v.buffers.flushOne(v.store, i); err != nil {
				return n, err
			}
		}
		part, before := p[n:min(len(p), n+limit/2)], i.data.Cost()
		i.data.WriteAt(part, off+int64(n))
		v.buffers.changed(i, before)
		n, i.mtime = n+len(part), now()
	}
	return n, nil
}

func (h *handle) Truncate(size int64) error {
	switch {
	case !writes(h.flag) || size < 0:
		return syscall.EINVAL
	case size > MaxFileSize:
		return tree.ErrTooLarge
	}
	return h.resize(size)
}

func (h *handle) resize(size int64) error {
	return h.modify(func(grow func(size int64) error) error {
		err := grow(size)
		if err == nil {
			h.truncate(size)
		}
		return err
	})
}

func (h *handle) truncate(size int64) {
	defer h.v.buffers.changed(h.n.inode, h.n.data.Cost())
	h.n.data.Truncate(size)
	h.n.mtime = now()
}

// replace makes p the whole of the file, in one step. A quota refuses it with the old bytes intact.
func (h *handle) replace(p []byte) error {
	_, err := h.writing(0, int64(len(p)), func(int64) error {
		h.truncate(0)
		_, err := h.patch(p, 0)
		return err
	})
	return err
}

func (h *handle) SetAttr(attr Attr) error {
	return h.modify(func(func(int64) error) error {
		h.n.setAttr(attr)
		return nil
	})
}

// An edit changes a file, after asking grow if it may have a new size.
type edit func(grow func(size int64) error) error

func (h *handle) modify(fn edit) error {
	switch {
	case h.v.readOnly:
		return syscall.EROFS
	case h.via == nil:
		return h.edit(fn)
	}
	places := []place{{dir: h, name: "."}}
	return h.via.told(false, places, func() error { return h.via.pass(func() error { return h.edit(fn) }, places...) })
}

// edit runs fn under the inode's lock, and then marks the node. In that order, a seal in between
// either sees the change or is followed by the mark.
func (h *handle) edit(fn edit) (err error) {
	names := int64(1)
	if h.v.meter.limited() {
		h.v.mu.RLock()
		names = int64(max(1, h.n.nlink))
		h.v.mu.RUnlock()
	}
	h.n.opens.Add(1) // so that a Close meanwhile cannot let the node be dropped
	h.n.mu.Lock()
	switch {
	case h.closed.Load():
		err = errClosed
	case h.n.stale:
		err = syscall.ESTALE
	default:
		err = fn(func(size int64) error { return h.v.meter.charge(times(size-h.n.data.Size(), names), 0) })
	}
	h.n.mu.Unlock()

	h.v.mu.RLock()
	defer h.v.mu.RUnlock()
	h.n.mark()
	h.n.opens.Add(-1)
	h.v.release(h.n.inode)
	return cmp.Or(err, h.v.ended)
}

func (h *handle) Sync() error {
	switch {
	case h.closed.Load():
		return errClosed
	case h.v.commit == nil:
		return nil
	}
	return h.v.commit()
}
