package vfs

import (
	"context"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const (
	memoryFiles   = 100_000
	memoryGarbage = 64 << 20 // bytes written between collections
	leastGarbage  = 4 << 10  // that any change is taken to leave
)

// memory is the store of all the routes to space in memory.
type memory struct {
	written atomic.Int64

	mu     sync.Mutex
	store  *store.Store // nil until it is needed
	closed bool
}

func (m *memory) open() (s *store.Store, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, store.ErrClosed
	}
	if m.store == nil {
		m.store, err = store.OpenMemory(&store.Options{CacheSize: 8 << 20, Codec: store.S2})
	}
	return m.store, err
}

// space returns an empty filesystem, which is never committed.
func (m *memory) space(size int64) (fsys FS, release func(), err error) {
	s, err := m.open()
	if err != nil {
		return nil, nil, err
	}
	g, release, err := looseVolume(s, Quota{size, memoryFiles})
	if err != nil {
		return nil, nil, err
	}
	return g.bare(), release, nil
}

// looseVolume returns one that is empty, and is never committed.
func looseVolume(s *store.Store, quota Quota) (g *gate, release func(), err error) {
	hold := s.Hold()
	defer hold.Release()
	scratch, err := newScratch(hold)
	if err != nil {
		return nil, nil, err
	}
	if g, err = newGate(s, []tree.Entry{newEntry(fs.ModeDir | defaultDirPerm), scratch}, ceiling{quota: quota}); err != nil {
		return nil, nil, err
	}
	release = s.Watch(g.specials.inUse)
	s.Keep(scratch.Ref)
	return g, release, nil
}

// wrote has the writer wait for a collection now and then, so that none can outrun it.
func (m *memory) wrote(n int) {
	if m.written.Add(int64(max(n, leastGarbage))) < memoryGarbage {
		return
	}
	m.written.Store(0)
	if s, err := m.open(); err == nil {
		_, _ = s.Collect(context.Background()) // the next may do better
	}
}

func (m *memory) close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed = true; m.store == nil {
		return nil
	}
	return m.store.Close()
}
