package vfs

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Quota bounds a workspace's files, with its scratch space and the files that are open without a name. A
// file counts as in [Usage]. A fork counts only what it has grown by. A field that is zero is no limit.
type Quota struct {
	Bytes int64 `json:"bytes,omitzero"`
	Files int64 `json:"files,omitzero"` // directories and symlinks too
}

// ErrQuota is why a change that would take a workspace over its quota is refused. It is ENOSPC.
var ErrQuota error = namedError{"the workspace is over its quota", syscall.ENOSPC}

func (q Quota) plus(bytes, files int64) Quota {
	sum := func(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }
	return Quota{sum(q.Bytes, max(0, bytes)), sum(q.Files, max(0, files))}
}

// times saturates. A tree from a remote may count too few names, so there is one at least.
func times(size, names int64) int64 {
	names = max(names, 1)
	return min(size, math.MaxInt64/names) * names
}

// usageOf takes a tree and its scratch space, whose tmp is free.
func usageOf(roots []tree.Entry) (used Quota) {
	for _, e := range roots {
		used = used.plus(e.Totals.Bytes, e.Totals.Files).plus(0, e.Totals.Dirs)
	}
	used.Files -= int64(len(roots) - 1)
	return used
}

// A ceiling is a quota and the usage that it counts from.
type ceiling struct{ quota, floor Quota }

func ceilingOf(r *record.Workspace) ceiling { return ceiling{Quota(r.Quota), Quota(r.Floor)} }

// admit lets what is over the quota stay so, or shrink.
func (c ceiling) admit(before, after Quota) error {
	switch {
	case c.quota.Bytes > 0 && after.Bytes > before.Bytes && after.Bytes-c.floor.Bytes > c.quota.Bytes:
		return fmt.Errorf("%w: %w of %s", syscall.ENOSPC, ErrQuota, humanize.IBytes(uint64(c.quota.Bytes)))
	case c.quota.Files > 0 && after.Files > before.Files && after.Files-c.floor.Files > c.quota.Files:
		return fmt.Errorf("%w: %w of %s files", syscall.ENOSPC, ErrQuota, humanize.Comma(c.quota.Files))
	}
	return nil
}

// A meter has no less than what a volume holds: what was last measured, and all growth since.
type meter struct {
	ceiling ceiling // changed only while the gate is shut

	mu   sync.Mutex
	used Quota
}

func (m *meter) limited() bool { return m.ceiling.quota != Quota{} }

func (m *meter) charge(bytes, files int64) error {
	if !m.limited() {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	after := m.used.plus(bytes, files)
	err := m.ceiling.admit(m.used, after)
	if err == nil {
		m.used = after
	}
	return err
}

// measure sets the meter from the volume's roots. The gate is shut.
func (v *volume) measure(roots []tree.Entry) {
	used := usageOf(roots)
	v.orphans.Range(func(i, _ any) bool {
		used = used.plus(i.(*inode).stat("").Size, 1)
		return true
	})
	v.meter.used = used
}

func (v *volume) chargeGraft(dir *node, name string, e *tree.Entry) error {
	if !v.meter.limited() {
		return nil
	}
	sum := e.Sum()
	bytes, files := sum.Bytes, Quota{Files: sum.Files}.plus(0, sum.Dirs).Files
	switch n, err := v.loadIfAny(dir, name); {
	case err != nil:
		return err
	case n != nil && !n.kind.IsDir():
		bytes, files = times(bytes-n.info().Size, int64(n.nlink)), 0
	case n != nil:
		old, err := v.sealOne(n)
		if err != nil {
			return err
		}
		replaced, err := v.replaced(&old, e)
		if err != nil {
			return err
		}
		bytes, files = bytes-replaced.Bytes, files-replaced.Files
	}
	return v.meter.charge(bytes, files)
}

// replaced returns how much of old gives way when e is grafted onto it.
func (v *volume) replaced(old, e *tree.Entry) (Quota, error) {
	sum := Quota{old.Size, 1}
	if old.Ref == e.Ref {
		return sum.plus(old.Totals.Bytes, old.Totals.Files).plus(0, old.Totals.Dirs), nil
	}
	for child, err := range tree.List(v.store, e.Pages(), "") {
		if err != nil {
			return sum, err
		}
		oldChild, err := tree.Child(v.store, old, child.Name)
		if oldChild != nil {
			var below Quota
			below, err = v.replaced(oldChild, child)
			sum = sum.plus(below.Bytes, below.Files)
		}
		if err != nil {
			return sum, err
		}
	}
	return sum, nil
}

// Quota returns the workspace's quota.
func (w *Workspace) Quota() Quota { return Quota(w.committed().Quota) }

// QuotaUsed returns how much counts towards the quota. In a fork that has shrunk, that is below zero.
// It does not count as a use.
func (w *Workspace) QuotaUsed() (Quota, error) {
	if _, err := w.gate.shut(); err != nil {
		return Quota{}, w.wrap("measure", err)
	}
	defer w.gate.open()
	m := &w.volume.meter
	return Quota{m.used.Bytes - m.ceiling.floor.Bytes, m.used.Files - m.ceiling.floor.Files}, nil
}

func (q Quota) check() error {
	if q.Bytes < 0 || q.Files < 0 {
		return errors.New("a quota cannot be negative")
	}
	return nil
}

// SetQuota durably replaces the quota. A workspace that is over the new one can shrink and not grow.
func (w *Workspace) SetQuota(q Quota) error {
	if err := q.check(); err != nil {
		return err
	}
	return w.land("set the quota of", "", func(l *landing) error {
		l.rec.Quota = record.Quota(q)
		return nil
	})
}
