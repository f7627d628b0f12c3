package vfs

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A merge needs the files of a snapshot that both sides descend from, and history alone keeps no files. So
// a workspace's Peers pin more snapshots than its log shows:
//
//	NAME  its last exchange with that workspace, for as long as that exists
//	@ID   where one of its forebears was forked
//	#ID   where the job began whose changes are kept as that snapshot
const (
	maxPeers     = 256
	maxForebears = 8
)

func startOf(snapshot store.Digest) string { return "#" + snapshotID(snapshot) }

func addPeer(s *store.Store, peers *tree.Table, name string, pin pinRecord) error {
	pin.Label, pin.Number = "", 0
	d, err := putRecord(s, pin)
	if err == nil {
		err = peers.Set(s, tree.Row{Name: name, Ref: d, Time: now()})
	}
	if err != nil {
		return err
	}
	return peers.KeepNewest(s, maxPeers)
}

func inheritPeers(s *store.Store, parent *workspaceRecord) (peers tree.Table, err error) {
	rows, err := parent.Peers.All(s)
	if err != nil {
		return peers, err
	}
	if row, err := parent.Labels.Get(s, forkLabel); err != nil {
		return peers, err
	} else if !row.Ref.IsZero() {
		rows = append(rows, tree.Row{Name: "@" + snapshotID(row.Ref), Ref: row.Ref, Time: now()})
	}
	slices.SortFunc(rows, func(a, b tree.Row) int { return b.Time.Compare(a.Time) })
	forebears := 0
	err = peers.Set(s, slices.DeleteFunc(rows, func(row tree.Row) bool {
		if row.Name[0] == '@' {
			forebears++
			return forebears > maxForebears
		}
		return row.Name[0] == '#'
	})...)
	return peers, err
}

// forgetPeers unpins the exchanges with workspaces that are gone.
func (ws *Workspaces) forgetPeers(s *store.Store, peers *tree.Table) error {
	rows, err := peers.All(s)
	var gone []tree.Row
	for _, row := range rows {
		if _, err := ws.root(row.Name); !strings.ContainsAny(row.Name, "@#") && errors.Is(err, fs.ErrNotExist) {
			gone = append(gone, tree.Row{Name: row.Name})
		}
	}
	return cmp.Or(err, peers.Set(s, gone...))
}

// ancestor returns the newest snapshot that ours and theirs, a snapshot of from, both descend from, and
// whose files are kept. Without one, it returns where their changes start, and no Snapshot.
func ancestor(s *store.Store, ours, from *workspaceRecord, theirs pinRecord) (pinRecord, error) {
	const inOurs, inTheirs = 1, 2
	type step struct {
		digest store.Digest
		snapshotRecord
	}
	var frontier []step // deepest last, so a snapshot is left only after all that descend from it
	sides := map[store.Digest]int{}
	reach := func(d store.Digest, side int) error {
		if known := sides[d] != 0; d.IsZero() || known {
			sides[d] |= side
			return nil
		}
		rec, err := loadRecord[snapshotRecord](s, d)
		i, _ := slices.BinarySearchFunc(frontier, rec.Depth, func(st step, depth int64) int { return cmp.Compare(st.Depth, depth) })
		sides[d], frontier = side, slices.Insert(frontier, i, step{d, rec})
		return err
	}
	pinned, err := peerPins(s, ours, from)
	if err != nil {
		return theirs, err
	}
	pinned[theirs.Snapshot] = true
	for err = cmp.Or(reach(ours.Head, inOurs), reach(theirs.Snapshot, inTheirs)); len(frontier) > 0 && err == nil; {
		last := frontier[len(frontier)-1]
		frontier = frontier[:len(frontier)-1]
		if sides[last.digest] == inOurs|inTheirs {
			a, errA := ours.Pins.Get(s, snapshotID(last.digest))
			b, errB := from.Pins.Get(s, snapshotID(last.digest))
			if err = cmp.Or(errA, errB); pinned[last.digest] || !a.Ref.IsZero() || !b.Ref.IsZero() {
				return pinRecord{Snapshot: last.digest, Tree: last.Tree, Base: last.Base}, err
			}
		}
		for _, parent := range last.Parents {
			err = cmp.Or(err, reach(parent, sides[last.digest]))
		}
	}
	if err != nil {
		return theirs, err
	}
	return unrelatedStart(s, ours, from, theirs)
}

func peerPins(s *store.Store, records ...*workspaceRecord) (map[store.Digest]bool, error) {
	pinned := map[store.Digest]bool{}
	for _, rec := range records {
		for row, err := range rec.Peers.Rows(s, "") {
			var pin pinRecord
			if err == nil {
				pin, err = loadRecord[pinRecord](s, row.Ref)
			}
			if err != nil {
				return nil, err
			}
			pinned[pin.Snapshot] = true
		}
	}
	return pinned, nil
}

// unrelatedStart is their base if the two began alike, and otherwise nothing.
func unrelatedStart(s *store.Store, ours, from *workspaceRecord, theirs pinRecord) (start pinRecord, err error) {
	if ours.Base != theirs.Base && (ours.Source == "" || ours.Source != from.Source) {
		start.Tree, err = tree.PutRoot(s, newEntry(fs.ModeDir|defaultDirPerm))
		start.Base = theirs.Base
		return start, err
	}
	start = pinRecord{Tree: theirs.Base, Base: theirs.Base}
	// A fork of a base began with that base, though an apply may have moved its own since.
	if row, err := from.Labels.Get(s, forkLabel); err == nil && !row.Ref.IsZero() {
		if pin, err := loadRecord[pinRecord](s, row.Ref); err == nil && pin.Tree == pin.Base {
			start = pinRecord{Tree: pin.Tree, Base: pin.Base}
		}
	}
	return start, nil
}
