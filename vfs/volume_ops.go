package vfs

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

func (v *volume) Root() Handle { return v.roots[0] }

func (v *volume) Lookup(dir Handle, name string) (Info, error) {
	d, err := v.node(dir)
	if err != nil {
		return Info{}, err
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	switch n, e, err := v.find(d, name); {
	case err != nil:
		return Info{}, err
	case n != nil:
		return n.info(), nil
	default:
		return v.entryInfo(d, &e), nil
	}
}

func (v *volume) Readlink(dir Handle, name string) (string, error) {
	d, err := v.node(dir)
	if err != nil {
		return "", err
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	n, e, err := v.find(d, name)
	if err == nil && n != nil && isSymlink(n.kind) {
		e, err = v.entry(n)
	}
	if err == nil && !isSymlink(e.Mode) {
		err = syscall.EINVAL
	} else if err == nil && e.Inline == "" {
		err = fmt.Errorf("%w: a symlink has no target", store.ErrDamaged)
	}
	if err != nil {
		return "", err
	}
	return e.Inline, nil
}

func (v *volume) Open(dir Handle, name string, flag int, perm fs.FileMode) (Handle, error) {
	if flag&os.O_CREATE != 0 && flag&OpenDirectory != 0 {
		return nil, syscall.EINVAL
	}
	if flag&OpenFrozen != 0 && (writes(flag) || flag&(os.O_CREATE|os.O_TRUNC) != 0) {
		return nil, errFrozenWrite
	}
	created := false
	h, err := v.openLoaded(dir, name, flag)
	if h == nil && err == nil {
		err = v.exclusive(dir, func(d *node) error {
			n, err := v.loadIfAny(d, name)
			if err == nil && n == nil && flag&os.O_CREATE != 0 {
				n, err = v.create(d, name, newEntry(perm&tree.PermBits))
				created, flag = true, flag&^os.O_EXCL
			}
			if err == nil {
				h, err = v.newHandle(n, flag)
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if flag&OpenFrozen != 0 {
		return h.freeze()
	}
	if flag&os.O_TRUNC != 0 && !created {
		if err := h.resize(0); err != nil {
			_ = h.Close() // fails only if closed
			return nil, err
		}
	}
	return h, nil
}

// openLoaded opens a name that already has a node, which needs only the read lock. Otherwise it returns nothing.
func (v *volume) openLoaded(dir Handle, name string, flag int) (h *handle, err error) {
	d, err := v.node(dir)
	if err != nil {
		return nil, err
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	if n := d.kids[name]; n != nil && v.ended == nil {
		return v.newHandle(n, flag)
	}
	return nil, nil
}

func (v *volume) newHandle(n *node, flag int) (*handle, error) {
	changes := alters(flag)
	switch {
	case n == nil:
		return nil, syscall.ENOENT
	case flag&os.O_CREATE != 0 && flag&os.O_EXCL != 0:
		return nil, syscall.EEXIST
	case isSymlink(n.kind):
		return nil, syscall.ELOOP
	case flag&OpenDirectory != 0 && !n.kind.IsDir():
		return nil, syscall.ENOTDIR
	case n.kind.IsDir() && (changes || flag&os.O_CREATE != 0):
		return nil, syscall.EISDIR
	case changes && v.readOnly:
		return nil, syscall.EROFS
	}
	if !changes && flag&OpenFrozen == 0 && n.kind.IsRegular() && n.parent != nil {
		v.siblings.Opened(n.parent.pages, n.name)
	}
	n.opens.Add(1)
	return &handle{v: v, n: n, flag: flag}, nil
}

// admit reports whether dir can take a subtree of the given depth.
func (v *volume) admit(dir *node, depth int64) error {
	switch {
	case v.readOnly:
		return syscall.EROFS
	case dir.gone():
		return syscall.ENOENT
	case dir.depth()+depth > MaxDepth:
		return tree.ErrTooDeep
	}
	return nil
}

// admitNew reports whether dir can take a new entry called name.
func (v *volume) admitNew(dir *node, name string) error {
	if n, err := v.loadIfAny(dir, name); err != nil {
		return err
	} else if n != nil {
		return syscall.EEXIST
	}
	return v.admit(dir, 1)
}

func (v *volume) create(dir *node, name string, e tree.Entry) (*node, error) {
	if err := v.admitNew(dir, name); err != nil {
		return nil, err
	}
	if err := v.meter.charge(e.Size, 1); err != nil {
		return nil, err
	}
	return v.place(dir, name, &e), nil
}

// place puts e in dir as a new file, under a name that is free.
func (v *volume) place(dir *node, name string, e *tree.Entry) *node {
	ino := e.Link
	if ino == 0 {
		ino = tree.NewInode()
	}
	n := v.newNode(e, ino)
	n.attach(dir, name)
	return n
}

func (v *volume) Mkdir(dir Handle, name string, perm fs.FileMode) error {
	return v.exclusive(dir, func(d *node) error {
		_, err := v.create(d, name, newEntry(fs.ModeDir|perm&tree.PermBits))
		return err
	})
}

func (v *volume) Symlink(dir Handle, name, target string) error {
	e, err := tree.NewSymlink(target)
	if err != nil {
		return err
	}
	e.Mtime = now()
	e.Atime = e.Mtime
	return v.exclusive(dir, func(d *node) error {
		_, err := v.create(d, name, e)
		return err
	})
}

func (v *volume) SetAttr(dir Handle, name string, attr Attr) error {
	return v.change(dir, func(d *node) error {
		n, err := v.load(d, name)
		if err != nil {
			return err
		}
		if attr.Perm != nil && isSymlink(n.kind) {
			return syscall.ENOTSUP
		}
		n.mu.Lock()
		n.setAttr(attr)
		n.mu.Unlock()
		n.mark()
		return nil
	})
}

// changeBoth is change for an operation from one name, which must exist, to another directory.
func (v *volume) changeBoth(fromDir Handle, from string, toDir Handle, fn func(n, toDir *node) error) error {
	to, err := v.node(toDir)
	if err != nil {
		return err
	}
	return v.change(fromDir, func(d *node) error {
		n, err := v.load(d, from)
		if err != nil {
			return err
		}
		return fn(n, to)
	})
}

func (v *volume) Link(fromDir Handle, from string, toDir Handle, to string) error {
	return v.changeBoth(fromDir, from, toDir, func(n, dir *node) error {
		switch err := v.admitNew(dir, to); {
		case err != nil:
			return err
		case n.kind.IsDir():
			return syscall.EPERM
		case n.top() != dir.top():
			return syscall.EXDEV // a snapshot would hold only some of the names
		}
		if err := v.meter.charge(n.info().Size, 1); err != nil {
			return err
		}
		n.nlink++
		n.linked, v.links[n.ino] = true, n.inode
		v.addName(n.inode, to).attach(dir, to)
		return nil
	})
}

func (v *volume) Rename(fromDir Handle, from string, toDir Handle, to string) error {
	if from == "." || to == "." {
		return syscall.EBUSY
	}
	return v.changeBoth(fromDir, from, toDir, func(n, dir *node) error {
		old, err := v.loadIfAny(dir, to)
		switch {
		case err != nil:
			return err
		case dir.inside(n):
			return errIntoItself
		case old != nil && old.inode == n.inode:
			return nil
		case old != nil && n.inside(old):
			return syscall.ENOTEMPTY
		}
		if err := v.admitMove(n, dir); err != nil {
			return err
		}
		if old != nil {
			if err := v.removeOne(old, n.kind.IsDir()); err != nil {
				return err
			}
		}
		if n.top() != dir.top() {
			v.renumber(n, tree.NewInode()) // a restore could bring its old number back
		}
		n.detach()
		n.attach(dir, to)
		return nil
	})
}

// renumber changes the inode numbers of a sealed subtree that has no hard links.
func (v *volume) renumber(n *node, ino uint64) {
	for name, kid := range n.kids {
		e := tree.Entry{Name: name}
		e.SetInode(n.ino, kid.ino)
		v.renumber(kid, e.Inode(ino))
	}
	if n.linked {
		delete(v.links, n.ino)
		v.links[ino] = n.inode
	}
	n.ino = ino
}

func (v *volume) admitMove(n, dir *node) error {
	crosses := n.top() != dir.top()
	sum := tree.Totals{Depth: 1, Linked: int64(n.nlink - 1)}
	if n.kind.IsDir() && (crosses || dir.depth() >= n.depth()) {
		e, err := v.sealOne(n)
		if err != nil {
			return err
		}
		sum = e.Sum()
	}
	if err := v.admit(dir, sum.Depth); err != nil {
		return err
	}
	if crosses && sum.Linked > 0 {
		return syscall.EXDEV
	}
	return nil
}

func (v *volume) Unlink(dir Handle, name string) error {
	return v.removeName(dir, name, func(n *node) error { return v.removeOne(n, false) })
}

func (v *volume) Rmdir(dir Handle, name string) error {
	return v.removeName(dir, name, func(n *node) error { return v.removeOne(n, true) })
}

func (v *volume) RemoveAll(dir Handle, name string) error { return v.removeName(dir, name, v.remove) }

var errNoRemove = fmt.Errorf("%w: what is in this directory can be removed, but not the directory", syscall.EINVAL)

func (v *volume) removeName(dir Handle, name string, remove func(*node) error) error {
	if name == "." {
		return errNoRemove
	}
	return v.change(dir, func(d *node) error {
		n, err := v.load(d, name)
		if err != nil {
			return err
		}
		return remove(n)
	})
}

// removeOne removes an empty directory, or with wantDir unset, anything but a directory.
func (v *volume) removeOne(n *node, wantDir bool) error {
	switch isDir := n.kind.IsDir(); {
	case isDir && !wantDir:
		return syscall.EISDIR
	case !isDir && wantDir:
		return syscall.ENOTDIR
	case isDir:
		if infos, err := v.list(n, "", 1); err != nil {
			return err
		} else if len(infos) > 0 {
			return syscall.ENOTEMPTY
		}
	}
	return v.remove(n)
}

// remove takes n and all below it out of the tree.
func (v *volume) remove(n *node) error {
	if err := v.loadLinked(n, nil); err != nil {
		return err
	}
	n.detach()
	v.forget(n, false)
	return nil
}
