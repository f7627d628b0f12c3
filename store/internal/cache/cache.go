// Package cache is a size-bounded map from digests to immutable values, evicted by CLOCK.
package cache

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"sync/atomic"
)

const (
	shards       = 16
	itemOverhead = 160
	typicalCost  = 16 << 10
)

// Cache is safe for concurrent use. A hit takes no lock, and writes nothing that other cores read.
type Cache struct {
	seed   uint64 // so that nobody can pick keys that share a chain
	shards [shards]shard
	// seen holds fingerprints of keys that Wants turned away: about as many as the cache has room for.
	seen []atomic.Uint32
}

type shard struct {
	// chains has a length that is a power of two. A reader may miss an item while they are being relinked.
	chains atomic.Pointer[[]atomic.Pointer[item]]
	_      [56]byte // keeps that apart from what writers change

	mu    sync.Mutex
	ring  []*item
	hand  int
	free  atomic.Int64
	limit int64
}

// What a hit on bytes needs comes first, and fills one line of a processor's cache.
type item struct {
	key   [32]byte
	bytes []byte
	used  atomic.Bool
	cost  int32
	next  atomic.Pointer[item]
	value any
}

// New returns a cache whose values cost at most size bytes together.
func New(size int64) *Cache {
	c := &Cache{seed: rand.Uint64() | 1, seen: make([]atomic.Uint32, min(size/typicalCost, 1<<20)+1)}
	for i := range c.shards {
		c.shards[i].limit = size / shards
	}
	c.Clear()
	return c
}

func (c *Cache) shard(key *[32]byte) *shard { return &c.shards[key[31]%shards] }

func (c *Cache) chain(chains []atomic.Pointer[item], key *[32]byte) *atomic.Pointer[item] {
	return &chains[int(binary.LittleEndian.Uint64(key[16:])*c.seed>>33)&(len(chains)-1)]
}

func (c *Cache) find(key *[32]byte) *item {
	it := c.chain(*c.shard(key).chains.Load(), key).Load()
	for it != nil && it.key != *key {
		it = it.next.Load()
	}
	if it != nil && !it.used.Load() {
		it.used.Store(true)
	}
	return it
}

// Get returns what Add kept for key, or nil.
func (c *Cache) Get(key [32]byte) any {
	if it := c.find(&key); it != nil {
		return it.value
	}
	return nil
}

// Bytes returns what AddBytes kept for key, or nil.
func (c *Cache) Bytes(key [32]byte) []byte {
	if it := c.find(&key); it != nil {
		return it.bytes
	}
	return nil
}

// Wants reports whether a value met during a scan is worth adding: there is room for it, or it was
// offered a short while ago. So one pass over a huge file evicts nothing.
func (c *Cache) Wants(key [32]byte, cost int) bool {
	s := c.shard(&key)
	return s.free.Load() >= int64(cost)+itemOverhead || s.limit >= int64(cost) && c.Recurs(key)
}

// Recurs reports whether key was offered a short while ago.
func (c *Cache) Recurs(key [32]byte) bool {
	slot, mark := binary.LittleEndian.Uint64(key[:])%uint64(len(c.seen)), binary.LittleEndian.Uint32(key[8:])
	return c.seen[slot].Swap(mark) == mark
}

// Add keeps value, unless key is there already or the value alone would overflow its shard. The cost must be under 2 GiB.
func (c *Cache) Add(key [32]byte, value any, cost int) {
	c.add(&item{key: key, value: value, cost: int32(cost + itemOverhead)})
}

// AddBytes is Add for bytes, which cost their capacity.
func (c *Cache) AddBytes(key [32]byte, bytes []byte) {
	c.add(&item{key: key, bytes: bytes, cost: int32(cap(bytes) + itemOverhead)})
}

func (c *Cache) add(it *item) {
	s, cost := c.shard(&it.key), int64(it.cost)
	s.mu.Lock()
	defer s.mu.Unlock()
	if cost > s.limit || c.find(&it.key) != nil {
		return
	}
	for s.free.Load() < cost {
		c.evict(s)
	}
	s.free.Add(-cost)
	// The new item goes just behind the hand, so it is the last to be looked at.
	s.ring = append(s.ring, it)
	last := len(s.ring) - 1
	s.hand %= len(s.ring)
	s.ring[s.hand], s.ring[last] = it, s.ring[s.hand]
	s.hand++

	if chains := *s.chains.Load(); 2*len(s.ring) <= len(chains) {
		c.link(chains, it)
	} else {
		longer := make([]atomic.Pointer[item], 2*len(chains))
		for _, it := range s.ring {
			c.link(longer, it)
		}
		s.chains.Store(&longer)
	}
}

func (c *Cache) link(chains []atomic.Pointer[item], it *item) {
	head := c.chain(chains, &it.key)
	it.next.Store(head.Load())
	head.Store(it)
}

func (c *Cache) evict(s *shard) {
	for s.hand %= len(s.ring); s.ring[s.hand].used.Swap(false); {
		s.hand = (s.hand + 1) % len(s.ring)
	}
	it, last := s.ring[s.hand], len(s.ring)-1
	s.ring[s.hand], s.ring[last] = s.ring[last], nil
	s.ring = s.ring[:last]
	s.free.Add(int64(it.cost))
	link := c.chain(*s.chains.Load(), &it.key)
	for link.Load() != it {
		link = &link.Load().next
	}
	link.Store(it.next.Load())
}

// Clear lets go of all values.
func (c *Cache) Clear() {
	for i := range c.shards {
		s, chains := &c.shards[i], make([]atomic.Pointer[item], 8)
		s.mu.Lock()
		s.ring, s.hand = nil, 0
		s.chains.Store(&chains)
		s.free.Store(s.limit)
		s.mu.Unlock()
	}
}
