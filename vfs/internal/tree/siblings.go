package tree

import (
	"sync"

	"github.com/cairn/cairn/store"
)

const (
	// A walk earns a point for each file that follows the last in its directory, and loses one for each move
	// to another directory.
	walkScore, maxScore = 2, 6

	aheadFiles     = 8
	aheadOfOneFile = 256 << 10
)

// Siblings notices files being opened in their directories' order, as by any program that reads a whole
// tree, and so knows which chunks will be wanted next. The zero value is ready, and it is safe for
// concurrent use.
type Siblings struct {
	mu    sync.Mutex
	dir   store.Digest
	last  string
	score int

	planned string // the last name that has been put in next
	ended   bool   // there are none after it
	next    []Entry
	done    int // the files of next that are decoded
	chunk   int // and the chunks of the one after those
}

// Opened is told of each file that is opened for reading, and the pages of its directory.
// With an empty name, it is told of a directory that is being listed.
func (s *Siblings) Opened(dir store.Digest, name string) {
	if !s.mu.TryLock() {
		return
	}
	defer s.mu.Unlock()
	if dir == s.dir && name >= s.last {
		s.score = min(s.score+min(len(name), 1), maxScore)
	} else {
		if s.score = max(s.score-1, 0); dir == s.dir {
			s.score = 0
		}
		s.dir, s.planned, s.ended, s.next, s.done, s.chunk = dir, "", false, nil, 0, 0
	}
	for s.last = name; len(s.next) > 0 && s.next[0].Name <= name; s.next = s.next[1:] {
		if s.done--; s.done < 0 {
			s.done, s.chunk = 0, 0
		}
	}
}

// Step decodes one more of those chunks, and reports whether there was one. Errors are left for reads to meet.
func (s *Siblings) Step(from *store.Store) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.score < walkScore || s.done >= aheadFiles {
		return false
	}
	if s.done == len(s.next) {
		s.plan(from)
		return s.done < len(s.next)
	}
	e := &s.next[s.done]
	chunks := []store.Chunk{e.top()}
	if e.Height > 0 {
		chunks, _, _, _ = e.leaf(from, 0)
	}
	var before int64
	for _, c := range chunks[:min(s.chunk, len(chunks))] {
		before += c.Size
	}
	if s.chunk < len(chunks) {
		from.Prefetch(chunks[s.chunk])
	}
	if s.chunk++; s.chunk >= len(chunks) || before >= aheadOfOneFile {
		s.done, s.chunk = s.done+1, 0
	}
	return true
}

func (s *Siblings) plan(from *store.Store) {
	if s.ended {
		return
	}
	looked := 0
	for e, err := range List(from, s.dir, max(s.planned, s.last)) {
		if err != nil {
			break
		}
		if s.planned = e.Name; e.Mode.IsRegular() && e.Inline == "" {
			s.next = append(s.next, *e)
		}
		if looked++; looked == 2*aheadFiles {
			return
		}
	}
	s.ended = true
}
