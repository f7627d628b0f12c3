package store

import (
	"bytes"
	"cmp"

	"github.com/cairn/cairn/store/internal/db"
)

// Table is a small ordered map beside the objects, which no collection touches. A write is durable once
// [Store.Sync] returns or any root has moved, so one made just before a commit shares its fsync.
type Table struct {
	db     *db.DB
	prefix string
}

// Row is a key of a Table, and its value.
type Row struct {
	Key   string
	Value []byte
}

// Table returns the table of that name, which must have no NUL.
func (s *Store) Table(name string) Table { return Table{s.db, string(keyTable) + name + "\x00"} }

// Sync makes all that has been written to tables durable.
func (s *Store) Sync() error { return cmp.Or(s.db.Sync(), s.anchor.check()) }

func (t Table) key(key string) []byte { return []byte(t.prefix + key) }

// end is key, but "" is past every key.
func (t Table) end(key string) []byte {
	if key == "" {
		return []byte(t.prefix[:len(t.prefix)-1] + "\x01")
	}
	return t.key(key)
}

// Get returns a key's value, or [ErrNotFound].
func (t Table) Get(key string) (value []byte, err error) {
	err = t.db.Get(t.key(key), func(v []byte) error {
		value = bytes.Clone(v)
		return nil
	})
	return value, err
}

// Write sets rows, all or none. A nil value removes its key.
func (t Table) Write(rows ...Row) error {
	pairs, purpose := make([]db.Pair, len(rows)), db.Freeing
	for i, row := range rows {
		if pairs[i] = (db.Pair{Key: t.key(row.Key), Value: row.Value}); row.Value != nil {
			purpose = db.Adding
		}
	}
	if purpose == db.Freeing {
		defer t.db.Restock()
	}
	return t.db.Write(pairs, purpose)
}

// Scan returns up to n rows whose keys are at least from and less than to, in order, or if n is negative,
// up to -n in reverse. An empty to is no bound. It stops early once it has a megabyte.
func (t Table) Scan(from, to string, n int) (rows []Row, err error) {
	size := 0
	err = t.db.Range(t.key(from), t.end(to), n < 0, func(key, value []byte) bool {
		rows, size = append(rows, Row{string(key[len(t.prefix):]), bytes.Clone(value)}), size+len(value)
		return len(rows) < max(n, -n) && size < 1<<20
	})
	return rows, err
}

// Clear removes the rows that Scan would give for from and to.
func (t Table) Clear(from, to string) error {
	defer t.db.Restock()
	return t.db.DeleteRange(t.key(from), t.end(to))
}
