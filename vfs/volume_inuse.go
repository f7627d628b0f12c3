package vfs

import "github.com/cairn/cairn/store"

// These tell a collection what a volume has that no commit does yet.

func (v *volume) inUse() (digests []store.Digest) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	v.eachInode(func(i *inode) { digests = append(digests, i.stored()) }, func(dir *node) { digests = append(digests, dir.pages) })
	return digests
}

func (i *inode) stored() store.Digest {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return i.data.Stored()
}

// eachInode visits every live file and directory, some more than once. The read lock is enough.
func (v *volume) eachInode(visit func(*inode), visitDir func(*node)) {
	var walk func(*node)
	walk = func(n *node) {
		if visit(n.inode); n.kind.IsDir() {
			visitDir(n)
		}
		for _, kid := range n.kids {
			if kid != nil {
				walk(kid)
			}
		}
	}
	for _, h := range v.roots {
		walk(h.n)
	}
	for _, i := range v.links {
		visit(i)
	}
	v.orphans.Range(func(i, _ any) bool {
		visit(i.(*inode))
		return true
	})
}

// drop ends the volume. The files that are open stay readable for as long as anyone has them.
func (v *volume) drop(hold *store.Store) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.ended, v.parting = errDropped, hold
	v.eachInode(func(i *inode) {
		if i.opens.Load() > 0 {
			hold.Keep(i.stored())
		}
	}, func(*node) {})
}
