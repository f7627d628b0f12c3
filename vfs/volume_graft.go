package vfs

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

func (v *volume) Tree(dir Handle, name string) (t Tree, err error) {
	err = v.exclusive(dir, func(d *node) error {
		n, err := v.load(d, name)
		if err != nil {
			return err
		}
		e, err := v.sealOne(n)
		t = newTree(v.store, e)
		return err
	})
	return t, err
}

func (v *volume) Graft(dir Handle, name string, t Tree) error {
	if !t.in(v.store) {
		return errors.ErrUnsupported
	}
	_, e := t.parts()
	e, err := tree.Relink(v.store, e)
	if err != nil {
		return err
	}
	return v.change(dir, func(d *node) error {
		depth := e.Sum().Depth
		if name == "." {
			depth--
		}
		if err := v.admit(d, depth); err != nil {
			return err
		}
		// The first pass finds what is in the way, and loads all that the second will need.
		var steps []func()
		if err := v.planGraft(d, name, e, true, &steps); err != nil {
			return err
		}
		for _, step := range steps {
			step()
		}
		return nil
	})
}

// planGraft adds the steps that put e at name in dir.
func (v *volume) planGraft(dir *node, name string, e tree.Entry, top bool, steps *[]func()) error {
	old, err := v.loadIfAny(dir, name)
	switch {
	case err != nil:
		return err
	case old == nil:
		*steps = append(*steps, func() { v.place(dir, name, &e) })
	case old.kind.IsDir() != e.Mode.IsDir():
		return kindConflict(old.path(), old.kind.IsDir())
	case e.Mode.IsDir() && old.pages.IsZero() && len(old.kids) == 0:
		*steps = append(*steps, func() {
			old.pages, old.totals = e.Ref, e.Totals
			old.touch()
		})
	case e.Mode.IsDir():
		for child, err := range tree.List(v.store, e.Ref, "") {
			if err == nil {
				err = v.planGraft(old, child.Name, *child, false, steps)
			}
			if err != nil {
				return err
			}
		}
	case old.kind.IsRegular() && e.Mode.IsRegular() && e.Link == 0 && (top || old.nlink == 1):
		// Below the top, two names of one old file may be given different bytes, so there they part.
		*steps = append(*steps, func() {
			old.mu.Lock()
			old.adopt(&e)
			v.buffers.reset(old.inode, e.Content)
			old.mu.Unlock()
			old.mark()
		})
	default:
		*steps = append(*steps, func() {
			old.detach()
			v.forget(old, false)
			v.place(dir, name, &e)
		})
	}
	return nil
}

func kindConflict(at string, isDir bool) error {
	if isDir {
		return fmt.Errorf("%s is in the way: %w", at, syscall.EISDIR)
	}
	return fmt.Errorf("%s is in the way: %w", at, syscall.ENOTDIR)
}
