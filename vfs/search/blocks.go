package search

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"golang.org/x/text/transform"
)

const (
	binaryWindow = 64 << 10
	blockSize    = 4 * binaryWindow
)

// A block is whole lines of a file, or the start of one line that is too long.
type block struct {
	data    []byte
	cut     bool
	hits    []int32
	matched sync.WaitGroup
}

var blocks = sync.Pool{New: func() any { return &block{data: make([]byte, 0, 2*blockSize)} }}

func (b *block) release() {
	b.matched.Wait()
	if cap(b.data) <= 4*blockSize {
		b.data, b.cut, b.hits = b.data[:0], false, b.hits[:0]
		blocks.Put(b)
	}
}

// A lineReader reads a file as UTF-8 in blocks.
type lineReader struct {
	ctx      context.Context
	r        io.Reader
	matcher  *matcher
	decoding Decoding
	named    bool // go on past a NUL, as if it were a newline

	isText  bool // it is known to have no NUL
	started bool
	rest    []byte // read, and in no block yet
	binary  bool
	err     error // io.EOF at the end
}

func newLineReader(ctx context.Context, r io.Reader, named bool, g *grep) *lineReader {
	return &lineReader{ctx: ctx, r: r, matcher: g.matcher, decoding: Decoding{Decoder: g.Decoder}, named: named}
}

// fill appends the next part of the file to buf.
func (lr *lineReader) fill(buf []byte) []byte {
	if lr.ctx.Err() != nil {
		lr.err = context.Cause(lr.ctx)
		return buf
	}
	size := blockSize
	if !lr.started && !lr.isText {
		size = binaryWindow // enough to pass over a binary file
	}
	buf = slices.Grow(buf, size)
	n, err := io.ReadFull(lr.r, buf[len(buf):len(buf)+size])
	if lr.err = err; err == io.ErrUnexpectedEOF {
		lr.err = io.EOF
	}
	fresh := buf[len(buf) : len(buf)+n]
	if !lr.started {
		lr.started = true
		if decoder := lr.decoding.decoderFor(fresh); decoder != nil {
			lr.r = transform.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(fresh)), lr.r), decoder)
			return lr.fill(buf)
		}
		if text, ok := bytes.CutPrefix(fresh, []byte("\ufeff")); ok {
			fresh = fresh[:copy(fresh, text)]
		}
	}
	nul := bytes.IndexByte(fresh, 0)
	if nul < 0 {
		return buf[:len(buf)+len(fresh)]
	}
	if lr.binary = true; lr.named {
		breakAtNULs(fresh[nul:])
		return buf[:len(buf)+len(fresh)]
	}
	lr.err = io.EOF
	return buf[:len(buf)+nul/binaryWindow*binaryWindow]
}

// breakAtNULs turns each into a newline, eight at a time in a hole.
func breakAtNULs(data []byte) {
	for ; len(data) > 0; data = data[min(8, len(data)):] {
		if len(data) >= 8 && word(data) == 0 {
			binary.LittleEndian.PutUint64(data, '\n'*0x0101010101010101)
			continue
		}
		for i, c := range data[:min(8, len(data))] {
			if c == 0 {
				data[i] = '\n'
			}
		}
	}
}

// next returns a block, or nil at the end or on an error.
func (lr *lineReader) next() *block {
	b := blocks.Get().(*block)
	b.data = append(b.data, lr.rest...)
	searched := 0 // bytes known to have no newline
	for lr.err == nil && len(b.data) <= MaxLine && (searched == 0 || bytes.IndexByte(b.data[searched-1:], '\n') < 0) {
		searched = len(b.data) + 1
		if b.data = lr.fill(b.data); len(b.data) < searched {
			searched = 0
		}
	}
	end := bytes.LastIndexByte(b.data, '\n') + 1
	if errors.Is(lr.err, io.EOF) && (!lr.binary || lr.named) {
		end = len(b.data)
	}
	if lineEnd(b.data, 0) > MaxLine {
		lr.longLine(b)
		return b
	}
	lr.rest, b.data = append(lr.rest[:0], b.data[end:]...), b.data[:end]
	if end == 0 {
		b.release()
		return nil
	}
	return b
}

// longLine matches the line that b starts with as a stream, and leaves its first part in b.
func (lr *lineReader) longLine(b *block) {
	lr.rest = append(lr.rest[:0], b.data...)
	b.data, b.cut = b.data[:MaxLine], true
	line := &lineStream{lr: lr, unread: lr.rest}
	var matched bool
	if m := lr.matcher; m.exact {
		matched = m.holds(line)
	} else {
		matched = m.re.MatchReader(runes{bufio.NewReaderSize(line, blockSize), lr.ctx})
	}
	_, _ = io.Copy(io.Discard, line) // lr has any error
	if lr.rest = line.unread; matched {
		b.hits = append(b.hits, 0)
	}
}

// lineStream reads up to the next newline.
type lineStream struct {
	lr     *lineReader
	unread []byte
	done   bool
}

func (s *lineStream) Read(p []byte) (int, error) {
	// Two bytes are kept in hand, to see a carriage return together with its newline.
	for !s.done && len(s.unread) < 2 && s.lr.err == nil {
		s.unread = s.lr.fill(append(s.lr.rest[:0], s.unread...))
	}
	if s.done {
		return 0, io.EOF
	}
	window := s.unread[:min(len(s.unread), len(p)+1)]
	if end := lineEnd(window, 0); end < len(window) || s.lr.err != nil && len(s.unread) <= len(p) {
		s.done, s.unread = true, s.unread[min(end+1, len(s.unread)):]
		return copy(p, s.lr.matcher.trim(window[:end])), io.EOF
	}
	n := copy(p, window[:len(window)-1])
	s.unread = s.unread[n:]
	return n, nil
}

// holds reports whether a stream holds the literal of an exact matcher.
func (m *matcher) holds(r io.Reader) bool {
	overlap := len(m.literals.texts[0]) - 1
	buf := make([]byte, overlap+blockSize)
	for kept := 0; ; {
		n, err := io.ReadFull(r, buf[kept:])
		if f := m.finder(buf[:kept+n]); f.find(0) < kept+n {
			return true
		}
		if err != nil {
			return false
		}
		kept = copy(buf, buf[len(buf)-overlap:])
	}
}
