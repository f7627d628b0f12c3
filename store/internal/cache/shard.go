package cache

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"sync/atomic"
)

const minSlots = 8

// A shard is a hash table with linear probing. A slot is filled once and never reused, which is why readers need no lock:
// when too few are empty, the live ones are copied to a new table.
type shard struct {
	slots atomic.Pointer[[]slot] // their number is a power of two
	seed  uint64                 // so that nobody can pick keys that crowd together
	limit int64
	_     [40]byte // keeps those apart from what writers change

	mu           sync.Mutex
	live, filled int
	hand         int
	free         atomic.Int64
	_            [24]byte
}

// A slot is one line of a processor's cache. In a large cache each further line that a hit needs is a fifth of its time.
type slot struct {
	key        [32]byte
	bytes      atomic.Pointer[byte]
	value      atomic.Pointer[any]
	size, cost int32
	state      atomic.Uint64 // set last
}

const (
	empty = iota
	evicted
	idle
	used // since the hand last passed
)

// An entry is what goes into a slot.
type entry struct {
	key        [32]byte
	bytes      *byte
	value      *any
	size, cost int32
}

func (s *shard) home(key *[32]byte) int {
	return int(binary.LittleEndian.Uint64(key[16:]) * s.seed >> 33)
}

// find returns a slot that was live a moment ago, or nil.
func (s *shard) find(key *[32]byte) *slot {
	slots := *s.slots.Load()
	for i := s.home(key); ; i++ {
		at := &slots[i&(len(slots)-1)]
		switch state := at.state.Load(); {
		case state == empty:
			return nil
		case state == evicted || at.key != *key:
		case state == idle:
			at.state.CompareAndSwap(idle, used)
			return at
		default:
			return at
		}
	}
}

func (s *shard) add(e entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if int64(e.cost) > s.limit || s.find(&e.key) != nil {
		return
	}
	for s.free.Load() < int64(e.cost) {
		s.evict()
	}
	if n := len(*s.slots.Load()); s.filled >= n/4*3 || s.live < n/16 {
		s.rebuild()
	}
	s.place(*s.slots.Load(), e, idle)
	s.free.Add(-int64(e.cost))
	s.live, s.filled = s.live+1, s.filled+1
}

func (s *shard) place(slots []slot, e entry, state uint64) {
	i := s.home(&e.key)
	for slots[i&(len(slots)-1)].state.Load() != empty {
		i++
	}
	at := &slots[i&(len(slots)-1)]
	at.key, at.size, at.cost = e.key, e.size, e.cost
	at.bytes.Store(e.bytes)
	at.value.Store(e.value)
	at.state.Store(state)
}

// evict takes long steps, since emptying neighbours would leave the rest of the table crowded.
func (s *shard) evict() {
	for slots := *s.slots.Load(); ; {
		s.hand = (s.hand + (len(slots)/8*5 | 1)) & (len(slots) - 1)
		if at := &slots[s.hand]; !at.state.CompareAndSwap(used, idle) && at.state.CompareAndSwap(idle, evicted) {
			at.bytes.Store(nil)
			at.value.Store(nil)
			s.free.Add(int64(at.cost))
			s.live--
			return
		}
	}
}

// rebuild leaves a table between a quarter and a half full.
func (s *shard) rebuild() {
	old, slots := *s.slots.Load(), make([]slot, max(minSlots, 2<<bits.Len(uint(s.live))))
	for i := range old {
		if at := &old[i]; at.state.Load() >= idle {
			s.place(slots, entry{at.key, at.bytes.Load(), at.value.Load(), at.size, at.cost}, at.state.Load())
		}
	}
	s.slots.Store(&slots)
	s.filled = s.live
}

func (s *shard) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.slots.Store(new(make([]slot, minSlots)))
	s.live, s.filled = 0, 0
	s.free.Store(s.limit)
}
