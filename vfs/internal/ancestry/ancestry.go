// Package ancestry answers questions about the history of snapshots: where a merge starts, and whether a push would
// lose work. It also chooses the old snapshots whose files a workspace keeps for that.
package ancestry

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/record"
)

// A finder finds where a merge between two workspaces starts.
type finder struct {
	ctx     context.Context
	store   *store.Store
	records [2]*record.Workspace
	peers   map[store.Digest]bool
}

// maxVirtual bounds how deep ancestors are merged with each other.
const maxVirtual = 4

// MergeStart returns the files that ours and theirs, a snapshot of from, have in common. It has a Snapshot
// only if that is the one newest ancestor of both whose files are kept.
func MergeStart(ctx context.Context, s *store.Store, ours, from *record.Workspace, theirs record.Pin) (record.Pin, error) {
	f := &finder{ctx, s, [2]*record.Workspace{ours, from}, map[store.Digest]bool{theirs.Snapshot: true}}
	for _, rec := range f.records {
		for row, err := range rec.Peers.Rows(s, "") {
			var pin record.Pin
			if err == nil {
				pin, err = record.Load[record.Pin](s, row.Ref)
			}
			if err != nil {
				return pin, err
			}
			f.peers[pin.Snapshot] = true
		}
	}
	return f.start(record.Pin{Snapshot: ours.Head, Base: ours.Base}, theirs, 0)
}

// start merges the ancestors if there are several, as git does. Where they clash, both sides then differ
// from the start.
func (f *finder) start(ours, theirs record.Pin, depth int) (start record.Pin, err error) {
	var common []record.Pin
	if depth < maxVirtual {
		if common, err = f.newestCommon(ours.Snapshot, theirs.Snapshot); err != nil {
			return start, err
		}
	}
	if len(common) == 0 {
		start.Tree, err = delta.Common(f.ctx, f.store, ours.Base, theirs.Base)
		start.Base = start.Tree
		return start, err
	}
	start = common[0]
	for _, other := range common[1:] {
		below, err := f.start(common[0], other, depth+1)
		if err == nil {
			start.Tree, err = delta.MergeRoots(f.ctx, f.store, below.Tree, start.Tree, other.Tree, lines.Markers)
		}
		if err == nil {
			start.Base, err = delta.MergeRoots(f.ctx, f.store, below.Base, start.Base, other.Base, lines.Ours)
		}
		if start.Snapshot = (store.Digest{}); err != nil {
			return start, err
		}
	}
	return start, nil
}

func (f *finder) hasFiles(snapshot store.Digest) (bool, error) {
	for _, rec := range f.records {
		if row, err := rec.Pins.Get(f.store, record.ID(snapshot)); err != nil || !row.Ref.IsZero() {
			return err == nil, err
		}
	}
	return f.peers[snapshot], nil
}

// What is known of a snapshot in a search.
const (
	inOurs = 1 << iota
	inTheirs
	superseded // it is an ancestor of one that was found
)

// A search goes down history from two sides at once.
type search struct {
	store    *store.Store
	frontier []step // deepest last, so a snapshot is left only after all that descend from it
	marks    map[store.Digest]int
	severed  map[store.Digest]int // the sides that have undone each join
}

type step struct {
	digest store.Digest
	record.Snapshot
}

func (s *search) reach(d store.Digest, marks int) error {
	if d.IsZero() || marks&(inOurs|inTheirs) == 0 {
		return nil
	}
	known := s.marks[d] != 0
	if s.marks[d] |= marks; known {
		return nil
	}
	rec, err := record.Load[record.Snapshot](s.store, d)
	i, _ := slices.BinarySearchFunc(s.frontier, rec.Depth, func(st step, depth int64) int { return cmp.Compare(st.Depth, depth) })
	s.frontier = slices.Insert(s.frontier, i, step{d, rec})
	return err
}

// newestCommon returns the ancestors of both whose files are kept, but for those that others descend from.
func (f *finder) newestCommon(ours, theirs store.Digest) (found []record.Pin, err error) {
	s := &search{store: f.store, marks: map[store.Digest]int{}, severed: map[store.Digest]int{}}
	err = cmp.Or(s.reach(ours, inOurs), s.reach(theirs, inTheirs))
	for err == nil && slices.ContainsFunc(s.frontier, func(st step) bool { return s.marks[st.digest]&superseded == 0 }) {
		last := s.frontier[len(s.frontier)-1]
		s.frontier = s.frontier[:len(s.frontier)-1]
		marks := s.marks[last.digest]
		if marks == inOurs|inTheirs {
			var kept bool
			if kept, err = f.hasFiles(last.digest); kept {
				found, marks = append(found, record.Pin{Snapshot: last.digest, Tree: last.Tree, Base: last.Base}), marks|superseded
			}
		}
		s.severed[last.Severs] |= marks &^ superseded
		for i, parent := range last.Parents {
			if i == len(last.Parents)-1 && marks&superseded == 0 {
				marks &^= s.severed[last.digest]
			}
			err = cmp.Or(err, context.Cause(f.ctx), s.reach(parent, marks))
		}
	}
	return found, err
}
