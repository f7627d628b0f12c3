package vfs

import (
	"slices"
	"sync"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// maxNodes is how many nodes may gather before a volume is sealed and they are dropped.
func maxNodes(s *store.Store) int { return int(min(1<<15, s.Memory()>>14)) }

// A volume is a live filesystem: one bounded layer of nodes over immutable trees.
type volume struct {
	store    *store.Store
	readOnly bool
	commit   func() error // nil if there is nothing to commit to
	roots    []*handle    // the first is "/"
	buffers  buffers
	siblings tree.Siblings
	meter    meter

	mu    sync.RWMutex
	ended error             // once set, the answer to every operation
	grown int               // nodes made since the last pruning
	links map[uint64]*inode // hard-linked files that are live; these override their entries

	orphans sync.Map     // of *inode: files that are open and have no name
	parting *store.Store // a hold on the files that were open when the workspace was dropped
}

func newVolume(s *store.Store, root tree.Entry) *volume {
	v := &volume{store: s, links: map[uint64]*inode{}}
	v.addRoot("", root)
	return v
}

// addRoot adds a tree that no listing of "/" shows, but whose paths start with name.
func (v *volume) addRoot(name string, e tree.Entry) *handle {
	e.Name, e.Link = name, 0
	n := v.newNode(&e, uint64(len(v.roots)+1))
	n.root = true
	h := &handle{v: v, n: n, permanent: true}
	v.roots = append(v.roots, h)
	return h
}

// isTop reports whether n is "/" of a workspace, which alone has a second root.
func (v *volume) isTop(n *node) bool { return len(v.roots) > 1 && n == v.roots[0].n }

// err returns why the volume has ended, or nil.
func (v *volume) err() error {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.ended
}

// lock takes the write lock, with room for more nodes. On error the lock is not held.
func (v *volume) lock() error {
	v.mu.Lock()
	err := v.ended
	if err == nil && v.grown > maxNodes(v.store) {
		_, err = v.sealAll()
	}
	if err != nil {
		v.mu.Unlock()
	}
	return err
}

// change runs fn on a directory's node, under the write lock.
func (v *volume) change(dir Handle, fn func(dir *node) error) error {
	if v.readOnly {
		return syscall.EROFS
	}
	return v.exclusive(dir, fn)
}

func (v *volume) exclusive(dir Handle, fn func(dir *node) error) error {
	d, err := v.node(dir)
	if err != nil {
		return err
	}
	if err := v.lock(); err != nil {
		return err
	}
	defer v.mu.Unlock()
	return fn(d)
}

func (v *volume) node(dir Handle) (*node, error) {
	if f, ok := dir.(*frozen); ok {
		dir = f.handle
	}
	switch h, ok := dir.(*handle); {
	case !ok || h.v != v:
		return nil, syscall.EXDEV
	case h.closed.Load():
		return nil, errClosed
	default:
		return h.n, nil
	}
}

func checkChild(dir *node, name string) error {
	if !dir.kind.IsDir() {
		return syscall.ENOTDIR
	}
	return tree.CheckName(name)
}

// find returns name's node if it has one, and otherwise its entry. The read lock is enough.
func (v *volume) find(dir *node, name string) (n *node, e tree.Entry, err error) {
	if v.ended != nil {
		return nil, e, v.ended
	}
	if name == "." {
		return dir, e, nil
	}
	if err := checkChild(dir, name); err != nil {
		return nil, e, err
	}
	n, found := dir.kids[name]
	if !found {
		e, found, err = tree.Lookup(v.store, dir.pages, name)
	} else {
		found = n != nil
	}
	if err == nil && !found {
		err = syscall.ENOENT
	}
	return n, e, err
}

// load returns name's node, making one if need be.
func (v *volume) load(dir *node, name string) (*node, error) {
	n, e, err := v.find(dir, name)
	if err == nil && n == nil {
		n = v.loadEntry(dir, &e)
	}
	return n, err
}

// loadIfAny is load, but a missing name is a nil node.
func (v *volume) loadIfAny(dir *node, name string) (*node, error) {
	n, err := v.load(dir, name)
	if err == syscall.ENOENT { //nolint:errorlint // find's own answer, not a store's that wraps it
		err = nil
	}
	return n, err
}

func (v *volume) loadEntry(dir *node, e *tree.Entry) *node {
	n := v.newNode(e, e.Inode(dir.ino))
	n.parent = dir
	dir.setKid(n.name, n)
	return n
}

func (v *volume) newNode(e *tree.Entry, ino uint64) *node {
	i := v.links[e.Link]
	if i == nil {
		i = &inode{kind: e.Mode.Type(), ino: ino, nlink: max(1, int(e.Nlink)), linked: e.Link != 0}
		i.adopt(e)
		if !i.kind.IsDir() {
			i.data.Reset(e.Content)
		}
		if i.linked {
			v.links[ino] = i
		}
	}
	n := v.addName(i, e.Name)
	if i.kind.IsDir() {
		n.pages, n.totals = e.Ref, e.Totals
	}
	return n
}

func (v *volume) addName(i *inode, name string) *node {
	n := &node{inode: i, name: name, index: len(i.names)}
	i.names = append(i.names, n)
	v.grown++
	return n
}

func (n *node) dropName() {
	last := len(n.names) - 1
	n.names[last].index = n.index
	n.names[n.index], n.names[last] = n.names[last], nil
	n.names = n.names[:last]
}

func (n *node) setKid(name string, kid *node) {
	if n.kids == nil {
		n.kids = map[string]*node{}
	}
	n.kids[name] = kid
}

// attach gives n a name in dir, in place of whatever had it.
func (n *node) attach(dir *node, name string) {
	n.parent, n.name = dir, name
	dir.setKid(name, n)
	if names := dir.added.Load(); names != nil {
		if i, found := slices.BinarySearch(*names, name); !found {
			*names = slices.Insert(*names, i, name)
		}
	}
	n.mark()
	dir.touch()
}

// detach takes n's name out of its directory.
func (n *node) detach() {
	n.parent.kids[n.name] = nil
	n.parent.touch()
	n.parent = nil
}

func (v *volume) entryInfo(dir *node, e *tree.Entry) Info {
	if i := v.links[e.Link]; i != nil {
		return i.stat(e.Name)
	}
	return Info{e.Name, e.Mode, e.Size, e.Mtime, e.Atime, e.Inode(dir.ino), max(1, int(e.Nlink))}
}

// list merges a directory's kids with its pages. The read lock is enough.
func (v *volume) list(dir *node, after string, limit int) (infos []Info, err error) {
	if limit <= 0 {
		return nil, nil
	}
	added := dir.addedAfter(after)
	if after == "" && dir.totals.Dirs == 0 { // then the totals count just its own entries
		infos = slices.Grow(infos, int(min(dir.totals.Files, int64(limit), dirPage)))
	}
	// addBefore takes the added names that sort before name, or all of them if name is "".
	addBefore := func(name string) {
		for ; len(added) > 0 && len(infos) < limit && (name == "" || added[0] <= name); added = added[1:] {
			if kid := dir.kids[added[0]]; kid != nil && added[0] != name {
				infos = append(infos, kid.info())
			}
		}
	}
	for e, err := range tree.List(v.store, dir.pages, after) {
		if err != nil {
			return nil, err
		}
		if addBefore(e.Name); len(infos) == limit {
			return infos, nil
		}
		if kid, ok := dir.kids[e.Name]; !ok {
			infos = append(infos, v.entryInfo(dir, e))
		} else if kid != nil {
			infos = append(infos, kid.info())
		}
	}
	addBefore("")
	return infos, nil
}
