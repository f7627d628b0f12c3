package vfs

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// copier is the file-by-file way to copy, which works between any two filesystems.
type copier struct {
	from, to FS
	copied   map[uint64]string // where each hard-linked file went first
	room     *Quota            // what is left of a limit, if there is one
	depth    int
}

func newCopier(from, to FS) *copier { return &copier{from: from, to: to, copied: map[uint64]string{}} }

// copyFast copies by reference where it can. It is for two places of one filesystem.
func (c *copier) copyFast(src, dst place) error {
	if from, to := src.route(), dst.route(); from != to {
		if remotes := cmp.Or(from, to).all.remotes; remotes != nil && !remotes.Complete() {
			return c.copy(src, dst) // a reference could be to what only a remote has
		}
	}
	t, err := treeOf(c.from, src)
	if err == nil {
		err = c.to.(TreeFS).Graft(dst.dir, dst.name, t)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return c.copy(src, dst)
	}
	return err
}

func (c *copier) copy(src, dst place) error {
	info, err := c.from.Lookup(src.dir, src.name)
	if err != nil {
		return err
	}
	if r := c.room; r != nil {
		if r.Bytes, r.Files = r.Bytes-info.Size, r.Files-1; min(r.Bytes, r.Files) < 0 {
			return errTooLargeToMove
		}
	}
	old, err := c.to.Lookup(dst.dir, dst.name)
	exists := err == nil
	first, linked := c.copied[info.Inode]
	switch {
	case !exists && !errors.Is(err, syscall.ENOENT):
		return err
	case exists && old.IsDir() != info.IsDir():
		return tree.InTheWay(path.Join(dst.dir.Path(), dst.name), old.IsDir())
	case exists && c.from == c.to && old.Inode == info.Inode:
		return nil
	case exists && (linked || isSymlink(old.Mode|info.Mode)):
		if err := c.to.Unlink(dst.dir, dst.name); err != nil {
			return err
		}
	}
	if linked {
		return NewFiles(c.to).at(first, false, func(p place) error { return c.to.Link(p.dir, p.name, dst.dir, dst.name) })
	}
	if info.Links > 1 {
		c.copied[info.Inode] = path.Join(dst.dir.Path(), dst.name)
	}

	attr := Attr{Perm: &info.Mode, ModTime: info.ModTime, AccessTime: info.AccessTime}
	switch {
	case info.IsDir():
		err = c.copyDir(src, dst, exists)
	case isSymlink(info.Mode):
		attr.Perm, err = nil, c.copySymlink(src, dst)
	default:
		err = c.withBoth(src, dst, os.O_WRONLY|os.O_CREATE, func(from, to Handle) error {
			opened, err := from.Stat() // a source's file may have changed since it was looked up
			if err != nil {
				return err
			}
			return overwrite(to, io.NewSectionReader(from, 0, opened.Size))
		})
		if err != nil && !exists {
			_ = c.to.Unlink(dst.dir, dst.name)
		}
	}
	if err != nil || exists && info.IsDir() {
		return err
	}
	return c.to.SetAttr(dst.dir, dst.name, attr)
}

// overwrite grows the file first, so that a want of room refuses it with the old bytes intact.
func overwrite(to Handle, from *io.SectionReader) error {
	info, err := to.Stat()
	if err != nil {
		return err
	}
	write := func(start, end int64) error {
		n, err := io.Copy(io.NewOffsetWriter(to, start), io.NewSectionReader(from, start, end-start))
		if err == nil && n < end-start {
			err = io.ErrUnexpectedEOF
		}
		return err
	}
	shared := min(info.Size, from.Size())
	if err := write(shared, from.Size()); err != nil {
		_ = to.Truncate(info.Size)
		return err
	}
	if err := write(0, shared); err != nil {
		return err
	}
	return to.Truncate(from.Size())
}

func (c *copier) copySymlink(src, dst place) error {
	target, err := c.from.Readlink(src.dir, src.name)
	if err != nil {
		return err
	}
	return c.to.Symlink(dst.dir, dst.name, target)
}

func (c *copier) copyDir(src, dst place, exists bool) error {
	if c.depth == MaxDepth {
		return tree.ErrTooDeep
	}
	c.depth++
	defer func() { c.depth-- }()
	if !exists {
		if err := c.to.Mkdir(dst.dir, dst.name, defaultDirPerm); err != nil {
			return err
		}
	}
	return c.withBoth(src, dst, OpenDirectory, func(from, to Handle) error {
		for info, err := range Entries(from) {
			if err == nil {
				err = c.copy(place{dir: from, name: info.Name}, place{dir: to, name: info.Name})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *copier) withBoth(src, dst place, dstFlag int, fn func(from, to Handle) error) error {
	from, err := c.from.Open(src.dir, src.name, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := c.to.Open(dst.dir, dst.name, dstFlag, defaultFilePerm)
	if err != nil {
		return err
	}
	return errors.Join(fn(from, to), to.Close())
}
