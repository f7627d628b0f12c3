package vfs

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/hoststat"
)

// hostReadFlags do not wait for a pipe's writer, nor take over a terminal.
const hostReadFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY

// hostHandle has either a dir or a file.
type hostHandle struct {
	fs      *hostFS
	path    string // guarded by fs.mu
	flag    int
	dir     *os.Root
	file    *os.File
	written atomic.Bool

	mu     sync.Mutex
	listed []string // when a listing last began
}

func hostInfo(name string, info fs.FileInfo) Info {
	inode, links := hoststat.Identity(info)
	if info.IsDir() {
		return Info{name, info.Mode(), 0, info.ModTime(), info.ModTime(), inode, 1}
	}
	return Info{name, info.Mode(), info.Size(), info.ModTime(), info.ModTime(), inode, links}
}

// open opens what info describes, or nothing.
func (h *hostHandle) open(in *os.Root, name string, info fs.FileInfo) (err error) {
	switch changes := alters(h.flag); {
	case isSymlink(info.Mode()):
		return syscall.ELOOP
	case info.IsDir() && (changes || h.flag&os.O_CREATE != 0):
		return syscall.EISDIR
	case info.IsDir():
		h.dir, err = in.OpenRoot(name)
	case h.flag&OpenDirectory != 0:
		return syscall.ENOTDIR
	case !info.Mode().IsRegular():
		return errSpecial
	default:
		h.file, err = in.OpenFile(name, hostReadFlags|h.flag&(os.O_WRONLY|os.O_RDWR), 0)
	}
	if err != nil {
		return err
	}
	if opened, _ := h.stat(); !os.SameFile(opened, info) {
		err = syscall.ESTALE
	} else if h.flag&os.O_TRUNC != 0 {
		err = h.Truncate(0)
	}
	if err != nil {
		_ = h.release()
	}
	return err
}

func (h *hostHandle) stat() (fs.FileInfo, error) {
	if h.dir != nil {
		return h.dir.Stat(".")
	}
	return h.file.Stat()
}

// full reports whether a name in h would be past MaxDepth, which bounds every walk. It needs fs.mu.
func (h *hostHandle) full(name string) bool {
	return name != "." && strings.Count(h.path, "/") >= MaxDepth
}

// isAtPath needs fs.mu.
func (h *hostHandle) isAtPath() bool {
	there, _ := h.fs.top.dir.Lstat("." + h.path)
	here, _ := h.stat()
	return h.path != "" && os.SameFile(here, there)
}

func (h *hostHandle) release() error {
	if h.dir != nil {
		return withoutPath(h.dir.Close())
	}
	return withoutPath(cmp.Or(h.Sync(), h.file.Close()))
}

func (h *hostHandle) Close() error {
	if h == h.fs.top {
		return nil
	}
	h.fs.mu.Lock()
	delete(h.fs.handles, h)
	h.fs.mu.Unlock()
	return h.release()
}

func (h *hostHandle) Sync() error {
	if !h.written.Swap(false) {
		return nil
	}
	return withoutPath(h.file.Sync())
}

func (h *hostHandle) Path() string {
	h.fs.mu.Lock()
	defer h.fs.mu.Unlock()
	return h.path
}

func (h *hostHandle) Stat() (Info, error) {
	info, err := h.stat()
	if err != nil {
		return Info{}, withoutPath(err)
	}
	return hostInfo(path.Base(h.Path()), info), nil
}

func (h *hostHandle) SetAttr(attr Attr) error {
	h.fs.mu.Lock()
	defer h.fs.mu.Unlock()
	if !h.isAtPath() {
		return syscall.ESTALE
	}
	return setHostAttr(h.fs.top.dir, "."+h.path, attr)
}

func (h *hostHandle) names() ([]string, error) {
	f, err := h.dir.Open(".")
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, withoutPath(err)
}

func (h *hostHandle) ReadDir(after string, n int) (infos []Info, err error) {
	if h.dir == nil {
		return nil, syscall.ENOTDIR
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if after == "" || h.listed == nil {
		if h.listed, err = h.names(); err != nil {
			return nil, err
		}
	}
	first, _ := slices.BinarySearch(h.listed, after+"\x00")
	for i := first; i < len(h.listed) && len(infos) < n; i++ {
		if info, err := h.dir.Lstat(h.listed[i]); err == nil && !os.SameFile(info, h.fs.hidden) {
			infos = append(infos, hostInfo(h.listed[i], info))
		}
	}
	return infos, nil
}

func (h *hostHandle) ReadAt(p []byte, off int64) (int, error) {
	switch {
	case h.dir != nil:
		return 0, syscall.EISDIR
	case h.flag&os.O_WRONLY != 0:
		return 0, syscall.EBADF
	}
	n, err := h.file.ReadAt(p, off)
	return n, withoutPath(err)
}

func (h *hostHandle) WriteAt(p []byte, off int64) (int, error) {
	if !writes(h.flag) {
		return 0, syscall.EBADF
	}
	h.written.Store(true)
	n, err := h.file.WriteAt(p, off)
	return n, withoutPath(err)
}

func (h *hostHandle) Append(p []byte) (size int64, err error) {
	h.fs.mu.Lock()
	defer h.fs.mu.Unlock()
	info, err := h.stat()
	if err != nil {
		return 0, withoutPath(err)
	}
	n, err := h.WriteAt(p, info.Size())
	return info.Size() + int64(n), err
}

func (h *hostHandle) Truncate(size int64) error {
	if !writes(h.flag) {
		return syscall.EINVAL
	}
	h.written.Store(true)
	return withoutPath(h.file.Truncate(size))
}
