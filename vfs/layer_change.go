package vfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// All but the methods of FS here need shared.changing.

var errNoLinks = fmt.Errorf("%w: a route with a connector has no hard links", syscall.EPERM)

// ownDir gives the layer a directory that is there, and those above it.
func (l *layerFS) ownDir(at string) error {
	it, err := l.find(at, false)
	switch {
	case err != nil:
		return err
	case !it.IsDir():
		return syscall.ENOTDIR
	case at != l.top && !it.own:
		err = l.ownDir(path.Dir(at))
	}
	if err == nil && !it.own {
		err = l.now.mkdir(at, it.Mode.Perm())
	}
	if was, _ := l.was.lookup(at); err == nil && !it.opaque && (was == nil || !was.IsDir()) {
		if err = l.was.remove(at); err == nil {
			err = l.was.mkdir(at, it.Mode.Perm())
		}
	}
	return err
}

func (l *layerFS) markFile(m *private.Mark, mode fs.FileMode) (Tree, error) {
	return fileOf(l.source.all.store, mode, strings.NewReader(m.Encode()))
}

// putMark is for the shelves was and from.
func (l *layerFS) putMark(on shelf, at string, m private.Mark, gone bool) error {
	mode := fs.FileMode(defaultFilePerm)
	if m.Gone = gone; gone {
		mode |= private.Flag
	}
	t, err := l.markFile(&m, mode)
	if err != nil {
		return err
	}
	return on.put(at, t)
}

func (l *layerFS) putStub(at string, m private.Mark, like Info) error {
	m.Gone = false
	t, err := l.markFile(&m, like.Mode.Perm()|private.Flag)
	if err != nil {
		return err
	}
	return l.now.put(at, t.with(func(e *tree.Entry) { e.Mtime = like.ModTime }))
}

// keep takes nil for bytes that are not to be had.
func (l *layerFS) keep(m *private.Mark, bytes *Tree) error {
	if bytes == nil || !l.route.Private || m.Size == 0 || m.Target != "" {
		return nil
	}
	return l.bytes.put(m.Key(), *bytes)
}

// cover notes what the source has at an item that is about to be replaced, or with gone, removed.
func (l *layerFS) cover(it item, gone bool) error {
	if it.IsDir() {
		err := l.ownDir(it.at)
		if was, _ := l.was.lookup(it.at); err != nil || was == nil || was.IsDir() {
			if err == nil && was != nil {
				err = l.was.setAttr(it.at, Attr{Perm: new(was.Mode | private.Flag)})
			}
			return err
		}
	}
	if !it.own {
		m := l.lastSeen(it.at, it.mark)
		if err := cmp.Or(l.ownDir(path.Dir(it.at)), l.keepIfRoom(m, l.glance(m, !gone))); err != nil {
			return err
		}
		return l.putMark(l.was, it.at, *m, gone)
	}
	if err := l.backdate(it); err != nil {
		return err
	}
	m, err := l.was.mark(it.at)
	if m == nil || m.Gone || !gone {
		return err
	}
	return l.putMark(l.was, it.at, *m, true)
}

// mayFetch refuses a file that no room in the quota could hold, before it costs a download.
func (l *layerFS) mayFetch(m *private.Mark) error {
	g := l.now.fs.(*gated).gate
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.specials.meter.ceiling.admit(Quota{}, Quota{Bytes: m.Size})
}

// install puts content in place of a source's file or a stub. The original may be nil.
func (l *layerFS) install(it item, m *private.Mark, original *Tree, content Tree) error {
	on := l.was
	if it.own {
		on = l.from
	}
	if err := cmp.Or(l.ownDir(path.Dir(it.at)), l.keep(m, original)); err != nil {
		return err
	}
	if err := l.putMark(on, it.at, *m, false); err != nil {
		return err
	}
	return l.now.put(it.at, content)
}

// ownFile gives the layer a source's symlink, or a stub for its file.
func (l *layerFS) ownFile(it item) error {
	if it.own {
		return nil
	}
	if err := cmp.Or(l.ownDir(path.Dir(it.at)), l.keepIfRoom(it.mark, l.glance(it.mark, false))); err != nil {
		return err
	}
	if err := l.putMark(l.was, it.at, *it.mark, false); err != nil {
		return err
	}
	if !isSymlink(it.Mode) {
		return l.putStub(it.at, *it.mark, it.Info)
	}
	return l.now.at(it.at, false, func(dir Handle, name string) error { return l.now.fs.Symlink(dir, name, it.mark.Target) })
}

// change runs op on a path, with what is there or nil.
func (l *layerFS) change(dir Handle, name string, op func(at string, it *item) error) error {
	l.shared.changing.Lock()
	defer l.shared.changing.Unlock()
	return l.withItem(dir, name, op)
}

func (l *layerFS) withItem(dir Handle, name string, op func(at string, it *item) error) error {
	at, err := l.pathOf(dir, name)
	if err != nil {
		return err
	}
	it, err := l.find(at, !l.route.Private)
	if errors.Is(err, syscall.ENOENT) {
		return op(at, nil)
	} else if err != nil {
		return err
	}
	return op(at, &it)
}

func (l *layerFS) SetAttr(dir Handle, name string, attr Attr) error {
	return l.change(dir, name, func(_ string, it *item) error {
		if it == nil {
			return syscall.ENOENT
		}
		return l.setAttr(*it, attr)
	})
}

func (l *layerFS) setAttr(it item, attr Attr) (err error) {
	switch {
	case attr.Perm != nil && isSymlink(it.Mode):
		return syscall.ENOTSUP
	case !l.route.Private && !it.own:
		return nil // a connector has no way to say so, and cp -p must work
	case it.IsDir():
		err = l.ownDir(it.at)
	default:
		err = l.ownFile(it)
	}
	if attr.Perm != nil {
		if attr.Perm = new(attr.Perm.Perm()); it.opaque || it.mark != nil {
			*attr.Perm |= private.Flag
		}
	}
	if err != nil {
		return err
	}
	return l.now.setAttr(it.at, attr)
}

