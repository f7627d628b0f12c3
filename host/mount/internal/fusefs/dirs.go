//go:build linux

package fusefs

import (
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/cairn/cairn/vfs"
)

const (
	dots     = 2   // "." and ".." come first
	listPage = 256 // entries that are read at a time
)

// A cursor turns the offsets of an open directory into names, so that a listing carries on whatever is removed meanwhile.
type cursor struct {
	mu    sync.Mutex
	first uint64   // the offset that follows names[0]
	names []string // "", or where the last answer began; and then those in it
}

// OpenDir opens a directory.
func (s *Server) OpenDir(_ <-chan struct{}, _ *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if s.isFull() {
		return errTooMany
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	out.Fh = s.newID()
	s.dirs[out.Fh] = new(cursor)
	return fuse.OK
}

// ReleaseDir closes a directory.
func (s *Server) ReleaseDir(in *fuse.ReleaseIn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.dirs, in.Fh)
}

// FsyncDir commits the workspace.
func (s *Server) FsyncDir(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return s.status("fsync", s.node(in.NodeId), "", s.fs.Root().Sync())
}

// ReadDir lists names.
func (s *Server) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return s.list(in, func(e fuse.DirEntry, _ *node, _ *vfs.Info, _ uint64) bool { return out.AddDirEntry(e) })
}

// ReadDirPlus also looks them up.
func (s *Server) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return s.list(in, func(e fuse.DirEntry, dir *node, info *vfs.Info, notices uint64) bool {
		entry := out.AddDirLookupEntry(e)
		if entry != nil && info != nil && !dir.routed {
			s.enter(edge{dir, e.Name}, *info, notices, entry)
		}
		return entry != nil
	})
}

// list calls add until that is full. The dots have no info.
func (s *Server) list(in *fuse.ReadIn, add func(_ fuse.DirEntry, dir *node, _ *vfs.Info, notices uint64) bool) fuse.Status {
	s.mu.Lock()
	c := s.dirs[in.Fh]
	s.mu.Unlock()
	if c == nil {
		return fuse.EBADF
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return s.inDir("list", &in.InHeader, ".", func(e edge, h vfs.Handle) error {
		for off := in.Offset; off < dots; off++ {
			if !add(s.dot(e.dir, off), e.dir, nil, 0) {
				return nil
			}
		}
		if err := c.seek(h, max(in.Offset, dots)); err != nil {
			return err
		}
		for {
			notices := s.notices.Load()
			infos, err := h.ReadDir(c.names[len(c.names)-1], listPage)
			if err != nil && len(c.names) == 1 { // or else the kernel has been promised those, and will ask again
				return err
			}
			for i, info := range infos {
				entry := fuse.DirEntry{Name: info.Name, Mode: kindOf(info.Mode), Ino: info.Inode, Off: c.first + uint64(len(c.names))}
				if !add(entry, e.dir, &infos[i], notices) {
					return nil
				}
				c.names = append(c.names, info.Name)
			}
			if len(infos) < listPage {
				return nil
			}
		}
	})
}

func (s *Server) dot(n *node, off uint64) fuse.DirEntry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if off == 1 && len(n.names) > 0 {
		n = n.names[0].dir
	}
	return fuse.DirEntry{Name: ".."[:off+1], Mode: syscall.S_IFDIR, Ino: n.inode, Off: off + 1}
}

// seek starts an answer at an offset. One that is not in the last answer is found by counting.
func (c *cursor) seek(h vfs.Handle, off uint64) error {
	after := ""
	if off >= c.first && off-c.first < uint64(len(c.names)) {
		after = c.names[off-c.first]
	} else {
		for left := off - dots; left > 0; {
			infos, err := h.ReadDir(after, int(min(left, listPage)))
			if err != nil {
				return err
			} else if len(infos) == 0 {
				break
			}
			after, left = infos[len(infos)-1].Name, left-uint64(len(infos))
		}
	}
	c.first, c.names = off, append(c.names[:0], after)
	return nil
}
