package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/daemon"
	"github.com/cairn/cairn/host/internal/sweep"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

// A benchRun is one run of the verb. It stays in its client, so that it measures no other command's work.
type benchRun struct {
	*invocation
	parent string // --dir
	work   string // the temporary folder in it
	sweep  sweep.Sweep
	cache  string // of the rows that were printed last
}

func benchVerb(inv *invocation) *cobra.Command {
	b := &benchRun{invocation: inv, sweep: sweep.Sweep{Duration: 30 * time.Second}}
	cmd := inv.reports("bench FILE|REF:PATH", "Measure reads of a file in a store, beside pread on your disk", func(args []string) error {
		return b.run(args[0])
	})
	cmd.Long = cmd.Short + `.

It copies the file to a temporary folder, plain and into a new store, checks every byte, and reads both in each size,
pattern and number of readers. That needs room for twice the file. Your own file and store are only read.
With $CAIRN_MEMORY set, it leaves out the reads that are too large for that budget.`
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return refuseEmpty(cmd, "dir") }
	cmd.Flags().StringVar(&b.parent, "dir", "", "make the temporary folder in `DIR`, on the disk to measure (default: $TMPDIR)")
	cmd.Flags().Var(amount{(*int64)(&b.sweep.Duration), durations}, "duration", "spend about this long on timed reads, in all")
	cmd.Example = "  cairn bench server.log\n  cairn bench task-1:/data/events.csv --dir /mnt/fast --duration 2m --json"
	cmd.ValidArgsFunction = nil
	return cmd
}

func (b *benchRun) run(name string) (err error) {
	if b.sweep.Memory, err = sizeFromEnv(b.getenv, envMemory, minMemory); err != nil {
		return err
	}
	sample, err := b.findSample(name)
	if err != nil {
		return err
	} else if sample.size < sweep.MinSize {
		return fmt.Errorf("bench %s: it has %d bytes, and the smallest read is %s", b.quote(name), sample.size, showSize(sweep.MinSize))
	}
	parent := physical(b.absolute(cmp.Or(b.parent, b.getenv("TMPDIR"), os.TempDir())))
	const slack = 16 << 20 // an empty store, and what it keeps free
	need := 2*sample.size + sample.size/16 + slack
	if free, known := sweep.Free(parent); known && free < need {
		return hinted{fmt.Errorf("bench needs %s in %s, which has %s free", showSize(need), b.quote(parent), showSize(free)), otherPlace}
	}
	return b.inTemporaryFolder(parent, func() error { return b.measure(sample) })
}

const otherPlace = "--dir names another place"

// inTemporaryFolder calls fn with b.work made. The first signal ends b.ctx, and none kills the process until the folder
// is gone: people press Ctrl-C twice, and timeout(1) sends two.
func (b *benchRun) inTemporaryFolder(parent string, fn func() error) (err error) {
	signals, restore := divertSignals(b.ctx)
	defer restore()
	if b.work, err = os.MkdirTemp(parent, "cairn-bench-"); err != nil {
		return err
	}
	outer, removed := b.ctx, make(chan struct{})
	ctx, cancel := context.WithCancelCause(outer)
	defer func() {
		err, b.ctx = errors.Join(err, os.RemoveAll(b.work)), outer
		close(removed)
		cancel(nil)
	}()
	go func() {
		select {
		case got := <-signals:
			cancel(daemon.Signal(got.(syscall.Signal)))
		case <-removed:
		}
		select {
		case <-time.After(3 * time.Second): // fn is stuck
			_ = os.RemoveAll(b.work)
			restore()
		case <-removed:
		}
	}()
	b.ctx = ctx
	return fn()
}

