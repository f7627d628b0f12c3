package store

import (
	"cmp"
	"fmt"
)

const (
	defaultMemory = 512 << 20
	minMemory     = 64 << 20
)

// A budget is [Options.Memory], shared out. The shares come to about half of it, or less, since Go's heap grows to twice what is in use.
type budget struct {
	memory  int64
	cache   int64 // decoded chunks and nodes
	early   int64 // see Prefetch
	derived int64 // for each kind
	pebble  int64 // the index, and its memtables
	table   int   // bytes of new records that start a flush
}

func newBudget(o *Options) (budget, error) {
	memory := cmp.Or(o.Memory, defaultMemory)
	switch {
	case memory < minMemory:
		return budget{}, fmt.Errorf("a memory budget of %d bytes is below the least, which is %d MiB", memory, minMemory>>20)
	case o.CacheSize < 0:
		return budget{}, fmt.Errorf("cache size %d is negative", o.CacheSize)
	}
	spare, fixed := max(0, memory-defaultMemory), min(memory, defaultMemory)
	cache := cmp.Or(o.CacheSize, fixed/8+spare/4)
	return budget{
		memory: memory, cache: cache, early: max(2<<20, fixed/128), derived: cache / 2,
		pebble: max(10<<20, fixed/64*3) + spare/32, table: int(max(4<<20, fixed/64)),
	}, nil
}

// Memory returns the budget that the store was opened with, so that what is built on it can take its share.
func (s *Store) Memory() int64 { return s.budget.memory }
