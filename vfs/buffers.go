package vfs

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Written bytes wait in memory up to these amounts, and are then cut into chunks.
func maxVolumeBuffer(s *store.Store) int { return int(min(32<<20, s.Memory()/16)) }
func maxFileBuffer(s *store.Store) int   { return maxVolumeBuffer(s) / 4 }

// buffers tracks the files of a volume that have bytes waiting.
type buffers struct {
	total atomic.Int64

	mu    sync.Mutex // taken last of all
	files map[*inode]struct{}
}

// The caller of changed, reset and flushOne holds the inode's lock.

// changed accounts for a change to a buffer that cost before.
func (b *buffers) changed(i *inode, before int) {
	after := i.data.Cost()
	b.total.Add(int64(after - before))
	if (before == 0) == (after == 0) {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if after == 0 {
		delete(b.files, i)
		return
	}
	if b.files == nil {
		b.files = map[*inode]struct{}{}
	}
	b.files[i] = struct{}{}
}

func (b *buffers) reset(i *inode, c tree.Content) {
	defer b.changed(i, i.data.Cost())
	i.data.Reset(c)
}

func (b *buffers) flushOne(s *store.Store, i *inode) (tree.Content, error) {
	defer b.changed(i, i.data.Cost())
	return i.data.Flush(s)
}

// flush stores all waiting bytes, on every core. The caller holds no inode's lock.
func (b *buffers) flush(s *store.Store) error {
	b.mu.Lock()
	files := slices.Collect(maps.Keys(b.files))
	b.mu.Unlock()
	var g errgroup.Group
	var next atomic.Int64
	for range min(len(files), runtime.GOMAXPROCS(0)) {
		g.Go(func() (err error) {
			for n := int(next.Add(1)); n <= len(files) && err == nil; n = int(next.Add(1)) {
				i := files[n-1]
				i.mu.Lock()
				_, err = b.flushOne(s, i)
				i.mu.Unlock()
			}
			return err
		})
	}
	return g.Wait()
}
