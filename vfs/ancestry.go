package vfs

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// An ancestry finds where a merge between two workspaces starts.
type ancestry struct {
	ctx     context.Context
	store   *store.Store
	records [2]*workspaceRecord
	peers   map[store.Digest]bool
}

// maxVirtual bounds how deep ancestors are merged with each other.
const maxVirtual = 4

// mergeStart returns the files that ours and theirs, a snapshot of from, have in common. It has a Snapshot
// only if that is the one newest ancestor of both whose files are kept.
func mergeStart(ctx context.Context, s *store.Store, ours, from *workspaceRecord, theirs pinRecord) (pinRecord, error) {
	a := &ancestry{ctx, s, [2]*workspaceRecord{ours, from}, map[store.Digest]bool{theirs.Snapshot: true}}
	for _, rec := range a.records {
		for row, err := range rec.Peers.Rows(s, "") {
			var pin pinRecord
			if err == nil {
				pin, err = loadRecord[pinRecord](s, row.Ref)
			}
			if err != nil {
				return pin, err
			}
			a.peers[pin.Snapshot] = true
		}
	}
	return a.start(pinRecord{Snapshot: ours.Head, Base: ours.Base}, theirs, 0)
}

// start merges the ancestors if there are several, as git does. Where they clash, both sides then differ
// from the start.
func (a *ancestry) start(ours, theirs pinRecord, depth int) (start pinRecord, err error) {
	var common []pinRecord
	if depth < maxVirtual {
		if common, err = a.newestCommon(ours.Snapshot, theirs.Snapshot); err != nil {
			return start, err
		}
	}
	if len(common) == 0 {
		start.Tree, err = a.alike(ours.Base, theirs.Base)
		start.Base = start.Tree
		return start, err
	}
	start = common[0]
	for _, other := range common[1:] {
		below, err := a.start(common[0], other, depth+1)
		if err == nil {
			start.Tree, err = mergeStored(a.ctx, a.store, below.Tree, start.Tree, other.Tree, Markers)
		}
		if err == nil {
			start.Base, err = mergeStored(a.ctx, a.store, below.Base, start.Base, other.Base, Ours)
		}
		if start.Snapshot = (store.Digest{}); err != nil {
			return start, err
		}
	}
	return start, nil
}

// alike returns what two trees have in common. Starting from that, a merge removes nothing on a guess.
func (a *ancestry) alike(x, y store.Digest) (store.Digest, error) {
	tops, err := loadRoots(a.store, x, y)
	if err != nil {
		return x, err
	}
	var draft tree.Draft
	err = delta.NewWalk(a.ctx, a.store).Topmost("/", &tops[0], &tops[1], func(c delta.Change) error {
		if !c.Old.IsDir() || !c.New.IsDir() {
			draft.At(c.Path).Set(nil)
		}
		return nil
	})
	if err != nil {
		return x, err
	}
	top, err := draft.Apply(a.store, &tops[0])
	if err != nil {
		return x, err
	}
	return tree.PutRoot(a.store, *top)
}

func (a *ancestry) hasFiles(snapshot store.Digest) (bool, error) {
	for _, rec := range a.records {
		if row, err := rec.Pins.Get(a.store, snapshotID(snapshot)); err != nil || !row.Ref.IsZero() {
			return err == nil, err
		}
	}
	return a.peers[snapshot], nil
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
	snapshotRecord
}

func (s *search) reach(d store.Digest, marks int) error {
	if d.IsZero() || marks&(inOurs|inTheirs) == 0 {
		return nil
	}
	known := s.marks[d] != 0
	if s.marks[d] |= marks; known {
		return nil
	}
	rec, err := loadRecord[snapshotRecord](s.store, d)
	i, _ := slices.BinarySearchFunc(s.frontier, rec.Depth, func(st step, depth int64) int { return cmp.Compare(st.Depth, depth) })
	s.frontier = slices.Insert(s.frontier, i, step{d, rec})
	return err
}

// newestCommon returns the ancestors of both whose files are kept, but for those that others descend from.
func (a *ancestry) newestCommon(ours, theirs store.Digest) (found []pinRecord, err error) {
	s := &search{store: a.store, marks: map[store.Digest]int{}, severed: map[store.Digest]int{}}
	err = cmp.Or(s.reach(ours, inOurs), s.reach(theirs, inTheirs))
	for err == nil && slices.ContainsFunc(s.frontier, func(st step) bool { return s.marks[st.digest]&superseded == 0 }) {
		last := s.frontier[len(s.frontier)-1]
		s.frontier = s.frontier[:len(s.frontier)-1]
		marks := s.marks[last.digest]
		if marks == inOurs|inTheirs {
			var kept bool
			if kept, err = a.hasFiles(last.digest); kept {
				found, marks = append(found, pinRecord{Snapshot: last.digest, Tree: last.Tree, Base: last.Base}), marks|superseded
			}
		}
		s.severed[last.Severs] |= marks &^ superseded
		for i, parent := range last.Parents {
			if i == len(last.Parents)-1 && marks&superseded == 0 {
				marks &^= s.severed[last.digest]
			}
			err = cmp.Or(err, context.Cause(a.ctx), s.reach(parent, marks))
		}
	}
	return found, err
}
