package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/store/internal/db"
)

const (
	derivedBatch    = 1 << 20
	derivedOverhead = 96 // of a value in memory, about
	// derivedRoom is kept free, so that what can be made again never takes the last of a disk.
	derivedRoom = 64 << 20
	// maxOwnerless is how much of a costly kind that belongs to no object survives a collection.
	maxOwnerless = 64 << 20
	minCostly    = 1 << 30
)

// FirstCostlyKind and the 63 after it are kinds of derived values that cost money to make again. On disk, each may take
// four times what the store's objects do, or 1 GiB if that is more.
const FirstCostlyKind = 64

func isCostly(kind byte) bool { return kind >= FirstCostlyKind && kind < 2*FirstCostlyKind }

// Derived keeps values of one kind that were worked out from objects, and can be again. So it has no errors, and
// may lose any of them. Values are shared, and must not be changed.
type Derived struct {
	store *shared
	kind  byte
	load  sync.Once
	lent  atomic.Int64 // bytes in summaries

	mu     sync.RWMutex
	known  map[DerivedKey][]byte
	memory int64
	// onDisk has a fingerprint of each key that has left known, so that the disk is not asked for one that it lacks.
	// It is nil if there are too many.
	onDisk  map[uint64]struct{}
	pending []db.Pair
	waiting int   // bytes in pending
	stored  int64 // bytes on disk
}

// DerivedKey names a value. That dies with the object Of, or if that is zero and it is not costly, at any collection.
type DerivedKey struct {
	Of      Digest
	Variant uint64
}

// Derived returns the values of a kind. Those on disk take at most half of what the store's objects do, and those
// in memory half of what its cache may. Kinds below 128 are package search's.
func (s *Store) Derived(kind byte) *Derived {
	d, ok := s.derived.Load(kind)
	if !ok {
		d, _ = s.derived.LoadOrStore(kind, &Derived{store: s.shared, kind: kind})
	}
	return d.(*Derived)
}

func (d *Derived) key(k DerivedKey) []byte {
	return binary.BigEndian.AppendUint64(append([]byte{keyDerived, d.kind}, k.Of[:]...), k.Variant)
}

func parseDerivedKey(key []byte) (k DerivedKey, ok bool) {
	if len(key) != 2+len(k.Of)+8 {
		return k, false
	}
	return DerivedKey{Digest(key[2:]), binary.BigEndian.Uint64(key[2+len(k.Of):])}, true
}

// loadAll reads as many as fit in one pass, which is ten times faster than asking for each.
func (d *Derived) loadAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.known, d.onDisk = map[DerivedKey][]byte{}, map[uint64]struct{}{}
	from := []byte{keyDerived, d.kind}
	err := d.store.db.Scan(from, func(key, value []byte) bool {
		k, ok := parseDerivedKey(key)
		if !bytes.HasPrefix(key, from) {
			return false
		} else if ok {
			d.remember(k, bytes.Clone(value))
			d.stored += int64(len(key) + len(value))
		}
		return d.onDisk != nil && len(d.onDisk) == 0
	})
	if err != nil || d.onDisk == nil || len(d.onDisk) > 0 {
		d.onDisk, d.stored = nil, max(d.stored, d.store.db.Usage(from, append(from, bytes.Repeat([]byte{0xff}, 41)...)))
	}
}

func (k DerivedKey) fingerprint() uint64 { return binary.LittleEndian.Uint64(k.Of[:]) ^ k.Variant }

func (d *Derived) remember(k DerivedKey, value []byte) {
	if old, ok := d.known[k]; ok {
		d.memory -= int64(len(old) + derivedOverhead)
	}
	d.known[k], d.memory = value, d.memory+int64(len(value)+derivedOverhead)
	if d.memory <= d.store.budget.derived {
		return
	}
	for k, value := range d.known { // at random, so that a pass over too many still finds some
		delete(d.known, k)
		if d.onDisk != nil && int64(len(d.onDisk))*derivedOverhead < d.store.budget.derived {
			d.onDisk[k.fingerprint()] = struct{}{}
		} else {
			d.onDisk = nil
		}
		if d.memory -= int64(len(value) + derivedOverhead); d.memory <= d.store.budget.derived {
			return
		}
	}
}

// Get returns a value, or nil.
func (d *Derived) Get(k DerivedKey) []byte {
	value, mayBeOnDisk, _ := d.inMemory(k)
	if mayBeOnDisk {
		return d.fetch(k)
	}
	return value
}

