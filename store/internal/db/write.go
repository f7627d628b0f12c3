package db

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// reserve is the free space that a write must leave, so that Pebble can finish its own work.
const reserve = 2 << 20

// Pair is a key and its value. A nil value deletes the key.
type Pair struct{ Key, Value []byte }

// Write applies pairs, all or none. They are durable after the next Sync.
func (d *DB) Write(pairs []Pair) error {
	return d.write(pairs, func(pdb *pebble.DB) error {
		b := pdb.NewBatch()
		for _, p := range pairs {
			var err error
			if p.Value == nil {
				err = b.Delete(p.Key, nil)
			} else {
				err = b.Set(p.Key, p.Value, nil)
			}
			if err != nil {
				return err
			}
		}
		return errors.Join(b.Commit(pebble.NoSync), b.Close())
	})
}

// Sync makes all earlier writes durable. Concurrent calls share an fsync.
func (d *DB) Sync() error {
	return d.write(nil, func(pdb *pebble.DB) error { return pdb.LogData(nil, pebble.Sync) })
}

// Ingest durably adds sorted pairs as one table, which spares them the log and the compactions.
// Calls must not overlap.
func (d *DB) Ingest(pairs []Pair) error {
	return d.write(pairs, func(pdb *pebble.DB) error {
		err := d.buildTable(pairs, pdb.TableFormat())
		if err == nil {
			err = pdb.Ingest(context.Background(), []string{d.incoming})
		}
		if err != nil {
			_ = d.fs.Remove(d.incoming) // the next table replaces it anyway
		}
		return err
	})
}

func (d *DB) buildTable(pairs []Pair, format sstable.TableFormat) error {
	// Create unlinks first, so a name left by a crash cannot overwrite the table it is linked to.
	f, err := d.fs.Create(d.incoming, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	opts := d.opts.MakeWriterOptions(0, format)
	opts.FilterPolicy = nil // these keys are only looked for where they are
	w := sstable.NewWriter(objstorageprovider.NewFileWritable(f), opts)
	for _, p := range pairs {
		if err := w.Set(p.Key, p.Value); err != nil {
			return errors.Join(err, w.Close())
		}
	}
	return w.Close()
}

func (d *DB) write(pairs []Pair, fn func(*pebble.DB) error) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	pdb := d.pdb
	if pdb == nil {
		return ErrClosed
	}
	size := 0
	for _, p := range pairs {
		size += len(p.Key) + len(p.Value)
	}
	if err := d.CheckRoom(size); err != nil {
		return err
	}
	return d.health.run(func() error { return fn(pdb) })
}

// CheckRoom refuses a write of size bytes before Pebble meets a full disk, which it cannot recover from.
func (d *DB) CheckRoom(size int) error {
	if size == 0 {
		return nil
	}
	usage, err := d.fs.GetDiskUsage(d.dir)
	if err != nil {
		return nil //nolint:nilerr // memory, or a filesystem that does not say
	}
	if need := uint64(reserve + 2*size); usage.AvailBytes < need {
		return fmt.Errorf("the store's disk has %d KiB free and this write needs %d KiB: %w",
			usage.AvailBytes>>10, need>>10, syscall.ENOSPC)
	}
	return nil
}
