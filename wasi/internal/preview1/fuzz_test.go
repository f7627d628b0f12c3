package preview1

import (
	"errors"
	"io"
	"math"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero/sys"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/broker"
	"github.com/cairn/cairn/wasi/internal/wire"
)

const guestSize = 256

// extremes are the parameters that a program's bytes from 248 up stand for. Any other stands for itself.
var extremes = [8]uint64{guestSize, wire.MaxPath + 1, math.MaxInt32, math.MaxUint32, vfs.MaxFileSize, math.MaxInt64, 1 << 63, math.MaxUint64}

// auditor checks a guest's requests on their way to a broker, and ends the job rather than sleep.
type auditor struct {
	*testing.T
	broker         *broker.Broker
	open, requests int
}

func (a *auditor) Call(m *wire.Message) (*wire.Message, error) {
	clean := path.Clean(m.Path) + "/"
	if a.requests++; a.requests > guestSize || len(m.Data) > wire.MaxData || strings.HasPrefix(clean, "/") || strings.HasPrefix(clean, "../") {
		a.Fatalf("request %d of one call is %+v", a.requests, m)
	} else if m.Op == wire.Wait && m.Count > 0 {
		return nil, errors.New("asleep")
	}
	reply, err := a.broker.Call(m)
	switch {
	case errors.Is(err, wire.ErrProtocol):
		a.Fatalf("%+v: %v", m, err)
	case m.Op == wire.Open && reply.Errno == 0:
		a.open++
	case m.Op == wire.Close:
		a.open--
	}
	return reply, err
}

// FuzzCalls runs programs in which a call is a byte for the function, and one for each parameter.
func FuzzCalls(f *testing.F) {
	call := func(name string, params ...byte) []byte {
		for i, function := range functions {
			if function.name == name && len(function.params) == len(params) {
				return append([]byte{byte(i)}, params...)
			}
		}
		panic(name)
	}
	// The paths "d/f", "d", "n" and "../x" are at 0, 0, 3 and 4; two iovecs at 8; and a subscription to the input at 24.
	mem := []byte("d/fn../x" + "\x80\x00\x00\x00\x03\x00\x00\x00\x90\x00\x00\x00\x10\x00\x00\x00" + "userdata\x01")
	open := call("path_open", 3, 1, 0, 3, 0, rightRead|rightWrite, 0, 0, 200)
	for _, program := range [][][]byte{
		{open, call("fd_read", 4, 8, 2, 200), call("fd_seek", 4, 1, 2, 200), call("fd_write", 4, 8, 2, 200), call("fd_close", 4)},
		{open, call("fd_pwrite", 4, 8, 2, 252, 200), call("fd_pread", 4, 8, 2, 253, 200), call("fd_allocate", 4, 253, 253), call("fd_filestat_get", 4, 128)},
		{open, call("fd_fdstat_set_flags", 4, flagAppend|flagSync), call("fd_renumber", 4, 1), call("fd_write", 1, 8, 2, 200), call("fd_tell", 1, 200)},
		{call("path_open", 3, 1, 0, 1, 2, 0, 0, 0, 200), call("fd_readdir", 4, 128, 60, 0, 200), call("path_filestat_get", 4, 0, 4, 4, 128)},
		{call("path_symlink", 4, 4, 3, 3, 1), call("path_readlink", 3, 3, 1, 128, 2, 200), call("path_rename", 3, 3, 1, 3, 0, 3), call("path_unlink_file", 3, 0, 3)},
		{call("path_link", 3, 0, 0, 3, 3, 3, 1), call("path_filestat_set_times", 3, 1, 3, 1, 255, 1, 5), call("path_create_directory", 3, 3, 1)},
		{call("fd_read", 0, 8, 2, 200), call("fd_write", 2, 8, 2, 251), call("fd_prestat_dir_name", 3, 128, 1), call("poll_oneoff", 24, 128, 2, 200)},
	} {
		f.Add(slices.Concat(program...), mem)
	}
	s, runs := must(store.OpenMemory(nil)), 0
	defer func() { must(0, s.Close()) }()
	all := vfs.NewWorkspaces(s, nil)

	f.Fuzz(func(t *testing.T, program, start []byte) {
		if runs++; runs%1000 == 0 { // nothing collects what the runs leave
			must(0, s.Close())
			s = must(store.OpenMemory(nil))
			all = vfs.NewWorkspaces(s, nil)
		}
		w := must(all.Create("w", vfs.Tree{}, nil))
		defer func() { must(0, all.Drop("w")) }()
		must(0, errors.Join(w.Mkdir("d", 0o755), w.WriteFile("d/f", []byte("some text"), 0o644)))
		b := must(broker.New(t.Context(), func(error) {}, broker.Config{
			FS: w.Unwrap(), Stdin: strings.NewReader("input"), Stdout: io.Discard,
			Limits: broker.Limits{OpenFiles: 8, Output: 1 << 12, Written: 1 << 12, Created: 8},
		}))
		defer b.Close()
		parent := &auditor{T: t, broker: b, open: 1}
		p, mem := NewProcess(parent, true), make(memory, guestSize)
		copy(mem, start)
		defer func() {
			r := recover()
			if _, exited := r.(*sys.ExitError); r != nil && !exited {
				panic(r)
			}
		}()
		for len(program) > 0 {
			function := functions[int(program[0])%len(functions)]
			a := make(args, len(function.params))
			if program = program[1:]; len(program) < len(a) {
				return
			}
			for i := range a {
				if a[i] = uint64(program[i]); a[i] >= 248 {
					a[i] = extremes[a[i]-248]
				}
			}
			program, parent.requests = program[len(a):], 0
			err, files := p.invoke(mem, function.call, a), 0
			for _, d := range p.fds {
				if d != nil && !d.isStream {
					files++
				}
				if d != nil && d.offset < 0 {
					t.Fatalf("%s%v leaves the offset %d", function.name, a, d.offset)
				}
			}
			if files != parent.open || wire.ErrnoOf(err) == wire.EIO {
				t.Fatalf("%s%v: %v, leaving %d descriptors for %d handles", function.name, a, err, files, parent.open)
			}
		}
	})
}
