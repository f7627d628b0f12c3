package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/ancestry"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const (
	minIDPrefix  = 4
	beforeSuffix = "^"
)

// Snapshot is a workspace's files at one moment.
//
// Calls that take a snapshot by name accept its label, its ID, the first four or more characters of
// the ID, "base" for the files as the workspace's source last had them, and in a fork, "fork" for where it
// began. A checkpoint's ID stands for the files after it, and with "^" at its end, for those before.
type Snapshot struct {
	ID         string // empty for the base
	Label      string
	Message    string
	Time       time.Time
	Tree       Tree
	Checkpoint *Checkpoint // nil unless it is automatic
}

// A point is what the name of a snapshot stands for. The base's and a checkpoint's have no Snapshot.
type point struct {
	record.Pin
	head       store.Digest // the newest snapshot in its history
	checkpoint *record.Checkpoint
	row        tree.Row // the checkpoint's
}

// Snapshot commits the workspace and keeps its files as they are. Label and message may be empty.
// A label must pass [CheckName], and one that is taken is [fs.ErrExist]. A message may have 64 KiB.
func (w *Workspace) Snapshot(label, message string) (snap Snapshot, err error) {
	if len(message) > record.MaxMessage {
		return snap, w.wrap("snapshot", fmt.Errorf("%w: the message is over %d KiB", fs.ErrInvalid, record.MaxMessage>>10))
	}
	err = w.update("snapshot", func(rec *record.Workspace) error {
		if err := w.checkLabel(rec, label); err != nil {
			return err
		}
		pin, err := record.PutSnapshot(w.store, record.Snapshot{Tree: rec.Tree, Base: rec.Base, Message: message}, rec.Head)
		if err != nil {
			return err
		}
		rec.Head, pin.Label = pin.Snapshot, label
		if err := rec.AddPin(w.store, pin); err != nil {
			return err
		}
		snap, err = w.load(point{Pin: pin})
		return err
	})
	return snap, err
}

func (w *Workspace) checkLabel(rec *record.Workspace, label string) error {
	switch label {
	case "":
		return nil
	case record.BaseLabel, record.ForkLabel:
		return taken("the label %q is reserved", label)
	}
	if err := CheckName(label); err != nil {
		return err
	}
	for _, table := range []tree.Table{rec.Labels, rec.Pins} {
		if row, err := table.Get(w.store, label); err != nil {
			return err
		} else if !row.Ref.IsZero() {
			return taken("snapshot %s@%s already exists", w.name, label)
		}
	}
	return nil
}

// find resolves a snapshot's name.
func (w *Workspace) find(rec *record.Workspace, name string) (at point, err error) {
	if name == record.BaseLabel {
		return point{Pin: record.Pin{Tree: rec.Base, Base: rec.Base, Label: record.BaseLabel}}, nil
	}
	if row, err := rec.Labels.Get(w.store, name); err != nil {
		return at, err
	} else if !row.Ref.IsZero() {
		return w.pinAt(row)
	}
	prefix, before := strings.CutSuffix(name, beforeSuffix)
	var found []point
	if len(prefix) >= minIDPrefix && !before {
		found, err = w.pinsByID(rec, prefix)
	}
	if len(prefix) >= minIDPrefix && err == nil && (len(found) == 0 || len(prefix) < record.IDLength) {
		var more []point
		more, err = w.checkpointsByID(rec, prefix)
		found = append(found, more...)
	}
	switch {
	case err != nil:
		return at, err
	case len(found) == 0:
		return at, notFound("no snapshot %.140q", name)
	case len(found) > 1:
		return at, fmt.Errorf("more than one snapshot's id starts with %s; give more of it", prefix)
	}
	if at = found[0]; before {
		was := at.checkpoint.Before
		at = point{Pin: record.Pin{Tree: was.Tree, Base: was.Base}, head: was.Head}
	}
	return at, nil
}

func (w *Workspace) pinAt(row tree.Row) (point, error) {
	pin, err := record.Load[record.Pin](w.store, row.Ref)
	return point{Pin: pin, head: pin.Snapshot}, err
}

// pinsByID and checkpointsByID return up to two of those whose ids start with prefix.
func (w *Workspace) pinsByID(rec *record.Workspace, prefix string) (found []point, err error) {
	// Listing starts after a name, and this one sorts just before all that have the prefix.
	before := prefix[:len(prefix)-1] + string([]byte{prefix[len(prefix)-1] - 1, 0xff})
	for row, err := range rec.Pins.Rows(w.store, before) {
		if err != nil || !strings.HasPrefix(row.Name, prefix) || len(found) == 2 {
			return found, err
		}
		at, err := w.pinAt(row)
		if err != nil {
			return nil, err
		}
		found = append(found, at)
	}
	return found, nil
}

func (w *Workspace) checkpointsByID(rec *record.Workspace, prefix string) (found []point, err error) {
	for row, err := range rec.Checkpoints.Rows(w.store, "") {
		if err != nil || len(found) == 2 {
			return found, err
		}
		if _, id, _ := strings.Cut(row.Name, " "); strings.HasPrefix(id, prefix) {
			at, err := w.checkpointAt(row)
			if err != nil {
				return nil, err
			}
			found = append(found, at)
		}
	}
	return found, nil
}

func (w *Workspace) load(at point) (snap Snapshot, err error) {
	snap.Label = at.Label
	if snap.Tree, err = loadTop(w.store, at.Tree); err != nil {
		return snap, err
	}
	if c := at.checkpoint; c != nil {
		snap.ID, snap.Message, snap.Time = c.ID, string(c.Action), c.Time.Local()
		snap.Checkpoint = &Checkpoint{Actor: string(c.Actor), Changed: c.Changed, Undoes: c.Undoes, UndoneBy: c.UndoneBy}
		for _, path := range c.Paths {
			snap.Checkpoint.Paths = append(snap.Checkpoint.Paths, string(path))
		}
	} else if !at.Snapshot.IsZero() {
		var rec record.Snapshot
		rec, err = record.Load[record.Snapshot](w.store, at.Snapshot)
		snap.ID, snap.Message, snap.Time = record.ID(at.Snapshot), rec.Message, rec.Time.Local()
	}
	return snap, err
}

// FindSnapshot returns the snapshot or the checkpoint of that name.
func (w *Workspace) FindSnapshot(name string) (snap Snapshot, err error) {
	rec, hold := w.read()
	defer hold.Release()
	at, err := w.find(&rec, name)
	if err == nil {
		snap, err = w.load(at)
	}
	return snap, w.wrap("workspace", err)
}

// DropSnapshot removes a snapshot and frees its label, or removes a checkpoint. The base and the fork
// point stay for good.
func (w *Workspace) DropSnapshot(name string) error {
	return w.amend("drop a snapshot of", true, func(rec *record.Workspace) error {
		switch at, err := w.find(rec, strings.TrimSuffix(name, beforeSuffix)); {
		case err != nil:
			return err
		case at.Label == record.BaseLabel || at.Label == record.ForkLabel:
			return namedError{"@" + at.Label + " lasts as long as its workspace", fs.ErrPermission}
		case at.checkpoint != nil:
			return rec.Checkpoints.Set(w.store, tree.Row{Name: at.row.Name})
		default:
			return errors.Join(rec.RemovePin(w.store, at.Pin), rec.Peers.Set(w.store, tree.Row{Name: ancestry.JobPeer(at.Snapshot)}))
		}
	})
}
