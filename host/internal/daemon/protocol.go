// Package daemon carries a command from its client to the process that holds the store.
//
// The client sends a Request, and the server a greeting; every version understands those two. Then the
// server asks the client for each read and write of its streams, and waits for the answer, so they block
// and fail as they would in place, and no input is taken that a verb did not ask for.
package daemon

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"slices"
	"sync"
	"syscall"
)

// protocol changes with anything that follows the greeting.
const protocol = 1

const (
	maxRequest = 16 << 20 // it has a whole command line and environment
	maxPiece   = 1 << 20  // of a stream, and in any other frame
)

// Text is any bytes. JSON would alter a string that is not UTF-8.
type Text string

// MarshalText implements [encoding.TextMarshaler].
func (t Text) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(t)), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Text) UnmarshalText(text []byte) error {
	plain, err := base64.StdEncoding.AppendDecode(nil, text)
	*t = Text(plain)
	return err
}

// Request is a command, and all that it may know of its client's process.
type Request struct {
	Protocol int    `json:"protocol"`
	Version  string `json:"version"`
	// Replace asks a store process of another version, or another sandbox, to make way, if it has no work.
	Replace bool `json:"replace,omitzero"`
	// Stop asks it to end. Without Force, one of another version ends only if it has no work.
	Stop  bool `json:"stop,omitzero"`
	Force bool `json:"force,omitzero"`

	Args  []Text       `json:"args"`
	Env   []Text       `json:"env"`
	Dir   Text         `json:"dir"`
	Umask *fs.FileMode `json:"umask"`

	Terminals    [3]bool `json:"terminals"`
	StdoutIsFile bool    `json:"stdout_is_file"`
	StdinIsNull  bool    `json:"stdin_is_null,omitzero"`
}

type greeting struct {
	PID     int    `json:"pid"`
	Leaving bool   `json:"leaving,omitzero"` // nothing was done; there will be room for a new server
	Refusal string `json:"refusal,omitzero"`
	Notice  string `json:"notice,omitzero"`
}

// Signal is why a command's context ended, in the client and in the server alike.
type Signal syscall.Signal

func (s Signal) Error() string { return "stopped by a signal (" + syscall.Signal(s).String() + ")" }

// A frame is its kind, a number, the size of its data, and that data.
//
// The first three kinds are the streams. From the server, the number is how much input is wanted, or the
// data is output. From the client, the number is 0 and the data is the input, or see failure.
const (
	frameStdin = iota
	frameStdout
	frameStderr
	frameJSON
	frameSignal // from the client, by number
	frameExit   // from the server, with the status
)

// Numbers in an answer, besides an errno.
const (
	answerEOF   = -1
	answerOther = -2
)

type frame struct {
	kind   byte
	number int32
	data   []byte
}

// answer returns the frame that reports how an operation on a stream ended.
func answer(stream byte, data []byte, err error) frame {
	switch errno, isErrno := errors.AsType[syscall.Errno](err); {
	case err == nil || len(data) > 0:
		return frame{stream, 0, data}
	case errors.Is(err, io.EOF):
		return frame{stream, answerEOF, nil}
	case isErrno:
		return frame{stream, int32(errno), []byte(err.Error())}
	}
	return frame{stream, answerOther, []byte(err.Error())}
}

// failure returns the error that an answer reports.
func (f frame) failure() error {
	switch f.number {
	case 0:
		return nil
	case answerEOF:
		return io.EOF
	case answerOther:
		return errors.New(string(f.data))
	}
	return streamError{string(f.data), syscall.Errno(f.number)}
}

type streamError struct {
	text  string
	errno syscall.Errno
}

func (e streamError) Error() string { return e.text }
func (e streamError) Unwrap() error { return e.errno }

// A link is a connection that any goroutine may send on, and one receives from.
type link struct {
	conn    net.Conn
	sending sync.Mutex
	// Each stream has one operation under way at most, so its data lasts until that is answered.
	buffers [frameExit + 1][]byte
}

func (l *link) send(f frame) error {
	head := binary.LittleEndian.AppendUint32([]byte{f.kind}, uint32(f.number))
	buffers := net.Buffers{binary.LittleEndian.AppendUint32(head, uint32(len(f.data))), f.data}
	l.sending.Lock()
	defer l.sending.Unlock()
	_, err := buffers.WriteTo(l.conn)
	return err
}

func (l *link) receive() (f frame, err error) {
	var head [9]byte
	if _, err := io.ReadFull(l.conn, head[:]); err != nil {
		return f, err
	}
	f.kind, f.number = head[0], int32(binary.LittleEndian.Uint32(head[1:]))
	size := binary.LittleEndian.Uint32(head[5:])
	if f.kind > frameExit || size > maxRequest || size > maxPiece && f.kind != frameJSON {
		return f, fmt.Errorf("a message of kind %d and %d bytes is not of this protocol", f.kind, size)
	}
	f.data = slices.Grow(l.buffers[f.kind][:0], int(size))[:size]
	l.buffers[f.kind] = f.data
	_, err = io.ReadFull(l.conn, f.data)
	return f, err
}

func (l *link) sendJSON(v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return l.send(frame{kind: frameJSON, data: data})
}

func (l *link) receiveJSON(v any) error {
	f, err := l.receive()
	if err != nil {
		return err
	} else if f.kind != frameJSON {
		return fmt.Errorf("a message of kind %d came before the greeting", f.kind)
	}
	return json.Unmarshal(f.data, v)
}
