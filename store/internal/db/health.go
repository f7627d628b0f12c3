package db

import (
	"fmt"
	"sync"
)

// health is Pebble's logger, and remembers the first fatal event. Pebble's state is undefined after
// one, so every later write is refused.
type health struct {
	once   sync.Once
	failed chan struct{}
	err    error // set before failed is closed
}

func newHealth() *health { return &health{failed: make(chan struct{})} }

func (*health) Infof(string, ...any)  {}
func (*health) Errorf(string, ...any) {}

// Fatalf never returns: if it did, Pebble would report a lost write as done.
func (h *health) Fatalf(format string, args ...any) {
	h.fail(fmt.Errorf(format, args...))
	select {}
}

func (h *health) fail(cause error) {
	h.once.Do(func() {
		h.err = fmt.Errorf("the store takes no more writes until the program restarts: %w", cause)
		close(h.failed)
	})
}

func (h *health) failure() error {
	select {
	case <-h.failed:
		return h.err
	default:
		return nil
	}
}

// Err returns the failure after which every write is refused, if there has been one.
func (d *DB) Err() error { return d.health.failure() }

// run calls fn on a goroutine of its own, which Fatalf may keep.
func (h *health) run(fn func() error) error {
	if err := h.failure(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				h.fail(fmt.Errorf("%v", p))
			}
		}()
		done <- fn()
	}()
	select {
	case err := <-done:
		return err
	case <-h.failed:
		return h.err
	}
}
