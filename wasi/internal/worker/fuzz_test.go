package worker

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tetratelabs/wazero"

	"github.com/cairn/cairn/wasi/internal/broker"
	"github.com/cairn/cairn/wasi/internal/engine"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// FuzzLoad takes the bytes for all that the parent reads before a job: a module, a worker's messages, and its last words.
func FuzzLoad(f *testing.F) {
	hello := &wire.Message{Op: wire.Hello, Count: wire.Version}
	for _, messages := range [][]*wire.Message{
		{hello, wire.Result{Heavy: true}.Message()},
		{hello, wire.Result{Outcome: wire.Refused, Status: -1, Cause: strings.Repeat("é", 3000)}.Message()},
		{hello, {Op: wire.Done, Flag: 99}},
		{hello, {Op: wire.Rename, Handle: 1, Other: 2, Path: "a", OtherPath: "b", Data: []byte("c"), Stat: wire.FileStat{Type: 4, Perm: 5, Size: 6}}},
		{{Op: wire.Hello, Count: wire.Version + 1}},
		{hello},
	} {
		var said bytes.Buffer
		for _, m := range messages {
			_ = wire.NewConn(nil, &said).Send(m)
		}
		f.Add(said.Bytes())
	}
	f.Add([]byte("\x00asm\x0d\x00\x01\x00"))
	f.Add([]byte("usage: program\n\x00fatal error: out of memory"))
	compiler := wazero.NewRuntimeWithConfig(f.Context(), wazero.NewRuntimeConfigInterpreter())

	f.Fuzz(func(t *testing.T, said []byte) {
		// Any message has one spelling.
		var again bytes.Buffer
		var first []wire.Message
		for conn := wire.NewConn(bytes.NewReader(said), &again); ; {
			m, err := conn.Receive()
			if err != nil {
				if !bytes.HasPrefix(said, again.Bytes()) || errors.Is(err, io.EOF) != (again.Len() == len(said)) {
					t.Fatalf("the messages are written again as %x, and end with %v", again.Bytes(), err)
				}
				break
			}
			first = append(first, *m)
			_ = conn.Send(m)
		}

		result, err := load(wire.NewConn(bytes.NewReader(said), io.Discard), wire.Loading{Size: 1}, []byte{0})
		honest := len(first) >= 2 && first[0].Op == wire.Hello && first[0].Count == wire.Version &&
			first[1].Op == wire.Done && first[1].Flag <= uint32(wire.Failed)
		_, lost := errors.AsType[*broker.LostError](err)
		switch back, _ := wire.ResultOf(result.Message()); {
		case honest != (err == nil):
			t.Errorf("got %+v and %v for %+v", result, err, first)
		case err != nil && !lost && !errors.Is(err, errNoHello) && !errors.Is(err, ErrFailed) && !errors.Is(err, wire.ErrProtocol):
			t.Errorf("%v would not be laid to the worker", err)
		case back != result || len(result.Cause) > 4<<10 || !utf8.ValidString(result.Cause):
			t.Errorf("%+v comes back as %+v", result, back)
		}

		var words lastWords
		_, _ = words.Write(said[:len(said)/2])
		_, _ = words.Write(said[len(said)/2:])
		if own := said[bytes.LastIndexByte(said, 0)+1:]; !bytes.Equal(words, own[:min(len(own), maxLastWords)]) {
			t.Errorf("its last words are %q", words)
		}

		if refusal := engine.CheckHeader(said); refusal != nil { // past the header, wazero is only safe in a worker
			if _, err := compiler.CompileModule(t.Context(), said); err == nil {
				t.Errorf("wazero takes what is refused: %v", refusal)
			}
		}
	})
}
