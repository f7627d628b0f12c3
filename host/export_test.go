package host

import (
	"time"

	"github.com/cairn/cairn/store"
)

func init() { exposureTick = time.Hour }

// Tick lets n ticks pass.
func (e *Exposure) Tick(n int) {
	for range n {
		e.tick()
	}
}

func (h *Host) Store() *store.Store { return h.store }
