package daemon

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

// A tape is a connection that gives what it holds, and holds what it is given.
type tape struct {
	net.Conn
	data bytes.Buffer
}

func (t *tape) Read(p []byte) (int, error)  { return t.data.Read(p) }
func (t *tape) Write(p []byte) (int, error) { return t.data.Write(p) }

func newTape(data []byte) (*link, *bytes.Buffer) {
	t := new(tape)
	t.data.Write(data)
	return &link{conn: t}, &t.data
}

// FuzzProtocol takes its input as what a peer sent, as a command line, and as a command's streams.
func FuzzProtocol(f *testing.F) {
	l, sent := newTape(nil)
	request := Request{Protocol: protocol, Version: "v1", Args: []Text{"cat", "w", "\xff"}, Env: []Text{"A=b"}, Dir: "/", Terminals: [3]bool{true}}
	if err := errors.Join(l.sendJSON(request), l.send(answer(frameStdin, []byte("in"), nil)), l.send(answer(frameStdout, nil, syscall.EPIPE)),
		l.send(frame{kind: frameSignal, number: 2}), l.send(frame{kind: frameExit, number: 130})); err != nil {
		f.Fatal(err)
	}
	f.Add(sent.Bytes(), uint8(0))
	f.Add([]byte("GET / HTTP/1.1\r\n"), uint8(syscall.EISDIR))
	f.Add([]byte{frameStdin, 0, 0, 0, 0, 1, 0, 0x10, 0}, uint8(1))
	f.Add([]byte{frameJSON, 0, 0, 0, 0, 1, 0, 0, 1}, uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, errno uint8) {
		checkFrames(t, data)
		var r Request
		if l, _ := newTape(data); l.receiveJSON(&r) == nil {
			checkRequest(t, r)
		}
		checkRequest(t, Request{Args: []Text{Text(data), ""}, Env: []Text{Text(data)}, Dir: Text(data)})
		checkRelay(t, data, syscall.Errno(errno))
	})
}

func checkFrames(t *testing.T, data []byte) {
	from, _ := newTape(data)
	to, sent := newTape(nil)
	for f, err := from.receive(); err == nil; f, err = from.receive() {
		if err := to.send(f); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.HasPrefix(data, sent.Bytes()) {
		t.Errorf("its frames are sent on as %q", sent)
	}
	for kind, buffer := range from.buffers {
		if len(buffer) > maxRequest || len(buffer) > maxPiece && kind != frameJSON {
			t.Errorf("%d bytes were set aside for a frame of kind %d", len(buffer), kind)
		}
	}
}

func checkRequest(t *testing.T, want Request) {
	var got Request
	l, _ := newTape(nil)
	if err := errors.Join(l.sendJSON(want), l.receiveJSON(&got)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v arrives as %+v: %v", want, got, err)
	}
}

// checkRelay runs a command that copies its input, which ends with an errno, or for 0 as usual.
func checkRelay(t *testing.T, data []byte, errno syscall.Errno) {
	in, want := io.Reader(bytes.NewReader(data)), error(nil)
	if errno != 0 {
		in, want = io.MultiReader(in, iotest.ErrReader(errno)), errno
	}
	var got error
	s := &Server{ctx: t.Context(), working: 1, Config: Config{Run: func(_ context.Context, c Command) int {
		_, got = io.CopyBuffer(c.Stdout, c.Stdin, make([]byte, 1+len(data)/2))
		return int(errno)
	}}}
	ours, theirs := net.Pipe()
	s.commands.Add(1)
	go s.run(&link{conn: unbuffered{theirs}}, Command{})
	var out strings.Builder
	status, err := (&Client{link: link{conn: unbuffered{ours}}}).Relay(t.Context(), Streams{Stdin: in, Stdout: &out})
	if s.commands.Wait(); err != nil || status != int(errno) || out.String() != string(data) || !errors.Is(got, want) || s.working != 0 {
		t.Errorf("status %d, %v; the command met %v, and wrote %q", status, err, got, out.String())
	}
}

// unbuffered spares a pipe the empty writes that it would wait to have read.
type unbuffered struct{ net.Conn }

func (c unbuffered) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	return c.Conn.Write(p)
}
