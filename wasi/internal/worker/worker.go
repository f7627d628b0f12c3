// Package worker gives a module a place to run: a confined process, or for one that is trusted, this one.
package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/cairn/cairn/wasi/internal/broker"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// Worker holds one module, and runs one job at a time. After an error it can only be closed.
type Worker interface {
	// Load compiles code, and does not keep it.
	Load(ctx context.Context, loading wire.Loading, code []byte) (wire.Result, error)
	// Run runs a job, and closes b. It returns soon after ctx ends, even if a stream is blocked.
	Run(ctx context.Context, job wire.Job, b *broker.Broker) (wire.Result, error)
	// Alive is false for a worker that has died while idle.
	Alive() bool
	Close()
}

// ErrFailed is a worker that did not start, crashed, was killed or broke the protocol.
var ErrFailed = errors.New("the worker failed")

// grace is how long a stopped job gets to unwind, before Run returns without it.
const grace = 250 * time.Millisecond

// await calls fn on another goroutine, which is left behind if it is stuck once ctx has ended.
func await(ctx context.Context, fn func() (wire.Result, error)) (wire.Result, error) {
	var result wire.Result
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if p := recover(); p != nil { // nobody else can, on this goroutine
				err = fmt.Errorf("a panic while serving the job: %v\n%s", p, debug.Stack())
			}
			done <- err
		}()
		result, err = fn()
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil || err == nil && result.Status == 0 && result.Outcome == wire.Exited {
			return result, err
		}
	case <-ctx.Done():
		select {
		case <-done: //nolint:errcheck // the context says why
		case <-time.After(grace):
		}
	}
	return wire.Result{}, context.Cause(ctx)
}
