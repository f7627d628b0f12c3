package search

import (
	"context"
	"io/fs"
	"sync"

	"github.com/cairn/cairn/vfs"
)

// A task is a run of files for one worker: enough of them to be worth handing over.
type task struct {
	files   []target
	size    int64
	results chan []Line
	err     error // set before results is closed
}

const (
	taskFiles   = 16
	taskBytes   = 512 << 10
	resultBytes = 128 << 10 // lines are passed on in batches of about this size
	resultLines = 256

	// A longer line's spans are found only as it is yielded: they can take many times its own memory.
	maxEarlySpans = 4 << 10
)

var batches = sync.Pool{New: func() any { return new([resultLines]Line) }}

// A target is an open file to search.
type target struct {
	file  vfs.Handle
	path  string
	size  int64
	named bool // by GrepQuery.Path
}

// run searches t's files and closes them.
func (g *grep) run(ctx context.Context, t *task) {
	defer close(t.results)
	var lines []Line
	size := 0
	flush := func() bool {
		ok := len(lines) == 0 || send(ctx, t.results, lines)
		lines, size = nil, 0
		return ok
	}
	emit := func(line Line) bool {
		if lines == nil {
			lines = batches.Get().(*[resultLines]Line)[:0]
		}
		lines = append(lines, line)
		size += 128 + len(line.Text) + 16*len(line.Spans)
		return size < resultBytes && len(lines) < resultLines || flush()
	}
	for _, f := range t.files {
		if t.err == nil {
			s := scan{grep: g, ctx: ctx, target: f, emit: emit, flush: flush}
			if err := s.run(); err != nil {
				t.err = &fs.PathError{Op: "grep", Path: f.path, Err: err}
			}
		}
		_ = f.file.Close() // it was only read
	}
	if !flush() {
		t.err = context.Cause(ctx)
	}
}
