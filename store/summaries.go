package store

import (
	"bytes"
	"sort"
	"sync/atomic"
)

const (
	// fetchCost is how many bytes of derived values are read in order in twice the time that fetching one takes.
	fetchCost = 32 << 10
	// summaryKey is how much of a digest tells summaries apart.
	summaryKey = 16
)

// Summaries returns a Get for one job that goes through many values whose variant is 0, and needs only size bytes
// of each. If it finds itself fetching many from disk, it reads them all in one pass, and from then on may
// give what summarize wrote in place of a value. Summarize reports whether it could, and must not use the store.
// Get is safe for concurrent use. Call end after its last call.
func (d *Derived) Summaries(size int, summarize func(into, value []byte) bool) (get func(Digest) (value []byte, isSummary bool), end func()) {
	var fetched atomic.Int64
	var started atomic.Bool
	var made atomic.Pointer[summaries]
	get = func(of Digest) ([]byte, bool) {
		k := DerivedKey{Of: of}
		value, mayBeOnDisk, stored := d.inMemory(k)
		if !mayBeOnDisk {
			return value, false
		}
		if fetched.Add(fetchCost) > stored && started.CompareAndSwap(false, true) {
			made.Store(d.summarizeAll(size, summarize))
		}
		if summary := made.Load().find(of); summary != nil {
			return summary, true
		}
		return d.fetch(k), false
	}
	return get, func() {
		if s := made.Swap(nil); s != nil {
			d.lent.Add(-s.memory)
		}
	}
}

// summaries are rows of a key and a summary, in order.
type summaries struct {
	byFirstByte [256][]byte
	rowSize     int
	memory      int64
}

// summarizeAll stops when the jobs in progress together have half of what the kind may keep in memory.
func (d *Derived) summarizeAll(size int, summarize func(into, value []byte) bool) *summaries {
	s := &summaries{rowSize: summaryKey + size}
	row, from := make([]byte, s.rowSize), []byte{keyDerived, d.kind}
	_ = d.store.db.Scan(from, func(key, value []byte) bool { // what it misses is fetched
		if !bytes.HasPrefix(key, from) || d.lent.Load()+int64(len(row)) > d.store.budget.derived/2 {
			return false
		}
		if k, ok := parseDerivedKey(key); ok && k.Variant == 0 && summarize(row[summaryKey:], value) {
			copy(row[:summaryKey], k.Of[:])
			s.byFirstByte[row[0]] = append(s.byFirstByte[row[0]], row...)
			s.memory += int64(len(row))
			d.lent.Add(int64(len(row)))
		}
		return true
	})
	return s
}

func (s *summaries) find(of Digest) []byte {
	if s == nil {
		return nil
	}
	rows := s.byFirstByte[of[0]]
	i, ok := sort.Find(len(rows)/s.rowSize, func(i int) int { return bytes.Compare(of[:summaryKey], rows[i*s.rowSize:][:summaryKey]) })
	if !ok {
		return nil
	}
	return rows[i*s.rowSize:][summaryKey:s.rowSize:s.rowSize]
}
