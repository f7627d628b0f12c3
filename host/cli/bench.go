package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/sweep"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

// A benchRun is one run of the verb. It stays in its client, so that it measures no other command's work.
type benchRun struct {
	*invocation
	parent   string // --dir
	duration time.Duration
	work     string // the temporary folder in it
	cache    string // of the rows that were printed last
}

func benchVerb(inv *invocation) *cobra.Command {
	b := &benchRun{invocation: inv, duration: 30 * time.Second}
	cmd := inv.reports("bench FILE|REF:PATH", "Measure reads of a file in a store, beside pread on your disk", func(args []string) error {
		return b.run(args[0])
	})
	cmd.Long = cmd.Short + `.

It copies the file to a temporary folder, plain and into a new store, checks every byte, and reads both in each size,
pattern and number of readers. That needs room for twice the file. Your own file and store are only read.`
	cmd.Flags().StringVar(&b.parent, "dir", "", "make the temporary folder in `DIR`, on the disk to measure (default: $TMPDIR)")
	cmd.Flags().Var(amount{(*int64)(&b.duration), durations}, "duration", "spend about this long on timed reads, in all")
	cmd.Example = "  cairn bench server.log\n  cairn bench task-1:/data/events.csv --dir /mnt/fast --duration 2m --json"
	cmd.ValidArgsFunction = nil
	return cmd
}

func (b *benchRun) run(name string) (err error) {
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
		return hinted{fmt.Errorf("bench needs %s in %s, which has %s free", showSize(need), b.quote(parent), showSize(free)), "--dir names another place"}
	}
	if b.work, err = os.MkdirTemp(parent, "cairn-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.work)) }()

	plain, err := b.copySample(sample)
	if err != nil {
		return err
	}
	defer plain.Close()
	if sample.size, err = plain.Seek(0, io.SeekEnd); err != nil { // it may have changed since
		return err
	}
	stored, err := b.storeSample(plain.Name(), sample.size)
	if err != nil {
		return err
	}
	s := sweep.Sweep{
		Original: io.NewSectionReader(plain, 0, sample.size), Subjects: []sweep.Subject{stored, sweep.Plain(plain.Name())},
		Duration: b.duration, Disk: sweep.CanEvict(b.work),
	}
	if !s.Disk {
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
	opts := &host.Options{Upkeep: -1} // and the default budget, whose cache holds what a warm cell reads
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
		_ = b.printf("\n%s\n%28s%-44s%s\n", b.paint(bold, ours.Describe()), "", "cairn", "pread")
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
