package store

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/store/internal/cdc"
)

// Chunk describes a piece of a byte stream.
type Chunk struct {
	Digest   Digest // zero for a hole: a run of zeros, which is not stored
	Size     int64  // at most 64 KiB, unless a hole
	Newlines int64
}

var zeros [cdc.MaxSize]byte

// batchSize is how much a Chunker gathers before it sets the cores to work.
var batchSize = min(max(runtime.GOMAXPROCS(0), 4), 32) * (256 << 10)

var batchBuffers = sync.Pool{New: func() any { b := make([]byte, batchSize); return &b }}

// A Chunker cuts a stream at content-defined boundaries and puts the chunks, on every core.
// The chunks depend on the bytes alone, not on how writes divide them. It is for one goroutine.
type Chunker struct {
	store *Store
	emit  func(Chunk) error
	buf   *[]byte
	n     int    // bytes in buf
	busy  *batch // being stored while buf fills
	err   error
}

// batch is a run of whole chunks.
type batch struct {
	buf    *[]byte
	ends   []int
	chunks []Chunk
	err    error
	done   sync.WaitGroup
}

// NewChunker returns a Chunker that passes each chunk to emit, in order, from within its own methods.
func (s *Store) NewChunker(emit func(Chunk) error) *Chunker {
	return &Chunker{store: s, emit: emit}
}

// Write adds p to the stream. After an error, every method returns it.
func (c *Chunker) Write(p []byte) (n int, err error) {
	for n < len(p) && c.err == nil {
		m := copy(c.room(), p[n:])
		n += m
		c.filled(m)
	}
	return n, c.err
}

// ReadFrom adds all of r to the stream.
func (c *Chunker) ReadFrom(r io.Reader) (n int64, err error) {
	for c.err == nil {
		m, err := r.Read(c.room())
		n += int64(m)
		c.filled(m)
		if err == io.EOF {
			break
		} else if err != nil {
			return n, err
		}
	}
	return n, c.err
}

// Flush emits the whole chunks written so far, and returns how many bytes follow the last boundary.
func (c *Chunker) Flush() (rest int, err error) {
	c.cut(false)
	c.collect()
	return c.n, c.err
}

// End puts a boundary here and emits everything before it. The Chunker can then be used again, or dropped.
func (c *Chunker) End() error {
	c.cut(true)
	c.collect()
	return c.err
}

func (c *Chunker) room() []byte {
	if c.buf == nil {
		c.buf = batchBuffers.Get().(*[]byte)
	}
	return (*c.buf)[c.n:]
}

func (c *Chunker) filled(n int) {
	if c.n += n; c.n == batchSize {
		c.cut(false)
	}
}

// cut starts storing the whole chunks in buf, and with all set, the bytes after them too.
func (c *Chunker) cut(all bool) {
	if c.n == 0 || c.err != nil {
		return
	}
	data := (*c.buf)[:c.n]
	b := &batch{buf: c.buf, ends: cdc.Cuts(data, runtime.GOMAXPROCS(0))}
	if all && (len(b.ends) == 0 || b.ends[len(b.ends)-1] < len(data)) {
		b.ends = append(b.ends, len(data))
	}
	if len(b.ends) == 0 {
		return
	}
	c.buf, c.n = nil, 0
	if rest := data[b.ends[len(b.ends)-1]:]; len(rest) > 0 {
		c.n = copy(c.room(), rest)
	}
	c.collect()
	c.busy = b
	if len(data) < batchSize {
		b.put(c.store) // nothing more is coming to overlap it with
	} else {
		b.done.Go(func() { b.put(c.store) })
	}
}

// collect waits for the batch in progress and emits its chunks.
func (c *Chunker) collect() {
	b := c.busy
	if b == nil {
		return
	}
	c.busy = nil
	b.done.Wait()
	batchBuffers.Put(b.buf)
	if c.err == nil {
		c.err = b.err
	}
	for i := 0; i < len(b.chunks) && c.err == nil; i++ {
		c.err = c.emit(b.chunks[i])
	}
}

func (b *batch) put(s *Store) {
	b.chunks = make([]Chunk, len(b.ends))
	records := make([]record, len(b.ends))
	errs := make([]error, min(runtime.GOMAXPROCS(0), (len(b.ends)+3)/4))
	var next atomic.Int64
	work := func(worker int) {
		for i := int(next.Add(1) - 1); i < len(b.ends) && errs[worker] == nil; i = int(next.Add(1) - 1) {
			data := (*b.buf)[:b.ends[i]]
			if i > 0 {
				data = data[b.ends[i-1]:]
			}
			ch := &b.chunks[i]
			ch.Size = int64(len(data))
			if !bytes.Equal(data, zeros[:len(data)]) {
				ch.Newlines = int64(bytes.Count(data, []byte{'\n'}))
				ch.Digest, records[i], errs[worker] = s.prepare(Object{Data: data})
			}
		}
	}
	var wg sync.WaitGroup
	for worker := 1; worker < len(errs); worker++ {
		wg.Go(func() { work(worker) })
	}
	work(0)
	wg.Wait()
	if b.err = errors.Join(errs...); b.err == nil {
		b.err = s.queue.addChunks(records)
	}
}
