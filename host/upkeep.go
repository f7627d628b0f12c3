package host

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

const (
	defaultUpkeep = 20 * time.Second
	minUpkeep     = 50 * time.Millisecond
	checksInTTL   = 4
	trimEvery     = 10 * time.Minute
	// restFactor keeps a large store from spending more than a twentieth of its time on upkeep.
	restFactor = 20
)

// Collect drops what has expired, and frees the disk of all that no workspace and no tool has. Readers and
// writers carry on meanwhile, and it works on a full disk. A Host also does this by itself.
func (h *Host) Collect(ctx context.Context) (store.Collected, error) {
	freed, err := h.workspaces.Collect(ctx)
	return freed, cmp.Or(err, h.trimAudit())
}

// Check verifies the store, and returns what is damaged: see [vfs.Workspaces.Check].
func (h *Host) Check(ctx context.Context, opts *vfs.CheckOptions) ([]vfs.Damage, error) {
	return h.workspaces.Check(ctx, opts)
}

// upkeep expires and collects in the background. What fails is tried again, and Collect would say why.
type upkeep struct {
	every  atomic.Int64 // the time between rounds
	wake   chan struct{}
	cancel context.CancelFunc
	done   chan struct{}
}

func startUpkeep(h *Host, every time.Duration) *upkeep {
	ctx, cancel := context.WithCancel(context.Background())
	u := &upkeep{wake: make(chan struct{}, 1), cancel: cancel, done: make(chan struct{})}
	every = cmp.Or(every, defaultUpkeep)
	u.every.Store(int64(every))
	go func() {
		defer close(u.done)
		if every > 0 {
			u.run(ctx, h, every)
		}
	}()
	return u
}

func (u *upkeep) run(ctx context.Context, h *Host, every time.Duration) {
	nextCollection, nextTrim := time.Now().Add(every), time.Now().Add(every)
	for rest := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-u.wake:
			continue
		case <-time.After(max(time.Duration(u.every.Load()), rest)):
		}
		start := time.Now()
		u.every.Store(int64(every))
		shortest, _ := h.workspaces.Expire()
		u.heed(shortest)
		if start.After(nextTrim) {
			_, nextTrim = h.trimAudit(), start.Add(trimEvery)
		}
		if rest = restFactor * time.Since(start); start.After(nextCollection) && h.store.Due() {
			_, _ = h.Collect(ctx)
			nextCollection = time.Now().Add(max(every, restFactor*time.Since(start)))
		}
	}
}

// heed makes the rounds frequent enough for a TTL.
func (u *upkeep) heed(ttl time.Duration) {
	if every := int64(max(ttl/checksInTTL, minUpkeep)); ttl > 0 && every < u.every.Load() {
		u.every.Store(every)
		select {
		case u.wake <- struct{}{}:
		default:
		}
	}
}

func (u *upkeep) stop() {
	u.cancel()
	<-u.done
}
