package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/store"
)

const (
	maxGap   = 64 << 10 // that is fetched to save a request
	maxBatch = parallel * packTarget
)

// An outcome is an entry, or why it cannot be had.
type outcome struct {
	want
	entry
	damage error
}

// fetchAll gets objects with few requests, in parallel. Each call of fn has those of one request, in their order in
// the pack, and calls may be concurrent. Damage is for fn to judge.
func (r *Remote) fetchAll(ctx context.Context, wants []want, fn func([]outcome) error) error {
	slices.SortFunc(wants, func(a, b want) int { return cmp.Or(bytes.Compare(a.pack[:], b.pack[:]), a.offset-b.offset) })
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for len(wants) > 0 && running.Err() == nil {
		n, start, end, size := 1, wants[0].offset, wants[0].end(), wants[0].length
		for ; n < len(wants); n++ { // the size is bounded too, since places may overlap
			w := wants[n]
			if w.pack != wants[0].pack || w.offset > end+maxGap || max(w.end()-start, size+w.length) > packTarget+packTarget/4 {
				break
			}
			end, size = max(end, w.end()), size+w.length
		}
		together := wants[:n]
		wants = wants[n:]
		group.Go(func() error {
			data, err := r.get(running, together[0].pack, start, end-start)
			if err != nil && (running.Err() != nil || !errors.Is(err, store.ErrDamaged)) { // what cancelled it may be another pack's damage
				return err
			}
			outcomes := make([]outcome, len(together))
			for i, w := range together {
				outcomes[i] = outcome{want: w, damage: err}
				if err == nil {
					outcomes[i].entry, outcomes[i].damage = r.entryIn(data, start, w)
				}
			}
			return fn(outcomes)
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

func (r *Remote) entryIn(data []byte, start int, w want) (entry, error) {
	if w.end()-start > len(data) {
		return entry{}, &DamageError{w.pack.key(), errShort}
	}
	e, err := r.parseEntry(w, part(data, w.offset-start, w.length))
	if err != nil {
		return e, &DamageError{w.pack.key(), err}
	}
	return e, nil
}
