// Package cache is a size-bounded map from digests to immutable values, evicted by CLOCK.
package cache

import (
	"encoding/binary"
	"math/rand/v2"
	"sync/atomic"
	"unsafe"
)

const (
	shards      = 16
	overhead    = 192 // of a value: its slot, and the empty ones beside it
	typicalCost = 16 << 10
)

// Cache is safe for concurrent use. A hit takes no lock.
type Cache struct {
	shards [shards]shard
	// seen holds fingerprints of keys that Wants turned away: about as many as the cache has room for.
	seen []atomic.Uint32
}

// New returns a cache whose values cost at most size bytes together.
func New(size int64) *Cache {
	c := &Cache{seen: make([]atomic.Uint32, min(size/typicalCost, 1<<20)+1)}
	for i := range c.shards {
		c.shards[i].limit, c.shards[i].seed = size/shards, rand.Uint64()|1
	}
	c.Clear()
	return c
}

func (c *Cache) shard(key *[32]byte) *shard { return &c.shards[key[31]%shards] }

// Get returns what Add kept for key, or nil.
func (c *Cache) Get(key [32]byte) any {
	if at := c.shard(&key).find(&key); at != nil {
		if value := at.value.Load(); value != nil {
			return *value
		}
	}
	return nil
}

// Bytes returns what AddBytes kept for key, or nil.
func (c *Cache) Bytes(key [32]byte) []byte {
	if at := c.shard(&key).find(&key); at != nil {
		if first := at.bytes.Load(); first != nil {
			return unsafe.Slice(first, at.size)
		}
	}
	return nil
}

// Wants reports whether a value met during a scan is worth adding: there is room for it, or it was
// offered a short while ago. So one pass over a huge file evicts nothing.
func (c *Cache) Wants(key [32]byte, cost int) bool {
	s := c.shard(&key)
	return s.free.Load() >= int64(cost)+overhead || s.limit >= int64(cost) && c.Recurs(key)
}

// Recurs reports whether key was offered a short while ago.
func (c *Cache) Recurs(key [32]byte) bool {
	slot, mark := binary.LittleEndian.Uint64(key[:])%uint64(len(c.seen)), binary.LittleEndian.Uint32(key[8:])
	return c.seen[slot].Swap(mark) == mark
}

// Add keeps value, unless key is there already or the value alone would overflow its shard. The cost must be under 1 GiB.
func (c *Cache) Add(key [32]byte, value any, cost int) {
	c.shard(&key).add(entry{key: key, value: &value, cost: int32(cost + overhead)})
}

// AddBytes is Add for bytes, which cost their capacity.
func (c *Cache) AddBytes(key [32]byte, bytes []byte) {
	c.shard(&key).add(entry{key: key, bytes: unsafe.SliceData(bytes), size: int32(len(bytes)), cost: int32(cap(bytes) + overhead)})
}

// Clear lets go of all values.
func (c *Cache) Clear() {
	for i := range c.shards {
		c.shards[i].clear()
	}
}
