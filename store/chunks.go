package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/cairn/cairn/store/internal/cdc"
)

var partBuffers = sync.Pool{New: func() any { return new([cdc.MaxSize + decodeSlack]byte) }}

// ReadChunks fills p from the stream that chunks make up, starting skip bytes into the first of them.
// It decodes only the chunks that it touches, on the calling goroutine, and is fastest for chunks that
// were written together.
func (s *Store) ReadChunks(p []byte, chunks []Chunk, skip int64) error {
	if skip < 0 || len(chunks) > 0 && skip > chunks[0].Size {
		return fmt.Errorf("read chunks: offset %d is outside the first chunk", skip)
	}
	defer runtime.KeepAlive(s.hold)
	r := chunkReader{store: s, p: p[:len(p):len(p)], chunks: chunks, skip: skip}
	for r.skipKnown() {
		if err := r.fetch(); err != nil {
			return err
		}
	}
	if len(r.p) > 0 {
		return fmt.Errorf("read chunks: %w", io.ErrUnexpectedEOF)
	}
	return nil
}

// Passing returns a view for one pass over many chunks. It caches only those that were read a short while ago too,
// even if there is room.
func (s *Store) Passing() *Store {
	view := *s
	view.passing = true
	return &view
}

// Prefetch decodes a chunk that is likely to be read soon. It waits apart from the cache, among the last few
// MiB of such chunks, so a wrong guess evicts nothing. An error is left for the read to meet.
func (s *Store) Prefetch(c Chunk) {
	if c.Digest.IsZero() || c.Size < 0 || c.Size > cdc.MaxSize || s.cache.Bytes(c.Digest) != nil || s.early.Bytes(c.Digest) != nil {
		return
	}
	data := make([]byte, c.Size, c.Size+decodeSlack)
	if s.Local().withRecord(c.Digest, func(rec record) error { return rec.chunk(data) }) == nil {
		s.early.AddBytes(c.Digest, data)
	}
}

// chunkReader is what is left to do of a ReadChunks.
type chunkReader struct {
	store  *Store
	p      []byte
	chunks []Chunk
	skip   int64
	run    int // how many records are worth reading together; 0 until a run has been cut short
}

// wanted is how many bytes of the first chunk go into p.
func (r *chunkReader) wanted() int { return int(max(0, min(r.chunks[0].Size-r.skip, int64(len(r.p))))) }

func (r *chunkReader) advance() { r.p, r.chunks, r.skip = r.p[r.wanted():], r.chunks[1:], 0 }

// skipKnown serves holes and cached chunks, and reports whether it stopped at one that must be fetched.
func (r *chunkReader) skipKnown() bool {
	for ; len(r.p) > 0 && len(r.chunks) > 0; r.advance() {
		c := &r.chunks[0]
		if c.Digest.IsZero() {
			clear(r.p[:r.wanted()])
		} else if data := r.store.cache.Bytes(c.Digest); data != nil && int64(len(data)) == c.Size {
			copy(r.p, data[r.skip:])
		} else if data := r.store.early.Bytes(c.Digest); data != nil && int64(len(data)) == c.Size {
			if copy(r.p, data[r.skip:]); r.store.cache.Wants(c.Digest, len(data)) {
				r.store.cache.AddBytes(c.Digest, data)
			}
		} else {
			return true
		}
	}
	return false
}

// fetch reads the first chunk, and as many more as are stored right after it.
func (r *chunkReader) fetch() error {
	d := r.chunks[0].Digest
	if r.wanted() == len(r.p) || len(r.chunks) == 1 || r.store.queue.has(d) {
		return r.store.withRecord(d, r.consume)
	}
	at, err := r.store.locate(d)
	last, count := r.span()
	if errors.Is(err, ErrNotFound) {
		return r.store.fetch(d, last, r.consume)
	} else if err != nil {
		return objectError(d, err)
	}
	taken := 0
	take := func(value []byte) (more bool) {
		if d = r.chunks[0].Digest; !record(value).holds(d) {
			return at.key[0] == keyIngested // it has been read anyway, and may be a node between two chunks
		}
		if _, suspect := r.store.suspects.find(d); suspect && taken > 0 {
			return false // the index may know of a mended copy
		}
		taken, err = taken+1, r.consume(value)
		return err == nil && r.skipKnown()
	}
	if at.key[0] == keyIngested {
		r.store.db.ReadIngested(at.key, min(count, cmp.Or(r.run, count)), take)
		r.run = 2 * taken
	} else {
		// A fault that the scan meets may lie past what is wanted. If not, the next fetch meets it.
		_ = r.store.db.Scan(at.key[:], func(_, value []byte) bool { return take(value) })
	}
	if taken == 0 { // it is damaged, or is being moved
		err = r.store.readRecord(d, at.key, r.consume)
	}
	return objectError(d, err)
}

// span returns the last chunk that is wanted, and how many are.
func (r *chunkReader) span() (last Digest, count int) {
	for left := int64(len(r.p)) + r.skip; count < len(r.chunks) && left > 0; count++ {
		last, left = cmp.Or(r.chunks[count].Digest, last), left-r.chunks[count].Size
	}
	return last, count
}

// consume decodes the first chunk from its record.
func (r *chunkReader) consume(rec record) error {
	c, cache := r.chunks[0], r.store.cache
	if c.Size < 0 || c.Size > cdc.MaxSize {
		return errBadRecord
	}
	// A whole chunk is decoded in place: what the decoder scribbles after it is filled in later. One for the cache
	// never is, since the caller may be using its buffer for another read too.
	data, inPlace := r.p, false
	keep := r.store.passing && cache.Recurs(c.Digest) || !r.store.passing && cache.Wants(c.Digest, int(c.Size))
	if keep {
		data = slices.Grow([]byte(nil), int(c.Size)+decodeSlack)
	} else if inPlace = int64(r.wanted()) == c.Size; !inPlace {
		buf := partBuffers.Get().(*[cdc.MaxSize + decodeSlack]byte)
		defer partBuffers.Put(buf)
		data = buf[:]
	}
	data = data[:c.Size]
	if err := rec.chunk(data); err != nil {
		return err
	}
	if !inPlace {
		copy(r.p, data[r.skip:])
	}
	if keep {
		cache.AddBytes(c.Digest, data)
	}
	r.advance()
	return nil
}
