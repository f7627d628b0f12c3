//go:build linux

package fusefs

import (
	"cmp"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/vfs"
)

const (
	// cacheTime is how long the kernel may keep a name or attributes, unless it is told to drop them.
	cacheTime = time.Minute
	blockSize = 4096
	ioSize    = 128 << 10 // what programs are advised to read and write at a time
	unlimited = 1 << 32   // blocks or files
)

func kindOf(mode fs.FileMode) uint32 {
	switch {
	case mode.IsDir():
		return syscall.S_IFDIR
	case mode&fs.ModeSymlink != 0:
		return syscall.S_IFLNK
	}
	return syscall.S_IFREG
}

// fill gives the kernel n's attributes, and returns how long it may keep them. It needs the table's lock.
func (s *Server) fill(n *node, info vfs.Info, notices uint64, out *fuse.Attr) time.Duration {
	if n.inode != info.Inode {
		n.stale = n.inode != 0
		s.setInode(n, info.Inode)
	}
	n.perm = posix.Bits(info.Mode)
	*out = fuse.Attr{
		Ino: info.Inode, Size: uint64(info.Size), Blocks: uint64(info.Size+511) / 512, Blksize: ioSize,
		Mode: n.kind | n.perm, Nlink: uint32(info.Links), Owner: s.owner,
	}
	changed := info.ModTime // the store keeps no ctime
	if seen := time.Unix(0, n.changed); n.changed != 0 && (seen.After(changed) || changed.After(time.Now())) {
		changed = seen
	}
	out.SetTimes(&info.AccessTime, &info.ModTime, &changed)
	if n.routed || s.notices.Load() != notices {
		return 0
	}
	return cacheTime
}

// touch moves the ctime of n, which may be nil. It needs the table's lock.
func (n *node) touch() {
	if n != nil {
		n.changed = time.Now().UnixNano()
	}
}

// stat prefers an open file, which may have no name, or under a route, bytes that its source does not have yet.
func (s *Server) stat(n *node) (vfs.Info, error) {
	info, f, err := s.statOpen(n)
	if f == nil {
		err = s.atNode(n, func(_ vfs.Handle, _ string, found vfs.Info) error {
			info = found
			return nil
		})
	}
	return info, err
}

// GetAttr is stat.
func (s *Server) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	n, notices := s.node(in.NodeId), s.notices.Load()
	info, err := s.stat(n)
	s.mu.Lock()
	if err != nil && n.removed && len(n.names) == 0 { // a program may still be in it, or have it by O_PATH
		at := time.Unix(0, n.changed)
		info, err = vfs.Info{Mode: posix.Perm(n.perm), Inode: n.inode, ModTime: at, AccessTime: at}, nil
	}
	if err == nil {
		out.SetTimeout(s.fill(n, info, notices, &out.Attr))
	}
	s.mu.Unlock()
	return s.mayRetry(in.Pid, n, s.status("stat", n, "", err))
}

// SetAttr is chmod, truncate and utimes. A new owner, which the kernel takes only from root, is ignored.
func (s *Server) SetAttr(_ <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	if s.loops(&in.InHeader) {
		return fuse.EACCES
	}
	defer s.write()()
	var attr vfs.Attr
	if bits, ok := in.GetMode(); ok {
		attr.Perm = new(posix.Perm(bits))
	}
	attr.ModTime, _ = in.GetMTime()
	attr.AccessTime, _ = in.GetATime()
	size, resizes := in.GetSize()
	if resizes && in.Valid&fuse.FATTR_MTIME_NOW != 0 { // which truncating does
		attr.ModTime = time.Time{}
	}
	n := s.node(in.NodeId)
	var info vfs.Info
	byHandle := func(h vfs.Handle) (err error) {
		if resizes {
			err = h.Truncate(int64(size))
		}
		if err == nil && attr != (vfs.Attr{}) {
			err = h.SetAttr(attr)
		}
		if err == nil {
			info, err = h.Stat()
		}
		return err
	}
	byName := func(dir vfs.Handle, name string, _ vfs.Info) (err error) {
		if resizes {
			h, err := s.fs.Open(dir, name, os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			return cmp.Or(byHandle(h), h.Close())
		}
		if attr != (vfs.Attr{}) {
			err = s.fs.SetAttr(dir, name, attr)
		}
		if err == nil {
			info, err = s.fs.Lookup(dir, name)
		}
		return err
	}
	var err error
	if f := s.fileFor(n, in.Fh, resizes); f == nil {
		err = s.atNode(n, byName)
	} else if err = f.change(byHandle); err != nil && f.closed.Load() {
		err = s.atNode(n, byName)
	}
	if err == nil { // with no time to keep them, since the kernel would take these over a later notice
		s.mu.Lock()
		if in.Valid != 0 {
			n.touch()
		}
		s.fill(n, info, 0, &out.Attr)
		s.mu.Unlock()
	}
	return s.status("change", n, "", err)
}

// dropPrivileges clears setuid and setgid before a write, as the kernel does itself for one that it caches.
func (s *Server) dropPrivileges(f *file) {
	s.mu.Lock()
	bits := f.node.perm
	s.mu.Unlock()
	kept := bits &^ syscall.S_ISUID
	if bits&syscall.S_IXGRP != 0 {
		kept &^= syscall.S_ISGID
	}
	if kept != bits && f.SetAttr(vfs.Attr{Perm: new(posix.Perm(kept))}) == nil {
		s.dropAttrs(f.node)
	}
}

// StatFs shows the quota, or the room on the store's disk if that is less.
func (s *Server) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	*out = fuse.StatfsOut{Blocks: unlimited, Bavail: unlimited, Files: unlimited, Ffree: unlimited, Bsize: blockSize, Frsize: blockSize, NameLen: vfs.MaxName}
	var disk unix.Statfs_t
	if s.config.StoreDir != "" && unix.Statfs(s.config.StoreDir, &disk) == nil {
		out.Blocks, out.Bavail = disk.Blocks*uint64(disk.Frsize)/blockSize, disk.Bavail*uint64(disk.Frsize)/blockSize
	}
	if w := s.config.Workspace; w != nil && w.Quota() != (vfs.Quota{}) {
		quota := w.Quota()
		used, err := w.QuotaUsed()
		if err != nil {
			return s.status("statfs", s.root, "", err)
		}
		if quota.Bytes > 0 {
			out.Blocks = uint64(quota.Bytes / blockSize)
			out.Bavail = min(out.Bavail, out.Blocks, uint64(max(0, quota.Bytes-used.Bytes)/blockSize))
		}
		if quota.Files > 0 {
			out.Files, out.Ffree = uint64(quota.Files), uint64(max(0, quota.Files-max(0, used.Files)))
		}
	}
	out.Bfree = out.Bavail
	return fuse.OK
}