// inMemory returns a value, or else whether to ask the disk, and how many bytes the kind has there.
func (d *Derived) inMemory(k DerivedKey) (value []byte, mayBeOnDisk bool, stored int64) {
	d.load.Do(d.loadAll)
	d.mu.RLock()
	defer d.mu.RUnlock()
	if value = d.known[k]; value != nil {
		return value, false, 0
	}
	_, hasLeft := d.onDisk[k.fingerprint()]
	return nil, hasLeft || d.onDisk == nil, d.stored
}

func (d *Derived) fetch(k DerivedKey) (value []byte) {
	if d.store.db.Get(d.key(k), func(v []byte) error { value = bytes.Clone(v); return nil }) != nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.remember(k, value)
	return value
}

// Put keeps a value, which must not be empty. It may be only in memory until Flush.
func (d *Derived) Put(k DerivedKey, value []byte) {
	d.load.Do(d.loadAll)
	d.mu.Lock()
	d.remember(k, value)
	d.pending, d.waiting = append(d.pending, db.Pair{Key: d.key(k), Value: value}), d.waiting+len(value)+derivedOverhead
	isFull := d.waiting >= derivedBatch
	d.mu.Unlock()
	if isFull {
		d.Flush()
	}
}

// Flush writes what was put, as far as there is room. It does not wait for the disk.
func (d *Derived) Flush() {
	pairs, size := d.takePending()
	if len(pairs) == 0 || d.store.db.CheckRoom(derivedRoom) == nil && d.store.db.Write(pairs, db.Adding) == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stored = max(0, d.stored-size) // they will be worked out again
}

// takePending returns those that are within the kind's share of the disk, and counts their size as stored.
func (d *Derived) takePending() (pairs []db.Pair, size int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	pairs, d.pending, d.waiting = d.pending, nil, 0
	if len(pairs) == 0 {
		return nil, 0
	}
	room := d.store.db.Usage([]byte{keyLogged}, []byte{keyIngested + 1}) / 2
	if isCostly(d.kind) {
		room = max(8*room, minCostly)
	}
	for i, p := range pairs {
		n := int64(len(p.Key) + len(p.Value))
		if d.stored+n > room {
			return pairs[:i], size
		}
		d.stored, size = d.stored+n, size+n
	}
	return pairs, size
}

// sweepDerived removes the values whose objects have gone.
func (c *collection) sweepDerived() error {
	const partSize = 2048
	ownerless := map[byte]int{}
	for from := []byte{keyDerived}; ; {
		var part []db.Pair
		var sizes []int
		err := c.db.Scan(from, func(key, value []byte) bool {
			part, sizes = append(part, db.Pair{Key: bytes.Clone(key)}), append(sizes, len(key)+len(value))
			return len(part) < partSize
		})
		if err = cmp.Or(err, context.Cause(c.ctx)); err != nil || len(part) == 0 {
			return err
		}
		from = append(bytes.Clone(part[len(part)-1].Key), 0)
		var dead []db.Pair
		for i, p := range part {
			k, ok := parseDerivedKey(p.Key)
			if !ok {
				continue
			}
			if k.Of.IsZero() {
				if ownerless[p.Key[1]] += sizes[i]; isCostly(p.Key[1]) && ownerless[p.Key[1]] <= maxOwnerless {
					continue
				}
			} else if _, err := c.Stat(k.Of); !errors.Is(err, ErrNotFound) {
				continue
			}
			dead = append(dead, p)
			c.Derived(p.Key[1]).forget(k, sizes[i])
		}
		if len(dead) > 0 {
			if err := c.db.Write(dead, db.Freeing); err != nil {
				return err
			}
		}
	}
}

func (d *Derived) forget(k DerivedKey, size int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if value, ok := d.known[k]; ok {
		d.memory -= int64(len(value) + derivedOverhead)
		delete(d.known, k)
	}
	d.stored = max(0, d.stored-int64(size))
}

// derivedBytes asks the kinds that are in use, since what they wrote may not be in tables yet.
func (s *Store) derivedBytes() int64 {
	var inUse int64
	for _, d := range s.derived.Range {
		d := d.(*Derived)
		d.mu.RLock()
		inUse += d.stored
		d.mu.RUnlock()
	}
	return max(inUse, s.db.Usage([]byte{keyDerived}, []byte{keyDerived + 1}))
}
