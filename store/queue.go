package store

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/cairn/cairn/store/internal/db"
)

const (
	minTableSize = 512 << 10     // less than this goes through the log, and saves a table's three fsyncs
	tableSize    = 8 << 20       // this much starts a flush in the background
	maxQueued    = 3 * tableSize // this much makes writers wait for the disk
)

// queue holds new records in memory, in order, until there are enough for a table or a root moves.
type queue struct {
	db *db.DB

	writing sync.Mutex // held by the one flush in progress
	nextSeq uint64     // guarded by writing

	mu       sync.RWMutex
	records  []record
	byDigest map[Digest]record // nil once closed
	size     int
}

func (q *queue) init(d *db.DB) error {
	q.db, q.byDigest = d, map[Digest]record{}
	err := d.Get([]byte{keyNext}, func(value []byte) error {
		q.nextSeq, _ = binary.Uvarint(value)
		return nil
	})
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return err
	}
	// A crash can leave a table whose index entries and count never reached the log.
	last, err := d.Last(keyIngested)
	if len(last) == len(location{}) {
		q.nextSeq = max(q.nextSeq, binary.BigEndian.Uint64(last[1:])+1)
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

// addChunks is add, if the disk has room. A queue that cannot be written out would fail every commit, in
// every workspace, so bulk data is refused here while there is still room for small ones.
func (q *queue) addChunks(records []record) error {
	const spare = 256 << 10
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
	if err := q.db.CheckRoom(size + size/8 + spare); err != nil {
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

	if size >= maxQueued {
		q.writing.Lock()
		defer q.writing.Unlock()
		return q.write(tableSize, nil)
	}
	if size >= tableSize && q.writing.TryLock() {
		go func() {
			defer q.writing.Unlock()
			// On failure the records stay queued, and the next flush that is waited for reports it.
			_ = q.write(tableSize, nil)
		}()
	}
	return nil
}

// flush writes out the queue. If extra is not nil, it runs with other flushes shut out, and its
// pairs are applied together with the index entries.
func (q *queue) flush(extra func() ([]db.Pair, error)) (err error) {
	q.writing.Lock()
	defer q.writing.Unlock()
	var pairs []db.Pair
	if extra != nil {
		if pairs, err = extra(); err != nil {
			return err
		}
	}
	return q.write(0, pairs)
}

// write stores the queued records, if they come to atLeast bytes, and then their index entries.
func (q *queue) write(atLeast int, pairs []db.Pair) error {
	q.mu.RLock()
	records, size := q.records, q.size
	q.mu.RUnlock()
	if size < atLeast || len(records)+len(pairs) == 0 {
		return nil
	}

	keyRange := byte(keyLogged)
	if size >= minTableSize {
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
	if err := q.db.Write(pairs); err != nil {
		return err
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	for _, rec := range records {
		delete(q.byDigest, rec.digest())
	}
	q.records = slices.Clone(q.records[len(records):])
	q.size -= size
	return nil
}