func (l *layerFS) make(dir Handle, name string, through func(ctx context.Context, rel string) error, own func(Handle, string) error) error {
	return l.change(dir, name, func(at string, it *item) error {
		if it != nil {
			return syscall.EEXIST
		} else if !l.route.Private {
			return through(context.Background(), l.rel(at))
		} else if err := l.ownDir(path.Dir(at)); err != nil {
			return err
		}
		return l.now.at(at, false, own)
	})
}

func (l *layerFS) Mkdir(dir Handle, name string, perm fs.FileMode) error {
	return l.make(dir, name, l.source.Mkdir, func(dir Handle, name string) error { return l.now.fs.Mkdir(dir, name, perm.Perm()|private.Flag) })
}

func (l *layerFS) Symlink(dir Handle, name, target string) error {
	if _, err := tree.NewSymlink(target); err != nil {
		return err
	}
	return l.make(dir, name, func(ctx context.Context, rel string) error { return l.source.Symlink(ctx, rel, target) },
		func(dir Handle, name string) error { return l.now.fs.Symlink(dir, name, target) })
}

func (*layerFS) Link(Handle, string, Handle, string) error { return errNoLinks }

func (l *layerFS) Unlink(dir Handle, name string) error { return l.remove(dir, name, false) }
func (l *layerFS) Rmdir(dir Handle, name string) error  { return l.remove(dir, name, true) }

func (l *layerFS) remove(dir Handle, name string, wantDir bool) error {
	if name == "." {
		return errNoRemove
	}
	return l.change(dir, name, func(at string, it *item) error {
		if it == nil {
			return syscall.ENOENT
		}
		err := l.mayRemove(*it, wantDir)
		if err == nil && l.route.Private {
			err = l.cover(*it, true)
		} else if err == nil {
			err = l.removeThrough(*it)
		}
		if err == nil {
			err = cmp.Or(l.now.remove(at), l.from.remove(at))
			l.shared.moved(at, "")
		}
		return err
	})
}

func (l *layerFS) mayRemove(it item, wantDir bool) error {
	switch {
	case it.IsDir() && !wantDir:
		return syscall.EISDIR
	case !it.IsDir() && wantDir:
		return syscall.ENOTDIR
	case !wantDir:
		return nil
	}
	items, err := l.list(it.at, "", 1, new([]connector.Entry))
	if len(items) > 0 {
		return syscall.ENOTEMPTY
	}
	return err
}

func (l *layerFS) Rename(fromDir Handle, from string, toDir Handle, to string) error {
	if from == "." || to == "." {
		return syscall.EBUSY
	}
	return l.change(fromDir, from, func(from string, src *item) error {
		if src == nil {
			return syscall.ENOENT
		}
		return l.withItem(toDir, to, func(to string, dst *item) (err error) {
			switch {
			case from == to:
				return nil
			case within(to, from):
				return errIntoItself
			case within(from, to):
				return syscall.ENOTEMPTY
			case dst != nil:
				err = l.mayRemove(*dst, src.IsDir())
			}
			if err == nil && l.route.Private {
				err = l.rename(*src, to, dst)
			} else if err == nil {
				err = l.renameThrough(*src, to, dst)
			}
			if err == nil {
				l.shared.moved(from, to)
			}
			return err
		})
	})
}

func (l *layerFS) rename(src item, to string, dst *item) error {
	left := maxMovedFiles
	err := cmp.Or(l.ownDir(path.Dir(to)), l.count(src, &left))
	if err == nil && dst != nil {
		err = l.cover(*dst, false)
	}
	if err == nil {
		err = l.uproot(src)
	}
	if err == nil {
		err = l.now.rename(src.at, to)
	}
	if origin, _ := l.from.lookup(src.at); err != nil || origin == nil {
		return err
	}
	return cmp.Or(l.from.remove(to), l.from.rename(src.at, to))
}

func (l *layerFS) eachIn(it item, fn func(item) error) error {
	if !it.IsDir() || it.opaque {
		return nil
	}
	items, err := l.list(it.at, "", math.MaxInt, new([]connector.Entry))
	for i := 0; i < len(items) && err == nil; i++ {
		err = fn(items[i])
	}
	return err
}

func (l *layerFS) count(it item, left *int) error {
	if *left--; *left < 0 {
		return fmt.Errorf("%w: a directory of a source can be moved with up to %d files", syscall.EFBIG, maxMovedFiles)
	} else if strings.Count(it.at, "/") >= MaxDepth {
		return tree.ErrTooDeep
	}
	return l.eachIn(it, func(it item) error { return l.count(it, left) })
}

// uproot has the layer hold an item, and all below it, in place of the source. It looks the same, and can then be moved.
func (l *layerFS) uproot(it item) error {
	if it.IsDir() {
		if err := l.eachIn(it, l.uproot); err != nil {
			return err
		} else if err := l.cover(it, true); err != nil {
			return err
		}
		return l.now.setAttr(it.at, Attr{Perm: new(it.Mode | private.Flag)})
	}
	if err := l.ownFile(it); err != nil {
		return err
	}
	m, err := l.was.mark(it.at)
	if m == nil || m.Gone {
		return err
	}
	if origin, _ := l.from.lookup(it.at); origin == nil && (it.mark == nil || isSymlink(it.Mode)) {
		if err := l.putMark(l.from, it.at, *m, false); err != nil {
			return err
		}
	}
	return l.putMark(l.was, it.at, *m, true)
}
