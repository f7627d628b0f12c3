//go:build linux

package fusefs

import (
	"os"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/vfs"
)

// made answers a request that ends with a lookup of its name.
func (s *Server) made(op string, in *fuse.InHeader, name string, out *fuse.EntryOut, do func(dir vfs.Handle) error) fuse.Status {
	return s.inDir(op, in, name, func(e edge, dir vfs.Handle) error {
		if err := do(dir); err != nil {
			return err
		}
		notices := s.notices.Load()
		info, err := s.fs.Lookup(dir, name)
		if err == nil {
			s.enter(e, info, notices, out)
		}
		return err
	})
}

// Lookup finds a name.
func (s *Server) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	return s.inDir("look up", in, name, func(e edge, dir vfs.Handle) error {
		notices := s.notices.Load()
		info, err := s.fs.Lookup(dir, name)
		if err == nil && (!info.Mode.IsRegular() || !s.pin(in.Pid, e, dir, out)) {
			s.enter(e, info, notices, out)
		}
		return err
	})
}

// Mkdir makes a directory.
func (s *Server) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	defer s.change()()
	return s.made("mkdir", &in.InHeader, name, out, func(dir vfs.Handle) error { return s.fs.Mkdir(dir, name, posix.Perm(in.Mode)) })
}

// Symlink makes a symlink.
func (s *Server) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	defer s.change()()
	return s.made("symlink", in, name, out, func(dir vfs.Handle) error { return s.fs.Symlink(dir, name, target) })
}

// Mknod makes only a regular file: a workspace has no devices, pipes or sockets.
func (s *Server) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	if in.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return fuse.EPERM
	}
	defer s.change()()
	return s.made("mknod", &in.InHeader, name, out, func(dir vfs.Handle) error {
		h, err := s.fs.Open(dir, name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, posix.Perm(in.Mode))
		if err != nil {
			return err
		}
		return h.Close()
	})
}

// Link makes a hard link.
func (s *Server) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	defer s.change()()
	n := s.node(in.Oldnodeid)
	return s.made("link", &in.InHeader, name, out, func(to vfs.Handle) error {
		return s.locate(n, func(from vfs.Handle, old string, _ vfs.Info) error {
			err := s.fs.Link(from, old, to, name)
			if err == nil {
				s.mu.Lock()
				defer s.mu.Unlock()
				n.touch()
			}
			return err
		})
	})
}

// Readlink reads a symlink.
func (s *Server) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	var target string
	n := s.node(in.NodeId)
	err := s.atNode(n, func(dir vfs.Handle, name string, _ vfs.Info) (err error) {
		target, err = s.fs.Readlink(dir, name)
		return err
	})
	return []byte(target), s.status("readlink", n, "", err)
}

// Unlink removes a name.
func (s *Server) Unlink(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return s.remove(in, name, s.fs.Unlink)
}

// Rmdir removes an empty directory.
func (s *Server) Rmdir(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return s.remove(in, name, s.fs.Rmdir)
}

func (s *Server) remove(in *fuse.InHeader, name string, op func(vfs.Handle, string) error) fuse.Status {
	defer s.change()()
	return s.inDir("remove", in, name, func(e edge, dir vfs.Handle) error {
		err := op(dir, name)
		if err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.removed(e)
		}
		return err
	})
}

func (t *table) removed(e edge) {
	if n := t.unbind(e); n != nil {
		n.removed = true
		n.touch()
	}
}

// Rename moves a name. It cannot exchange two.
func (s *Server) Rename(_ <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	if in.Flags&^unix.RENAME_NOREPLACE != 0 {
		return fuse.EINVAL
	}
	if s.loops(&in.InHeader) {
		return fuse.EACCES
	}
	from, to := edge{s.node(in.NodeId), oldName}, edge{s.node(in.Newdir), newName}
	return s.status("rename", from.dir, oldName, s.rename(from, to, in.Flags == 0))
}

func (s *Server) rename(from, to edge, replaces bool) error {
	defer s.change()()
	lock := s.pathLock(from.dir, from.name)
	lock.Lock()
	defer lock.Unlock()
	fromDir, err := s.walk(s.fs, from.dir)
	if err != nil {
		return err
	}
	defer fromDir.Close()
	toDir, err := s.walk(s.fs, to.dir)
	if err != nil {
		return err
	}
	defer toDir.Close()
	if !replaces { // the kernel keeps only this mount's requests from taking the name meanwhile
		renaming := &s.locks.renaming[0]
		if lock != &s.paths[0] {
			renaming = &s.locks.renaming[1]
		}
		renaming.Lock()
		defer renaming.Unlock()
		if _, err := s.fs.Lookup(toDir, to.name); err == nil {
			return syscall.EEXIST
		}
	}
	notices := s.notices.Load()
	if err := s.fs.Rename(fromDir, from.name, toDir, to.name); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.removed(to)
	n := s.unbind(from)
	if _, ok := s.pathOf(to.dir, nil); n == nil || !ok { // another writer has been here, and the kernel is about to move a stale name
		s.notifier.dropName(to)
		return nil
	}
	s.bind(to, n)
	if n.touch(); s.notices.Load() != notices { // one for the new path would have missed it
		s.notifier.recheck(n)
	}
	return nil
}
