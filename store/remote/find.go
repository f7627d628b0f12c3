package remote

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/internal/raw"
)

// A remoteEpoch is a remote as it was in one epoch.
type remoteEpoch struct {
	remote remoteID
	epoch  int64
}

// find returns a hint for an object, other than those that have failed, or nil.
//
// An object has no hint, or only an outdated one, if what refers to it was not fetched, since the store had that then.
// So as a last resort, all such are.
func (c *Client) find(ctx context.Context, d raw.Digest, failed []hint) (*hint, error) {
	for more := true; ; {
		all, err := c.hints.all(d)
		if err != nil {
			return nil, err
		}
		var lost []hint
		var doubtful *hint // its remote has failed for another object
		for _, h := range all {
			r, closed := c.remote(h.remote)
			switch err = cmp.Or(err, closed); {
			case r == nil && closed == nil:
			case r == nil, slices.ContainsFunc(failed, func(f hint) bool { return f.remote == h.remote && f.want == h.want }):
				lost = append(lost, h)
			case slices.ContainsFunc(failed, func(f hint) bool { return f.remote == h.remote }):
				doubtful = &h
			default:
				return &h, nil
			}
		}
		if doubtful != nil {
			return doubtful, nil
		} else if !more {
			return nil, err
		}
		if len(lost) > 0 {
			c.relearn(ctx, lost)
			more = false
		} else if more, err = c.expandAll(ctx, func(hint) bool { return true }); err != nil {
			return nil, err
		}
	}
}

// relearn catches up with what pulls have said since some hints were learnt, in a later epoch or of another remote.
// It does so once after each transfer, since readers retry without patience.
func (c *Client) relearn(ctx context.Context, lost []hint) {
	c.relearning.Lock()
	defer c.relearning.Unlock()
	for _, old := range lost {
		from, now := remoteEpoch{old.remote, old.epoch}, c.countTransfers()
		if then, done := c.relearnt[from]; done && then == now {
			continue
		}
		for again := true; again; {
			again, _ = c.expandAll(ctx, func(h hint) bool { // the error that matters is the lost one's
				if h.remote == old.remote {
					return h.epoch > old.epoch
				}
				twin, _ := c.hints.get(h.digest, old.remote)
				return twin != nil
			})
		}
		c.relearnt[from] = now
	}
}

// expandAll fetches some of the objects whose references have no hints, and reports whether that taught it anything.
// It gives up on a pack that is damaged and on a remote that is unavailable, and goes on with the others.
func (c *Client) expandAll(ctx context.Context, some func(hint) bool) (more bool, err error) {
	if rows, err := c.lazy.Scan("", "", 1); len(rows) == 0 {
		return false, err
	}
	var fault error
	damaged, down := map[packID]bool{}, map[remoteID]bool{}
	err = c.hints.each(func(page []hint) error {
		for _, h := range page {
			if h.expanded || h.height == 0 || damaged[h.pack] || down[h.remote] || !c.registered(h.remote) || !some(h) {
				continue
			}
			e, err := c.read(h, raw.Digest{})
			if err == nil {
				_, err = c.hints.expand(h, e)
			}
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case err == nil:
				more = more || len(e.Refs) > 0
			case errors.Is(err, store.ErrDamaged):
				damaged[h.pack] = true
			default:
				down[h.remote], fault = true, cmp.Or(fault, err)
			}
		}
		return nil
	})
	if err != nil || !more {
		return false, cmp.Or(err, fault)
	}
	return true, nil
}