func (b *benchRun) measure(sample sample) error {
	plain, err := b.copySample(sample)
	if err != nil {
		return err
	}
	defer plain.Close()
	if sample.size, err = plain.Seek(0, io.SeekEnd); err != nil { // it may have changed since
		return err
	}
	stored, err := b.storeSample(plain.Name(), sample.size)
	if errors.Is(err, syscall.ENOSPC) { // the usual hint is to drop one of the user's workspaces
		return hinted{fmt.Errorf("bench in %s: %w", b.quote(filepath.Dir(b.work)), syscall.ENOSPC), otherPlace}
	} else if err != nil {
		return err
	}
	s := &b.sweep
	s.Original, s.Subjects = io.NewSectionReader(plain, 0, sample.size), []sweep.Subject{stored, sweep.Plain(plain.Name())}
	if s.Disk = sweep.CanEvict(b.work); !s.Disk {
		b.say("the page cache cannot be emptied here, so no read will come from the disk")
	}
	if err = s.Run(b.ctx, b.printRows); errors.Is(err, sweep.ErrWrongBytes) {
		return exit{statusDamage, err}
	}
	return err
}

// storeSample imports a file into a new store, which the subject opens afresh each time.
func (b *benchRun) storeSample(path string, size int64) (sweep.Subject, error) {
	const workspace, file = "bench", "/sample"
	subject := sweep.Subject{Name: "cairn", Path: filepath.Join(b.work, "store")}
	opts := &host.Options{Upkeep: -1, Store: store.Options{Memory: b.sweep.Memory}}
	subject.Open = func(readers int) ([]io.ReaderAt, func() error, error) {
		h, err := host.Open(subject.Path, opts)
		if err != nil {
			return nil, nil, err
		}
		files, closeFiles, err := sweep.Each(readers, func() (*vfs.File, error) {
			w, err := h.Workspace(workspace)
			if err != nil {
				return nil, err
			}
			return w.Open(file)
		})
		if err != nil {
			return nil, nil, errors.Join(err, h.Close())
		}
		return files, func() error { return errors.Join(closeFiles(), h.Close()) }, nil
	}

	h, err := host.Open(subject.Path, opts)
	if err != nil {
		return subject, err
	}
	w, err := h.Create(b.ctx, workspace, "", nil)
	p, start := b.progress("importing", size), time.Now()
	if err == nil {
		err = w.Import(b.ctx, path, file, p.options(source.Options{}))
	}
	took := time.Since(start)
	p.clear()
	if stats, statsErr := h.Stats(b.ctx); err == nil && statsErr == nil {
		b.say("imported %s in %v, as %s", showSize(size), took.Round(time.Millisecond), showSize(stats.StoredBytes))
	}
	return subject, errors.Join(err, h.Close())
}

// printRows prints one cell, whose first row is cairn's and whose second is pread's.
func (b *benchRun) printRows(rows []sweep.Row) error {
	const columns = "%-10s %7v %7v  %7v %8v %8v %7v %8v  %7v %8v %8v\n"
	ours, theirs := rows[0], rows[1]
	if b.json {
		return cmp.Or(b.printJSON(ours), b.printJSON(theirs), b.out.Flush())
	}
	if ours.Cache != b.cache {
		b.cache = ours.Cache
		_ = b.printf("\n%s\n%28s%-44s%s\n", b.paint(bold, b.sweep.Describe(ours.Cell)), "", "cairn", "pread")
		_ = b.printf(columns, "pattern", "size", "readers", "MB/s", "p50", "p99", "allocs", "resident", "MB/s", "p50", "p99")
	}
	resident := "-"
	if ours.Resident > 0 {
		resident = showSize(ours.Resident)
	}
	_ = b.printf(columns, ours.Pattern, strings.Replace(showSize(ours.Size), ".0", "", 1), ours.Readers,
		int64(ours.Throughput/1e6), showLatency(ours.P50), showLatency(ours.P99), fmt.Sprintf("%.1f", ours.Allocs), resident,
		int64(theirs.Throughput/1e6), showLatency(theirs.P50), showLatency(theirs.P99))
	return b.out.Flush()
}

// showLatency keeps three digits.
func showLatency(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}
