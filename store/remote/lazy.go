package remote

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"syscall"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/internal/raw"
)

const (
	maxAhead    = 32 // blocks
	outagePause = 3 * time.Second
)

// unreachable is EHOSTUNREACH, whatever its cause: a remote's ENOENT is not a file's.
type unreachable struct{ cause error }

func (e unreachable) Error() string {
	return "it is not cached, and the remote that it was pulled from is unavailable: " + e.cause.Error()
}

func (unreachable) Unwrap() error { return syscall.EHOSTUNREACH }

type outage struct {
	err   error
	until time.Time
}

// far is the Client as its store sees it.
type far struct{ *Client }

// Knows passes over a remote that was only pushed to: nothing is left to that.
func (c far) Knows(d raw.Digest) bool {
	found, _ := c.hints.all(d)
	return slices.ContainsFunc(found, func(h hint) bool { return c.registered(h.remote) })
}

func (c far) Fetch(d, last raw.Digest) ([]byte, error) {
	var failed []hint
	var first error
	for {
		h, err := c.find(c.ctx, d, failed)
		if h == nil {
			return nil, cmp.Or(first, err)
		}
		e, err := c.read(*h, last)
		if err == nil {
			if _, err = c.hints.expand(*h, e); err == nil {
				return e.Bytes, nil
			}
		}
		failed, first = append(failed, *h), cmp.Or(first, err)
	}
}

// read goes through the cache, and past it if that is damaged.
func (c *Client) read(h hint, last raw.Digest) (e entry, err error) {
	r, err := c.remote(h.remote)
	if r == nil {
		return e, cmp.Or(err, error(unreachable{errors.New("it is not known")}))
	}
	var fault error
	for range 2 {
		var sealed []byte
		for at := h.offset; at < h.end() && err == nil; at += blockSize - at%blockSize {
			var data []byte
			data, err = r.block(h, last, at, min(h.end()-at, blockSize-at%blockSize))
			sealed = append(sealed, data...)
		}
		if err != nil {
			return e, err
		} else if e, fault = r.parseEntry(h.want, sealed); fault == nil {
			return e, nil
		} else if len(sealed) < h.length {
			fault = errShort
		}
		for i := h.offset / blockSize; i*blockSize < h.end(); i++ {
			c.blocks.forget(blockName(r.id, h.pack, i))
		}
	}
	return entry{}, &DamageError{h.pack.key(), fault}
}

// block returns a part of one. A request takes the rest of what is wanted too, and as many more blocks as were read
// just before.
func (r *Remote) block(h hint, last raw.Digest, at, length int) ([]byte, error) {
	c, first := r.client, at/blockSize
	if data, found := c.blocks.get(blockName(r.id, h.pack, first), at%blockSize, length); found {
		return data, nil
	}
	end := h.end()
	if to, _ := c.hints.get(last, r.id); to != nil && to.pack == h.pack && to.end() < end+maxAhead*blockSize {
		end = max(end, to.end())
	}
	streak := 0
	for streak < min(first, maxAhead, int(c.blocks.limit/blockSize/8)) && c.blocks.has(blockName(r.id, h.pack, first-streak-1)) {
		streak++
	}
	var names []string
	for i := first; i*blockSize < end || i < first+streak; i++ {
		names = append(names, blockName(r.id, h.pack, i))
	}
	n, land := c.blocks.claim(names)
	data, err := r.getLazily(h.pack, first*blockSize, n*blockSize)
	land(data)
	return part(data, at%blockSize, length), err
}

// getLazily fails at once for a while after a failure, since readers retry without patience.
func (r *Remote) getLazily(pack packID, offset, length int) ([]byte, error) {
	c := r.client
	c.mu.Lock()
	down := c.outages[r.id]
	c.mu.Unlock()
	if time.Now().Before(down.until) {
		return nil, down.err
	}
	data, err := r.get(c.ctx, pack, offset, length)
	if err == nil || errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrClosed) {
		return data, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outages[r.id] = outage{unreachable{err}, time.Now().Add(outagePause)}
	return nil, unreachable{err}
}

func (r *Remote) get(ctx context.Context, pack packID, offset, length int) ([]byte, error) {
	data, _, err := r.bucket.Get(ctx, pack.key(), int64(offset), int64(length))
	if errors.Is(err, fs.ErrNotExist) {
		if _, _, gone := r.bucket.Get(ctx, stateKey, 0, 1); gone != nil { // as when its disk is not mounted
			return nil, errors.New("the remote is not there")
		}
		return nil, &DamageError{pack.key(), errMissing}
	} else if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return part(data, 0, length), nil
}

func (c far) Collecting() (unused func()) {
	before := c.countTransfers()
	return func() {
		if c.busy.TryLock() {
			defer c.busy.Unlock()
			if c.countTransfers() == before {
				_ = c.tidy() // the next collection may do better
			}
		}
	}
}

// tidy lets go of all that is kept for objects which the store lacks, now that nothing needs one.
func (c *Client) tidy() error {
	c.blocks.clear()
	if !c.Complete() {
		c.raw.ForgetParsed() // or the next lazy pull would not fetch those, and learn where their references are
	}
	err := c.hints.each(func(page []hint) error {
		var rows []store.Row
		for _, h := range page {
			if _, err := c.store.Stat(h.digest); errors.Is(err, store.ErrNotFound) {
				rows = append(rows, store.Row{Key: hintKey(h.digest, h.remote)})
			}
		}
		return c.hints.Write(rows...)
	})
	if err != nil {
		return err
	}
	return c.lazy.Clear("", "")
}
