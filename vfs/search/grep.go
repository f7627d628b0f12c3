package search

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/text/transform"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/filter"
	"github.com/cairn/cairn/vfs/internal/pattern"
)

// MaxLine is how many bytes of a line [Grep] returns. A longer one is still searched to its end.
const MaxLine = 4 << 20

const maxContext = 10_000

// GrepQuery says what Grep looks for, and where.
type GrepQuery struct {
	// Pattern is a regular expression in RE2 syntax, matched against each line. It may be up to 64 KiB.
	Pattern    string
	Literal    bool // Pattern is plain text
	IgnoreCase bool
	Word       bool // a match may not touch a letter, a digit or "_"
	Invert     bool // select the lines that do not match
	CRLF       bool // a carriage return at the end of a line is not part of it

	// Path is the file or directory to search. The default is "/".
	Path string
	// Globs choose files. One without a slash matches a name at any depth, and others a path from the
	// root. One that starts with "!" leaves out files and directories. The last to match decides.
	Globs []string
	// GitIgnore passes over .git and what .gitignore files ignore.
	GitIgnore bool
	// Unavailable, unless nil, is told of what cannot be listed or opened since its source is down, and the search
	// goes on. It is called on another goroutine, and not after the search has ended.
	Unavailable func(path string, err error)
	// Decoder, unless nil, is shown the start of each file that has no UTF-8 byte-order mark, and returns what
	// turns it into UTF-8, or nil for the default. It is called on several goroutines. It need not be shown a file that
	// is all UTF-8, with no mark of any kind, no NUL, and a newline in its first 8,000 bytes.
	Decoder func(start []byte) transform.Transformer

	MaxCount      int // selected lines in each file; 0 is no limit
	Before, After int // lines of context, up to 10,000 each
	// Spans asks for Line.Spans. Empty matches, and lines of context or selected by Invert, have none.
	Spans bool
	// FirstSpan asks for only the first of those, which in a long line costs far less. With Word it may take in
	// the characters around the word.
	FirstSpan bool
	// Count asks for one Line for each file that has any selected, with only Path and Count.
	// A file whose search ends at a NUL byte has no true count, and is left out.
	Count bool
}

// Line is a line that Grep found.
type Line struct {
	Path    string
	Number  int64    // from 1
	Text    string   // without its newline
	Spans   [][2]int // where in Text the matches are
	Context bool     // it is near a selected line, and is not one
	Cut     bool     // Text is the first MaxLine bytes
	Count   int64    // of the file's selected lines, with GrepQuery.Count
	// Binary stands in for the lines after a NUL byte. In the file that GrepQuery.Path names, it says that
	// one of them matches. With Cut, it says that a file's search ended there, after some had matched.
	Binary bool
}

// Grep yields the lines that match, searching on every core in bounded memory. An error is the last
// thing yielded.
//
// As in ripgrep, the search of a file ends at the first 64 KiB block that has a NUL byte, a byte-order
// mark is not part of the first line, and UTF-16 with such a mark is searched as text.
//
// A search leaves in the store a filter for each chunk that it had to read, by which later ones pass over most.
func Grep(ctx context.Context, files *vfs.Files, q GrepQuery) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		g, err := newGrep(files, q)
		if err != nil {
			yield(Line{}, err)
			return
		}
		defer g.close()
		ctx, cancel := context.WithCancel(ctx)
		var wg sync.WaitGroup
		defer wg.Wait()
		defer cancel()

		// Tasks go to the workers and to this loop in the same order, so the one that is awaited here
		// has always been started.
		workers := runtime.GOMAXPROCS(0)
		todo, inOrder := make(chan *task, 16*workers), make(chan *task, 16*workers)
		for range workers {
			wg.Go(func() {
				for t := range todo {
					g.run(ctx, t)
				}
			})
		}
		var walkErr error
		wg.Go(func() {
			defer close(inOrder)
			defer close(todo)
			walkErr = g.plan(ctx, func(t *task) bool {
				todo <- t // workers never stop taking
				return send(ctx, inOrder, t)
			})
		})
		for t := range inOrder {
			for lines := range t.results {
				for _, line := range lines {
					if q.Spans && !q.Invert && !line.Context && len(line.Text) > maxEarlySpans {
						line.Spans = g.matcher.spans([]byte(line.Text))
					}
					if !yield(line, nil) {
						return
					}
				}
				clear(lines)
				batches.Put((*[resultLines]Line)(lines[:resultLines]))
			}
			if t.err != nil {
				yield(Line{}, t.err)
				return
			}
		}
		if err := cmp.Or(context.Cause(ctx), walkErr); err != nil {
			yield(Line{}, err)
		}
	}
}

func send[T any](ctx context.Context, ch chan<- T, v T) bool {
	select {
	case ch <- v:
		return true
	case <-ctx.Done():
		return false
	}
}

type grep struct {
	GrepQuery
	files   *vfs.Files
	matcher *matcher
	globs   pattern.List

	trigrams *filter.Query
	filters  atomic.Pointer[storeFilters] // of the last file's store
	learned  atomic.Int64                 // bytes

	mu     sync.Mutex
	stores []*storeFilters
}

func newGrep(files *vfs.Files, q GrepQuery) (g *grep, err error) {
	switch {
	case q.MaxCount < 0:
		return nil, fmt.Errorf("%w: the count of lines is negative", fs.ErrInvalid)
	case min(q.Before, q.After) < 0 || max(q.Before, q.After) > maxContext:
		return nil, fmt.Errorf("%w: context may be 0 to %d lines", fs.ErrInvalid, maxContext)
	}
	if q.Count {
		q.Before, q.After = 0, 0
	}
	g = &grep{GrepQuery: q, files: files}
	if g.globs, err = pattern.Parse(q.Globs); err != nil {
		return nil, err
	}
	if g.matcher, err = newMatcher(&q); err != nil {
		return nil, err
	}
	g.trigrams = filter.NewQuery(g.matcher.parsed)
	return g, nil
}
