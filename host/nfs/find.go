package nfs

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"path"
	"syscall"

	gonfs "github.com/willscott/go-nfs"

	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/vfs"
)

const handleSize = 16

// A file is a name in an open directory, for the length of a call.
type file struct {
	id, parent uint64
	dir        vfs.Handle
	name, path string
	source     string // of the route that it is under, if any
	above      bool   // it is a directory with a route below it
	info       vfs.Info
	opened     vfs.Handle // of a directory that has been entered
}

func (c *call) putHandle(f *file) {
	c.reply.words(handleSize)
	c.reply.longs(c.export, f.id)
}

// file returns what a handle stands for. All of a call's arguments must have been read.
func (c *call) file(handle []byte) (*file, error) {
	switch {
	case c.args.bad:
		return nil, errGarbage
	case len(handle) != handleSize:
		return nil, status(gonfs.NFSStatusBadHandle)
	case binary.BigEndian.Uint64(handle) != c.export:
		return nil, syscall.ESTALE
	}
	return c.find(binary.BigEndian.Uint64(handle[8:]))
}

// directory is file for one to be entered.
func (c *call) directory(handle []byte) (*file, error) {
	f, err := c.file(handle)
	if err != nil {
		return nil, err
	}
	return f, c.enter(f)
}

func (c *call) enter(f *file) (err error) {
	if !f.info.IsDir() {
		return syscall.ENOTDIR
	}
	if f.opened, err = c.openFile(f, vfs.OpenDirectory); err == nil {
		c.dirs = append(c.dirs, f.opened)
	}
	return err
}

// openFile makes sure that the name is still the file's.
func (c *call) openFile(f *file, flag int) (vfs.Handle, error) {
	h, err := c.fs.Open(f.dir, f.name, flag, 0)
	if posix.IsMissing(err) {
		return nil, errMoved
	} else if err != nil || f.source != "" {
		return h, err
	}
	if info, err := h.Stat(); err != nil || info.Inode != f.info.Inode {
		return nil, errors.Join(errMoved, h.Close())
	}
	return h, nil
}

// errMoved is for a file that lost its name during a call, before anything was done. The call is begun again.
var errMoved = errors.Join(errors.New("the file has just moved"), syscall.ESTALE)

// in returns a name in a directory that has been entered. It need not exist.
func (c *call) in(dir *file, name string) *file {
	f := &file{parent: dir.id, dir: dir.opened, name: name, path: path.Join(dir.path, name)}
	for _, r := range c.routes { // in order, so the longest is last
		if posix.Within(f.path, r.Path) {
			f.source = r.Source
		} else if posix.Within(r.Path, f.path) {
			f.above = true
		}
	}
	return f
}

// look fills in f, and gives it a handle.
func (c *call) look(f *file) (err error) {
	if f.info, err = c.fs.Lookup(f.dir, f.name); err == nil {
		c.handles.identify(f)
	}
	return err
}

func (c *call) find(id uint64) (*file, error) {
	if f, err := c.revisit(id); f != nil || err != nil {
		return f, err
	}
	if c.handles.isGone(id) {
		return nil, syscall.ESTALE
	}
	c.searching.Lock()
	defer c.searching.Unlock()
	c.moving.RLock()
	defer c.moving.RUnlock()
	f, err := c.revisit(id)
	if f == nil && err == nil && !c.handles.isGone(id) {
		if err = c.search(id); err == nil {
			f, err = c.revisit(id)
		}
	}
	if f == nil && err == nil {
		err = syscall.ESTALE
	}
	return f, err
}

// revisit returns a file if it is where it was last seen, and otherwise nil.
func (c *call) revisit(id uint64) (f *file, err error) {
	f = &file{id: rootID, parent: rootID, dir: c.fs.Root(), name: ".", path: "/", above: len(c.routes) > 0}
	if id == rootID {
		f.info, err = f.dir.Stat()
		return f, err
	}
	way := c.handles.trace(id)
	if way == nil {
		return nil, nil
	}
	f.opened = f.dir
	for i, at := range way {
		if f.id = at.parent; f.source != "" && !c.isSame(f) { // which also keeps the directory's id in use
			return nil, nil
		}
		if f = c.in(f, at.name); i == len(way)-1 {
			f.info, err = c.fs.Lookup(f.dir, f.name)
		} else if f.opened, err = c.fs.Open(f.dir, f.name, vfs.OpenDirectory, 0); err == nil {
			c.dirs, f.info.Mode = append(c.dirs, f.opened), fs.ModeDir
		}
		if posix.IsMissing(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	if f.id = id; !c.isSame(f) {
		return nil, nil
	}
	if c.handles.isGone(id) { // it has been restored
		c.handles.keep(f)
	}
	return f, nil
}

func (c *call) isSame(f *file) bool {
	if f.source != "" {
		id, _ := c.handles.routed.get(f.routedName())
		return id == f.id
	}
	if f.info.Inode == f.id {
		return true
	}
	was, _ := c.handles.places.get(f.id)
	return f.above && was.above // such a directory cannot move, and may get a new number when it is first written in
}
