package parent

import (
	"context"

	"github.com/cairn/cairn/wasi/internal/wire"
)

// Search is the parent's answer to a query, file by file. It cannot fail: of what it was not told, it is unsure.
type Search struct {
	task     *Task // nil once it has ended
	findings []byte
	complete bool
}

// Search starts one. It never waits for a task, and leaves half of them to modules: one that a later command of the
// pipeline needs must not be held by a search that is waiting for that command.
func (c *Client) Search(q *wire.Query) *Search {
	select {
	case c.tasks <- struct{}{}:
	default:
		return &Search{}
	}
	t := &Task{c: c}
	if len(c.tasks) > wire.MaxTasks/2 || c.call(q.Message(), func(m *wire.Message) { t.handle = m.Handle }) != nil {
		<-c.tasks
		return &Search{}
	}
	return &Search{task: t}
}

// Finding returns that of each of the query's files in turn. Its lines are good until the next call.
func (s *Search) Finding(ctx context.Context, file int) wire.Finding {
	for len(s.findings) == 0 && s.task != nil {
		if event, status, data, err := s.task.Next(ctx); err == nil && event == wire.Printed {
			s.findings = data
		} else {
			s.complete = err == nil && status == 0 && len(data) == 0
			s.Stop()
		}
	}
	if len(s.findings) > 0 {
		if f, rest := wire.CutFinding(s.findings); f.File == file {
			s.findings = rest
			return f
		}
	} else if !s.complete {
		return wire.Finding{File: file, Kind: wire.FoundUnsure}
	}
	return wire.Finding{File: file}
}

// Stop ends the search if it has not ended.
func (s *Search) Stop() {
	if s.task != nil {
		s.task.Stop()
		s.task = nil
	}
}
