package vfs

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Sealing turns the changes in a volume's nodes into immutable objects. It needs the write lock, and
// makes nothing durable. If it fails, the nodes still hold every change.

// snapshot seals the volume and returns its roots.
func (v *volume) snapshot() ([]tree.Entry, error) {
	// Most of the work is compressing, which need not keep others out.
	if err := v.buffers.flush(v.store); err != nil {
		return nil, err
	}
	if err := v.lock(); err != nil {
		return nil, err
	}
	defer v.mu.Unlock()
	return v.sealAll()
}

// sealAll seals every root, and drops the nodes that no handle needs.
func (v *volume) sealAll() ([]tree.Entry, error) {
	if err := v.spreadLinks(); err != nil {
		return nil, err
	}
	roots := make([]tree.Entry, len(v.roots))
	for i, h := range v.roots {
		var err error
		if roots[i], err = v.seal(h.n); err != nil {
			return nil, err
		}
		h.n.dirty.Store(false)
	}
	for _, h := range v.roots {
		h.n.prune()
	}
	for id, i := range v.links {
		if len(i.names) == 0 && i.opens.Load() == 0 {
			delete(v.links, id)
		}
	}
	v.grown = 0
	return roots, nil
}

// sealOne seals the subtree at n.
func (v *volume) sealOne(n *node) (tree.Entry, error) {
	if err := v.spreadLinks(); err != nil {
		return tree.Entry{}, err
	}
	return v.seal(n)
}

func (v *volume) seal(n *node) (tree.Entry, error) {
	if !n.dirty.Load() || len(n.kids) == 0 {
		return v.entry(n)
	}
	var changes []tree.Change
	for name, kid := range n.kids {
		if kid == nil {
			changes = append(changes, tree.Change{Entry: tree.Entry{Name: name}, Remove: true})
		} else if kid.dirty.Load() {
			e, err := v.seal(kid)
			if err != nil {
				return e, err
			}
			changes = append(changes, tree.Change{Entry: e})
		}
	}
	slices.SortFunc(changes, func(a, b tree.Change) int { return strings.Compare(a.Name, b.Name) })
	dir, err := tree.Edit(v.store, n.stored(), changes)
	if err != nil {
		return dir, err
	}
	n.pages, n.totals = dir.Ref, dir.Totals
	for i := range changes {
		if name := changes[i].Name; changes[i].Remove {
			delete(n.kids, name)
		} else {
			n.kids[name].dirty.Store(false)
		}
	}
	n.added.Store(nil)
	return v.entry(n)
}

// entry returns n as it would be stored, taking a directory's pages as they are.
func (v *volume) entry(n *node) (e tree.Entry, err error) {
	if n.shared != nil {
		e = *n.shared
		e.Name = n.name
		return e, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	e = tree.Entry{Name: n.name, Mode: n.kind | n.perm, Mtime: n.mtime, Atime: n.atime}
	if n.nlink > 1 {
		e.Link, e.Nlink = n.ino, uint32(n.nlink)
	} else if n.parent != nil {
		e.SetInode(n.parent.ino, n.ino)
	}
	if n.kind.IsDir() {
		e.Ref, e.Totals = n.pages, n.totals
		return e, nil
	}
	e.Content, err = v.buffers.flushOne(v.store, n.inode)
	return e, err
}

// prune drops the nodes below a sealed directory that are neither open nor on the way to one that is.
func (n *node) prune() {
	kids := n.kids
	n.kids = nil // a map never shrinks
	for name, kid := range kids {
		if kid.prune(); len(kid.kids) > 0 || kid.opens.Load() > 0 {
			n.setKid(name, kid)
		} else {
			kid.dropName()
		}
	}
}

// spreadLinks marks every name of each hard-linked file that changed, since each holds the whole entry.
func (v *volume) spreadLinks() error {
	var changed []*inode
	unloaded := map[uint64]bool{}
	for id, i := range v.links {
		if i.relinked.Load() {
			changed = append(changed, i)
			if len(i.names) < i.nlink {
				unloaded[id] = true
			}
		}
	}
	for i := 0; i < len(v.roots) && len(unloaded) > 0; i++ {
		if err := v.loadLinked(v.roots[i].n, unloaded); err != nil {
			return err
		}
	}
	for _, i := range changed {
		if i.shared = nil; i.nlink > 1 && len(i.names) > 0 {
			e, err := v.entry(i.names[0])
			if err != nil {
				return err
			}
			i.shared = &e
		}
		for _, n := range i.names {
			n.mark()
		}
		i.relinked.Store(false)
	}
	return nil
}

// loadLinked gives a node to each name below dir of the given hard-linked files, or of all if ids is nil.
func (v *volume) loadLinked(dir *node, ids map[uint64]bool) error {
	for _, kid := range dir.kids {
		if kid != nil && kid.kind.IsDir() {
			if err := v.loadLinked(kid, ids); err != nil {
				return err
			}
		}
	}
	if dir.totals.Linked == 0 {
		return nil
	}
	for e, err := range tree.ListLinked(v.store, dir.stored()) {
		if err != nil {
			return err
		}
		if _, known := dir.kids[e.Name]; known || ids != nil && !e.Mode.IsDir() && !ids[e.Link] {
			continue
		}
		if kid := v.loadEntry(dir, e); kid.kind.IsDir() {
			if err := v.loadLinked(kid, ids); err != nil {
				return err
			} else if len(kid.kids) == 0 { // or each directory above any link would keep a node
				delete(dir.kids, kid.name)
			}
		}
	}
	return nil
}

// forget ends the names at and below n, which has left its directory. With stale set, files that have
// no name left refuse writes.
func (v *volume) forget(n *node, stale bool) {
	for _, kid := range n.kids {
		if kid != nil {
			v.forget(kid, stale)
		}
	}
	n.parent, n.kids, n.pages, n.totals = nil, nil, store.Digest{}, tree.Totals{}
	n.dropName()
	n.nlink--
	n.mark()
	if n.nlink == 0 && n.linked {
		delete(v.links, n.ino)
	}
	if n.nlink == 0 && stale {
		n.mu.Lock()
		n.stale = true
		n.mu.Unlock()
	}
	if n.nlink == 0 && n.kind.IsRegular() && n.opens.Load() > 0 {
		v.orphans.Store(n.inode, nil)
	}
	v.release(n.inode)
}

// release discards the unsaved bytes of a file that nothing can reach. The read lock is enough.
func (v *volume) release(i *inode) {
	if i.nlink == 0 && i.opens.Load() == 0 {
		i.mu.Lock()
		defer i.mu.Unlock()
		v.buffers.reset(i, tree.Content{})
		v.orphans.Delete(i)
	}
}
