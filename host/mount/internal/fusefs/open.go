//go:build linux

package fusefs

import (
	"os"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/vfs"
)

const openFlags = syscall.O_ACCMODE | syscall.O_TRUNC

func flagOf(flags uint32) int {
	if flags&syscall.O_ACCMODE == syscall.O_ACCMODE {
		flags &^= syscall.O_WRONLY
	}
	return int(flags & openFlags)
}

// errTooMany is for a mount that has all the files open that it may.
const errTooMany = fuse.Status(syscall.ENFILE)

// isFull is asked before anything is made or cut short, so the opens that are under way may pass the limit.
func (s *Server) isFull() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.files)+len(s.dirs) >= s.config.MaxOpen
}

// Open opens a file.
func (s *Server) Open(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if s.loops(&in.InHeader) {
		return fuse.EACCES
	} else if s.isFull() {
		return errTooMany
	}
	if in.Flags&syscall.O_TRUNC != 0 {
		defer s.change()()
	}
	n := s.node(in.NodeId)
	defer s.spareFlush(&in.InHeader, out)
	if flagOf(in.Flags) == os.O_RDONLY && s.unpin(in.Pid, n, out) {
		return fuse.OK
	}
	err := s.atNode(n, func(dir vfs.Handle, name string, _ vfs.Info) error {
		h, err := s.fs.Open(dir, name, flagOf(in.Flags), 0)
		if posix.IsMissing(err) {
			return errGone
		} else if err != nil {
			return err
		}
		info, err := h.Stat()
		if err == nil {
			err = s.opened(n, h, info, in.Flags, out)
		}
		if err != nil {
			_ = h.Close()
		}
		return err
	})
	return s.mayRetry(in.Pid, n, s.status("open", n, "", err))
}

// Create opens a file that the kernel found missing.
func (s *Server) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	if s.isFull() {
		return errTooMany
	}
	defer s.change()()
	defer s.spareFlush(&in.InHeader, &out.OpenOut)
	return s.inDir("create", &in.InHeader, name, func(e edge, dir vfs.Handle) error {
		h, err := s.fs.Open(dir, name, flagOf(in.Flags)|os.O_CREATE|int(in.Flags&syscall.O_EXCL), posix.Perm(in.Mode))
		if err != nil {
			return err
		}
		return s.enterOpen(e, h, in.Flags|syscall.O_TRUNC, &out.EntryOut, &out.OpenOut)
	})
}

// spareFlush lets this process close a file without asking itself, which it could not answer once it is killed. Its
// fcntl locks then last until the release.
func (s *Server) spareFlush(in *fuse.InHeader, out *fuse.OpenOut) {
	s.mu.Lock()
	f := s.files[out.Fh]
	s.mu.Unlock()
	if f != nil && !f.node.routed && isOwn(in) {
		out.OpenFlags |= fuse.FOPEN_NOFLUSH
	}
}

// enterOpen is enter and opened. It closes h if it fails.
func (s *Server) enterOpen(e edge, h vfs.Handle, flags uint32, entry *fuse.EntryOut, out *fuse.OpenOut) error {
	notices := s.notices.Load()
	info, err := h.Stat()
	if err == nil {
		n := s.enter(e, info, notices, entry)
		if err = s.opened(n, h, info, flags, out); err != nil {
			s.Forget(n.id, 1)
		}
	}
	if err != nil {
		_ = h.Close()
	}
	return err
}

// opened adds a handle to n. All that n has open share its pages, so they must be the same file.
func (s *Server) opened(n *node, h vfs.Handle, info vfs.Info, flags uint32, out *fuse.OpenOut) error {
	if !info.Mode.IsRegular() {
		return errGone
	}
	f := &file{Handle: h, server: s, node: n, writes: flags&syscall.O_ACCMODE != syscall.O_RDONLY}
	f.written.Store(flags&syscall.O_TRUNC != 0)
	s.mu.Lock()
	if len(n.files) > 0 && !n.routed {
		s.mu.Unlock()
		if !s.isSameAsOpen(n, h) {
			return errGone
		}
		s.mu.Lock()
	}
	if s.files == nil {
		s.mu.Unlock()
		return syscall.ESTALE
	}
	// A write that is not cached saves a copy, and reaches the workspace whole, which keeps appends apart.
	// One that is cached would also leave an append where the kernel last saw the end.
	f.direct = n.routed || flags&syscall.O_ACCMODE == syscall.O_WRONLY ||
		f.writes && flags&syscall.O_APPEND != 0 && s.kernel.KernelSettings().Flags64()&fuse.CAP_DIRECT_IO_ALLOW_MMAP != 0
	replaced := n.inode != info.Inode
	s.setInode(n, info.Inode)
	switch {
	case n.routed:
		out.OpenFlags = fuse.FOPEN_DIRECT_IO
	case f.direct:
		out.OpenFlags, n.stale = fuse.FOPEN_DIRECT_IO, true
	case n.stale || replaced:
		out.OpenFlags, n.stale = 0, false
	default:
		out.OpenFlags = fuse.FOPEN_KEEP_CACHE
	}
	out.Fh = s.newID()
	s.files[out.Fh], n.files = f, append(n.files, f)
	s.mu.Unlock()
	if replaced {
		s.dropAttrs(n)
	}
	return nil
}

func (s *Server) isSameAsOpen(n *node, h vfs.Handle) bool {
	open, f, err := s.statOpen(n)
	info, ownErr := h.Stat()
	return f == nil || err == nil && ownErr == nil && open.Inode == info.Inode && (open.Links > 0) == (info.Links > 0)
}
