package vfs

import (
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// show makes a sealed volume's roots others. Handles on files that are the same in both carry on.
func (v *volume) show(old, roots []tree.Entry) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for i, h := range v.roots {
		if roots[i] != old[i] {
			h.n.prune() // readers may have made nodes
			v.restoreRoot(h.n, &roots[i])
		}
	}
}

// The rest run under the write lock, on a volume just sealed, so the only nodes are those that handles need.

// restoreRoot makes e the tree at a root.
func (v *volume) restoreRoot(root *node, e *tree.Entry) {
	for id, i := range v.links {
		if len(i.names) == 0 { // open by a name that is gone, so there is nothing to match it by
			i.mu.Lock()
			i.nlink, i.linked, i.stale = 0, false, true
			i.mu.Unlock()
			delete(v.links, id)
			if i.opens.Load() > 0 {
				v.orphans.Store(i, nil)
			}
		} else if i.names[0].top() == root {
			i.nlink = len(i.names) // so that it goes stale when the last of these leaves
		}
	}
	v.rebase(root, *e, root.ino)
}

// restorePath puts the last of entries at their path, and makes any missing directory on the way like
// its own entry. The last must share no hard link with the volume.
func (v *volume) restorePath(entries []tree.Entry) error {
	last := &entries[len(entries)-1]
	if int64(len(entries)-1)+last.Sum().Depth > MaxDepth {
		return tree.ErrTooDeep
	}
	dir := v.roots[0].n
	for _, e := range entries[:len(entries)-1] {
		n, err := v.loadIfAny(dir, e.Name)
		switch {
		case err != nil:
			return err
		case n == nil:
			e.Ref, e.Totals = store.Digest{}, tree.Totals{}
			n = v.place(dir, e.Name, &e)
		case !n.kind.IsDir():
			return tree.InTheWay(n.path(), false)
		}
		dir = n
	}
	old, err := v.loadIfAny(dir, last.Name)
	if err == nil && old != nil {
		err = v.loadLinked(old, nil)
	}
	switch {
	case err != nil:
		return err
	case old == nil:
		v.place(dir, last.Name, last)
	case old.nlink == 1 && v.unchanged(old, last):
		// A file that has moved out of here since still has its old number, so these all get new ones.
		v.rebase(old, *last, tree.NewInode())
		old.mark()
	default:
		old.detach()
		v.forget(old, true)
		v.place(dir, last.Name, last)
	}
	return nil
}

// unchanged reports whether handles on n could carry on with e in its place.
func (v *volume) unchanged(n *node, e *tree.Entry) bool {
	if n.kind != e.Mode.Type() {
		return false
	}
	old, err := v.entry(n)
	return err == nil && (n.kind.IsDir() || old.Content == e.Content)
}

// A match is a node and the entry that it will stand for.
type match struct {
	node  *node
	entry tree.Entry
	ino   uint64
}

// rebase makes n stand for e. It cannot fail: a node that cannot be matched goes stale.
func (v *volume) rebase(n *node, e tree.Entry, ino uint64) {
	evict := func(n *node) {
		delete(n.parent.kids, n.name)
		v.forget(n, true)
	}
	matches := []match{{n, e, ino}}
	for i := 0; i < len(matches); i++ {
		dir := matches[i]
		for name, kid := range dir.node.kids {
			if e, found, _ := tree.Lookup(v.store, dir.entry.Ref, name); found && v.unchanged(kid, &e) {
				matches = append(matches, match{kid, e, e.Inode(dir.ino)})
			} else {
				evict(kid)
			}
		}
	}
	// Names that share a file now must share one after. This comes before any new count is set.
	for _, m := range matches {
		if m.entry.Link != m.node.ino && (m.entry.Link != 0 || m.node.nlink > 1) {
			evict(m.node)
		}
	}
	for _, m := range matches {
		if !m.node.gone() {
			v.become(m)
		}
	}
}

func (v *volume) become(m match) {
	n, e := m.node, &m.entry
	n.mu.Lock()
	n.adopt(e)
	n.mu.Unlock()
	if v.links[n.ino] == n.inode {
		delete(v.links, n.ino)
	}
	n.ino, n.nlink, n.shared = m.ino, max(1, int(e.Nlink)), nil
	// It stays linked with one name, since a handle may have it by another that is gone.
	n.linked = n.linked || e.Link != 0
	if n.linked {
		v.links[n.ino] = n.inode
	}
	if n.kind.IsDir() {
		n.pages, n.totals = e.Ref, e.Totals
		n.added.Store(nil)
	}
}
