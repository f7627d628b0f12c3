package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"time"
)

// ErrAbsent says that no server took the request, so nothing was done.
var ErrAbsent = errors.New("no process answers for the store")

// Streams are a command's own.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Client is a request that a server has taken.
type Client struct {
	link
	pid int
	// Notice is something that the user should know, or "".
	Notice string
}

// Dial sends a request to the server of a store.
func Dial(ctx context.Context, store string, request Request) (*Client, error) {
	var conn *net.UnixConn
	err := withAddress(store, func(addr *net.UnixAddr) (err error) {
		conn, err = net.DialUnix("unix", nil, addr)
		return err
	})
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("reach the store process of %s: %w; only the store's owner can", store, fs.ErrPermission)
	} else if err != nil {
		return nil, ErrAbsent
	}
	c := &Client{link: link{conn: conn}}
	if c.pid, err = checkPeer(conn); err == nil { // before it is sent the environment
		err = c.greet(ctx, request)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) greet(ctx context.Context, request Request) error {
	const patience = 15 * time.Second
	defer context.AfterFunc(ctx, func() { _ = c.conn.Close() })()
	request.Protocol = protocol
	var g greeting
	err := errors.Join(c.conn.SetDeadline(time.Now().Add(patience)), c.sendJSON(request), c.receiveJSON(&g), c.conn.SetDeadline(time.Time{}))
	switch c.pid, c.Notice = cmp.Or(g.PID, c.pid), g.Notice; {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the process that holds the store (pid %d) does not answer; if it is suspended, resume it, or else kill it", c.pid)
	case err != nil || g.Leaving: // a server does nothing until it has sent its greeting
		return ErrAbsent
	case g.Refusal != "":
		return errors.New(g.Refusal)
	}
	return nil
}

// Wait returns once a server that was asked to stop has ended.
func (c *Client) Wait(ctx context.Context) error {
	defer c.conn.Close()
	defer context.AfterFunc(ctx, func() { _ = c.conn.Close() })()
	if f, err := c.receive(); err == nil && f.failure() != nil {
		return fmt.Errorf("the store process has ended, without the changes that it could not commit: %w", f.failure())
	}
	return context.Cause(ctx)
}

// Relay lends the command its streams until it ends, and returns its exit status. If ctx ends with a
// [Signal], so does the command's. A call on a stream that blocks may outlast Relay.
func (c *Client) Relay(ctx context.Context, streams Streams) (status int, err error) {
	defer c.conn.Close()
	// If a send fails, so does the next receive.
	passOnSignal := func() {
		signal, _ := errors.AsType[Signal](context.Cause(ctx))
		_ = c.send(frame{kind: frameSignal, number: int32(signal)})
	}
	defer context.AfterFunc(ctx, passOnSignal)()
	var input []byte
	for {
		f, err := c.receive()
		switch {
		case err != nil:
			return 0, fmt.Errorf("the process that held the store (pid %d) ended in the middle of this command, which may or may not have taken effect; "+
				"all that earlier commands did is safe", c.pid)
		case f.kind == frameExit:
			return int(f.number), nil
		case f.kind == frameStdin:
			wanted := int(min(max(f.number, 0), maxPiece))
			input = slices.Grow(input[:0], wanted)[:wanted]
			go func(input []byte) {
				n, err := streams.Stdin.Read(input)
				if ctx.Err() != nil {
					passOnSignal() // ahead of the answer, which it may be the cause of
				}
				_ = c.send(answer(f.kind, input[:n], err))
			}(input)
		case f.kind <= frameStderr:
			go func() {
				_, err := [...]io.Writer{frameStdout: streams.Stdout, frameStderr: streams.Stderr}[f.kind].Write(f.data)
				_ = c.send(answer(f.kind, nil, err))
			}()
		}
	}
}
