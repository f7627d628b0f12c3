package store

import (
	"encoding/binary"

	"github.com/cairn/cairn/store/internal/db"
)

// The first byte of a key. Records are keyed by sequence number and not by digest, so that new ones
// land after the old and are never compacted into them. Those that come through the log have a range
// of their own, since their tables would overlap the ingested ones.
const (
	keyIndex    = 'i' // digest: location, plain size (uvarint), stored size (uvarint)
	keyNext     = 'n' // the next sequence number
	keyRoot     = 'r' // name: digest
	keyLogged   = 'y' // sequence number: record
	keyIngested = 'z' // sequence number: record
)

// A location is a record's key.
type location [9]byte

func newLocation(keyRange byte, seq uint64) (at location) {
	at[0] = keyRange
	binary.BigEndian.PutUint64(at[1:], seq)
	return at
}

func indexKey(d Digest) []byte { return append(append(make([]byte, 0, 1+len(d)), keyIndex), d[:]...) }

func indexPair(rec record, at location) db.Pair {
	f, _ := rec.fields() // this process made it
	value := append(make([]byte, 0, len(at)+8), at[:]...)
	value = binary.AppendUvarint(value, uint64(f.size+len(f.refs)))
	value = binary.AppendUvarint(value, uint64(len(rec)))
	return db.Pair{Key: indexKey(rec.digest()), Value: value}
}

func (s *Store) locate(d Digest) (at location, err error) {
	err = s.db.Get(indexKey(d), func(value []byte) error {
		if copy(at[:], value) < len(at) {
			return errBadRecord
		}
		return nil
	})
	return at, err
}

// Stats describes a store.
type Stats struct {
	Objects     int64 `json:"objects"`
	UniqueBytes int64 `json:"unique_bytes"` // of all objects, before compression
	StoredBytes int64 `json:"stored_bytes"` // the same, after it
	DiskBytes   int64 `json:"disk_bytes"`   // of the database's files; 0 in memory
}

// Stats counts the store's objects, in time proportional to their number.
func (s *Store) Stats() (st Stats, err error) {
	if err := s.queue.flush(nil); err != nil {
		return st, err
	}
	err = s.db.Scan([]byte{keyIndex}, func(_, value []byte) bool {
		sizes := value[min(len(value), len(location{})):]
		plain, n := binary.Uvarint(sizes)
		stored, _ := binary.Uvarint(sizes[max(n, 0):])
		st.Objects++
		st.UniqueBytes += int64(plain)
		st.StoredBytes += int64(stored)
		return true
	})
	if err == nil && s.dir != "" {
		st.DiskBytes, err = s.db.DiskBytes()
	}
	return st, err
}
