package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"

	"github.com/cairn/cairn/vfs/internal/filter"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A scan is the search of one file. Its blocks are matched on every core, and then gone through in
// order for numbers, context and counts.
type scan struct {
	*grep
	target
	ctx   context.Context
	emit  func(Line) bool
	flush func() bool

	number   int64  // of the last line gone past
	selected int64  // lines so far
	after    int    // lines of context still owed
	before   []Line // the last lines gone past and not emitted
	held     int    // bytes in before
	quiet    bool   // the file is binary from here on
	done     bool
}

func (s *scan) run() (err error) {
	content := contentOf(s.file)
	form, ranges, isNarrow := s.narrow(content, s.named)
	isSmall := s.size <= maxPlannedEarly
	if form == filter.Unknown && isSmall { // first, so that what its filters rule out is not decoded again
		s.learn(s.ctx, content)
		form, ranges, isNarrow = s.narrow(content, s.named)
	}
	stopped := false
	if isNarrow {
		err = s.searchRanges(content, ranges)
	} else {
		lr := newLineReader(s.ctx, io.NewSectionReader(s.file, 0, math.MaxInt64), s.named, s.grep)
		err = s.search(lr)
		stopped = lr.binary && !s.named && !s.done
	}
	switch {
	case err != nil:
		return err
	case s.selected == 0:
	case s.Count && !stopped:
		s.emit(Line{Path: s.path, Count: s.selected})
	case !s.Count && stopped:
		s.emit(Line{Path: s.path, Binary: true, Cut: true})
	}
	if form == filter.Unknown && !isSmall && !s.done { // or it would read far more than the search did
		s.learn(s.ctx, content)
	}
	return nil
}

func (s *scan) searchRanges(content tree.Stored, ranges []filter.Range) error {
	from, c, _ := content.Parts()
	from = from.Passing()
	for _, part := range ranges {
		r := tree.NewRange(from, c, part.Start, part.End)
		lr := newLineReader(s.ctx, r, s.named, s.grep)
		lr.started, lr.isText, lr.decoding = part.Start > 0, true, Decoding{}
		s.number, s.size = part.Line, part.End-part.Start
		err := s.search(lr)
		if r.Release(); err != nil || s.done {
			return err
		}
	}
	return nil
}

func (s *scan) search(lr *lineReader) error {
	type pending struct {
		*block
		binary bool
	}
	var queue []pending
	for more := true; !s.done && (more || len(queue) > 0); {
		if more && len(queue) <= runtime.GOMAXPROCS(0) {
			b := lr.next()
			if more = b != nil; !more {
				continue
			}
			queue = append(queue, pending{b, lr.binary && s.named})
			switch {
			case b.cut:
			case s.size > 4*blockSize:
				b.matched.Go(func() { s.matcher.match(s.ctx, b) })
				continue
			default:
				s.matcher.match(s.ctx, b)
			}
		}
		b := queue[0]
		if b.matched.Wait(); s.ctx.Err() != nil { // its hits may be only some
			s.done, lr.err = true, context.Cause(s.ctx)
		}
		s.quiet = b.binary
		s.report(b.block)
		b.release()
		if queue = queue[1:]; s.size > 4*blockSize && !s.flush() { // the next match may be long in coming
			s.done = true
		}
	}
	for _, b := range queue {
		b.release()
	}
	if lr.err != nil && !errors.Is(lr.err, io.EOF) {
		return lr.err
	}
	return nil
}

func (s *scan) report(b *block) {
	pos := 0
	for i := 0; i <= len(b.hits) && !s.done; i++ {
		hit := len(b.data)
		if i < len(b.hits) {
			hit = int(b.hits[i])
		}
		s.lines(b, b.data[pos:hit], s.Invert)
		pos = min(lineEnd(b.data, hit)+1, len(b.data))
		s.lines(b, b.data[hit:pos], !s.Invert)
	}
}

func (s *scan) full() bool { return s.MaxCount > 0 && s.selected >= int64(s.MaxCount) }

// lines goes past a run of lines that are all selected, or all not.
func (s *scan) lines(b *block, data []byte, selected bool) {
	for len(data) > 0 && !s.done {
		if !selected && s.after == 0 {
			data = s.skip(data)
		}
		if len(data) == 0 {
			return
		}
		end := lineEnd(data, 0)
		s.number++
		s.line(s.matcher.trim(data[:end]), b.cut, selected && !s.full())
		s.done = s.done || s.full() && s.after == 0
		data = data[min(end+1, len(data)):]
	}
}

// skip goes past the lines that cannot be context for a later one.
func (s *scan) skip(data []byte) []byte {
	keep := len(data)
	for n := 0; n < s.Before && keep > 0; n++ {
		keep = bytes.LastIndexByte(data[:keep-1], '\n') + 1
	}
	if s.number += int64(bytes.Count(data[:keep], []byte{'\n'})); keep > 0 && data[keep-1] != '\n' {
		s.number++
	}
	return data[keep:]
}

func (s *scan) line(text []byte, cut, selected bool) {
	if selected {
		s.selected++
	}
	if s.Count {
		return
	}
	line := Line{Path: s.path, Number: s.number, Text: string(text), Context: !selected, Cut: cut}
	switch {
	case s.quiet:
		if s.after = 0; selected {
			s.emit(Line{Path: s.path, Binary: true})
			s.done = true
		}
	case selected:
		if s.Spans && !s.Invert && len(text) <= maxEarlySpans {
			line.Spans = s.matcher.spans(text)
		} else if s.FirstSpan && !s.Spans && !s.Invert {
			line.Spans = s.matcher.firstSpan(s.ctx, text)
		}
		for _, l := range append(s.before, line) {
			s.done = s.done || !s.emit(l)
		}
		s.before, s.held, s.after = slices.Delete(s.before, 0, len(s.before)), 0, s.After
	case s.after > 0:
		s.after--
		s.done = !s.emit(line)
	default:
		s.before, s.held = append(s.before, line), s.held+len(text)
		for len(s.before) > s.Before || s.held > 2*MaxLine {
			s.held -= len(s.before[0].Text)
			s.before[0], s.before = Line{}, s.before[1:]
		}
	}
}
