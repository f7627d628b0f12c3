package broker

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// counted keeps count of the handles that are open, and of the bytes that are written.
type counted struct {
	vfs.TreeFS
	open, written atomic.Int64
}

type countedHandle struct {
	vfs.Handle
	fs *counted
}

func (c *counted) Open(dir vfs.Handle, name string, flag int, perm fs.FileMode) (vfs.Handle, error) {
	h, err := c.TreeFS.Open(dir, name, flag, perm)
	if info, _ := c.Lookup(dir, name); err != nil || !info.Mode.IsRegular() {
		return h, err // the workspace knows a directory by its handle
	}
	c.open.Add(1)
	return countedHandle{h, c}, nil
}

func (h countedHandle) Close() error {
	h.fs.open.Add(-1)
	return h.Handle.Close()
}

func (h countedHandle) WriteAt(p []byte, off int64) (int, error) {
	n, err := h.Handle.WriteAt(p, off)
	h.fs.written.Add(int64(n))
	return n, err
}

// echo is any module: it repeats a little of its input, on its standard error.
type echo struct{}

func (echo) Tools() ([]string, error) { return []string{"echo"}, nil }

func (echo) Run(_ context.Context, _ *Broker, _ wire.Command, stdin io.Reader, _, stderr io.Writer) (int, error) {
	_, err := io.CopyN(stderr, stdin, 8)
	return 0, err
}

// serveAnything plays a worker's side of a job, and checks all that must hold whatever that says.
func serveAnything(t *testing.T, all *vfs.Workspaces, said []byte, readOnly, script bool) {
	w := must(all.Create("w", vfs.Tree{}, nil))
	defer func() { check(all.Drop("w")) }()
	check(errors.Join(w.Mkdir("d", 0o755), w.WriteFile("d/f", []byte("text"), 0o644), w.Symlink("/d/f", "/tmp/l")))
	before := must(w.Tree("/"))

	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	var output, replies bytes.Buffer
	fsys, limits := &counted{TreeFS: w.Unwrap().(vfs.TreeFS)}, Limits{OpenFiles: 8, Output: 16, Written: 32, Created: 4}
	config := Config{FS: fsys, ReadOnly: readOnly, Stdin: strings.NewReader("input"), Stdout: &output, Stderr: &output, Limits: limits}
	if script {
		config.Commands = echo{}
	}
	b := must(New(ctx, stop, config))
	gone := make(chan struct{})
	close(gone)
	result, _ := b.Serve(wire.NewConn(bytes.NewReader(said), &replies), gone)
	for _, task := range b.tasks.all {
		if task != nil {
			finish(t, task)
		}
	}
	open := fsys.open.Load()
	b.Close()

	after := must(w.Tree("/"))
	made := after.Usage().Files + after.Usage().Dirs - before.Usage().Files - before.Usage().Dirs
	const fromScratch = 1 // the symlink can be moved in
	if open > limits.OpenFiles || output.Len() > int(limits.Output) || fsys.written.Load() > limits.Written || made > limits.Created+fromScratch {
		t.Errorf("%d open, %d printed, %d written, %d made", open, output.Len(), fsys.written.Load(), made)
	}
	changed := after.Version() != before.Version() || must(after.Files().Stat("/")) != must(before.Files().Stat("/"))
	if fsys.open.Load() != 0 || readOnly && changed || len(result.Cause) > 16<<10 {
		t.Errorf("%d left open; changed: %v; a cause of %d bytes", fsys.open.Load(), changed, len(result.Cause))
	}
	checkReplies(t, wire.NewConn(bytes.NewReader(said), nil), wire.NewConn(&replies, nil))
}

// finish gives a task no input, and takes its events until it has ended.
func finish(t *testing.T, task *task) {
	for {
		select {
		case event := <-task.events:
			checkEvent(t, &event)
		case task.input <- nil:
		case <-task.done:
			return
		}
	}
}

// checkEvent reads findings as a worker does, which would panic at one that is not whole.
func checkEvent(t *testing.T, event *wire.Message) {
	for rest, last := event.Data, -1; event.Other == wire.Printed && len(rest) > 0; {
		var f wire.Finding
		if f, rest = wire.CutFinding(rest); f.File <= last {
			t.Errorf("the file %d comes after %d", f.File, last)
		}
		for last = f.File; len(f.Lines) > 0; {
			_, _, f.Lines = wire.CutLine(f.Lines)
		}
	}
}

