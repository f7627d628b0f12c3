package store

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/cairn/cairn/store/internal/db"
)

const (
	minTableSize = 512 << 10 // less than this goes through the log, and saves a table's three fsyncs
	maxTables    = 3         // this many waiting make writers wait for the disk
	smallCommit  = 256 << 10
)

// queue holds new records in memory, in order, until there are enough for a table or a root moves.
type queue struct {
	db        *db.DB
	tableSize int // this much starts a flush in the background

	writing sync.Mutex // held by the one flush in progress
	nextSeq uint64     // guarded by writing

	mu       sync.RWMutex
	records  []record
	byDigest map[Digest]record // nil once closed
	size     int
}

func (q *queue) init(d *db.DB, tableSize int) error {
	q.db, q.tableSize, q.byDigest = d, tableSize, map[Digest]record{}
	err := d.Get([]byte{keyNext}, func(value []byte) error {
		q.nextSeq, _ = binary.Uvarint(value)
		return nil
	})
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return err
	}
	// A crash can leave a table whose index entries and count never reached the log.
	tables, err := d.Spans([]byte{keyIngested})
	if len(tables) > 0 {
		var last location
		copy(last[:], tables[len(tables)-1].Last)
		q.nextSeq = max(q.nextSeq, last.seq()+1)
	}
	return err
}

func (q *queue) close() {
	q.writing.Lock()
	defer q.writing.Unlock()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.records, q.byDigest = nil, nil
}

func (q *queue) find(d Digest) record {
	q.mu.RLock()
	defer q.mu.RUnlock()
	return q.byDigest[d]
}

func (q *queue) has(d Digest) bool { return q.find(d) != nil }

// all returns the records in order. They must not be changed.
func (q *queue) all() []record {
	q.mu.RLock()
	defer q.mu.RUnlock()
	return q.records
}

// addChunks is add, if the disk has room. A queue that cannot be written out would fail every commit, in
// every workspace, so bulk data is refused here while there is still room for small ones.
func (q *queue) addChunks(records []record) error {
	size := 0
	for _, rec := range records {
		size += len(rec)
	}
	if size == 0 {
		return nil
	}
	q.mu.RLock()
	size += q.size
	q.mu.RUnlock()
	if err := q.db.CheckRoom(int64(size + size/8 + smallCommit)); err != nil {
		return err
	}
	return q.add(records...)
}

// add queues records next to each other, skipping nil ones.
func (q *queue) add(records ...record) error {
	q.mu.Lock()
	if q.byDigest == nil {
		q.mu.Unlock()
		return ErrClosed
	}
	for _, rec := range records {
		if rec != nil && q.byDigest[rec.digest()] == nil {
			q.byDigest[rec.digest()] = rec
			q.records = append(q.records, rec)
			q.size += len(rec)
		}
	}
	size := q.size
	q.mu.Unlock()

	if size >= maxTables*q.tableSize {
		q.writing.Lock()
		defer q.writing.Unlock()
		return q.writeAll(q.tableSize, nil)
	}
	if size >= q.tableSize && q.writing.TryLock() {
		go func() {
			defer q.writing.Unlock()
			// On failure the records stay queued, and the next flush that is waited for reports it.
			_ = q.writeAll(q.tableSize, nil)
		}()
	}
	return nil
}

// The caller of each of these holds q.writing.

// writeAll writes the queued records, if they come to atLeast bytes.
func (q *queue) writeAll(atLeast int, pairs []db.Pair) error {
	q.mu.RLock()
	records, size := q.records, q.size
	q.mu.RUnlock()
	if size < atLeast {
		return nil
	}
	return q.write(records, pairs, db.Adding)
}

// reached returns the queued records that d leads to, each after those that it refers to.
func (q *queue) reached(d Digest) (records []record) {
	seen := map[Digest]bool{}
	var visit func(Digest)
	visit = func(d Digest) {
		if rec := q.find(d); rec != nil && !seen[d] {
			seen[d] = true
			f, _ := rec.fields() // this process made it
			for _, ref := range f.references() {
				visit(ref)
			}
			records = append(records, rec)
		}
	}
	visit(d)
	return records
}

// write stores queued records, and then their index entries together with pairs.
func (q *queue) write(records []record, pairs []db.Pair, purpose db.Purpose) error {
	if len(records)+len(pairs) == 0 {
		return nil
	} else if q.byDigest == nil {
		return ErrClosed // a root must not move to what closing has dropped
	}
	size := 0
	for _, rec := range records {
		size += len(rec)
	}
	keyRange := byte(keyLogged)
	if size >= minTableSize && purpose == db.Adding {
		keyRange = keyIngested
	}
	data := make([]db.Pair, len(records))
	for i, rec := range records {
		at := newLocation(keyRange, q.nextSeq)
		q.nextSeq++
		data[i] = db.Pair{Key: at[:], Value: rec}
		pairs = append(pairs, indexPair(rec, at))
	}
	pairs = append(pairs, db.Pair{Key: []byte{keyNext}, Value: binary.AppendUvarint(nil, q.nextSeq)})
	if keyRange == keyLogged {
		pairs = append(pairs, data...)
	} else if err := q.db.Ingest(data); err != nil {
		return err
	}
	if err := q.db.Write(pairs, purpose); err != nil {
		return err
	}
	q.remove(records)
	return nil
}

func (q *queue) remove(records []record) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, rec := range records {
		q.size -= len(q.byDigest[rec.digest()])
		delete(q.byDigest, rec.digest())
	}
	var rest []record // a new slice, since others may be reading the old one
	for _, rec := range q.records {
		if q.byDigest[rec.digest()] != nil {
			rest = append(rest, rec)
		}
	}
	q.records = rest
}
