package vfs

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A sourceFile is the bytes of a file that the layer has not changed.
type sourceFile struct {
	io.ReaderAt
	fetched *fetched
	kept    *Tree
	read    sync.Once
}

// A layerHandle reads the source's file until somebody changes that, and then the layer's.
type layerHandle struct {
	fs     *layerFS
	flag   int
	isDir  bool
	info   Info   // as it was opened
	at     string // shared.mu guards it
	closed atomic.Bool

	unsent  atomic.Bool
	refused error // why it was last not sent; shared.changing guards it

	mu      sync.Mutex
	own     Handle
	source  *sourceFile
	listing []connector.Entry
}

func (h *layerHandle) path() string {
	h.fs.shared.mu.Lock()
	defer h.fs.shared.mu.Unlock()
	return h.at
}

func (h *layerHandle) parts() (Handle, *sourceFile) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.own, h.source
}

func (h *layerHandle) Path() string {
	at := h.path()
	if own, _ := h.parts(); at == "" || h.fs.route.Private && own != nil && own.Path() == "" {
		return ""
	}
	return cmp.Or(at[len(h.fs.top):], "/")
}

func (h *layerHandle) Paths() ([]string, error) { return []string{h.Path()}, nil }

func (h *layerHandle) Unwrap() Handle {
	own, _ := h.parts()
	return own
}

func (h *layerHandle) Version() (string, error) {
	own, source := h.parts()
	if own != nil {
		return Version(own)
	} else if source != nil {
		return cacheKey(h.fs.route.layerID(), source.fetched.Path, source.fetched.Version), nil
	}
	return cacheKey(h.path(), now()), nil // nothing proves that a source's directory is as it was
}

func (h *layerHandle) Stat() (Info, error) {
	if h.closed.Load() {
		return Info{}, errClosed
	}
	at := h.path()
	own, source := h.parts()
	if own != nil {
		info, err := own.Stat()
		if info.Inode = h.info.Inode; at != "" {
			info.Inode = infoOf(at, &connector.Entry{}).Inode
		}
		return info, err
	}
	info := h.info
	if at != "" && !h.fs.route.File {
		if inLayer, _ := h.fs.now.lookup(at); inLayer != nil || h == h.fs.root {
			if it, err := h.fs.find(at, false); err == nil && it.IsDir() == h.isDir {
				info = it.Info
			}
		}
	}
	if source != nil {
		info.Size = source.fetched.Size
	}
	return info, nil
}

func (h *layerHandle) ReadAt(p []byte, off int64) (int, error) {
	switch own, source := h.parts(); {
	case h.closed.Load():
		return 0, errClosed
	case h.isDir:
		return 0, syscall.EISDIR
	case h.flag&os.O_WRONLY != 0:
		return 0, syscall.EBADF
	case own != nil:
		return own.ReadAt(p, off)
	default:
		source.read.Do(func() {
			if h.flag&OpenPeek == 0 {
				h.fs.saw(&source.fetched.Mark)
			}
		})
		return source.ReadAt(p, off)
	}
}

// repoint follows a move at the source.
func (h *layerHandle) repoint(m *private.Mark) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.source != nil {
		h.source, _ = h.fs.reader(m) // it has the source, whatever else fails
	}
}

// take gives the layer the file, with other bytes, or with nil, its own.
func (h *layerHandle) take(content *Tree) error {
	l := h.fs
	own, source := h.parts()
	var m *private.Mark
	var original *Tree
	switch {
	case h.closed.Load():
		return errClosed
	case own != nil && content == nil:
		return nil
	case own == nil && content == nil: // before the lock, since it may take long
		if m, original = &source.fetched.Mark, source.kept; original == nil {
			if err := l.mayFetch(m); err != nil {
				return err
			}
			t, err := source.fetched.whole()
			if original = &t; err != nil {
				return err
			}
		}
	case own == nil:
		if m = &source.fetched.Mark; m.Path == h.path() {
			m = l.lastSeen(m.Path, m)
		}
		original = l.glance(m, true)
	}
	l.shared.changing.Lock()
	defer l.shared.changing.Unlock()
	at := h.path()
	if at == "" {
		return syscall.ESTALE
	}
	it, err := l.find(at, false)
	switch {
	case errors.Is(err, syscall.ENOENT) || err == nil && (!it.Mode.IsRegular() || m == nil && it.mark != nil):
		return syscall.ESTALE
	case err != nil:
	case it.mark != nil && content == nil:
		err = l.install(it, m, original, original.with(func(e *tree.Entry) { e.Mode, e.Mtime = it.Mode, it.ModTime }))
	case it.mark != nil:
		if err = l.backdate(it); err == nil {
			err = l.install(it, m, original, *content)
		}
	case content != nil:
		err = l.now.put(at, *content)
	}
	if err != nil {
		return err
	}
	h.unsent.Store(true)
	for _, other := range l.shared.at(at) {
		if other.flag&OpenFrozen == 0 {
			err = cmp.Or(err, other.reopen(at))
		}
	}
	return err
}

func (h *layerHandle) reopen(at string) (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.own == nil && !h.closed.Load() {
		h.own, err = h.fs.now.open(at, h.flag, 0)
	}
	return err
}

func (h *layerHandle) write(op func(own Handle) error) error {
	if !writes(h.flag) {
		return syscall.EBADF
	} else if err := h.take(nil); err != nil {
		return err
	}
	own, _ := h.parts()
	if own == nil {
		return errClosed
	}
	defer h.unsent.Store(true)
	return op(own)
}

func (h *layerHandle) WriteAt(p []byte, off int64) (n int, err error) {
	err = h.write(func(own Handle) error {
		n, err = own.WriteAt(p, off)
		return err
	})
	return n, err
}

func (h *layerHandle) Append(p []byte) (size int64, err error) {
	err = h.write(func(own Handle) error {
		size, err = own.Append(p)
		return err
	})
	return size, err
}

func (h *layerHandle) empty() error { return h.replace(nil) }

func (h *layerHandle) replace(p []byte) error {
	info, err := h.Stat()
	if err != nil {
		return err
	}
	t, err := fileOf(h.fs.source.all.store, info.Mode, bytes.NewReader(p))
	if err != nil {
		return err
	}
	return h.take(&t)
}

func (h *layerHandle) Truncate(size int64) error {
	if own, _ := h.parts(); !writes(h.flag) || size < 0 {
		return syscall.EINVAL
	} else if size == 0 && own == nil {
		return h.empty()
	}
	return h.write(func(own Handle) error { return own.Truncate(size) })
}

func (h *layerHandle) SetAttr(attr Attr) error {
	own, _ := h.parts()
	if own == nil {
		return h.fs.SetAttr(h, ".", attr)
	}
	if attr.Perm != nil {
		attr.Perm = new(attr.Perm.Perm())
	}
	return own.SetAttr(attr)
}

func (h *layerHandle) Sync() error {
	if h.closed.Load() {
		return errClosed
	}
	return h.finish(false)
}

func (h *layerHandle) Close() error {
	if h == h.fs.root {
		return nil
	} else if h.closed.Swap(true) {
		return errClosed
	}
	h.retain(nil)
	err := h.finish(true)
	p := h.fs.shared
	p.mu.Lock()
	delete(p.handles, h)
	p.mu.Unlock()
	if own, _ := h.parts(); own != nil {
		_ = own.Close() // fails only if closed
	}
	return err
}
