package remote

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/internal/raw"
)

// An owning walks down from some roots. What it has added is reached from those, and so is safe from collection.
type owning struct {
	*Client
	ctx      context.Context
	progress Progress
	seen     map[raw.Digest]bool // those with references, and those that wait
	failed   []hint              // in earlier tries
	waiting  [2]batch            // without references, and with

	mu   sync.Mutex
	todo []step
	done int64
	lost *hint // one that this try has failed on
}

// A step has a hint if what refers to it was just fetched.
type step struct {
	digest raw.Digest
	hint   *hint
}

type batch struct {
	hints map[raw.Digest]hint
	size  int
}

// Own fetches all that some objects reach and the store lacks, so that they need no remote. They must be alive
// throughout. If it is interrupted, what has come stays for as long as they do.
func (c *Client) Own(ctx context.Context, progress Progress, roots ...store.Digest) (err error) {
	defer c.transfer()()
	defer func() {
		if err != nil {
			_ = c.raw.Flush() // or the next pull fetches that again
		}
	}()
	var failed []hint
	for done := int64(0); ; {
		o := &owning{Client: c, ctx: ctx, progress: progress, seen: map[raw.Digest]bool{}, failed: failed, done: done}
		err := o.run(roots)
		if err == nil || o.lost == nil || ctx.Err() != nil || len(failed) == maxDetours {
			return err
		}
		failed, done = append(failed, *o.lost), o.done
		if other, _ := c.find(ctx, o.lost.digest, failed); other == nil {
			return err
		}
	}
}

// maxDetours is how often Own starts again, having found another place for what it could not fetch.
const maxDetours = 16

func (o *owning) run(roots []store.Digest) error {
	ctx := o.ctx
	for _, d := range roots {
		if !d.IsZero() {
			o.todo = append(o.todo, step{digest: d})
		}
	}
	for {
		var err error
		leaves, nodes := &o.waiting[0], &o.waiting[1]
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case leaves.size >= maxBatch:
			if err = o.fetch(leaves); err == nil {
				err = o.store.Sync() // or a kill could lose the index entries of tables that are on disk
			}
		case len(o.todo) > 0 && nodes.size < packTarget:
			next := o.todo[len(o.todo)-1]
			o.todo = o.todo[:len(o.todo)-1]
			err = o.visit(next)
		case nodes.size > 0:
			err = o.fetch(nodes)
		default:
			return o.fetch(leaves)
		}
		if err != nil {
			return err
		}
	}
}

func (o *owning) visit(s step) error {
	if o.seen[s.digest] {
		return nil
	}
	has, refs, err := o.raw.Has(s.digest)
	if err != nil || has && !refs {
		return err
	}
	if o.seen[s.digest] = true; has {
		rec, err := o.raw.Record(s.digest)
		for _, d := range rec.Refs {
			o.todo = append(o.todo, step{digest: d})
		}
		return err
	}
	if s.hint == nil {
		if s.hint, err = o.find(o.ctx, s.digest, o.failed); err != nil {
			return err
		} else if s.hint == nil {
			return fmt.Errorf("%w: object %x is neither here nor in a remote", store.ErrDamaged, s.digest)
		}
	}
	b := &o.waiting[min(s.hint.height, 1)]
	if b.hints == nil {
		b.hints = map[raw.Digest]hint{}
	}
	b.hints[s.digest], b.size = *s.hint, b.size+s.hint.length+256
	return nil
}

func (o *owning) fetch(b *batch) error {
	hints, byRemote := b.hints, map[remoteID][]want{}
	for d, h := range hints {
		if byRemote[h.remote] = append(byRemote[h.remote], h.want); h.height == 0 {
			delete(o.seen, d)
		}
	}
	*b = batch{}
	for id, wants := range byRemote {
		r, err := o.remote(id)
		if err == nil {
			err = r.fetchAll(o.ctx, wants, func(outcomes []outcome) error { return o.add(hints, outcomes) })
		}
		if err != nil {
			o.lost = cmp.Or(o.lost, new(hints[wants[0].digest]))
			return err
		}
	}
	return nil
}

func (o *owning) add(hints map[raw.Digest]hint, outcomes []outcome) error {
	records, size := make([][]byte, len(outcomes)), 0
	var next []step
	for i, got := range outcomes {
		if got.damage != nil {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.lost = new(hints[got.digest])
			return got.damage
		}
		below, err := o.hints.expand(hints[got.digest], got.entry)
		if err != nil {
			return err
		}
		for j := range below {
			next = append(next, step{below[j].digest, &below[j]})
		}
		records[i], size = got.Bytes, size+got.length
	}
	err := o.raw.Add(records)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.todo, o.done = append(o.todo, next...), o.done+int64(size); o.progress != nil {
		o.progress(o.done, 0)
	}
	return err
}
