package tree

import (
	"iter"

	"github.com/cairn/cairn/store"
)

// Stored is a file's content and the store that has it. Its fields are hidden so that vfs can export the type.
type Stored struct {
	store   *store.Store
	content *Content
	mask    uint64
}

// NewStored takes a content that will not be changed.
func NewStored(s *store.Store, c *Content) Stored { return Stored{store: s, content: c} }

// Parts returns a nil content for the zero Stored, and a mask of 0 if readers see the true bytes.
func (s Stored) Parts() (_ *store.Store, _ *Content, mask uint64) { return s.store, s.content, s.mask }

// Masked adds a mask to any that s has.
func (s Stored) Masked(mask uint64) Stored {
	s.mask = (hash(s.mask, "mask") ^ mask) | 1
	return s
}

// Chunks yields c's chunks and holes in order. C must not be inline or empty.
func (c *Content) Chunks(s *store.Store) iter.Seq2[store.Chunk, error] {
	return func(yield func(store.Chunk, error) bool) {
		if c.Height == 0 {
			yield(c.top(), nil)
			return
		}
		for off := int64(0); off < c.Size; {
			chunks, _, end, err := c.leaf(s, off)
			if err != nil {
				yield(store.Chunk{}, err)
				return
			}
			for _, chunk := range chunks {
				if !yield(chunk, nil) {
					return
				}
			}
			off = end
		}
	}
}
