// Package store keeps content-addressed objects and named roots in Pebble, on disk or in memory.
//
// An [Object] is immutable and named by its [Digest]. A chunk is an object that holds a piece of a
// byte stream: a [Chunker] makes them and [Store.ReadChunks] reads them back. A root is a name for a
// digest. Objects are durable once a root that reaches them has moved, and stay until [Store.Collect]
// finds that no root and no hold reaches them.
//
// A Store is safe for concurrent use. One process at a time can hold a store's folder.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/store/internal/cache"
	"github.com/cairn/cairn/store/internal/db"
	"github.com/cairn/cairn/store/internal/raw"
)

// Errors to test for with errors.Is.
var (
	ErrNotStore    = errors.New("not a cairn store")
	ErrNewerFormat = errors.New("written by a newer version of cairn")
	ErrLocked      = errors.New("in use by another program")
	ErrMoved       = errors.New("the store's folder was moved or deleted while it was open")
	ErrConflict    = errors.New("the root has moved")
	ErrNotFound    = db.ErrNotFound // not fs.ErrNotExist: a lost object must not pass for a missing file
	ErrClosed      = db.ErrClosed
	ErrDamaged     = db.ErrDamaged
	ErrFull        = db.ErrFull // and is ENOSPC
)

// Options tune a store. The zero value gives the defaults, and they may differ at each opening.
type Options struct {
	// Memory sizes the caches and buffers of the store, and of the workspaces on it, so that a process that imports, reads or
	// greps any amount uses about this much. The default is 512 MiB, and the least is 64. Garbage can take a process past a
	// small budget: to prevent that, set GOMEMLIMIT to half of it, as the cairn command does. docs/limits.md lists what is outside it.
	Memory int64
	// CacheSize replaces the share for decoded objects, which is an eighth of the first 512 MiB and a quarter of the rest.
	CacheSize int64
	// Codec compresses new objects. Objects written with any codec can be read.
	Codec Codec
	// Holder is what a [LockedError] calls this program. The default is the name of its executable.
	Holder string
}

// Store is an open store, or a view of one: see [Store.Hold].
type Store struct {
	*shared
	hold     *hold // nil unless it is a view
	passing  bool
	local    bool // see Local
	checking bool // it reads only through Pebble, so that it meets all that could fail there
}

// shared is what all views of a store have in common.
type shared struct {
	db     *db.DB
	dir    string
	anchor *anchor // nil in memory
	codec  Codec
	budget budget
	cache  *cache.Cache
	early  *cache.Cache // see Prefetch
	queue  queue
	holds  holds
	far    raw.Far // nil without remotes

	derived sync.Map // of *Derived, by kind

	collectOne chan struct{}              // has an element while a collection runs
	collecting atomic.Pointer[collection] // set while writers must tell it what they use
	suspects   suspects

	closeOnce sync.Once
}

// Open opens the store in dir, creating it if dir is missing or empty. Opts may be nil.
func Open(dir string, opts *Options) (*Store, error) {
	s, err := openFolder(dir, opts)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", dir, err)
	}
	return s, nil
}

// OpenMemory returns an empty store that lasts until it is closed. Opts may be nil.
func OpenMemory(opts *Options) (*Store, error) {
	return open(vfs.NewMem(), databaseDir, true, opts)
}

func open(fs vfs.FS, dir string, create bool, opts *Options) (*Store, error) {
	opts = cmp.Or(opts, &Options{})
	b, err := newBudget(opts)
	if err != nil {
		return nil, err
	}
	if opts.Codec != Zstd && opts.Codec != S2 {
		return nil, fmt.Errorf("unknown codec %d", opts.Codec)
	}
	d, err := db.Open(fs, dir, create, b.pebble)
	if err != nil {
		return nil, err
	}
	s := &Store{shared: &shared{
		db: d, codec: opts.Codec, budget: b, cache: cache.New(b.cache), early: cache.New(b.early), collectOne: make(chan struct{}, 1),
	}}
	if err := errors.Join(s.queue.init(d, b.table), s.suspects.load(d)); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return s, nil
}

// Dir returns the absolute path of the store's folder, or "" for a store in memory.
func (s *Store) Dir() string { return s.dir }

// Err returns why the store can take no more writes until it is opened again, or nil if it can:
// [ErrMoved], or a failure of its disk.
func (s *Store) Err() error { return cmp.Or(s.anchor.check(), s.db.Err()) }

// CheckRoom returns an error that is ENOSPC if the disk is too full for a small commit.
func (s *Store) CheckRoom() error { return s.db.CheckRoom(smallCommit) }

// Close releases the store. Objects put since a root last moved may be lost.
func (s *Store) Close() (err error) {
	s.closeOnce.Do(func() {
		s.queue.close()
		// After a failure Pebble may still be running, so the folder stays locked.
		if err = s.db.Close(); err == nil {
			err = s.anchor.release()
		}
	})
	return err
}
