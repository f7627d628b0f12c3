package store

import (
	"maps"
	"slices"
	"sync"
	"weak"
)

// A hold keeps objects from collection. It remembers only those that no other of its objects refers to, so
// a stream of any length takes little memory.
type hold struct {
	mu      sync.Mutex
	one     Digest // most holds have no more
	digests map[Digest]struct{}
}

// holds is all but the roots that a collection starts from.
type holds struct {
	mu       sync.Mutex
	views    []weak.Pointer[hold]
	pruneAt  int
	watchers map[*func() []Digest]struct{}
}

// Hold returns a view of the store that keeps from collection the objects given, which must be alive, and
// all that is put through it. They are kept until Release, or until the program has no use for the view.
// Its other methods are the store's own, so Close closes the store.
func (s *Store) Hold(keep ...Digest) *Store {
	view := &Store{shared: s.shared, hold: &hold{}, local: s.local}
	all := &s.holds
	all.mu.Lock()
	if len(all.views) >= all.pruneAt {
		all.views = slices.DeleteFunc(all.views, func(p weak.Pointer[hold]) bool { return p.Value() == nil })
		all.pruneAt = 2*len(all.views) + 64
	}
	all.views = append(all.views, weak.Make(view.hold))
	all.mu.Unlock()
	view.Keep(keep...)
	return view
}

// Keep adds live objects to a hold. On any other Store it keeps them only from a collection in progress.
func (s *Store) Keep(digests ...Digest) {
	if h := s.hold; h != nil {
		h.mu.Lock()
		for _, d := range digests {
			switch {
			case d.IsZero():
			case h.one.IsZero():
				h.one = d
			case h.digests == nil:
				h.digests = map[Digest]struct{}{d: {}}
			default:
				h.digests[d] = struct{}{}
			}
		}
		h.mu.Unlock()
	}
	s.collecting.Load().notice(digests...)
}

// Release lets go of all that a hold keeps.
func (s *Store) Release() {
	if h := s.hold; h != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.one, h.digests = Digest{}, nil
	}
}

// Is reports whether s and other are views of one store.
func (s *Store) Is(other *Store) bool { return s.shared == other.shared }

// subsume forgets objects that one of the hold's own refers to.
func (h *hold) subsume(refs []Digest) {
	if h == nil || len(refs) == 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range refs {
		if delete(h.digests, d); d == h.one {
			h.one = Digest{}
		}
	}
}

// Watch has each collection ask inUse for objects to keep, until stop is called. It is for a writer that
// would rather wait out its own work than put through a hold: what is put after inUse is called is safe
// from that collection.
func (s *Store) Watch(inUse func() []Digest) (stop func()) {
	all := &s.holds
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.watchers == nil {
		all.watchers = map[*func() []Digest]struct{}{}
	}
	all.watchers[&inUse] = struct{}{}
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		delete(all.watchers, &inUse)
	}
}

// kept returns what the holds keep, and then what the watchers use. In that order, an object on its way
// from the one to the other is seen.
func (all *holds) kept() (digests []Digest) {
	all.mu.Lock()
	for _, p := range all.views {
		if h := p.Value(); h != nil {
			h.mu.Lock()
			digests = slices.AppendSeq(append(digests, h.one), maps.Keys(h.digests))
			h.mu.Unlock()
		}
	}
	watchers := slices.Collect(maps.Keys(all.watchers))
	all.mu.Unlock()
	for _, inUse := range watchers {
		digests = append(digests, (*inUse)()...)
	}
	return slices.DeleteFunc(digests, Digest.IsZero)
}
