package store

import (
	"context"
	"errors"
)

// Size is that of a set of objects.
type Size struct {
	Objects     int64 `json:"objects"`
	UniqueBytes int64 `json:"unique_bytes"` // before compression
	StoredBytes int64 `json:"stored_bytes"` // after it
}

func (s *Size) add(info Info, n int64) {
	s.Objects, s.UniqueBytes, s.StoredBytes = s.Objects+n, s.UniqueBytes+n*info.Size, s.StoredBytes+n*info.Stored
}

// Stats describes a store.
type Stats struct {
	Size
	DiskBytes int64 `json:"disk_bytes"` // of the database's files; 0 in memory
	// DerivedBytes is about how much of that is search filters, indexes and embeddings.
	DerivedBytes int64 `json:"derived_bytes"`
}

// Stats counts the store's objects, in time proportional to their number.
func (s *Store) Stats() (st Stats, err error) {
	s.queue.writing.Lock()
	if s.queue.writeAll(0, nil) != nil { // the disk is full, which is when this is most wanted
		for _, rec := range s.queue.all() {
			st.add(rec.info(), 1)
		}
	}
	s.queue.writing.Unlock()
	err = s.scanIndex(func(part []indexed) error {
		for i := range part {
			st.add(part[i].Info, 1)
		}
		return nil
	})
	if err == nil {
		st.DiskBytes, err = s.diskBytes()
		st.DerivedBytes = s.derivedBytes()
	}
	return st, err
}

func (s *Store) diskBytes() (int64, error) {
	if s.dir == "" {
		return 0, nil
	}
	return s.db.DiskBytes()
}

// Weight is what a group of objects keeps alive.
type Weight struct {
	First Size // what no earlier group does
	Only  Size // what no other group does
}

// Weigh returns the weight of each group, in time proportional to the number of objects that they reach.
// It passes over what is damaged or missing.
func (s *Store) Weigh(ctx context.Context, groups [][]Digest) ([]Weight, error) {
	const several = -1
	weights := make([]Weight, len(groups))
	var owners perObject[int32] // a group's index, plus one
	for i, group := range groups {
		self := int32(i + 1)
		w := walker{store: s, stack: append([]Digest(nil), group...), visit: func(d Digest, e *indexEntry) bool {
			if e.Stored == 0 {
				return false
			}
			switch owner := owners.at(d, e); *owner {
			case 0:
				*owner = self
				weights[i].First.add(e.Info, 1)
				weights[i].Only.add(e.Info, 1)
			case self, several:
				return false
			default:
				weights[*owner-1].Only.add(e.Info, -1)
				*owner = several
			}
			return true
		}}
		for len(w.stack) > 0 {
			if err := w.run(ctx); err != nil && !errors.Is(err, ErrDamaged) {
				return nil, err
			}
		}
	}
	return weights, nil
}
