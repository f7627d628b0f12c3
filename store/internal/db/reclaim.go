package db

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
)

// A Span is the keys of a table, or of several that overlap, and the disk that they take.
type Span struct {
	First, Last []byte
	Size        int64
}

// Spans returns, in order, those whose keys are at or after from.
func (d *DB) Spans(from []byte) (spans []Span, err error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.pdb == nil {
		return nil, ErrClosed
	}
	levels, err := d.pdb.SSTables()
	var tables []Span
	for _, t := range slices.Concat(levels...) {
		if bytes.Compare(t.Smallest.UserKey, from) >= 0 {
			tables = append(tables, Span{bytes.Clone(t.Smallest.UserKey), bytes.Clone(t.Largest.UserKey), int64(t.Size)})
		}
	}
	slices.SortFunc(tables, func(a, b Span) int { return bytes.Compare(a.First, b.First) })
	for _, t := range tables {
		if len(spans) == 0 || bytes.Compare(spans[len(spans)-1].Last, t.First) < 0 {
			spans = append(spans, t)
			continue
		}
		last := &spans[len(spans)-1]
		if last.Size += t.Size; bytes.Compare(last.Last, t.Last) < 0 {
			last.Last = t.Last
		}
	}
	return spans, err
}

// Thin durably replaces a span's tables with one that has only the keys to keep, of about size bytes.
// Next returns the first key to keep at or after its argument. This leaves no tombstones for reads to step
// over, and needs room only for what stays. Calls must not overlap, and nothing may write in the span.
func (d *DB) Thin(span Span, size int64, next func(key []byte) []byte) error {
	all := pebble.KeyRange{Start: span.First, End: append(slices.Clip(span.Last), 0)}
	first := next(span.First)
	if bytes.Compare(first, all.End) >= 0 {
		return d.write(1, Freeing, func(pdb *pebble.DB) error { return pdb.Excise(context.Background(), all) })
	}
	return d.write(size+1, Freeing, func(pdb *pebble.DB) error {
		it, err := pdb.NewIter(&pebble.IterOptions{LowerBound: all.Start, UpperBound: all.End})
		if err != nil {
			return err
		}
		defer func() { _ = d.fs.Remove(d.survivors()) }() // Pebble has taken it, unless this fails
		err = d.buildTable(d.survivors(), pdb, func(w *sstable.Writer) error {
			for ok := it.SeekGE(first); ok; {
				if wanted := next(it.Key()); !bytes.Equal(wanted, it.Key()) {
					ok = it.SeekGE(wanted)
				} else if err := w.Set(it.Key(), it.Value()); err != nil {
					return err
				} else {
					ok = it.Next()
				}
			}
			return nil
		})
		if err = errors.Join(err, it.Close()); err == nil {
			d.swapping.Lock()
			defer d.swapping.Unlock()
			_, err = pdb.IngestAndExcise(context.Background(), []string{d.survivors()}, nil, nil, all)
			d.direct.Changed()
		}
		return err
	})
}

// Compact rewrites the keys before end without those that were deleted.
func (d *DB) Compact(ctx context.Context, end []byte) error {
	if err := d.Flush(); err != nil {
		return err
	}
	return d.write(0, Adding, func(pdb *pebble.DB) error {
		size, err := pdb.EstimateDiskUsage([]byte{0}, end)
		if err == nil {
			err = d.room.admit(int64(size), Adding)
		}
		if err != nil {
			return err
		}
		return pdb.Compact(ctx, []byte{0}, end, false)
	})
}

// Settle waits a little for the files that are no longer needed to be deleted.
func (d *DB) Settle() {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for deadline := time.Now().Add(2 * time.Second); d.pdb != nil && d.Err() == nil && time.Now().Before(deadline); {
		m := d.pdb.Metrics()
		if time.Sleep(2 * time.Millisecond); m.Table.ObsoleteCount+m.Table.ZombieCount+m.WAL.ObsoleteFiles == 0 {
			return
		}
	}
}
