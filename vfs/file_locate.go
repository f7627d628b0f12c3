package vfs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// Position is a place in a file.
type Position struct {
	Offset int64
	Line   int64 // how many newlines come before it
}

// Locate returns where a line starts, counted from 0, or the position of an offset, whichever comes first. If the
// file ends before both, it returns the end. Give [math.MaxInt64] for the one that does not matter.
//
// With OpenFrozen in a workspace it reads one chunk, whatever the file's size. Otherwise it reads up to there.
func (f *File) Locate(ctx context.Context, limit Position) (at Position, err error) {
	if limit.Offset < 0 || limit.Line < 0 {
		return at, f.wrap("seek", syscall.EINVAL)
	}
	var from io.ReaderAt = f.h
	size := int64(256 << 10)
	if fr, ok := beneath[*frozen](f.h); ok && fr.reader != nil {
		s, e := fr.tree.parts()
		var chunk tree.Span
		if chunk, err = e.SpanBefore(s, limit.Offset, limit.Line); err != nil {
			return at, f.wrap("seek", err)
		}
		if at = (Position{chunk.Start, chunk.Line}); chunk.Newlines == 0 && at.Line < limit.Line {
			at.Offset = min(limit.Offset, chunk.Start+chunk.Size)
			return at, nil
		}
		from, size = fr.reader, min(chunk.Size, size)
	}
	for buf := make([]byte, size); at.Offset < limit.Offset && at.Line < limit.Line && err == nil; {
		var n int
		n, err = from.ReadAt(buf[:min(size, limit.Offset-at.Offset)], at.Offset)
		if at = at.past(buf[:n], limit.Line); err == nil {
			err = context.Cause(ctx)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return at, f.wrap("seek", err)
}

// past goes through data, but not beyond the start of a line.
func (p Position) past(data []byte, line int64) Position {
	if n := int64(bytes.Count(data, []byte{'\n'})); p.Line+n < line {
		return Position{p.Offset + int64(len(data)), p.Line + n}
	}
	for ; p.Line < line; p.Line++ {
		n := bytes.IndexByte(data, '\n') + 1
		p.Offset, data = p.Offset+int64(n), data[n:]
	}
	return p
}
