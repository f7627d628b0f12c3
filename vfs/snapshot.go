package vfs

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const (
	idLength    = 16
	minIDPrefix = 4
	maxMessage  = 64 << 10

	baseLabel = "base"
	forkLabel = "fork"
)

// Snapshot is a workspace's files at one moment.
//
// Calls that take a snapshot by name accept its label, its ID, the first four or more characters of
// the ID, "base" for the files that the workspace started with, and in a fork, "fork" for where it began.
type Snapshot struct {
	ID      string // empty for the base
	Label   string
	Message string
	Time    time.Time
	Tree    Tree

	pin pinRecord
}

func snapshotID(d store.Digest) string { return d.String()[:idLength] }

// Snapshot commits the workspace and keeps its files as they are. Label and message may be empty.
func (w *Workspace) Snapshot(label, message string) (snap Snapshot, err error) {
	err = w.update("snapshot", func(rec *workspaceRecord) error {
		if err := w.checkLabel(rec, label); err != nil {
			return err
		}
		if len(message) > maxMessage {
			return fmt.Errorf("%w: the message is over %d KiB", fs.ErrInvalid, maxMessage>>10)
		}
		pin, err := w.extendHistory(rec, message)
		if err != nil {
			return err
		}
		pin.Label = label
		if err := w.addPin(rec, pin); err != nil {
			return err
		}
		snap, err = w.loadSnapshot(pin)
		return err
	})
	return snap, err
}

func (w *Workspace) checkLabel(rec *workspaceRecord, label string) error {
	switch label {
	case "":
		return nil
	case baseLabel, forkLabel:
		return taken("the label %q is reserved", label)
	}
	if err := CheckName(label); err != nil {
		return err
	}
	for _, table := range []store.Digest{rec.Labels, rec.Pins} {
		if _, found, err := tree.Lookup(w.store, table, label); err != nil {
			return err
		} else if found {
			return taken("snapshot %s@%s already exists", w.name, label)
		}
	}
	return nil
}

// extendHistory records rec's trees as its new head.
func (w *Workspace) extendHistory(rec *workspaceRecord, message string) (pin pinRecord, err error) {
	snap := snapshotRecord{Tree: rec.Tree, Base: rec.Base, Time: now().UTC(), Message: message}
	if !rec.Head.IsZero() {
		snap.Parents = []store.Digest{rec.Head}
	}
	rec.Head, err = putRecord(w.store, snap)
	return pinRecord{Snapshot: rec.Head, Tree: rec.Tree, Base: rec.Base}, err
}

func (w *Workspace) addPin(rec *workspaceRecord, pin pinRecord) error {
	rec.Taken++
	pin.Number = rec.Taken
	d, err := putRecord(w.store, pin)
	if err != nil {
		return err
	}
	return w.setPin(rec, pin, d)
}

// setPin enters the object d in rec's tables under pin's id and label, or removes both if d is zero.
func (w *Workspace) setPin(rec *workspaceRecord, pin pinRecord, d store.Digest) error {
	set := func(table *store.Digest, name string) error {
		row := tree.Entry{Name: name, Content: tree.Content{Ref: d}}
		dir, err := tree.Edit(w.store, tree.Entry{Content: tree.Content{Ref: *table}}, []tree.Change{{Entry: row, Remove: d.IsZero()}})
		*table = dir.Ref
		return err
	}
	if err := set(&rec.Pins, snapshotID(pin.Snapshot)); err != nil || pin.Label == "" {
		return err
	}
	return set(&rec.Labels, pin.Label)
}

// findPin resolves a snapshot's name. The base's pin has no Snapshot.
func (w *Workspace) findPin(rec *workspaceRecord, name string) (pin pinRecord, err error) {
	if name == baseLabel {
		return pinRecord{Tree: rec.Base, Base: rec.Base, Label: baseLabel}, nil
	}
	row, found, err := tree.Lookup(w.store, rec.Labels, name)
	if err != nil {
		return pin, err
	}
	if !found && len(name) >= minIDPrefix {
		// Listing starts after a name, and this one sorts just before all that have the prefix.
		before := name[:len(name)-1] + string([]byte{name[len(name)-1] - 1, 0xff})
		for e, err := range tree.List(w.store, rec.Pins, before) {
			if err != nil {
				return pin, err
			}
			if !strings.HasPrefix(e.Name, name) {
				break
			}
			if found {
				return pin, fmt.Errorf("more than one snapshot's id starts with %s; give more of it", name)
			}
			row, found = *e, true
		}
	}
	if !found {
		return pin, notFound("no snapshot %.140q", name)
	}
	return loadRecord[pinRecord](w.store, row.Ref)
}

func (w *Workspace) loadSnapshot(pin pinRecord) (Snapshot, error) {
	top, err := tree.LoadRoot(w.store, pin.Tree)
	snap := Snapshot{Label: pin.Label, Tree: newTree(w.store, top), pin: pin}
	if err != nil || pin.Snapshot.IsZero() {
		return snap, err
	}
	rec, err := loadRecord[snapshotRecord](w.store, pin.Snapshot)
	snap.ID, snap.Message, snap.Time = snapshotID(pin.Snapshot), rec.Message, rec.Time.Local()
	return snap, err
}

// FindSnapshot returns the snapshot of that name.
func (w *Workspace) FindSnapshot(name string) (snap Snapshot, err error) {
	rec := w.committed()
	pin, err := w.findPin(&rec, name)
	if err == nil {
		snap, err = w.loadSnapshot(pin)
	}
	return snap, w.wrap("workspace", err)
}

// Snapshots returns the workspace's snapshots, newest first.
func (w *Workspace) Snapshots() (snaps []Snapshot, err error) {
	for row, err := range tree.List(w.store, w.committed().Pins, "") {
		var pin pinRecord
		var snap Snapshot
		if err == nil {
			pin, err = loadRecord[pinRecord](w.store, row.Ref)
		}
		if err == nil {
			snap, err = w.loadSnapshot(pin)
		}
		if err != nil {
			return nil, w.wrap("log", err)
		}
		snaps = append(snaps, snap)
	}
	slices.SortFunc(snaps, func(a, b Snapshot) int { return cmp.Compare(b.pin.Number, a.pin.Number) })
	return snaps, nil
}

// DropSnapshot removes a snapshot and frees its label. The base and the fork point stay for good.
func (w *Workspace) DropSnapshot(name string) error {
	return w.update("drop a snapshot of", func(rec *workspaceRecord) error {
		pin, err := w.findPin(rec, name)
		if err != nil {
			return err
		}
		if pin.Label == baseLabel || pin.Label == forkLabel {
			return namedError{"@" + pin.Label + " lasts as long as its workspace", fs.ErrPermission}
		}
		return w.setPin(rec, pin, store.Digest{})
	})
}
