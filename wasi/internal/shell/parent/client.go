// Package parent is the shell's only way out of its worker: requests to the parent.
//
// Paths start from "/". Errors are bare [syscall.Errno] values, but for the one that ends the job.
package parent

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cairn/cairn/wasi/internal/wire"
)

// Client makes one job's requests, for any number of goroutines.
type Client struct {
	mu     sync.Mutex
	parent wire.Parent
	end    context.CancelCauseFunc
	err    error

	calls   atomic.Uint64 // but for those that only wait
	changes atomic.Uint64 // goes up with all that may have changed a file, so that what was read ahead is dropped
	tasks   chan struct{} // holds a token for each
}

// New returns a Client that calls end once the parent has ended the job.
func New(parent wire.Parent, end context.CancelCauseFunc) *Client {
	return &Client{parent: parent, end: end, tasks: make(chan struct{}, wire.MaxTasks)}
}

// Err returns why the parent ended the job, if it has.
func (c *Client) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// call makes a request, and shows use, which may be nil, the reply.
func (c *Client) call(request wire.Message, use func(*wire.Message)) error {
	if len(request.Path) > wire.MaxPath || len(request.OtherPath) > wire.MaxPath {
		return syscall.ENAMETOOLONG
	}
	if len(request.Data) > wire.MaxData {
		return syscall.E2BIG
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return c.err
	}
	reply, err := c.parent.Call(&request)
	if err != nil {
		c.err = err
		c.end(err)
		return err
	}
	if reply != nil && reply.Errno == wire.EAGAIN {
		return syscall.EAGAIN
	}
	if request.Op != wire.Wait {
		c.calls.Add(1)
	}
	switch {
	case reply == nil:
	case reply.Errno != 0:
		return reply.Errno.System()
	case use != nil:
		use(reply)
	}
	return nil
}

// change is call for a request that may change files.
func (c *Client) change(request wire.Message, use func(*wire.Message)) error {
	defer c.changes.Add(1)
	return c.call(request, use)
}

// poll calls try until it gives something other than EAGAIN. The parent answers one request at a time, so try is
// only told to wait there while nobody else is asking.
func (c *Client) poll(ctx context.Context, try func(wait time.Duration) error) error {
	const shortest, longest = 500 * time.Microsecond, 20 * time.Millisecond
	for wait, calls := shortest, c.calls.Load(); ctx.Err() == nil; {
		if err := try(wait); !errors.Is(err, syscall.EAGAIN) {
			return err
		}
		if wait = min(2*wait+shortest, longest); calls != c.calls.Load() {
			wait, calls = 0, c.calls.Load()
			time.Sleep(shortest)
		}
	}
	return context.Cause(ctx)
}

// ReadInput reads the job's standard input.
func (c *Client) ReadInput(ctx context.Context, p []byte) (n int, err error) {
	err = c.poll(ctx, func(wait time.Duration) error {
		err := c.call(wire.Message{Op: wire.Input, Count: int64(len(p))}, func(m *wire.Message) { n = copy(p, m.Data) })
		if errors.Is(err, syscall.EAGAIN) && wait > 0 {
			_ = c.call(wire.Message{Op: wire.Wait, Flag: wire.FlagInput, Count: int64(wait)}, nil) // the next try meets any error
		}
		return err
	})
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

// Print writes to the job's stream 1 or 2.
func (c *Client) Print(stream uint32, p []byte) error {
	for piece := range slices.Chunk(p, wire.MaxData) {
		if err := c.call(wire.Message{Op: wire.Output, Handle: stream, Data: piece}, nil); err != nil {
			return err
		}
	}
	return nil
}
