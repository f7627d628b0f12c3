package tree

import (
	"io"

	"github.com/cairn/cairn/store"
)

// Reader reads a Content. Release it when done.
type Reader struct {
	Ahead
	store   *store.Store
	content Content
}

// NewReader returns a Reader of c.
func NewReader(s *store.Store, c Content) *Reader { return &Reader{store: s, content: c} }

// ReadAt implements [io.ReaderAt].
func (r *Reader) ReadAt(p []byte, off int64) (int, error) {
	return (&Buffer{base: r.content, kept: r.content.Size, size: r.content.Size}).ReadAt(r.store, &r.Ahead, p, off)
}

// Section returns a reader of the bytes from start to end.
func (r *Reader) Section(start, end int64) io.Reader { return io.NewSectionReader(r, start, end-start) }

// Range reads a part of a file in order. Only a long one is read ahead, since that may go past its end.
type Range struct {
	store   *store.Store
	content *Content
	at, end int64
	ahead   Ahead
}

// NewRange takes offsets within c.
func NewRange(s *store.Store, c *Content, start, end int64) *Range {
	return &Range{store: s, content: c, at: start, end: end}
}

func (r *Range) Read(p []byte) (n int, err error) {
	left := r.end - r.at
	if left == 0 {
		return 0, io.EOF
	}
	if p = p[:min(int64(len(p)), left)]; left > 8*windowSize || r.ahead.streak > 0 {
		err = r.ahead.Read(r.store, r.content, p, r.at)
	} else {
		err = r.content.readWide(r.store, p, r.at)
	}
	if err != nil {
		return 0, err
	}
	r.at += int64(len(p))
	return len(p), nil
}

// Release lets go of what was read ahead.
func (r *Range) Release() { r.ahead.Release() }
