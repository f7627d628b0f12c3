package tree

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/store"
)

// maxInline is the size up to which a file lives in its directory's page.
const maxInline = 512

// maxChunk is far more than a store cuts. Readers allocate what a chunk's size is said to be.
const maxChunk = 1 << 20

// Content is a file's bytes: inline, one chunk or hole, or a tree of extents.
// Equal values hold equal bytes; unequal ones may too.
type Content struct {
	Size     int64
	Newlines int64
	Inline   string
	Ref      store.Digest // zero for inline bytes and for a hole
	Height   uint8        // levels of extent nodes; at 0, Ref is a chunk
}

func inline(data string) Content {
	return Content{Size: int64(len(data)), Newlines: int64(strings.Count(data, "\n")), Inline: data}
}

func (c *Content) top() store.Chunk {
	return store.Chunk{Digest: c.Ref, Size: c.Size, Newlines: c.Newlines}
}

// extents is a node of a file's tree. At height 0 its items are chunks and holes, and above, nodes.
type extents struct {
	height int
	items  []store.Chunk
	ends   []int64 // where each item ends, from the node's start
}

// holder returns the index of the item that has an offset. Items are mostly of one size, so it looks first where that
// would put it: each step of a search from the middle is another miss in the processor's cache.
func (n *extents) holder(off, size int64) int {
	const near = 4
	guess := int(off * int64(len(n.ends)) / size)
	from, to := max(0, guess-near), min(len(n.ends), guess+near)
	if from > 0 && n.ends[from-1] > off || n.ends[to-1] <= off {
		from, to = 0, len(n.ends)
	}
	i, _ := slices.BinarySearch(n.ends[from:to], off+1)
	return from + i
}

func encodeExtents(height int, items []store.Chunk) store.Object {
	o := store.Object{Kind: kindExtents, Data: appendCounts(nil, int64(height), int64(len(items)))}
	for _, item := range items {
		if item.Digest.IsZero() {
			o.Data = appendCounts(o.Data, item.Size<<1|1)
		} else {
			o.Data = appendCounts(o.Data, item.Size<<1, item.Newlines)
			o.Refs = append(o.Refs, item.Digest)
		}
	}
	return o
}

func parseExtents(o store.Object) (*extents, error) {
	if o.Kind != kindExtents {
		return nil, errors.New("not an extent node")
	}
	d := decoder{data: string(o.Data), refs: o.Refs}
	n := &extents{height: int(d.count(maxHeight))}
	n.items = make([]store.Chunk, d.count(maxItems))
	n.ends = make([]int64, len(n.items))
	var end int64
	for i := range n.items {
		item, sizeAndHole := &n.items[i], d.count(MaxFileSize<<1|1)
		if item.Size = sizeAndHole >> 1; sizeAndHole&1 == 0 {
			item.Newlines, item.Digest = d.count(item.Size), d.ref()
			d.require(n.height > 0 || item.Size <= maxChunk)
		}
		d.require(item.Size > 0 && (n.height == 0 || !item.Digest.IsZero()))
		end += item.Size
		n.ends[i] = end
	}
	d.require(len(n.items) > 0)
	return n, d.finish()
}

func loadExtents(s *store.Store, ref store.Chunk, height int) (*extents, error) {
	n, err := store.Load(s, ref.Digest, parseExtents)
	if err == nil && (n.height != height || n.ends[len(n.ends)-1] != ref.Size) {
		return nil, fmt.Errorf("object %s: %w: extents of the wrong height or size", ref.Digest, store.ErrDamaged)
	}
	return n, err
}

// leaf returns the chunks from the one that holds off to the end of their node, where the first of
// them starts and where the last ends. C must have a Height, and off must be inside it.
func (c *Content) leaf(s *store.Store, off int64) (chunks []store.Chunk, start, end int64, err error) {
	ref := c.top()
	for height := int(c.Height) - 1; ; height-- {
		n, err := loadExtents(s, ref, height)
		if err != nil {
			return nil, 0, 0, err
		}
		end = start + ref.Size
		i := n.holder(off-start, ref.Size)
		ref = n.items[i]
		start += n.ends[i] - ref.Size
		if height == 0 {
			return n.items[i:], start, end, nil
		}
	}
}

// extentAt returns the chunk or hole that holds off, and where it starts. C must not be inline.
func (c *Content) extentAt(s *store.Store, off int64) (chunk store.Chunk, start int64, err error) {
	if c.Height == 0 {
		return c.top(), 0, nil
	}
	chunks, start, _, err := c.leaf(s, off)
	if err != nil {
		return chunk, 0, err
	}
	return chunks[0], start, nil
}

// read fills p from off, on this goroutine. The range must be inside c.
func (c *Content) read(s *store.Store, p []byte, off int64) error {
	if c.Inline != "" {
		copy(p, c.Inline[off:])
		return nil
	}
	if c.Height == 0 {
		return s.ReadChunks(p, []store.Chunk{c.top()}, off)
	}
	for len(p) > 0 {
		chunks, start, end, err := c.leaf(s, off)
		if err != nil {
			return err
		}
		n := min(int64(len(p)), end-off)
		if err := s.ReadChunks(p[:n], chunks, off-start); err != nil {
			return err
		}
		p, off = p[n:], off+n
	}
	return nil
}

// NextData returns the first run of stored bytes at or after off. It is empty if only holes remain.
func (c *Content) NextData(s *store.Store, off int64) (start, end int64, err error) {
	if c.Inline != "" {
		return off, c.Size, nil
	}
	for start, end = off, off; end < c.Size; {
		chunk, at, err := c.extentAt(s, end)
		if err != nil {
			return 0, 0, err
		}
		hole := chunk.Digest.IsZero()
		if hole && end > start {
			break
		}
		if end = at + chunk.Size; hole {
			start = end
		}
	}
	return start, end, nil
}

// A Span is a chunk or a hole, and what comes before it.
type Span struct {
	store.Chunk
	Start, Line int64
}

// SpanBefore returns the first chunk or hole that reaches an offset, or has the newline that begins a line. If none
// does, it returns an empty one at the end.
func (c *Content) SpanBefore(s *store.Store, offset, line int64) (at Span, err error) {
	reaches := func(c store.Chunk) bool { return at.Start+c.Size > offset || at.Line+c.Newlines >= line }
	if !reaches(c.top()) {
		return Span{Start: c.Size, Line: c.Newlines}, nil
	}
	at.Chunk = c.top()
	for height := int(c.Height) - 1; height >= 0; height-- {
		n, err := loadExtents(s, at.Chunk, height)
		if err != nil {
			return at, err
		}
		for _, at.Chunk = range n.items {
			if reaches(at.Chunk) {
				break
			}
			at.Start, at.Line = at.Start+at.Size, at.Line+at.Newlines
		}
	}
	return at, nil
}
