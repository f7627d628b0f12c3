// Package db makes Pebble safe to embed: it never logs, exits or panics, and use after Close is an error.
package db

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/store/internal/direct"
)

// Errors that the store passes on.
var (
	ErrNotFound = errors.New("not found")
	ErrClosed   = errors.New("the store is closed")
	ErrDamaged  = errors.New("the store is damaged")
	ErrFull     = fmt.Errorf("the store's disk is full: %w", syscall.ENOSPC)
)

// DB is a Pebble database. The first byte of a key names its range, and no table spans two ranges,
// so compacting one never rewrites another.
type DB struct {
	fs       vfs.FS
	dir      string
	opts     *pebble.Options
	health   *health
	room     *room
	direct   *direct.Reader
	written  atomic.Bool
	readOnly atomic.Bool // for want of room

	swapping sync.RWMutex // held while Thin replaces a table; taken after mu

	mu  sync.RWMutex // read-held across every use of pdb
	pdb *pebble.DB   // nil once closed
}

// Get calls fn with key's value, which is valid until fn returns.
func (d *DB) Get(key []byte, fn func(value []byte) error) error { return d.get(key, false, fn) }

// GetKept is Get for a key that Thin may be moving. Pebble takes the old table away a moment before it shows
// the new one, so Get and Scan can miss such a key.
func (d *DB) GetKept(key []byte, fn func(value []byte) error) error { return d.get(key, true, fn) }

func (d *DB) get(key []byte, kept bool, fn func(value []byte) error) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.pdb == nil {
		return ErrClosed
	}
	value, closer, err := d.pdb.Get(key)
	if kept && errors.Is(err, pebble.ErrNotFound) {
		d.swapping.RLock()
		value, closer, err = d.pdb.Get(key)
		d.swapping.RUnlock()
	}
	if err != nil {
		return explain(err)
	}
	return errors.Join(fn(value), closer.Close())
}

// Scan calls fn for each key at or after from that has from's first byte, until fn returns false.
// Fn must not use the database.
func (d *DB) Scan(from []byte, fn func(key, value []byte) bool) error {
	return d.iterate(from[0], func(it *pebble.Iterator) {
		for ok := it.SeekGE(from); ok && fn(it.Key(), it.Value()); {
			ok = it.Next()
		}
	})
}

// Range is Scan for the keys from from and before to, in either direction.
func (d *DB) Range(from, to []byte, backward bool, fn func(key, value []byte) bool) error {
	return d.between(from, to, func(it *pebble.Iterator) {
		start, step := it.First, it.Next
		if backward {
			start, step = it.Last, it.Prev
		}
		for ok := start(); ok && fn(it.Key(), it.Value()); {
			ok = step()
		}
	})
}

func (d *DB) iterate(keyRange byte, fn func(*pebble.Iterator)) error {
	return d.between([]byte{keyRange}, []byte{keyRange + 1}, fn)
}

func (d *DB) between(from, to []byte, fn func(*pebble.Iterator)) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.pdb == nil {
		return ErrClosed
	}
	it, err := d.pdb.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return explain(err)
	}
	fn(it)
	return explain(it.Close())
}

// Usage returns about how much of the tables lies between two keys, or 0 if it cannot tell.
func (d *DB) Usage(from, to []byte) int64 {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.pdb == nil {
		return 0
	}
	size, _ := d.pdb.EstimateDiskUsage(from, to)
	return int64(size)
}

// DiskBytes returns the size of the database's files.
func (d *DB) DiskBytes() (total int64, err error) {
	names, err := d.fs.List(d.dir)
	for _, name := range names {
		// Compaction may remove a file after it is listed.
		if info, err := d.fs.Stat(d.fs.PathJoin(d.dir, name)); err == nil {
			total += info.Size()
		}
	}
	return total, err
}

func explain(err error) error {
	switch {
	case errors.Is(err, pebble.ErrNotFound):
		return ErrNotFound
	case pebble.IsCorruptionError(err), errors.Is(err, pebble.ErrDBDoesNotExist):
		cause, _, _ := strings.Cut(err.Error(), "\n") // the rest is for Pebble's own use
		return fmt.Errorf("%w: %s", ErrDamaged, cause)
	}
	return err
}
