package vfs

import (
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A node is a name in the live tree. Only names that were opened or changed have one; the rest are
// read from their directory's pages. The volume's lock guards it.
type node struct {
	*inode
	parent *node // nil for a root, and once the name is gone
	name   string
	root   bool
	index  int // in the inode's names

	pages  store.Digest     // a directory as it was last sealed
	totals tree.Totals      // of pages
	kids   map[string]*node // these override pages; nil means removed

	added atomic.Pointer[[]string] // sorted; covers every kid that pages lack; nil until needed
	dirty atomic.Bool              // differs from its entry in the parent's pages, as then do its ancestors
}

// An inode is what the names of one file share.
type inode struct {
	kind  fs.FileMode
	opens atomic.Int32

	// The volume's lock guards these.
	ino      uint64
	nlink    int
	names    []*node     // those of its names that have nodes
	linked   bool        // it is in the volume's links
	shared   *tree.Entry // what each of several names is sealed as, so that a write cannot come between two
	relinked atomic.Bool // it is linked, and has changed since the entries of its names were written

	mu           sync.RWMutex // taken after the volume's lock, never before
	perm         fs.FileMode
	mtime, atime time.Time
	data         tree.Buffer
	stale        bool // a restore replaced it
}

func (n *node) gone() bool { return n.parent == nil && !n.root }

// stored returns a directory's pages as an entry to edit.
func (n *node) stored() tree.Entry {
	return tree.Entry{Content: tree.Content{Ref: n.pages}, Totals: n.totals}
}

func (n *node) depth() (depth int64) {
	for ; n.parent != nil; n = n.parent {
		depth++
	}
	return depth
}

func (n *node) top() *node {
	for n.parent != nil {
		n = n.parent
	}
	return n
}

func (n *node) inside(ancestor *node) bool {
	for ; n != nil; n = n.parent {
		if n == ancestor {
			return true
		}
	}
	return false
}

func (n *node) path() string {
	if n.gone() {
		return ""
	}
	var names []string
	for ; n != nil; n = n.parent {
		if n.name != "" {
			names = append(names, n.name)
		}
	}
	slices.Reverse(names)
	return "/" + strings.Join(names, "/")
}

// mark records that n must be sealed. The volume's lock may be held for reading.
func (n *node) mark() {
	if n.linked {
		n.relinked.Store(true)
	}
	for n != nil && !n.dirty.Swap(true) {
		n = n.parent
	}
}

// touch records a change to a directory's names.
func (n *node) touch() {
	n.mu.Lock()
	n.mtime = now()
	n.mu.Unlock()
	n.mark()
}

func (n *node) info() Info {
	info := n.stat(n.name)
	if n.root && n.name == "" {
		info.Name = "."
	}
	return info
}

func (i *inode) stat(name string) Info {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return Info{name, i.kind | i.perm, i.data.Size(), i.mtime, i.atime, i.ino, i.nlink}
}

// adopt takes on e's permissions and times. The caller holds i.mu, or alone knows of i.
func (i *inode) adopt(e *tree.Entry) {
	i.perm, i.mtime, i.atime = e.Mode&tree.PermBits, e.Mtime, e.Atime
}

func (i *inode) setAttr(attr Attr) {
	if attr.Perm != nil {
		i.perm = *attr.Perm & tree.PermBits
	}
	if !attr.ModTime.IsZero() {
		i.mtime = attr.ModTime.Round(0).Local()
	}
	if !attr.AccessTime.IsZero() {
		i.atime = attr.AccessTime.Round(0).Local()
	}
}

// addedAfter returns, in order, names after the given one that may be missing from n's pages.
func (n *node) addedAfter(after string) []string {
	names := n.added.Load()
	if names == nil {
		names = new([]string)
		for name, kid := range n.kids {
			if kid != nil && kid.dirty.Load() {
				*names = append(*names, name)
			}
		}
		slices.Sort(*names)
		n.added.Store(names)
	}
	i, found := slices.BinarySearch(*names, after)
	if found {
		i++
	}
	return (*names)[i:]
}
