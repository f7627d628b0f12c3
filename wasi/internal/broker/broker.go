// Package broker carries out a guest's requests on its files and streams, within its limits.
// It is the boundary of trust: a request may hold anything at all.
package broker

import (
	"context"
	"fmt"
	"io"
	"math"
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// Config is what one job may use. FS and the streams may be nil.
type Config struct {
	FS             vfs.FS
	ReadOnly       bool
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Limits         Limits

	// Terminal says that a person types Stdin, so more may follow its end.
	Terminal bool
	// Commands is nil but for a script.
	Commands Commands
	// Script, for a module that a script runs, is that script's broker. They count towards the same limits.
	Script *Broker
}

// Broker serves one job, on one goroutine. Only Exceeded may be called from another.
type Broker struct {
	ctx    context.Context
	gone   <-chan struct{}
	files  *vfs.Files
	ahead  aheadReader // may be nil
	guard  *guard
	meter  *meter
	input  input
	output output

	handles []*handle
	open    int
	loans   loans
	tasks   tasks
	nested  bool // its output goes to a script, which may yet drop it

	reply wire.Message
	buf   []byte
}

// New returns a Broker that serves until ctx ends, and calls stop to end it at a limit.
func New(ctx context.Context, stop context.CancelCauseFunc, c Config) (*Broker, error) {
	b := &Broker{
		ctx: ctx, meter: &meter{limits: c.Limits, stop: stop},
		input: newInput(c.Stdin, c.Terminal), output: output{streams: [2]io.Writer{c.Stdout, c.Stderr}},
	}
	if b.tasks.commands = c.Commands; c.Script != nil {
		b.meter, b.nested = c.Script.meter, true
	}
	if c.FS == nil {
		return b, nil
	}
	b.guard = &guard{FS: c.FS, readOnly: c.ReadOnly, meter: b.meter}
	b.files = vfs.NewFiles(b.guard)
	root, err := b.files.Open("/")
	if err != nil {
		return nil, err
	}
	b.add(root, wire.TypeDirectory, wire.FlagRead)
	b.ahead, _ = root.Handle().(aheadReader)
	return b, nil
}

// An aheadReader is a handle of a filesystem that can guess what will be read next.
type aheadReader interface{ ReadAhead() bool }

// ReadAhead spends a moment on the guest's likely next files, and reports whether there may be more to do.
// On a goroutine of its own that work would take the guest's core, or the broker's.
func (b *Broker) ReadAhead() bool { return b.ahead != nil && b.ahead.ReadAhead() }

// Close closes what the guest left open.
func (b *Broker) Close() {
	if b.tasks.close(); !b.nested {
		b.meter.close()
	}
	for id := range b.handles {
		b.remove(uint32(id))
	}
}

// Serve answers a worker's requests until it is done. Gone is closed when the worker has exited.
func (b *Broker) Serve(conn *wire.Conn, gone <-chan struct{}) (wire.Result, error) {
	b.gone = gone
	for {
		// Output is gathered only while more is at hand, so none of it waits.
		if !conn.Buffered() {
			if err := b.output.flush(); err != nil {
				return wire.Result{}, err
			}
		}
		request, err := conn.Receive()
		if err != nil || request.Op == wire.Done {
			if err := b.output.flush(); err != nil {
				return wire.Result{}, err
			}
			if err != nil {
				return wire.Result{}, &LostError{err}
			}
			return wire.ResultOf(request)
		}
		reply, err := b.answer(request)
		if err != nil {
			return wire.Result{}, err
		}
		if reply != nil {
			if err := conn.Send(reply); err != nil {
				return wire.Result{}, &LostError{err}
			}
		}
	}
}

// LostError is a failure to talk to the worker, as against one of the job's streams.
type LostError struct{ Err error }

func (e *LostError) Error() string { return e.Err.Error() }
func (e *LostError) Unwrap() error { return e.Err }

// Call implements [wire.Parent], for a guest in this process.
func (b *Broker) Call(request *wire.Message) (*wire.Message, error) {
	reply, err := b.answer(request)
	if err == nil {
		err = b.output.flush()
	}
	return reply, err
}

// An operation fills in b.reply. Its error is the guest's errno.
type operation func(*Broker, *wire.Message) error

var operations = [math.MaxUint8 + 1]operation{
	wire.Input: (*Broker).readInput, wire.Wait: (*Broker).wait,
	wire.Open: (*Broker).openFile, wire.Read: (*Broker).read, wire.Write: (*Broker).write,
	wire.Truncate: (*Broker).truncate, wire.Sync: (*Broker).sync, wire.List: (*Broker).list,
	wire.Stat: (*Broker).stat, wire.SetTimes: (*Broker).setTimes, wire.Readlink: (*Broker).readlink,
	wire.Mkdir: (*Broker).mkdir, wire.Rmdir: (*Broker).rmdir, wire.Unlink: (*Broker).unlink,
	wire.Symlink: (*Broker).symlink, wire.Rename: (*Broker).rename, wire.Link: (*Broker).link,
}

var scriptOperations = [len(operations)]operation{
	wire.Scan: (*Broker).scan, wire.Copy: (*Broker).copy, wire.RemoveAll: (*Broker).removeAll, wire.Usage: (*Broker).usage,
	wire.Tools: (*Broker).tools, wire.Spawn: (*Broker).spawn, wire.Search: (*Broker).search,
	wire.Next: (*Broker).next, wire.Feed: (*Broker).feed, wire.Stop: (*Broker).stop,
}

func (b *Broker) answer(request *wire.Message) (*wire.Message, error) {
	if b.ctx.Err() != nil {
		return nil, context.Cause(b.ctx)
	}
	switch request.Op {
	case wire.Output:
		return nil, b.print(request)
	case wire.Close:
		b.remove(request.Handle)
		return nil, nil
	}
	op := operations[request.Op]
	if op == nil && b.tasks.commands != nil {
		op = scriptOperations[request.Op]
	}
	if op == nil {
		return nil, fmt.Errorf("%w: %d is not a request", wire.ErrProtocol, request.Op)
	}
	if err := b.output.flush(); err != nil {
		return nil, err
	}
	b.reply = wire.Message{Op: wire.Reply}
	if err := op(b, request); err != nil {
		b.reply = wire.Message{Op: wire.Reply, Errno: wire.ErrnoOf(err)}
	}
	b.reply.Stale = b.loans.recall()
	return &b.reply, context.Cause(b.ctx)
}

// buffer returns room for the data of a reply.
func (b *Broker) buffer(n int64) ([]byte, error) {
	if n < 0 || n > wire.MaxData {
		return nil, syscall.EINVAL
	}
	if int64(cap(b.buf)) < n {
		b.buf = make([]byte, min(max(n, 2*int64(cap(b.buf))), wire.MaxData))
	}
	return b.buf[:n], nil
}
