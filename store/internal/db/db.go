// Package db makes Pebble safe to embed: it never logs, exits or panics, and use after Close is an error.
package db

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Errors that the store passes on.
var (
	ErrNotFound = errors.New("not found")
	ErrClosed   = errors.New("the store is closed")
	ErrDamaged  = errors.New("the store is damaged")
)

// DB is a Pebble database. The first byte of a key names its range, and no table spans two ranges,
// so compacting one never rewrites another.
type DB struct {
	fs       vfs.FS
	dir      string
	incoming string // tables being built
	opts     *pebble.Options
	health   *health

	mu  sync.RWMutex // read-held across every use of pdb
	pdb *pebble.DB   // nil once closed
}

// Open opens the database in dir, which must exist unless create is set.
func Open(fs vfs.FS, dir string, create bool, cacheSize int64) (*DB, error) {
	d := &DB{fs: fs, dir: dir, incoming: fs.PathJoin(dir, "incoming.sst"), health: newHealth()}
	d.opts = &pebble.Options{
		FS:                 noPreallocate{fs},
		ErrorIfNotExists:   !create,
		FormatMajorVersion: pebble.FormatWALSyncChunks,
		CacheSize:          cacheSize,
		MemTableSize:       4 << 20,
		Logger:             d.health,
		EventListener: &pebble.EventListener{
			// With a listener, a damaged block fails the read and not the process.
			DataCorruption: func(pebble.DataCorruptionInfo) {},
			BackgroundError: func(err error) {
				if errors.Is(err, syscall.ENOSPC) {
					d.health.fail(err)
				}
				time.Sleep(10 * time.Millisecond) // Pebble retries at once, for ever
			},
		},
	}
	d.opts.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	d.opts.Levels[0].Compression = func() *sstable.CompressionProfile { return sstable.NoCompression }
	d.opts.Experimental.EnableColumnarBlocks = func() bool { return false } // most blocks hold one value
	d.opts.Experimental.ReadSamplingMultiplier = -1
	d.opts.Experimental.SpanPolicyFunc = func(start []byte) (pebble.SpanPolicy, []byte, error) {
		if len(start) == 0 {
			return pebble.SpanPolicy{}, []byte{0}, nil
		}
		return pebble.SpanPolicy{}, []byte{start[0] + 1}, nil
	}
	d.opts.EnsureDefaults()
	opened := make(chan *pebble.DB, 1)
	err := d.health.run(func() error {
		pdb, err := pebble.Open(dir, d.opts)
		opened <- pdb
		return err
	})
	if err != nil {
		return nil, explain(err)
	}
	d.pdb = <-opened
	return d, nil
}

// Close waits for calls in flight. After a failed write it leaves Pebble as it is, since closing
// might hang, and returns that failure.
func (d *DB) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pdb == nil {
		return nil
	}
	pdb := d.pdb
	d.pdb = nil
	return d.health.run(pdb.Close)
}

// Get calls fn with key's value, which is valid until fn returns.
func (d *DB) Get(key []byte, fn func(value []byte) error) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.pdb == nil {
		return ErrClosed
	}
	value, closer, err := d.pdb.Get(key)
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

// Last returns the greatest key in a range, or nil.
func (d *DB) Last(keyRange byte) (key []byte, err error) {
	err = d.iterate(keyRange, func(it *pebble.Iterator) {
		if it.Last() {
			key = bytes.Clone(it.Key())
		}
	})
	return key, err
}

func (d *DB) iterate(keyRange byte, fn func(*pebble.Iterator)) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.pdb == nil {
		return ErrClosed
	}
	it, err := d.pdb.NewIter(&pebble.IterOptions{LowerBound: []byte{keyRange}, UpperBound: []byte{keyRange + 1}})
	if err != nil {
		return explain(err)
	}
	fn(it)
	return explain(it.Close())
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
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

// noPreallocate keeps each write-ahead log from taking megabytes of disk that it seldom fills.
type noPreallocate struct{ vfs.FS }

type plainFile struct{ vfs.File }

func (fs noPreallocate) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := fs.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	return plainFile{f}, nil
}

func (plainFile) Preallocate(_, _ int64) error { return nil }
