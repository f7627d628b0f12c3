package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/cairn/cairn/store/internal/db"
)

func rootKey(name string) []byte { return append([]byte{keyRoot}, name...) }

// Root returns the digest that name stands for, which is zero if there is no such root.
func (s *Store) Root(name string) (d Digest, err error) {
	err = s.db.Get(rootKey(name), func(value []byte) error {
		if copy(d[:], value) != len(d) {
			return errBadRecord
		}
		return nil
	})
	if errors.Is(err, db.ErrNotFound) {
		err = nil
	}
	return d, err
}

// Roots returns the names of the roots that start with prefix, sorted.
func (s *Store) Roots(prefix string) (names []string, err error) {
	from := rootKey(prefix)
	err = s.db.Scan(from, func(key, _ []byte) bool {
		if !bytes.HasPrefix(key, from) {
			return false
		}
		names = append(names, string(key[1:]))
		return true
	})
	return names, err
}

// MoveRoot points name at to, if it points at from, and otherwise returns [ErrConflict]. A zero from
// creates the root and a zero to removes it. When MoveRoot returns nil, the move and every object put
// before it are durable. Concurrent moves share an fsync.
func (s *Store) MoveRoot(name string, from, to Digest) error {
	if err := s.anchor.check(); err != nil {
		return err
	}
	err := s.queue.flush(func() ([]db.Pair, error) {
		if now, err := s.Root(name); err != nil {
			return nil, err
		} else if now != from {
			return nil, fmt.Errorf("root %s: %w", name, ErrConflict)
		}
		if to.IsZero() {
			return []db.Pair{{Key: rootKey(name)}}, nil
		}
		if s.queue.find(to) == nil {
			if _, err := s.locate(to); err != nil {
				return nil, objectError(to, err)
			}
		}
		return []db.Pair{{Key: rootKey(name), Value: to[:]}}, nil
	})
	if err != nil {
		return err
	}
	return cmp.Or(s.db.Sync(), s.anchor.check()) // a log that has been unlinked still syncs
}
