// Package direct reads values straight from Pebble's table files, many blocks at a time.
//
// Through Pebble each block costs a system call, an allocation and a place in its cache, which together are a third of
// decoding it. This is only for keys that are written once, so that any table that has one has its value. It checks each block's
// checksum, and has no errors: at anything unusual it stops, and the caller asks Pebble, which can say what is wrong.
package direct

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	maxOpen = 256
	// worthOpening is how many blocks a read must want for another table to be closed for it.
	worthOpening = 8
)

// KeySize is that of a range's byte and a big-endian number.
const KeySize = 9

// A Key is of a value that never changes.
type Key = [KeySize]byte

// A File is one of Pebble's tables.
type File struct {
	Path        string
	First, Last Key
}

// Reader is safe for concurrent use.
type Reader struct {
	fs    vfs.FS
	list  func() []File
	known atomic.Pointer[[]*slot] // by key; nil if it must be listed again

	mu    sync.Mutex
	slots map[string]*slot // by path
	open  []*slot          // the oldest first
}

type slot struct {
	File
	table   atomic.Pointer[table]
	refused atomic.Bool
}

// New returns a Reader of the tables that list gives, which must not overlap.
func New(fs vfs.FS, list func() []File) *Reader { return &Reader{fs: fs, list: list} }

// Read calls fn with the values from a key on, until it returns false. It reads at most that many blocks, each of which
// has a value or more, and may stop sooner or never call fn. A value is valid until fn returns.
func (r *Reader) Read(from Key, blocks int, fn func(value []byte) bool) {
	known := r.known.Load()
	if known == nil {
		known = r.refresh()
	}
	i, _ := slices.BinarySearchFunc(*known, from, func(s *slot, key Key) int { return bytes.Compare(s.Last[:], key[:]) })
	if i == len(*known) || bytes.Compare((*known)[i].First[:], from[:]) > 0 {
		return
	}
	s := (*known)[i]
	t := s.table.Load()
	if t == nil && !s.refused.Load() {
		t = r.openSlot(s, blocks >= worthOpening)
	}
	if t != nil {
		t.read(from, blocks, fn)
	}
}

// Changed says that there are new tables.
func (r *Reader) Changed() { r.known.Store(nil) }

// refresh lists without the lock, which Pebble may want while it holds its own. A list that is stale costs only speed.
func (r *Reader) refresh() *[]*slot {
	placeholder := new([]*slot)
	r.known.Store(placeholder)
	files := r.list()
	slices.SortFunc(files, func(a, b File) int { return bytes.Compare(a.Last[:], b.Last[:]) })
	r.mu.Lock()
	defer r.mu.Unlock()
	known, slots := make([]*slot, len(files)), make(map[string]*slot, len(files))
	for i, f := range files {
		if known[i] = r.slots[f.Path]; known[i] == nil {
			known[i] = &slot{File: f}
		}
		slots[f.Path] = known[i]
	}
	r.slots = slots
	r.known.CompareAndSwap(placeholder, &known) // unless it has changed again
	return &known
}

func (r *Reader) openSlot(s *slot, mayEvict bool) *table {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t := s.table.Load(); t != nil || len(r.open) == maxOpen && !mayEvict {
		return t
	}
	t, err := openTable(r.fs, s.Path)
	if err != nil {
		s.refused.Store(true)
		return nil
	}
	if len(r.open) == maxOpen {
		r.closeIf(func(other *slot) bool { return other.Path == r.open[0].Path })
	}
	s.table.Store(t)
	r.open = append(r.open, s)
	return t
}

func (r *Reader) closeIf(chosen func(*slot) bool) {
	kept := make([]*slot, 0, len(r.open))
	for _, s := range r.open {
		if chosen(s) {
			s.table.Swap(nil).close()
		} else {
			kept = append(kept, s)
		}
	}
	r.open = kept
}

// Remove deletes a file, having closed it, so that its disk comes back at once.
func (r *Reader) Remove(path string, remove func(string) error) error {
	is := func(s *slot) bool { return s.Path == path }
	r.mu.Lock()
	if s := r.slots[path]; s != nil {
		s.refused.Store(true)
		r.Changed()
	}
	r.closeIf(is)
	r.mu.Unlock()
	err := remove(path)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closeIf(is) // a read may have opened it meanwhile
	return err
}

// Close closes the files. No Read may be in progress.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closeIf(func(*slot) bool { return true })
}
