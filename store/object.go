package store

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime"
	"slices"
)

// maxObjectSize bounds an object's references and data together.
const maxObjectSize = 16 << 20

// Digest names an object: the SHA-256 of its kind, references and data. The zero Digest names nothing.
type Digest [sha256.Size]byte

// IsZero reports whether d names nothing.
func (d Digest) IsZero() bool { return d == Digest{} }

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText returns d in hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != 2*len(d) {
		return fmt.Errorf("%.80q is not a digest", text)
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// Object is what a store holds, up to 16 MiB each.
type Object struct {
	Kind byte     // 0 for a chunk; other values are the caller's to define
	Refs []Digest // every object that this one keeps alive
	Data []byte   // opaque to the store
}

// Digest returns o's address.
func (o Object) Digest() (d Digest) {
	h := sha256.New()
	h.Write(o.appendHeader(make([]byte, 0, 16+len(o.Refs)*len(d))))
	h.Write(o.Data)
	h.Sum(d[:0])
	return d
}

func (o Object) appendHeader(b []byte) []byte {
	b = binary.AppendUvarint(append(b, o.Kind), uint64(len(o.Refs)))
	for i := range o.Refs {
		b = append(b, o.Refs[i][:]...)
	}
	return b
}

func (o Object) size() int { return len(o.Data) + len(o.Refs)*sha256.Size }

// Put adds o, unless it is there already. All that o refers to must have been put, or be kept alive by a
// root or a hold. Where a collection may start before a root reaches o, put it through a [Store.Hold].
func (s *Store) Put(o Object) (Digest, error) {
	d, rec, err := s.prepare(o)
	if rec != nil {
		err = s.queue.add(rec)
	}
	if err == nil {
		s.hold.subsume(o.Refs)
	}
	return d, err
}

// prepare hashes o and, if it is new, encodes it.
func (s *Store) prepare(o Object) (Digest, record, error) {
	if o.size() > maxObjectSize {
		return Digest{}, nil, fmt.Errorf("an object of %d bytes is over the limit of %d", o.size(), maxObjectSize)
	}
	d := o.Digest()
	// Before looking: an object that is found must not be swept a moment later.
	s.collecting.Load().notice(o.Refs...)
	if s.Keep(d); s.queue.find(d) != nil {
		return d, nil, nil
	}
	// Garbage can outlast what it refers to. Put again after that, it is queued too, so that a commit finds both.
	e, err := s.locate(d)
	if s.suspects.has(d, e.key) { // a read may have kept its wrong bytes
		s.cache.Clear()
		s.early.Clear()
	} else if !errors.Is(err, ErrNotFound) && !slices.ContainsFunc(o.Refs, s.queue.has) {
		return d, nil, err
	}
	return d, newRecord(d, o, s.codec), nil
}

// Get returns the object that d names. It does not use the cache; see [Load].
func (s *Store) Get(d Digest) (o Object, err error) {
	err = s.withRecord(d, func(rec record) error {
		o, err = rec.object()
		return err
	})
	return o, err
}

// Load returns what parse makes of the object that d names, and keeps it in the store's cache.
// The value is shared, so it must not be changed. It is charged at three times the object's size.
// The cache goes by digest alone, so all callers with one T must parse alike.
func Load[T any](s *Store, d Digest, parse func(Object) (T, error)) (T, error) {
	if v, ok := s.cache.Get(d).(T); ok {
		return v, nil
	}
	var v T
	o, err := s.Get(d)
	if err != nil {
		return v, err
	}
	if v, err = parse(o); err != nil {
		return v, fmt.Errorf("object %s: %w: %w", d, ErrDamaged, err)
	}
	s.cache.Add(d, v, 3*o.size())
	return v, nil
}

// withRecord calls fn with d's record, which is valid until fn returns.
func (s *Store) withRecord(d Digest, fn func(record) error) error {
	defer runtime.KeepAlive(s.hold)
	// A record leaves the queue only after it is indexed, so looking in this order cannot miss it.
	if rec := s.queue.find(d); rec != nil {
		return objectError(d, fn(rec))
	}
	at, err := s.locate(d)
	if errors.Is(err, ErrNotFound) {
		return s.fetch(d, Digest{}, fn)
	} else if err != nil {
		return objectError(d, err)
	}
	found := false
	if at.key[0] == keyIngested && !s.checking {
		s.db.ReadIngested(at.key, 1, func(value []byte) bool {
			if found = record(value).holds(d); found {
				err = fn(value)
			}
			return false
		})
	}
	if !found {
		err = s.readRecord(d, at.key, fn)
	}
	return objectError(d, err)
}

// readRecord asks Pebble, which finds a record wherever it is, or says what is wrong.
func (s *Store) readRecord(d Digest, at location, fn func(record) error) error {
	err := s.db.GetKept(at[:], func(value []byte) error {
		if !record(value).holds(d) {
			return ErrDamaged
		}
		return fn(value)
	})
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("%w: its record is missing", ErrDamaged)
	}
	return err
}

func objectError(d Digest, err error) error {
	if err == nil || errors.Is(err, ErrClosed) {
		return err
	}
	return fmt.Errorf("object %s: %w", d, err)
}
