package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/cairn/cairn/store"
)

// readFirst is how much of a pipe is read before the store is opened.
const readFirst = 4 << 20

// input returns all of stdin, for a verb that has yet to open the store. A read that is waiting ends
// with the invocation.
//
// The other end may be a verb on the same store, as in "cairn cat ... | sed ... | cairn write ...". Without
// a store process that would be locked out, and this would take its silence for an empty file. So it gets
// to go first.
func (inv *invocation) input() (in io.Reader, cleanup func(), err error) {
	if !inv.inPlace {
		if _, err := inv.host(false); err != nil { // before any input is taken
			return nil, func() {}, err
		}
	}
	r, w := io.Pipe()
	context.AfterFunc(inv.ctx, func() { w.CloseWithError(context.Cause(inv.ctx)) })
	go func() {
		_, err := io.CopyBuffer(w, struct{ io.Reader }{inv.stdin}, make([]byte, 256<<10))
		w.CloseWithError(err)
	}()
	cleanup = func() { _ = r.Close() }
	if inv.stdinIsTerminal || inv.opened != nil {
		return r, cleanup, nil
	}
	first, err := io.ReadAll(io.LimitReader(r, readFirst))
	if in = io.MultiReader(bytes.NewReader(first), r); err != nil || len(first) < readFirst {
		return in, cleanup, err
	}
	if _, err := inv.host(false); !errors.Is(err, store.ErrLocked) {
		return in, cleanup, err
	}
	// The writer may hold the store until all that it has is taken.
	spool, err := os.CreateTemp(inv.getenv("TMPDIR"), "cairn-input")
	if err != nil {
		return nil, cleanup, err
	}
	size, err := io.Copy(spool, in)
	return io.NewSectionReader(spool, 0, size), func() { _ = errors.Join(spool.Close(), os.Remove(spool.Name())) }, err
}

// output is stdout, but a write that is waiting for its reader ends with the invocation.
type output struct{ inv *invocation }

func (o output) Write(p []byte) (int, error) {
	if o.inv.stdoutIsFile || o.inv.stdoutIsTerminal {
		return o.inv.stdout.Write(p)
	}
	if o.inv.ctx.Err() != nil {
		return 0, context.Cause(o.inv.ctx)
	}
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = o.inv.stdout.Write(p) // callers stop at an error, so p is not reused under this
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-o.inv.ctx.Done():
		return 0, context.Cause(o.inv.ctx)
	}
}
