//go:build linux

package fusefs

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/vfs"
)

// errGone is for a node that its name no longer leads to. It makes the kernel look the path up again.
const errGone = syscall.ESTALE

// pathLock returns the lock for a name in dir, or with ".", for dir itself.
func (s *Server) pathLock(dir *node, name string) *sync.RWMutex {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isRouted(edge{dir, name}) {
		return &s.paths[1]
	}
	return &s.paths[0]
}

// walk opens a directory. The caller holds its pathLock, and closes the handle.
func (s *Server) walk(fsys vfs.FS, dir *node) (vfs.Handle, error) {
	s.mu.Lock()
	names, ok := s.pathOf(dir, make([]string, 0, 16))
	s.mu.Unlock()
	if !ok {
		return nil, errGone
	}
	h := fsys.Root()
	for _, name := range names {
		next, err := fsys.Open(h, name, vfs.OpenDirectory, 0)
		if _ = h.Close(); posix.IsMissing(err) {
			return nil, errGone
		} else if err != nil {
			return nil, err
		}
		h = next
	}
	return h, nil
}

// loops reports whether a request may have come through a route of this very workspace, which would wait for itself.
func (s *Server) loops(in *fuse.InHeader) bool {
	return s.inRoute.Load() && isOwn(in)
}

// isOwn reports whether a request is from this process.
func isOwn(in *fuse.InHeader) bool { return unix.Tgkill(os.Getpid(), int(in.Pid), 0) == nil }

// inDir answers a request about a name in a directory.
func (s *Server) inDir(op string, in *fuse.InHeader, name string, do func(edge, vfs.Handle) error) fuse.Status {
	if s.loops(in) {
		return fuse.EACCES
	}
	dir := s.node(in.NodeId)
	lock := s.pathLock(dir, name)
	lock.RLock()
	defer lock.RUnlock()
	h, err := s.walk(s.fs, dir)
	if err == nil {
		defer h.Close()
		err = do(edge{dir, name}, h)
	}
	return s.status(op, dir, name, err)
}

// atNode calls do with a name that leads to n, and what is there.
func (s *Server) atNode(n *node, do func(dir vfs.Handle, name string, info vfs.Info) error) error {
	lock := s.pathLock(n, ".")
	lock.RLock()
	defer lock.RUnlock()
	return s.locate(n, do)
}

// locate is atNode for one who holds the lock. A file with one name is whatever has that name now, so that opening
// one that another writer keeps replacing does not fail.
func (s *Server) locate(n *node, do func(dir vfs.Handle, name string, info vfs.Info) error) error {
	for {
		s.mu.Lock()
		e, count, inode := edge{n, "."}, len(n.names), n.inode
		if count > 0 {
			e = n.names[count-1]
		}
		s.mu.Unlock()
		if count == 0 && n != s.root {
			return errGone
		}
		dir, err := s.walk(s.fs, e.dir)
		if err == nil {
			var info vfs.Info
			info, err = s.fs.Lookup(dir, e.name)
			if err == nil && kindOf(info.Mode) == n.kind && (count < 2 || info.Inode == inode) {
				defer dir.Close()
				return do(dir, e.name, info)
			}
			_ = dir.Close()
		}
		if err != nil && !posix.IsMissing(err) && !errors.Is(err, errGone) {
			return err
		} else if count < 2 {
			return errGone
		}
		s.mu.Lock()
		if e.dir.kids[e.name] == n {
			s.evict(e)
		}
		s.mu.Unlock()
	}
}

// statOpen describes n by one of its open files, if it has any.
func (s *Server) statOpen(n *node) (info vfs.Info, f *file, err error) {
	for {
		s.mu.Lock()
		if f = nil; len(n.files) > 0 {
			f = n.files[len(n.files)-1]
		}
		s.mu.Unlock()
		if f == nil {
			return info, nil, nil
		}
		if info, err = f.Stat(); err == nil || !f.closed.Load() {
			return info, f, err
		}
	}
}

// isFile reports whether what a name leads to is n's file. While that is open, its number may change, or go to another.
func (s *Server) isFile(n *node, info vfs.Info) bool {
	if n == nil || n.kind != kindOf(info.Mode) {
		return false
	} else if info.IsDir() {
		return true
	}
	if open, f, err := s.statOpen(n); f != nil {
		return err == nil && open.Inode == info.Inode && (open.Links > 0) == (info.Links > 0)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return n.inode == info.Inode
}

// enter tells the kernel what a name leads to. Notices is their count from before info was read.
func (s *Server) enter(e edge, info vfs.Info, notices uint64, out *fuse.EntryOut) *node {
	s.mu.Lock()
	routed, n := s.isRouted(e), e.dir.kids[e.name]
	other := s.inodes[info.Inode]
	if routed || other == n || other != nil && len(other.files) == 0 && (info.Links < 2 || len(other.names) == 0) {
		other = nil // nothing has kept its pages true
	}
	s.mu.Unlock()
	if !s.isFile(n, info) || n.routed != routed {
		if n = nil; s.isFile(other, info) {
			n = other
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if n == nil || n.lookups == 0 {
		n = &node{id: s.newID(), kind: kindOf(info.Mode), routed: routed}
		if s.nodes[n.id] = n; len(s.nodes) > s.config.MaxNodes {
			s.notifier.poke()
		}
	}
	n.lookups++
	s.bind(e, n)
	out.NodeId = n.id
	keep := s.fill(n, info, notices, &out.Attr)
	out.SetEntryTimeout(keep)
	out.SetAttrTimeout(keep)
	return n
}
