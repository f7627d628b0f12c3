package filter

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Learn makes the filters that a file lacks, as far as its first NUL, for as long as spend allows so many more bytes.
func (v *Sieve) Learn(ctx context.Context, s *store.Store, c *tree.Content, spend func(int64) bool) {
	const batchSize = 256 << 10
	filters := v.filters
	var wg sync.WaitGroup
	defer wg.Wait()
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	var batch []store.Chunk
	var size, at int64
	for chunk, err := range c.Chunks(s) {
		if err != nil || ctx.Err() != nil || chunk.Digest.IsZero() {
			break
		}
		f := filter(filters.Get(store.DerivedKey{Of: chunk.Digest}))
		known := f.isWhole() && f.fits(chunk.Size)
		if known && f[atFlags]&hasNUL != 0 || !known && !spend(chunk.Size) {
			break
		}
		if !known {
			batch, size = append(batch, chunk), size+chunk.Size
		}
		switch at += chunk.Size; {
		case at == chunk.Size: // most binary files show it at once
			if !learn(filters, s, batch, size) {
				return
			}
		case size >= batchSize:
			turns <- struct{}{}
			batch, size := batch, size
			wg.Go(func() { learn(filters, s, batch, size); <-turns })
		default:
			continue
		}
		batch, size = nil, 0
	}
	learn(filters, s, batch, size)
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// learn reports whether it could read the chunks, and found no NUL.
func learn(filters *store.Derived, s *store.Store, chunks []store.Chunk, size int64) bool {
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	*buf = slices.Grow((*buf)[:0], int(size))
	data := (*buf)[:size]
	if s.ReadChunks(data, chunks, 0) != nil {
		return false
	}
	isText := bytes.IndexByte(data, 0) < 0
	for _, chunk := range chunks {
		filters.Put(store.DerivedKey{Of: chunk.Digest}, build(data[:chunk.Size]))
		data = data[chunk.Size:]
	}
	return isText
}
