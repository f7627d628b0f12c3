package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/cairn/cairn/store/internal/db"
)

// Objects are freed in two steps. Their index entries are deleted, durably. Then each table of records
// that is dead enough is replaced by what is left of it.

const (
	recordOverhead = 48      // in a table, about
	tableOverhead  = 2 << 10 // about
	deletionCost   = 128     // of an index entry, in the log and then in a table
)

// A segment is a span of records, and how much of it is alive.
type segment struct {
	db.Span
	liveBytes int64
	dead      int64
	chosen    bool
}

func (g *segment) roomNeeded() int64 { return g.liveBytes + g.dead*deletionCost }

// worthThinning leaves a tenth of a table as waste, rather than copy the rest.
func (g *segment) worthThinning() bool {
	return g.liveBytes == 0 || g.liveBytes+tableOverhead < g.Size-g.Size/10
}

func (c *collection) isLive(seq uint64) bool {
	page := c.marks.pages[seq/pageLength]
	return seq >= c.start || page != nil && page[seq%pageLength]
}

// nextLive returns the first key at or after a record's that may be a live record's.
func (c *collection) nextLive(key []byte) []byte {
	var at location
	copy(at[:], key)
	seq := at.seq()
	for !c.isLive(seq) {
		if seq++; c.marks.pages[seq/pageLength] == nil {
			seq = min(c.start, (seq/pageLength+1)*pageLength)
		}
	}
	at = newLocation(at[0], seq)
	return at[:]
}

// segments are in the order of their keys.
type segments []*segment

func (all segments) find(at location) *segment {
	i, _ := slices.BinarySearchFunc(all, at[:], func(g *segment, key []byte) int { return bytes.Compare(g.Last, key) })
	if i == len(all) || bytes.Compare(all[i].First, at[:]) > 0 {
		return nil
	}
	return all[i]
}

func (c *collection) survey() (all segments, err error) {
	spans, err := c.db.Spans([]byte{keyLogged})
	if err != nil {
		return nil, err
	}
	for _, span := range spans {
		var first location
		if copy(first[:], span.First); first.seq() < c.start {
			all = append(all, &segment{Span: span})
		}
	}
	return all, c.scanIndex(func(part []indexed) error {
		for _, e := range part {
			if g := all.find(e.key); g != nil && c.isLive(e.key.seq()) {
				g.liveBytes += e.Stored + recordOverhead
			} else if g != nil {
				g.dead++
			}
		}
		return context.Cause(c.ctx)
	})
}

// unlessFull passes over a step that only tidies, if the disk has no room for it.
func unlessFull(err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		return nil
	}
	return err
}

func (c *collection) sweep() error {
	if err := unlessFull(c.db.Flush()); err != nil {
		return err
	}
	all, err := c.survey()
	if err != nil {
		return err
	}
	todo := slices.DeleteFunc(slices.Clone(all), func(g *segment) bool { return !g.worthThinning() })
	slices.SortStableFunc(todo, func(a, b *segment) int { return cmp.Compare(a.roomNeeded(), b.roomNeeded()) })
	var cost int64
	for _, g := range all {
		cost += g.dead * deletionCost
	}
	// Deleting takes room too. While that is short, the deadest segments go first, and more each time.
	for n := 1; len(todo) > 0 && c.db.CheckRoom(cost) != nil; n *= 2 {
		some := todo[:min(n, len(todo))]
		todo = todo[len(some):]
		for _, g := range some {
			g.chosen, cost = true, cost-g.dead*deletionCost
		}
		if err := c.free(some, func(at location) bool { return cmp.Or(all.find(at), &segment{}).chosen }); err != nil {
			return err
		}
	}
	if err := c.free(todo, nil); err != nil {
		return err
	}
	if err := unlessFull(c.sweepDerived()); err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	return unlessFull(c.db.Compact(c.ctx, []byte{keyLogged}))
}

// free deletes the index entries of the dead records that are chosen, or with nil, of all that are left,
// and then thins some segments.
func (c *collection) free(some segments, chosen func(location) bool) error {
	err := c.scanIndex(func(part []indexed) error {
		var dead []Digest
		for _, e := range part {
			if !c.isLive(e.key.seq()) && (chosen == nil || chosen(e.key)) {
				dead = append(dead, e.digest)
			}
		}
		if len(dead) == 0 {
			return context.Cause(c.ctx)
		}
		return c.exclusively(func() error { return c.unindex(dead) })
	})
	if chosen == nil {
		c.collecting.Store(nil) // nothing that a writer can find is in danger any more
	}
	if err == nil {
		err = c.db.Sync()
	}
	for i := 0; i < len(some) && err == nil; i++ {
		// A table with a damaged block cannot be copied, and must not stop the others from being freed.
		if err = unlessFull(c.db.Thin(some[i].Span, some[i].liveBytes, c.nextLive)); errors.Is(err, ErrDamaged) {
			err = nil
		}
		if err = cmp.Or(err, context.Cause(c.ctx)); c.db.CheckRoom(int64(c.budget.table)) != nil {
			c.db.Settle() // the next may need this one's room
		}
	}
	return err
}

// unindex looks at each entry afresh, since it may have been used or written again.
func (c *collection) unindex(digests []Digest) error {
	var pairs []db.Pair
	freed := c.freed
	for _, d := range digests {
		e, err := c.locate(d)
		if err != nil {
			return err
		}
		if !c.isLive(e.key.seq()) {
			pairs = append(pairs, db.Pair{Key: digestKey(keyIndex, d)})
			freed.add(e.Info, 1)
		}
	}
	if err := c.db.Write(pairs, db.Freeing); err != nil {
		return err
	}
	c.freed = freed
	return nil
}
