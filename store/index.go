package store

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/cairn/cairn/store/internal/db"
	"github.com/cairn/cairn/store/internal/direct"
)

// The first byte of a key. Records are keyed by sequence number and not by digest, so that new ones
// land after the old and are never compacted into them. Those that come through the log have a range
// of their own, since their tables would overlap the ingested ones.
const (
	keyCollected = 'c'         // the sequence number at which the next collection is due
	keySuspect   = 'd'         // digest: the location of a damaged record
	keyDerived   = 'f'         // kind, digest, variant: a derived value
	keyIndex     = 'i'         // digest: an indexEntry
	keyNext      = 'n'         // the next sequence number
	keyRoot      = 'r'         // name: digest
	keyShrunk    = 's'         // a root has let go of objects since a collection began
	keyTable     = 't'         // a table's name, NUL, a key: its value
	keyLogged    = 'y'         // sequence number: record
	keyIngested  = db.Ingested // 'z', sequence number: record
)

// A location is a record's key.
type location [direct.KeySize]byte

func newLocation(keyRange byte, seq uint64) (at location) {
	at[0] = keyRange
	binary.BigEndian.PutUint64(at[1:], seq)
	return at
}

func (at location) seq() uint64 { return binary.BigEndian.Uint64(at[1:]) }

// Info describes an object.
type Info struct {
	Kind   byte
	Refs   int64 // how many it has
	Size   int64 // of its references and data
	Stored int64 // of its record
}

// An indexEntry tells enough that marking need not read a chunk.
type indexEntry struct {
	key location
	Info
}

func digestKey(keyRange byte, d Digest) []byte {
	return append(append(make([]byte, 0, 1+len(d)), keyRange), d[:]...)
}

func (r record) info() Info {
	f, _ := r.fields() // this process made it
	return Info{f.kind, int64(len(f.refs) / len(Digest{})), int64(f.size + len(f.refs)), int64(len(r))}
}

func indexPair(rec record, at location) db.Pair {
	info := rec.info()
	value := append(append(make([]byte, 0, len(at)+10), at[:]...), info.Kind)
	for _, n := range [...]int64{info.Refs, info.Size, info.Stored} {
		value = binary.AppendUvarint(value, uint64(n))
	}
	return db.Pair{Key: digestKey(keyIndex, rec.digest()), Value: value}
}

func (e *indexEntry) parse(value []byte) error {
	if len(value) <= len(e.key) {
		return errBadRecord
	}
	e.key, e.Kind, value = location(value), value[len(e.key)], value[len(e.key)+1:]
	for _, field := range [...]*int64{&e.Refs, &e.Size, &e.Stored} {
		v, n := binary.Uvarint(value)
		if n <= 0 || v > math.MaxInt32 {
			return errBadRecord
		}
		*field, value = int64(v), value[n:]
	}
	return nil
}

func (s *Store) locate(d Digest) (e indexEntry, err error) {
	err = s.db.Get(digestKey(keyIndex, d), e.parse)
	return e, err
}

// Stat describes the object that d names, without reading it.
func (s *Store) Stat(d Digest) (Info, error) {
	if rec := s.queue.find(d); rec != nil {
		return rec.info(), nil
	}
	e, err := s.locate(d)
	return e.Info, objectError(d, err)
}

// An indexed is an object in the index.
type indexed struct {
	digest Digest
	indexEntry
}

// scanIndex calls fn with all of the index, a part at a time. Fn may use the store.
func (s *Store) scanIndex(fn func([]indexed) error) error {
	const partSize = 2048
	part := make([]indexed, 0, partSize)
	for from := []byte{keyIndex}; ; part = part[:0] {
		var bad error
		err := s.db.Scan(from, func(key, value []byte) bool {
			var e indexed
			copy(e.digest[:], key[1:])
			bad = e.parse(value)
			part = append(part, e)
			return bad == nil && len(part) < partSize
		})
		if err = cmp.Or(err, bad); err == nil {
			err = fn(part)
		}
		if err != nil || len(part) < partSize {
			return err
		}
		from = append(digestKey(keyIndex, part[partSize-1].digest), 0)
	}
}
