package wasi

import (
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/wasi/internal/worker"
)

const maxIdleTime = 5 * time.Minute

// A worker never sees a second module, and cannot raise its memory limit.
type poolKey struct {
	sum    [sha256.Size]byte
	memory int64
}

// warm is a worker that has its module.
type warm struct {
	worker.Worker
	key    poolKey
	isTool bool
	spent  bool // it must not be used again
	expiry *time.Timer
}

// pool holds idle workers.
type pool struct {
	size int

	mu   sync.Mutex
	idle []*warm // the longest idle first
}

// take returns an idle worker, or nil.
func (p *pool) take(key poolKey) *warm {
	for {
		w := p.remove(func(w *warm) bool { return w.key == key })
		if w == nil || w.Alive() {
			return w
		}
		w.Close()
	}
}

// remove takes out the latest worker that matches.
func (p *pool) remove(match func(*warm) bool) *warm {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, w := range slices.Backward(p.idle) {
		if match(w) {
			return p.removeAt(i)
		}
	}
	return nil
}

func (p *pool) removeAt(i int) *warm {
	w := p.idle[i]
	w.expiry.Stop()
	p.idle = slices.Delete(p.idle, i, i+1)
	return w
}

// put keeps a worker that can be used again. If that makes too many, one without a tool goes, even itself.
func (p *pool) put(w *warm) {
	if w.spent || !w.Alive() {
		w.Close()
		return
	}
	var evicted *warm
	p.mu.Lock()
	w.expiry = time.AfterFunc(maxIdleTime, func() {
		if p.remove(func(idle *warm) bool { return idle == w }) != nil {
			w.Close()
		}
	})
	if p.idle = append(p.idle, w); len(p.idle) > p.size {
		evicted = p.removeAt(max(0, slices.IndexFunc(p.idle, func(w *warm) bool { return !w.isTool })))
	}
	p.mu.Unlock()
	if evicted != nil {
		evicted.Close()
	}
}

func (p *pool) close() {
	all := func(*warm) bool { return true }
	for w := p.remove(all); w != nil; w = p.remove(all) {
		w.Close()
	}
}
