package direct

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/block"
	"github.com/cockroachdb/pebble/v2/sstable/rowblk"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// maxRead is the most that is read at once. A larger block is left to Pebble.
const maxRead = 256 << 10

var errUnusual = errors.New("not a table of plain row blocks")

// A table is an open file, and where its blocks are.
type table struct {
	lasts  []uint64 // for each block, no key in it has a higher number
	starts []uint32 // of each block, and then the end of the last

	mu   sync.RWMutex
	file vfs.File // nil once closed
}

// A cursor is what one read needs.
type cursor struct {
	buf  [maxRead]byte
	iter rowblk.Iter
	key  [KeySize]byte
}

var cursors = sync.Pool{New: func() any { return new(cursor) }}

func openTable(fs vfs.FS, path string) (*table, error) {
	f, err := fs.Open(path)
	if err != nil {
		return nil, err
	}
	t := &table{file: f}
	if err := t.readIndex(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return t, nil
}

func (t *table) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.file.Close() // it was only read
	t.file = nil
}

// lent is a file that its borrower cannot close.
type lent struct{ vfs.File }

func (lent) Close() error { return nil }

func (t *table) layout() (*sstable.Layout, error) {
	readable, err := sstable.NewSimpleReadable(lent{t.file})
	if err != nil {
		return nil, err
	}
	r, err := sstable.NewReader(context.Background(), readable, sstable.ReaderOptions{ReaderOptions: block.ReaderOptions{LoggerAndTracer: silent{}}})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.Layout()
}

// readIndex goes through the index blocks itself, since a Layout has no keys.
func (t *table) readIndex() error {
	l, err := t.layout()
	if err != nil {
		return err
	} else if l.Format != sstable.TableFormatPebblev4 || len(l.ValueBlock) > 0 || l.Footer.Offset > math.MaxUint32 {
		return errUnusual
	}
	t.lasts, t.starts = make([]uint64, 0, len(l.Data)), make([]uint32, 1, len(l.Data)+1)
	for _, b := range l.Data {
		if b.Offset != uint64(t.starts[len(t.starts)-1]) {
			return errUnusual
		}
		t.starts = append(t.starts, uint32(b.Offset+b.Length+block.TrailerLen))
	}
	c := cursors.Get().(*cursor)
	defer cursors.Put(c)
	for _, b := range l.Index {
		data := c.buf[:min(b.Length+block.TrailerLen, maxRead)]
		if !t.readAt(data, int64(b.Offset)) || !c.enter(data, false) {
			return errUnusual
		}
		for kv := c.iter.First(); kv != nil; kv = c.iter.Next() {
			t.lasts = append(t.lasts, highestBelow(kv.K.UserKey))
		}
	}
	if len(t.lasts) != len(l.Data) || len(t.lasts) == 0 {
		return errUnusual
	}
	t.lasts[len(t.lasts)-1] = math.MaxUint64 // its separator is in the next range of keys
	return nil
}

// highestBelow returns the number of the last key that is not after a separator, which may have been cut short.
func highestBelow(separator []byte) uint64 {
	var key [KeySize]byte
	if copy(key[:], separator) < KeySize {
		return number(key[:]) - 1
	}
	return number(key[:])
}

func number(key []byte) uint64 { return binary.BigEndian.Uint64(key[1:]) }

func (t *table) readAt(p []byte, off int64) bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.file == nil {
		return false
	}
	n, _ := t.file.ReadAt(p, off)
	return n == len(p)
}

// enter checks a block and its trailer, and points the iterator at it.
func (c *cursor) enter(data []byte, ofValues bool) bool {
	size := len(data) - block.TrailerLen
	if size < 8 || block.CompressionIndicator(data[size]) != block.NoCompressionIndicator ||
		block.ValidateChecksum(block.ChecksumTypeCRC32c, data, block.Handle{Length: uint64(size)}) != nil {
		return false
	}
	order := pebble.DefaultComparer
	c.iter.SetHasValuePrefix(ofValues)
	return c.iter.Init(order.Compare, order.ComparePointSuffixes, order.Split, data[:size], block.NoTransforms) == nil
}

func (t *table) read(from Key, blocks int, fn func(value []byte) bool) {
	first, _ := slices.BinarySearch(t.lasts, number(from[:]))
	starts := t.starts[first:min(first+max(blocks, 1)+1, len(t.starts))]
	fit, _ := slices.BinarySearch(starts, min(starts[0], math.MaxUint32-maxRead)+maxRead)
	if starts = starts[:fit]; fit < 2 {
		return
	}
	c := cursors.Get().(*cursor)
	defer cursors.Put(c)
	if !t.readAt(c.buf[:starts[fit-1]-starts[0]], int64(starts[0])) {
		return
	}
	c.key = from
	for i := 1; i < fit && c.enter(c.buf[starts[i-1]-starts[0]:starts[i]-starts[0]], true); i++ {
		for kv := c.iter.SeekGE(c.key[:], 0); kv != nil; kv = c.iter.Next() {
			if kv.Kind() != pebble.InternalKeyKindSet || !fn(kv.InPlaceValue()) {
				return
			}
		}
	}
}

// silent is a logger. Pebble's default prints, and can exit.
type silent struct{}

func (silent) Infof(string, ...any)                   {}
func (silent) Errorf(string, ...any)                  {}
func (silent) Fatalf(string, ...any)                  {}
func (silent) Eventf(context.Context, string, ...any) {}
func (silent) IsTracingEnabled(context.Context) bool  { return false }