// checkReplies expects one for each request that has one, and which a worker can read.
func checkReplies(t *testing.T, requests, replies *wire.Conn) {
	for {
		reply, err := replies.Expect(wire.Reply)
		if err != nil {
			if !errors.Is(err, io.EOF) {
				t.Errorf("a reply: %v", err)
			}
			return
		}
		request := must(requests.Receive())
		for request.Op == wire.Output || request.Op == wire.Close {
			request = must(requests.Receive())
		}
		switch {
		case reply.Errno != 0:
		case request.Op == wire.Next:
			checkEvent(t, reply)
		case request.Op == wire.Scan:
			for rest := reply.Data; len(rest) > 0; {
				_, _, rest = wire.CutListing(rest)
			}
		case request.Op == wire.Search:
			q, _ := wire.QueryOf(request)
			if again, ok := wire.QueryOf(new(q.Message())); !ok || !reflect.DeepEqual(again, q) {
				t.Errorf("%+v comes back as %+v", q, again)
			}
		case request.Op == wire.Open || request.Op == wire.Read || request.Op == wire.Input:
			if int64(len(reply.Data)) > max(request.Count, 0) {
				t.Errorf("%d bytes for %+v", len(reply.Data), request)
			}
		}
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// babble returns messages that are well formed, and otherwise make no sense.
func babble(r *rand.Rand, n int, script bool) []byte {
	last := wire.Link
	if script {
		last = wire.Stop
	}
	path := func() string {
		return pick(r, "", ".", "..", "/", "d", "d/f", "d/../..", "n", "m", "d/n", "tmp", "tmp/l", "tmp/n", ".cairn", "dev/null", "n/", "\x00")
	}
	number := func() int64 {
		return pick[int64](r, 0, 1, 2, 100, -1, 1<<20, 1<<20+1, 1<<44, math.MaxInt64, math.MinInt64)
	}
	handle := func() uint32 { return pick[uint32](r, 0, 0, 0, 1, 1, 2, 3, 32, math.MaxUint32) }
	messages := make([]wire.Message, n)
	for i := range messages {
		m := wire.Message{
			Op: wire.Output + wire.Op(r.IntN(int(last-wire.Output+1))), Flag: r.Uint32() & r.Uint32(), Handle: handle(), Other: handle(),
			Offset: number(), Count: number(), Stat: wire.FileStat{ModTime: r.Uint64()}, Path: path(), OtherPath: path(), Data: make([]byte, r.IntN(9)),
		}
		switch {
		case m.Op == wire.Output:
			m.Handle = 1 // any other but 2 ends the job
		case m.Op == wire.Search:
			q := wire.Query{Texts: []string{"ex", "y"}, IgnoreCase: r.IntN(2) == 0, Files: []wire.QueryFile{{Path: path()}, {Path: "/d/f", Size: 4}}}
			m = q.Message()
		case m.Op == wire.Spawn:
			m = *wire.Pack(wire.Spawn, wire.Command{Tool: "echo", Args: [][]byte{m.Data}})
		case r.IntN(5) == 0:
			m.Op, m.Handle, m.Count, m.Flag = wire.Open, wire.Root, 2, m.Flag|pick[uint32](r, wire.FlagRead, wire.FlagWrite|wire.FlagCreate)
		}
		messages[i] = m
	}
	return encode(append(messages, *wire.Result{Outcome: wire.Trapped, Cause: "cause"}.Message())...)
}

func TestRandomRequests(t *testing.T) {
	all := newWorkspaces(t)
	for seed := range uint64(480) {
		script := seed >= 400
		serveAnything(t, all, babble(rand.New(rand.NewPCG(seed, 0)), 150, script), seed%2 == 0, script)
	}
}

func FuzzServe(f *testing.F) {
	for seed := range uint64(40) {
		f.Add(babble(rand.New(rand.NewPCG(seed, 1)), 8, seed >= 16), seed%2 == 0, seed >= 16)
	}
	f.Add(bytes.Repeat([]byte{0xff}, 200), false, false)
	s, runs := must(store.OpenMemory(nil)), 0
	defer func() { check(s.Close()) }()
	all := vfs.NewWorkspaces(s, nil)
	f.Fuzz(func(t *testing.T, said []byte, readOnly, script bool) {
		if runs++; runs%1000 == 0 { // nothing collects what the runs leave
			check(s.Close())
			s = must(store.OpenMemory(nil))
			all = vfs.NewWorkspaces(s, nil)
		}
		serveAnything(t, all, said, readOnly, script)
	})
}
