package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/internal/jsonlimit"
	"github.com/cairn/cairn/host/internal/mcpserver"
)

const maxPending = 64 // past this, no more is read until one is answered

// serve runs one session. Its reader is left running until ctx ends.
func serve(ctx context.Context, server *sdk.Server, in io.Reader, out io.Writer) error {
	c := &streams{ctx: ctx, out: out, messages: make(chan jsonrpc.Message), pending: map[jsonrpc.ID]bool{}, answered: make(chan struct{}, 1)}
	go c.receive(bufio.NewReaderSize(in, 64<<10))
	err := server.Run(ctx, c)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cmp.Or(context.Cause(ctx), err)
}

// streams is a transport of a message a line. The library's own ends the session at a line that is not JSON, and
// drops the calls in progress when its input ends.
type streams struct {
	ctx      context.Context
	messages chan jsonrpc.Message
	ended    error // set before messages is closed
	answered chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[jsonrpc.ID]bool
}

func (s *streams) Connect(context.Context) (sdk.Connection, error) { return s, nil }
func (s *streams) SessionID() string                               { return "" }
func (s *streams) Close() error                                    { return nil }

func (s *streams) receive(in *bufio.Reader) {
	defer close(s.messages)
	for s.ended == nil {
		var line []byte
		line, s.ended = readLine(in)
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			s.deliver(line)
		}
		s.waitUntil(maxPending - 1)
		s.ended = cmp.Or(s.ended, s.ctx.Err())
	}
	if errors.Is(s.ended, io.EOF) {
		s.waitUntil(0)
	}
}

// readLine keeps only a little more than the limit of a line that is over it.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = in.ReadSlice('\n'); len(line) <= mcpserver.MaxMessage {
			line = append(line, part...)
		}
	}
	return line, err
}

func (s *streams) deliver(line []byte) {
	if len(line) > mcpserver.MaxMessage {
		s.refuse(line, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a message may be %d MiB", agent.MaxArguments>>20))
		return
	}
	if !json.Valid(line) { // the library would pass over whatever follows a message
		s.refuse(nil, jsonrpc.CodeParseError, "this line is not JSON")
		return
	}
	if err := jsonlimit.Check(line); err != nil {
		s.refuse(line, jsonrpc.CodeInvalidRequest, err.Error())
		return
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		s.refuse(line, jsonrpc.CodeInvalidRequest, "this is not one JSON-RPC 2.0 message")
		return
	}
	if r, ok := message.(*jsonrpc.Request); ok && r.IsCall() {
		s.mu.Lock()
		s.pending[r.ID] = true
		s.mu.Unlock()
	}
	select {
	case s.messages <- message:
	case <-s.ctx.Done():
	}
}

// refuse answers with the message's id, if that comes before what is wrong with it.
func (s *streams) refuse(line []byte, code int, why string) {
	var id json.RawMessage
	d := json.NewDecoder(bytes.NewReader(line))
	if open, _ := d.Token(); open == json.Delim('{') {
		for key, err := d.Token(); err == nil && id == nil; key, err = d.Token() {
			var value json.RawMessage
			if d.Decode(&value) == nil && key == "id" {
				id = value
			}
		}
	}
	reply, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": map[string]any{"code": code, "message": why}})
	_ = s.send(reply) // the next answer will fail too
}

func (s *streams) waitUntil(most int) {
	for s.ctx.Err() == nil {
		s.mu.Lock()
		n := len(s.pending)
		s.mu.Unlock()
		if n <= most {
			return
		}
		select {
		case <-s.answered:
		case <-s.ctx.Done():
		}
	}
}

func (s *streams) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-s.messages:
		if !ok {
			return nil, s.ended
		}
		return message, nil
	case <-s.ctx.Done():
		return nil, io.EOF
	}
}

func (s *streams) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := encode(message)
	if err == nil {
		err = s.send(line)
	}
	if r, ok := message.(*jsonrpc.Response); ok {
		s.mu.Lock()
		delete(s.pending, r.ID)
		s.mu.Unlock()
		select {
		case s.answered <- struct{}{}:
		default:
		}
	}
	return err
}

// encode spares a result, which the library has just made, from being scanned again.
func encode(message jsonrpc.Message) ([]byte, error) {
	r, ok := message.(*jsonrpc.Response)
	if !ok || r.Error != nil || len(r.Result) == 0 {
		return jsonrpc.EncodeMessage(message)
	}
	id, err := json.Marshal(r.ID.Raw())
	return fmt.Appendf(make([]byte, 0, len(id)+len(r.Result)+40), `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, []byte(r.Result)), err
}

func (s *streams) send(line []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.out.Write(append(line, '\n'))
	return err
}
