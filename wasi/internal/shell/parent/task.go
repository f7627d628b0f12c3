package parent

import (
	"context"
	"strings"
	"time"

	"github.com/cairn/cairn/wasi/internal/wire"
)

// Task is work that goes on in the parent: a module or a search.
type Task struct {
	c       *Client
	handle  uint32
	changes bool
	data    []byte
}

// Spawn starts a module. It waits while the script has as many tasks as it may.
func (c *Client) Spawn(ctx context.Context, command wire.Command) (*Task, error) {
	select {
	case c.tasks <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	t := &Task{c: c, changes: true}
	if err := c.call(*wire.Pack(wire.Spawn, command), func(m *wire.Message) { t.handle = m.Handle }); err != nil {
		<-c.tasks
		return nil, err
	}
	return t, nil
}

// Next waits for an event. Its data is good until the next call.
func (t *Task) Next(ctx context.Context) (event wire.Event, count int, data []byte, err error) {
	err = t.c.poll(ctx, func(wait time.Duration) error {
		return t.c.call(wire.Message{Op: wire.Next, Handle: t.handle, Count: int64(wait)}, func(m *wire.Message) {
			event, count, t.data = m.Other, int(m.Count), append(t.data[:0], m.Data...)
		})
	})
	if t.changes {
		t.c.changes.Add(1)
	}
	return event, count, t.data, err
}

// Feed answers WantsInput.
func (t *Task) Feed(data []byte) error {
	return t.c.call(wire.Message{Op: wire.Feed, Handle: t.handle, Data: data}, nil)
}

// Stop ends the task if it has not ended, and must be called once.
func (t *Task) Stop() {
	_ = t.c.call(wire.Message{Op: wire.Stop, Handle: t.handle}, nil) // fails only if the job is over
	<-t.c.tasks
}

// Tools returns the names of the store's tools.
func (c *Client) Tools() (names []string, err error) {
	err = c.call(wire.Message{Op: wire.Tools}, func(m *wire.Message) {
		names = strings.FieldsFunc(string(m.Data), func(r rune) bool { return r == 0 })
	})
	return names, err
}
