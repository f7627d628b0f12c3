package sweep

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"time"
)

// A meter adds up the passes of one subject in one cell.
type meter struct {
	cell     Cell
	readers  []*reader
	passes   uint64
	elapsed  time.Duration
	allocs   uint64
	resident int64
}

type reader struct {
	buf       []byte
	last      int64 // the offset that buf was read from, or -1
	latencies histogram
	err       error
}

func newMeter(c Cell) *meter {
	m := &meter{cell: c}
	for range c.Readers {
		r := &reader{buf: make([]byte, c.Size)}
		for i := 0; i < len(r.buf); i += MinSize {
			r.buf[i] = 1 // its page faults are no subject's
		}
		m.readers = append(m.readers, r)
	}
	return m
}

// pass reads within span bytes, until the time is up or there is nothing left to read.
func (m *meter) pass(ctx context.Context, files []io.ReaderAt, span int64, limit time.Duration) error {
	var start time.Time
	var done sync.WaitGroup
	ready := make(chan struct{})
	for i, p := range m.cell.plans(span, m.passes) {
		done.Go(func() {
			<-ready
			m.readers[i].run(ctx.Done(), files[i], p, start, limit, i == 0)
		})
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start = time.Now()
	close(ready)
	done.Wait()
	m.elapsed += time.Since(start)
	runtime.ReadMemStats(&after)
	m.passes, m.allocs = m.passes+1, m.allocs+after.Mallocs-before.Mallocs
	m.resident = max(m.resident, resident()-m.cell.Size*int64(len(m.readers)))
	err := context.Cause(ctx)
	for _, r := range m.readers {
		err = cmp.Or(err, r.err)
	}
	return err
}

// run looks at the clock once a read. The first reader reads at least once, however short the limit.
func (r *reader) run(cancelled <-chan struct{}, f io.ReaderAt, p plan, start time.Time, limit time.Duration, first bool) {
	r.last = -1
	for now := time.Since(start); now < limit || first; first = false {
		off, ok := p.next()
		select {
		case <-cancelled:
			ok = false
		default:
		}
		if !ok {
			return
		}
		if r.err = readFull(f, r.buf, off); r.err != nil {
			return
		}
		then := now
		r.last, now = off, time.Since(start)
		r.latencies.add(now - then)
	}
}

func readFull(f io.ReaderAt, p []byte, off int64) error {
	n, err := f.ReadAt(p, off)
	if n == len(p) {
		return nil
	} else if err == nil || errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (m *meter) row(subject string) Row {
	var all histogram
	for _, r := range m.readers {
		all.merge(&r.latencies)
	}
	reads := float64(all.count)
	return Row{
		Subject: subject, Cell: m.cell, Reads: all.count, Throughput: reads * float64(m.cell.Size) / max(m.elapsed, 1).Seconds(),
		P50: all.quantile(0.5), P99: all.quantile(0.99), Allocs: float64(m.allocs) / reads, Resident: m.resident,
	}
}
