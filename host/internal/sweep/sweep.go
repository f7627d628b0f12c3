// Package sweep measures reads of one large file over sizes, patterns, readers and caches.
// docs/benchmarks.md gives the method.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"
)

// MinSize is the least that a file must have to be swept.
const MinSize = 4 << 10

const (
	maxSize = 16 << 20 // of a read
	maxWarm = 48 << 20 // it fits a store's default cache
)

// The patterns of reading.
const (
	sequential = "sequential"
	random     = "random"
	strided    = "strided"
)

// Where a cell's bytes are as it starts.
const (
	fromDisk = "disk" // in no cache
	cold     = "cold" // in the system's page cache, and not in the subject's own
	warm     = "warm" // in both
)

// A Cell is one way of reading.
type Cell struct {
	Cache   string `json:"cache"`
	Pattern string `json:"pattern"`
	Size    int64  `json:"read_size"`
	Readers int    `json:"readers"`
}

// A Row is how one subject did in one cell.
type Row struct {
	Subject string `json:"subject"`
	Cell
	Reads      int64         `json:"reads"`
	Throughput float64       `json:"bytes_per_second"`
	P50        time.Duration `json:"p50_ns"`
	P99        time.Duration `json:"p99_ns"`
	Allocs     float64       `json:"allocs_per_read"`
	Resident   int64         `json:"resident_bytes,omitzero"` // the process's, less the readers' buffers
}

// A Subject is one way of keeping the file.
type Subject struct {
	Name string
	Path string // the file or folder that has its bytes
	// Open returns a reader for each goroutine, with any cache of the subject's own empty.
	Open func(readers int) ([]io.ReaderAt, func() error, error)
}

// Plain is a file that is read with pread.
func Plain(path string) Subject {
	return Subject{Name: "pread", Path: path, Open: func(readers int) ([]io.ReaderAt, func() error, error) {
		return Each(readers, func() (*os.File, error) { return os.Open(path) })
	}}
}

// Each opens a file for each reader, as a Subject's Open does.
func Each[F interface {
	io.ReaderAt
	io.Closer
}](readers int, open func() (F, error)) (files []io.ReaderAt, closeAll func() error, err error) {
	closeAll = func() (err error) {
		for _, f := range files {
			err = errors.Join(err, f.(F).Close())
		}
		return err
	}
	for range readers {
		f, err := open()
		if err != nil {
			return nil, nil, errors.Join(err, closeAll())
		}
		files = append(files, f)
	}
	return files, closeAll, nil
}

// A Sweep compares subjects that all hold the bytes of Original.
type Sweep struct {
	Original *io.SectionReader
	Subjects []Subject
	Duration time.Duration // of all the timed reading together
	Disk     bool          // the page cache can be emptied: see CanEvict
	Memory   int64         // the budget of the process and its stores; 0 if none was set
}

// span is how much of the file a cell reads. For a warm one, that fits a store's cache.
func (s *Sweep) span(c Cell) int64 {
	switch {
	case c.Cache != warm:
		return s.Original.Size()
	case s.Memory > 0:
		return min(s.Original.Size(), maxWarm, s.Memory/16)
	}
	return min(s.Original.Size(), maxWarm)
}

// fits reports whether each of a cell's readers has something to read, and the budget has room for their buffers.
func (s *Sweep) fits(c Cell) bool {
	return c.Size <= s.span(c) && (c.Cache == warm || c.places(s.span(c)) >= int64(c.Readers)) &&
		(s.Memory == 0 || c.Size*int64(c.Readers) <= s.Memory/8)
}

// Describe says where a cell's bytes are.
func (s *Sweep) Describe(c Cell) string {
	switch {
	case c.Cache == fromDisk:
		return "disk: the page cache and cairn's chunk cache are both empty"
	case c.Cache == cold:
		return "cold: the bytes are in the page cache, and cairn's chunk cache is empty"
	case s.span(c) < s.Original.Size():
		return fmt.Sprintf("warm: the first %d MiB, which are in cairn's chunk cache too", s.span(c)>>20)
	}
	return "warm: the bytes are in cairn's chunk cache too"
}

func (s *Sweep) cells() (cells []Cell) {
	caches := []string{cold, warm}
	if s.Disk {
		caches = slices.Insert(caches, 0, fromDisk)
	}
	for _, cache := range caches {
		for _, pattern := range []string{sequential, random, strided} {
			for size := int64(MinSize); size <= maxSize; size *= 8 {
				for _, readers := range []int{1, 4, 16} {
					if c := (Cell{cache, pattern, size, readers}); s.fits(c) {
						cells = append(cells, c)
					}
				}
			}
		}
	}
	return cells
}

// Run checks every byte of each subject, and then reports a row for each, a cell at a time.
func (s *Sweep) Run(ctx context.Context, report func([]Row) error) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	cells := s.cells()
	for i, c := range cells {
		if i > 0 && cells[i-1].Cache == fromDisk && c.Cache != fromDisk {
			if err := s.load(ctx); err != nil {
				return err
			}
		}
		rows := make([]Row, len(s.Subjects))
		for j, subject := range s.Subjects {
			var err error
			if rows[j], err = s.measure(ctx, subject, c, s.Duration/time.Duration(len(cells)*len(rows))); err != nil {
				return fmt.Errorf("%s: %w", subject.Name, err)
			}
		}
		if err := report(rows); err != nil {
			return err
		}
	}
	return nil
}

// load verifies every subject, which also brings it into the page cache.
func (s *Sweep) load(ctx context.Context) error {
	for _, subject := range s.Subjects {
		err := subject.with(1, func(files []io.ReaderAt) error { return s.verify(ctx, files[0], s.Original.Size()) })
		if err != nil {
			return fmt.Errorf("%s: %w", subject.Name, err)
		}
	}
	return nil
}

func (s Subject) with(readers int, fn func([]io.ReaderAt) error) error {
	files, closeAll, err := s.Open(readers)
	if err != nil {
		return err
	}
	err = fn(files)
	return errors.Join(err, closeAll())
}

// measure reads for about as long as it is given. A cold cell that runs out of unread bytes starts again.
func (s *Sweep) measure(ctx context.Context, subject Subject, c Cell, limit time.Duration) (Row, error) {
	debug.FreeOSMemory() // so that what is resident is this subject's
	m := newMeter(c)
	// Opening is not timed, and with a small file it is most of the work.
	for end := time.Now().Add(2 * limit); m.passes == 0 || m.elapsed < limit && time.Now().Before(end); {
		err := subject.with(c.Readers, func(files []io.ReaderAt) (err error) {
			span := s.span(c)
			switch c.Cache {
			case fromDisk:
				err = evict(subject.Path)
			case warm:
				err = s.verify(ctx, files[0], span)
			}
			if err != nil {
				return err
			}
			return cmp.Or(m.pass(ctx, files, span, limit-m.elapsed), s.verifyLast(m.readers))
		})
		if err != nil {
			return Row{}, err
		}
	}
	return m.row(subject.Name), nil
}
