package db

import (
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/store/internal/direct"
)

// Open opens the database in dir, which must exist unless create is set. If the disk is too full even for
// that, it is opened for reading, and for writing by the first write that finds room.
func Open(fs vfs.FS, dir string, create bool, cacheSize int64) (*DB, error) {
	fs = footerFS{fs}
	d := &DB{fs: fs, dir: dir, health: newHealth(), room: newRoom(fs, dir)}
	d.direct = direct.New(fs, d.ingestedFiles)
	d.opts = &pebble.Options{
		FS:                    d.disk(),
		ErrorIfNotExists:      !create,
		FormatMajorVersion:    pebble.FormatWALSyncChunks,
		CacheSize:             cacheSize,
		MemTableSize:          uint64(min(4<<20, cacheSize/5)),
		MaxOpenFiles:          500, // with those of package direct, under the usual limit of 1,024
		MaxManifestFileSize:   256 << 10,
		L0StopWritesThreshold: 1000, // a nearly full disk holds compactions up, and must not hang writers
		Cleaner:               noRecycling{},
		Logger:                d.health,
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
	if err := d.checkSeal(); err != nil {
		return nil, err
	}
	err := d.roomToOpen()
	if err == nil || !create {
		err = d.open(err != nil)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// noRecycling deletes old logs. Pebble keeps megabytes of them for reuse, unless its cleaner embeds this one.
type noRecycling struct {
	pebble.DeleteCleaner
	archiving
}

type archiving struct{ pebble.ArchiveCleaner }

// roomToOpen reports whether the logs can be flushed, which opening for writing does.
func (d *DB) roomToOpen() error {
	var size int64
	names, _ := d.fs.List(d.dir) // Pebble will say what is wrong
	for _, name := range names {
		if !strings.HasSuffix(name, ".log") {
			continue
		}
		if info, err := d.fs.Stat(d.fs.PathJoin(d.dir, name)); err == nil {
			size += info.Size()
		}
	}
	return d.room.admit(size+size/16+2*crumbs, Freeing)
}

// open sets pdb. The caller holds mu, or alone knows of d.
func (d *DB) open(readOnly bool) error {
	var opened atomic.Pointer[pebble.DB]
	opts := d.opts.Clone()
	opts.ReadOnly = readOnly
	opts.EventListener = &pebble.EventListener{
		// With a listener, a damaged block fails the read and not the process.
		DataCorruption: func(pebble.DataCorruptionInfo) {},
		BackgroundError: func(err error) {
			if errors.Is(err, syscall.ENOSPC) && !errors.Is(err, errYielded) && opened.Load() == nil {
				d.health.fail(err) // Open would wait for room
			}
			time.Sleep(10 * time.Millisecond) // Pebble retries at once, for ever
		},
	}
	err := d.health.run(func() error {
		pdb, err := pebble.Open(d.dir, opts)
		opened.Store(pdb)
		return err
	})
	if err != nil {
		return explain(err)
	}
	d.pdb = opened.Load()
	d.readOnly.Store(readOnly)
	if !readOnly {
		_, _ = d.fs.Remove(d.incoming()), d.fs.Remove(d.survivors()) // a crash may have left them
		d.room.restock()
	}
	return nil
}

// makeWritable opens again a database that was opened for reading.
func (d *DB) makeWritable() error {
	if !d.readOnly.Load() {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pdb == nil || !d.readOnly.Load() {
		return nil
	}
	if err := d.roomToOpen(); err != nil {
		return err
	}
	pdb := d.pdb
	d.pdb = nil
	if err := d.health.run(pdb.Close); err != nil {
		return err
	}
	err := d.open(false)
	if err != nil {
		err = errors.Join(err, d.open(true))
	}
	return err
}

// Close waits for calls in flight. After a failed write it leaves Pebble as it is, since closing
// might hang, and returns that failure.
func (d *DB) Close() error {
	// In a table, damage costs only what it touches. A store at rest needs little ballast, too.
	if d.written.Load() && d.Flush() == nil {
		d.room.restock()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.direct.Close()
	if d.pdb == nil { // closed already, or lost while it was being made writable
		return d.Err()
	}
	pdb := d.pdb
	d.pdb = nil
	err := d.health.run(pdb.Close)
	if err == nil && !d.readOnly.Load() {
		d.seal()
	}
	return err
}
