package store

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/store/internal/db"
)

// Verify is Get, and also checks the object against its digest. If it is damaged, the next Put of the same
// object stores it afresh, and so mends all that refers to it.
func (s *Store) Verify(d Digest) (Object, error) {
	view := *s
	view.checking = true
	o, err := view.Get(d)
	if err == nil && o.Digest() != d {
		err = objectError(d, fmt.Errorf("%w: it does not match its digest", ErrDamaged))
	}
	if errors.Is(err, ErrDamaged) {
		if e, locateErr := s.locate(d); locateErr == nil {
			s.suspects.add(s.db, d, e.key)
		}
	}
	return o, err
}

// suspects are the records that Verify found damaged. Their index entries stay, since a fault may pass.
type suspects struct {
	at   sync.Map // from Digest to location
	some atomic.Bool
}

func (ss *suspects) load(from *db.DB) error {
	err := from.Scan([]byte{keySuspect}, func(key, value []byte) bool {
		if len(key) == 1+len(Digest{}) && len(value) == len(location{}) {
			ss.note(Digest(key[1:]), location(value))
		}
		return true
	})
	if errors.Is(err, ErrDamaged) {
		err = nil // they can be found again
	}
	return err
}

func (ss *suspects) add(to *db.DB, d Digest, at location) {
	if !ss.has(d, at) {
		ss.note(d, at)
		_ = to.Write([]db.Pair{{Key: digestKey(keySuspect, d), Value: at[:]}}, db.Adding) // or only this process knows
	}
}

func (ss *suspects) note(d Digest, at location) {
	ss.some.Store(true)
	ss.at.Store(d, at)
}

// find returns where d has a damaged record, if it has one.
func (ss *suspects) find(d Digest) (at location, ok bool) {
	if ss.some.Load() {
		known, _ := ss.at.Load(d)
		at, ok = known.(location)
	}
	return at, ok
}

func (ss *suspects) has(d Digest, at location) bool {
	known, ok := ss.find(d)
	return ok && known == at
}
