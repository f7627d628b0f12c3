package broker

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/wire"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newWorkspaces(t testing.TB) *vfs.Workspaces {
	s := must(store.OpenMemory(nil))
	t.Cleanup(func() { check(s.Close()) })
	return vfs.NewWorkspaces(s, nil)
}

func encode(messages ...wire.Message) []byte {
	var stream bytes.Buffer
	conn := wire.NewConn(nil, &stream)
	for i := range messages {
		check(conn.Send(&messages[i]))
	}
	return stream.Bytes()
}

func TestWhatNoWorkerSaysEndsTheJob(t *testing.T) {
	for what, said := range map[string][]byte{
		"a huge message":     bytes.Repeat([]byte{0xff}, 200),
		"a parent's message": encode(wire.Message{Op: wire.Start}),
		"another stream":     encode(wire.Message{Op: wire.Output}),
		"an unknown outcome": encode(wire.Message{Op: wire.Done, Flag: 99}),
	} {
		b := must(New(t.Context(), nil, Config{}))
		if _, err := b.Serve(wire.NewConn(bytes.NewReader(said), io.Discard), nil); !errors.Is(err, wire.ErrProtocol) {
			t.Errorf("%s: %v", what, err)
		}
	}
}

// failing has a disk that is full.
type failing struct{ vfs.FS }

func (failing) Mkdir(vfs.Handle, string, fs.FileMode) error {
	return &fs.PathError{Op: "write", Path: "disk", Err: syscall.ENOSPC}
}

func TestTheFilesystemsErrnoReachesTheGuest(t *testing.T) {
	w := must(newWorkspaces(t).Create("w", vfs.Tree{}, nil))
	b := must(New(t.Context(), nil, Config{FS: failing{w.Unwrap()}, Limits: Limits{Created: 1}}))
	defer b.Close()
	if reply := must(b.Call(&wire.Message{Op: wire.Mkdir, Path: "d"})); reply.Errno != 51 || b.Exceeded() != nil {
		t.Errorf("%v, %v", reply.Errno, b.Exceeded())
	}
}

func TestWhatCostsTheStoreMoreThanItsBytesIsCounted(t *testing.T) {
	w := must(newWorkspaces(t).Create("w", vfs.Tree{}, nil))
	for what, request := range map[string]func(i int) wire.Message{
		"scattered bytes": func(i int) wire.Message {
			return wire.Message{Op: wire.Write, Handle: 1, Offset: int64(i) << 14, Data: []byte{1}}
		},
		"syncs": func(int) wire.Message { return wire.Message{Op: wire.Sync, Handle: 1} },
		"symlinks": func(i int) wire.Message {
			return wire.Message{Op: wire.Symlink, Path: strconv.Itoa(i), OtherPath: strings.Repeat("x", 4000)}
		},
	} {
		b := must(New(t.Context(), func(error) {}, Config{FS: w.Unwrap(), Limits: Limits{OpenFiles: 8, Written: 1000, Created: 1000}}))
		must(b.Call(&wire.Message{Op: wire.Open, Path: "f", Flag: wire.FlagCreate | wire.FlagWrite}))
		for i := range 500 {
			must(b.Call(new(request(i))))
		}
		if b.Close(); !errors.Is(b.Exceeded(), ErrWritten) {
			t.Errorf("%s: %v", what, b.Exceeded())
		}
	}
}

func TestALoanEndsEvenIfAWriteLeavesNoSign(t *testing.T) {
	w := must(newWorkspaces(t).Create("w", vfs.Tree{}, nil))
	check(w.WriteFile("f", []byte("old"), 0o644))
	b := must(New(t.Context(), nil, Config{FS: w.Unwrap(), Limits: Limits{OpenFiles: 8}}))
	defer b.Close()
	handle := must(b.Call(&wire.Message{Op: wire.Open, Path: "f", Flag: wire.FlagRead, Count: 10})).Handle
	if stale := must(b.Call(&wire.Message{Op: wire.Wait, Count: int64(2 * maxLoanAge)})).Stale; stale != 1<<handle {
		t.Errorf("recalled %b", stale)
	}
}
