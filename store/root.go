package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"syscall"

	"github.com/cairn/cairn/store/internal/db"
)

func rootKey(name string) []byte { return append([]byte{keyRoot}, name...) }

// Root returns the digest that name stands for, which is zero if there is no such root.
// Through a hold, it also keeps that object.
func (s *Store) Root(name string) (Digest, error) {
	for kept := (Digest{}); ; s.Keep(kept) {
		d, err := s.root(name)
		if err != nil || s.hold == nil || d == kept {
			return d, err
		}
		kept = d
	}
}

func (s *Store) root(name string) (d Digest, err error) {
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
// creates the root and a zero to removes it. When MoveRoot returns nil, the move and all that to reaches
// are durable. Concurrent moves share an fsync.
func (s *Store) MoveRoot(name string, from, to Digest) error {
	if to.IsZero() {
		return s.ShrinkRoot(name, from, to)
	}
	return s.moveRoot(name, from, to, db.Adding)
}

// ShrinkRoot is MoveRoot for a move that lets go of objects. Like a removal, it may use the room that
// the store keeps back on a full disk, and it makes a collection [Store.Due].
func (s *Store) ShrinkRoot(name string, from, to Digest) error {
	return s.moveRoot(name, from, to, db.Freeing)
}

func (s *Store) moveRoot(name string, from, to Digest, purpose db.Purpose) error {
	if err := s.anchor.check(); err != nil {
		return err
	}
	defer runtime.KeepAlive(s.hold)
	s.collecting.Load().notice(from, to)
	if purpose == db.Freeing {
		defer s.db.Restock()
	}
	if err := s.swapRoot(name, from, to, purpose); err != nil {
		return err
	}
	return cmp.Or(s.db.Sync(), s.anchor.check()) // a log that has been unlinked still syncs
}

func (s *Store) swapRoot(name string, from, to Digest, purpose db.Purpose) error {
	q := &s.queue
	q.writing.Lock()
	defer q.writing.Unlock()
	if now, err := s.root(name); err != nil {
		return err
	} else if now != from {
		return fmt.Errorf("root %s: %w", name, ErrConflict)
	}
	pairs := []db.Pair{{Key: rootKey(name)}}
	if !to.IsZero() {
		if _, err := s.Stat(to); err != nil {
			return err
		}
		pairs[0].Value = to[:]
	}
	if purpose == db.Freeing {
		pairs = append(pairs, db.Pair{Key: []byte{keyShrunk}, Value: []byte{}})
	} else if err := q.writeAll(0, pairs); !errors.Is(err, syscall.ENOSPC) {
		return err
	}
	// What does not fit may be another writer's.
	return q.write(q.reached(to), pairs, purpose)
}
