package db

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pair is a key and its value. A nil value deletes the key.
type Pair struct{ Key, Value []byte }

func sizeOf(pairs []Pair) (size int64) {
	for _, p := range pairs {
		size += int64(len(p.Key) + len(p.Value))
	}
	return size
}

// Write applies pairs, all or none. They are durable after the next Sync.
func (d *DB) Write(pairs []Pair, purpose Purpose) error {
	size := sizeOf(pairs)
	return d.write(2*size, purpose, func(pdb *pebble.DB) error { // once for the log, and once for its table
		d.written.Store(true)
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
		err := errors.Join(b.Commit(pebble.NoSync), b.Close())
		if now := d.room.logSize.Add(size); now/ballastStep != (now-size)/ballastStep {
			d.room.logSize.Store(int64(pdb.Metrics().WAL.Size))
		}
		return err
	})
}

// DeleteRange removes the keys from from and before to. That is durable after the next Sync.
func (d *DB) DeleteRange(from, to []byte) error {
	return d.write(int64(len(from)+len(to)), Freeing, func(pdb *pebble.DB) error {
		d.written.Store(true)
		return pdb.DeleteRange(from, to, pebble.NoSync)
	})
}

// Sync makes all earlier writes durable. Concurrent calls share an fsync.
func (d *DB) Sync() error {
	return d.write(0, Adding, func(pdb *pebble.DB) error { return pdb.LogData(nil, pebble.Sync) })
}

// Flush turns the log into tables.
func (d *DB) Flush() error {
	return d.write(d.room.logSize.Load()+1, Freeing, func(pdb *pebble.DB) error {
		flushed, err := pdb.AsyncFlush()
		for err == nil {
			select {
			case <-flushed:
				d.room.logSize.Store(int64(pdb.Metrics().WAL.Size))
				return nil
			case <-time.After(time.Second): // Pebble would wait for room for ever
				if d.room.free() < reserve {
					err = fmt.Errorf("flush the log: %w", syscall.ENOSPC)
				}
			}
		}
		return err
	})
}

// The names of tables being built.
func (d *DB) incoming() string  { return d.fs.PathJoin(d.dir, "incoming.sst") }
func (d *DB) survivors() string { return d.fs.PathJoin(d.dir, "survivors.sst") }

// Ingest durably adds sorted pairs as one table, which spares them the log and the compactions.
// Calls must not overlap.
func (d *DB) Ingest(pairs []Pair) error {
	size := sizeOf(pairs)
	return d.write(size+size/8, Adding, func(pdb *pebble.DB) error {
		err := d.buildTable(d.incoming(), pdb, func(w *sstable.Writer) error {
			for _, p := range pairs {
				if err := w.Set(p.Key, p.Value); err != nil {
					return err
				}
			}
			return nil
		})
		if err == nil {
			err = pdb.Ingest(context.Background(), []string{d.incoming()})
			d.direct.Changed()
		}
		if err != nil {
			_ = d.fs.Remove(d.incoming()) // the next table replaces it anyway
		}
		return err
	})
}

func (d *DB) buildTable(name string, pdb *pebble.DB, fill func(*sstable.Writer) error) error {
	// Create unlinks first, so a name left by a crash cannot overwrite the table it is linked to.
	f, err := d.fs.Create(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	opts := d.opts.MakeWriterOptions(0, pdb.TableFormat())
	opts.FilterPolicy = nil // these keys are only looked for where they are
	w := sstable.NewWriter(objstorageprovider.NewFileWritable(gathering(f)), opts)
	return errors.Join(fill(w), w.Close())
}

// write runs fn if the disk has room for size bytes.
func (d *DB) write(size int64, purpose Purpose, fn func(*pebble.DB) error) error {
	if err := d.makeWritable(); err != nil {
		return err
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	pdb := d.pdb
	if pdb == nil {
		return ErrClosed
	}
	if size > 0 {
		if err := d.room.admit(size, purpose); err != nil {
			return err
		}
	}
	return explain(d.health.run(func() error { return fn(pdb) }))
}

// CheckRoom reports whether the disk has room for an ordinary write of size bytes.
func (d *DB) CheckRoom(size int64) error { return d.room.admit(size, Adding) }

// Restock takes back the room that writes for freeing were given.
func (d *DB) Restock() { d.room.restock() }
