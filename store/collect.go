package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/cairn/cairn/store/internal/db"
)

// Collected is what a collection freed.
type Collected struct {
	Size
	DiskBefore int64 `json:"disk_before"`
	DiskAfter  int64 `json:"disk_after"`
}

// Collect frees the objects that no root and no hold reaches, beside any readers and writers, and gives
// their disk back. It works on a full disk. If an object with references is damaged, it frees nothing.
// Collections take turns. Each runs Go's own, to learn which holds are still in use.
func (s *Store) Collect(ctx context.Context) (freed Collected, err error) {
	select {
	case s.collectOne <- struct{}{}:
		defer func() { <-s.collectOne }()
	case <-ctx.Done():
		return freed, context.Cause(ctx)
	}
	if err := s.Err(); err != nil {
		return freed, err
	}
	freed.DiskBefore, _ = s.diskBytes() // only the report would lack it
	runtime.GC()
	c := &collection{Store: &Store{shared: s.shared, local: true}, ctx: ctx}
	c.marker = walker{store: c.Store, visit: c.visit}
	unused := func() {}
	if s.far != nil {
		unused = s.far.Collecting()
	}
	if err = c.run(); err != nil {
		err = fmt.Errorf("collect: %w", err)
	} else if !c.lacks {
		unused()
	}
	s.db.Settle()
	s.db.Restock()
	freed.Size = c.freed
	freed.DiskAfter, _ = s.diskBytes()
	return freed, err
}

// Due reports whether a collection is likely to be worth its time: a root has been removed or has shrunk
// since the last, or the store has grown by half.
func (s *Store) Due() bool {
	dueAt := uint64(minGrowth)
	_ = s.db.Get([]byte{keyCollected}, func(value []byte) error { // there may have been none
		dueAt, _ = binary.Uvarint(value)
		return nil
	})
	s.queue.writing.Lock()
	defer s.queue.writing.Unlock()
	return s.queue.nextSeq >= dueAt || s.db.Get([]byte{keyShrunk}, func([]byte) error { return nil }) == nil
}

// minGrowth is the fewest new objects that make a collection due.
const minGrowth = 4096

// A collection marks all that was alive when it began, and all that writers have used since.
type collection struct {
	*Store
	ctx    context.Context
	start  uint64 // records from this sequence number on are newer, and stay
	marker walker
	marks  perObject[bool]
	alive  uint64
	lacks  bool // something that is alive is not in the store
	freed  Size

	mu      sync.Mutex // taken after the queue's writing
	noticed []Digest
}

// notice is the write barrier. It waits while a part of the index is being swept, so once it returns, an
// object is either gone already or stays. C is nil between collections.
func (c *collection) notice(digests ...Digest) {
	if c != nil && len(digests) > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.noticed = append(c.noticed, digests...)
	}
}

func (c *collection) visit(d Digest, e *indexEntry) bool {
	mark := c.marks.at(d, e)
	if *mark {
		return false
	}
	c.alive, c.lacks = c.alive+1, c.lacks || e.Stored == 0
	*mark = true
	return true
}

func (c *collection) run() (err error) {
	c.collecting.Store(c)
	defer c.collecting.Store(nil)
	c.queue.writing.Lock()
	c.start = c.queue.nextSeq
	queued := c.queue.all()
	err = c.db.Write([]db.Pair{{Key: []byte{keyShrunk}}}, db.Freeing)
	c.queue.writing.Unlock()
	if err != nil {
		return err
	}
	due := uint64(0) // at once, unless this one gets to its end
	defer func() {
		noted := c.db.Write([]db.Pair{{Key: []byte{keyCollected}, Value: binary.AppendUvarint(nil, due)}}, db.Freeing)
		err = cmp.Or(err, noted)
	}()

	c.marker.stack = c.holds.kept()
	err = c.db.Scan([]byte{keyRoot}, func(_, value []byte) bool {
		var d Digest
		copy(d[:], value)
		c.marker.stack = append(c.marker.stack, d)
		return true
	})
	if err != nil {
		return err
	}
	err = c.exclusively(func() error {
		c.sweepQueue(queued)
		return nil
	})
	if err == nil {
		err = c.sweep()
	}
	if err == nil {
		due = c.start + max(minGrowth, c.alive/2)
	}
	return err
}

// exclusively calls fn with all that is alive marked, and with writers held off.
func (c *collection) exclusively(fn func() error) error {
	take := func() { c.marker.stack, c.noticed = append(c.marker.stack, c.noticed...), nil }
	for range 2 { // so that little is left to do while they wait
		c.mu.Lock()
		take()
		c.mu.Unlock()
		if err := c.marker.run(c.ctx); err != nil {
			return err
		}
	}
	c.queue.writing.Lock()
	defer c.queue.writing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	take()
	if err := c.marker.run(c.ctx); err != nil {
		return err
	}
	return fn()
}

// sweepQueue drops the garbage that has not reached the disk, which on a full one it never would.
func (c *collection) sweepQueue(queued []record) {
	var dead []record
	for _, rec := range queued {
		// One that is stored as well is marked there, and may be the mended copy of that.
		if _, err := c.locate(rec.digest()); errors.Is(err, ErrNotFound) && c.marks.others[rec.digest()] == nil && c.queue.find(rec.digest()) != nil {
			dead = append(dead, rec)
			c.freed.add(rec.info(), 1)
		}
	}
	c.queue.remove(dead)
}
