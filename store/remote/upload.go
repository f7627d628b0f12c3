package remote

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/internal/raw"
)

// smallPush is the most that is sent without looking whether another store has sent it already.
const smallPush = 1 << 20

// maxConsulted bounds the packs that a push lists. What is in the others may be sent again.
const maxConsulted = 100_000

// An upload sends what one push lacks. Chunks go in packs of their own, unless all are few. An object without references
// is of use as soon as it has arrived, and the others only once all have.
type upload struct {
	*Remote
	ctx    context.Context
	state  *state
	repair bool
	packs  map[packID]Item // nil until it is needed; without those that are condemned

	mu     sync.Mutex
	placed map[raw.Digest]place // by this upload, and not yet in the hints
}

func (r *Remote) upload(ctx context.Context, s *state, root raw.Digest, opts *PushOptions, sent *Sent) (top place, err error) {
	u := &upload{Remote: r, ctx: ctx, state: s, repair: opts.Repair}
	total, err := u.measure(root)
	if err == nil && total > smallPush {
		if found, failed := u.readIndexes(total); found {
			total, err = u.measure(root)
		} else {
			err = failed
		}
	}
	if err != nil {
		return top, err
	}
	return u.send(root, total, opts.Progress, sent)
}

func (u *upload) listPacks() error {
	if u.packs != nil {
		return nil
	}
	u.packs = map[packID]Item{}
	listed := 0
	for item, err := range u.bucket.List(u.ctx, packsDir) {
		if err != nil {
			return err
		} else if listed++; listed > maxConsulted {
			break
		}
		if id, ours := parsePackID(item.Name); ours {
			u.packs[id] = item
		}
	}
	for _, name := range u.state.Condemned {
		id, _ := parsePackID(name)
		delete(u.packs, id)
	}
	return nil
}

// has says where the remote has an object, with all that it reaches. After a prune, only one without references can be
// told to be so.
func (u *upload) has(d raw.Digest) (at place, ok bool, err error) {
	u.mu.Lock()
	at, ok = u.placed[d]
	u.mu.Unlock()
	if ok {
		return at, true, nil
	}
	h, err := u.client.hints.get(d, u.id)
	switch {
	case h == nil || err != nil:
		return at, false, err
	case h.epoch == u.state.Epoch && !u.repair:
		return h.place, true, nil
	case h.height > 0:
		return at, false, nil
	}
	err = u.listPacks()
	return h.place, u.packs[h.pack].Size >= int64(h.end()), err
}

func (u *upload) place(d raw.Digest, at place) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.placed[d] = at
}

// walk calls add for each object that the remote lacks, after all that it refers to. Unless read is set, one without
// references comes without its bytes.
func (u *upload) walk(root raw.Digest, read bool, add func(raw.Digest, entry) (place, error)) (place, error) {
	type frame struct {
		digest raw.Digest
		entry
	}
	u.placed = map[raw.Digest]place{}
	stack := []frame{{entry: entry{Record: raw.Record{Refs: []raw.Digest{root}}}}}
	for {
		top := &stack[len(stack)-1]
		switch {
		case u.ctx.Err() != nil:
			return place{}, context.Cause(u.ctx)
		case len(top.places) == len(top.Refs) && len(stack) == 1:
			return top.places[0], nil
		case len(top.places) == len(top.Refs):
			at, err := add(top.digest, top.entry)
			if err != nil {
				return at, err
			}
			stack = stack[:len(stack)-1]
			stack[len(stack)-1].places = append(stack[len(stack)-1].places, at)
			continue
		}
		next := frame{digest: top.Refs[len(top.places)]}
		at, ok, err := u.has(next.digest)
		if ok && err == nil {
			top.places = append(top.places, at)
			continue
		}
		if info, missing := u.client.store.Stat(next.digest); err == nil && (read || missing != nil || info.Refs > 0) {
			next.Record, err = u.client.raw.Record(next.digest)
		}
		if err != nil {
			return at, err
		}
		stack = append(stack, next)
	}
}

// measure returns about how many bytes are to be sent.
func (u *upload) measure(root raw.Digest) (total int64, err error) {
	_, err = u.walk(root, false, func(d raw.Digest, e entry) (place, error) {
		info, _ := u.client.store.Stat(d)
		if total += max(info.Stored, int64(len(e.Bytes))); len(e.Refs) > 0 || len(u.placed) < 1<<18 {
			u.place(d, place{})
		}
		return place{}, nil
	})
	return total, err
}

func (u *upload) send(root raw.Digest, total int64, progress Progress, sent *Sent) (place, error) {
	group, ctx := errgroup.WithContext(u.ctx)
	group.SetLimit(parallel / 2)
	u.ctx = ctx
	var nodes []hint
	packers := [2]*packer{{}, {}}
	if total <= smallPush {
		packers[1] = packers[0]
	}
	flush := func(p *packer) {
		full := *p
		if *p = (packer{plain: p.plain}); full.data != nil {
			group.Go(func() error { return u.put(ctx, &full, total, progress, sent) })
		}
	}
	objects := int64(0)
	top, err := u.walk(root, true, func(d raw.Digest, e entry) (place, error) {
		height := 0
		for _, below := range e.places {
			height = max(height, below.height+1)
		}
		if e.Kind == u.client.opts.History {
			height = min(height, 1)
		}
		p := packers[min(e.Kind, 1)]
		at := p.add(u.sealer, d, e, height)
		if height > maxHeight || at.length > maxEntry {
			return at, fmt.Errorf("object %s is too deep or too large for a remote", store.Digest(d))
		}
		if objects++; height > 0 {
			nodes = append(nodes, hint{want{d, at}, u.id, u.state.Epoch, true})
		}
		if u.place(d, at); len(p.data) >= packTarget {
			flush(p)
		}
		return at, nil
	})
	if err == nil {
		flush(packers[0])
		flush(packers[1])
	}
	if err = cmp.Or(group.Wait(), err); err != nil {
		return top, err
	}
	sent.Objects += objects
	return top, u.client.hints.put(nodes)
}

func (u *upload) put(ctx context.Context, p *packer, total int64, progress Progress, sent *Sent) error {
	data := p.finish(u.sealer)
	if err := u.bucket.Put(ctx, p.id.key(), data, nil); err != nil {
		return err
	}
	arrived := make([]hint, len(p.leaves))
	for i, w := range p.leaves {
		arrived[i] = hint{want: w, remote: u.id, epoch: u.state.Epoch}
	}
	err := u.client.hints.put(arrived)
	u.mu.Lock()
	defer u.mu.Unlock()
	for i := 0; i < len(p.leaves) && !u.repair; i++ {
		delete(u.placed, p.leaves[i].digest)
	}
	if sent.Packs, sent.Bytes = sent.Packs+1, sent.Bytes+int64(len(data)); progress != nil {
		progress(sent.Bytes, max(total, sent.Bytes))
	}
	return err
}
