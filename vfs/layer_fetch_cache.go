package vfs

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const (
	fetchedRoot           = "fetched"
	defaultConnectorCache = 1 << 30
	newer, older          = "newer", "older"
)

// fetchCache keeps in the store what was read through connectors, as files with hashes for names. When the newer
// of its two directories is half of the limit, the older goes. It promises nothing, so it has no errors.
type fetchCache struct {
	all *Workspaces

	mu      sync.Mutex
	volume  *volume // nil until it is needed
	files   shelf
	unwatch func()
	size    int64 // of the newer
	closed  bool
}

func cacheKey(parts ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

func weightOf(u Usage) int64 { return u.Bytes + u.Files*leastGarbage }

func (c *fetchCache) open() bool {
	if c.volume != nil || c.closed {
		return !c.closed
	}
	s := c.all.store
	hold, top := s.Hold(), newEntry(fs.ModeDir|defaultDirPerm)
	defer hold.Release()
	if d, _ := hold.Root(fetchedRoot); !d.IsZero() {
		if stored, err := tree.LoadRoot(hold, d); err == nil {
			top = stored
		}
	}
	c.volume = newVolume(s, top)
	c.files, c.unwatch = shelf{c.volume, ""}, s.Watch(c.volume.inUse)
	s.Keep(top.Ref)
	t, _ := c.files.tree(newer)
	c.size = weightOf(t.Usage())
	return true
}

func (c *fetchCache) get(key string) (t Tree, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.open() {
		return t, false
	}
	t, err := c.files.tree(newer + "/" + key)
	if err == nil {
		return t, true
	}
	if t, err = c.files.tree(older + "/" + key); err == nil {
		c.add(key, t)
	}
	return t, err == nil
}

func (c *fetchCache) put(key string, t Tree) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open() {
		c.add(key, t)
	}
}

func (c *fetchCache) add(key string, t Tree) {
	if c.size += weightOf(t.Usage()); c.size > cmp.Or(c.all.opts.ConnectorCache, defaultConnectorCache)/2 {
		_, _ = c.files.remove(older), c.files.rename(newer, older)
		c.size = weightOf(t.Usage())
		c.save()
	}
	_ = c.files.put(newer+"/"+key, t)
}

func (c *fetchCache) save() {
	hold := c.all.store.Hold()
	defer hold.Release()
	t, err := c.files.tree(".")
	if err != nil {
		return
	}
	from, _ := hold.Root(fetchedRoot)
	if to, err := t.Put(hold); err == nil && to != from {
		_ = hold.ShrinkRoot(fetchedRoot, from, to)
	}
}

// release needs the lock.
func (c *fetchCache) release() {
	if c.volume != nil {
		c.unwatch()
		c.volume = nil
	}
}

func (c *fetchCache) drop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.release()
	c.all.dropCache(fetchedRoot)
}

func (c *fetchCache) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.volume != nil && c.all.store.CheckRoom() == nil {
		c.save()
	}
	c.release()
	c.closed = true
}

// fileOf stores bytes as a file.
func fileOf(s *store.Store, mode fs.FileMode, r io.Reader) (Tree, error) {
	hold := s.Hold()
	defer hold.Release()
	e := newEntry(mode)
	var err error
	if e.Content, err = tree.ReadContent(hold, r); err != nil {
		return Tree{}, err
	}
	return newTree(s, e), nil
}
