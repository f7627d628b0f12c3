package vfs

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// maxOthers bounds the paths that a session remembers.
const (
	maxOthers      = 1 << 17
	maxOthersBytes = 32 << 20
)

// A session is one writer's work on the live files, on its way to being a checkpoint. It records nothing of
// its own changes, which are the difference between its start and its end. It records those of others, so
// that they can be taken out of that difference.
type session struct {
	hold       *store.Store // nil while it is not under way; the gate's lock guards it
	lasting    bool         // it is a Visit's, and starts again at its next change
	last       atomic.Int64 // if so, when that last was
	overlapped atomic.Bool  // there is something in others

	// The gate's watching guards these.
	before tree.Entry
	others map[string]*tree.Entry // what paths held before others changed them; nil for nothing
	shared []string               // paths that it changed both before and after another did
	bytes  int                    // of all the paths that have been in others
	mixed  bool                   // others' work can no longer be told apart
}

func (g *gate) begin(s *session) error {
	if err := g.specials.store.CheckRoom(); err != nil {
		return err
	}
	roots, err := g.shut()
	if err != nil {
		return err
	}
	defer g.open()
	g.start(s, roots[0])
	return nil
}

// start puts s under way, if it is not. The gate is shut.
func (g *gate) start(s *session, before tree.Entry) {
	if s != nil && s.hold == nil {
		s.hold, s.before, s.others = g.specials.store.Hold(before.Ref), before, map[string]*tree.Entry{}
		g.sessions = append(g.sessions, s)
	}
}

// stop returns what s has gathered, and leaves it ready to start again. The gate is shut.
func (g *gate) stop(s *session) *session {
	g.sessions = slices.DeleteFunc(g.sessions, func(other *session) bool { return other == s })
	done := &session{hold: s.hold, before: s.before, others: s.others, shared: s.shared, mixed: s.mixed}
	done.overlapped.Store(s.overlapped.Swap(false))
	if s.lasting {
		s.hold, s.others, s.shared, s.bytes, s.mixed = nil, nil, nil, 0, false
	}
	return done
}

// watch runs the change of own, which may be nil, and tells the sessions of it if it succeeds. With raw set,
// a path that would be in scratch space is in the tree.
func (g *gate) watch(own *session, raw bool, op func() error, places []place) error {
	if len(g.sessions) == 0 || len(g.sessions) == 1 && g.sessions[0] == own && !own.overlapped.Load() {
		return op()
	}
	g.watching.Lock()
	defer g.watching.Unlock()
	var onSuccess []func()
	for _, p := range places {
		dir := p.dir.Path()
		at := path.Join(dir, p.name)
		if dir == "" || within(at, ScratchDir) && !raw {
			continue
		}
		for _, s := range g.sessions {
			note := s.noteOther
			if s == own {
				note = s.noteOwn
			}
			if then, err := note(g.specials.volume, at); err != nil {
				return err
			} else if then != nil {
				onSuccess = append(onSuccess, then)
			}
		}
	}
	if err := op(); err != nil {
		return err
	}
	for _, then := range onSuccess {
		then()
	}
	return nil
}

// cover returns the topmost path at or above one that others have changed, or "".
func (s *session) cover(at string) (top string) {
	for ; ; at = path.Dir(at) {
		if _, ok := s.others[at]; ok {
			top = at
		}
		if at == "/" {
			return top
		}
	}
}

func (s *session) noteOther(v *volume, at string) (then func(), err error) {
	if s.mixed || s.cover(at) != "" || slices.Contains(s.shared, at) {
		return nil, nil
	}
	e, err := v.entryAt(at, s.hold)
	return func() { s.add(at, e) }, err
}

func (s *session) add(at string, e *tree.Entry) {
	if s.mixed = s.mixed || len(s.others) == maxOthers || s.bytes > maxOthersBytes; !s.mixed && s.cover(at) == "" {
		s.others[at], s.bytes = e, s.bytes+len(at)
		s.overlapped.Store(true)
	}
}

// noteOwn is for a change that builds on what others did. That becomes part of how things were before,
// unless the session had changed the same path earlier still: then the path is shared.
func (s *session) noteOwn(v *volume, at string) (then func(), err error) {
	if s.mixed {
		return nil, nil
	}
	top, err := s.narrow(v, at)
	related := []string{top}
	if top == "" && !v.isDirAt(at) || err != nil {
		return nil, err
	} else if top == "" || s.others[top].IsDir() || v.isDirAt(top) {
		related = s.sortedOthers(func(p string) bool { return within(p, cmp.Or(top, at)) })
	}
	var draft tree.Draft
	var shared []string
	walk := newWalk(s.hold)
	for _, p := range related {
		e, err := v.entryAt(p, s.hold)
		if err != nil {
			return nil, err
		}
		switch same, _ := walk.Equal(e, s.others[p]); {
		case same:
		case walk.Has(&s.before, p, s.others[p]):
			draft.At(p).Set(e.Renumbered())
			for dir := path.Dir(p); dir != "/"; dir = path.Dir(dir) { // the session may have made them
				draft.At(dir).MakeLike(new(newEntry(fs.ModeDir | defaultDirPerm)))
			}
		default:
			shared = append(shared, p)
		}
	}
	before, err := draft.Apply(s.hold, &s.before)
	return func() {
		s.before, s.shared = *before, append(s.shared, shared...)
		s.mixed = len(s.shared) > maxPaths
		for _, p := range related {
			delete(s.others, p)
		}
	}, err
}

// narrow returns the cover of a path, once any directory that others changed only in part is remembered by
// those parts.
func (s *session) narrow(v *volume, at string) (top string, err error) {
	for top = s.cover(at); s.others[top].IsDir() && v.isDirAt(top); top = s.cover(at) {
		was := s.others[top]
		now, err := v.entryAt(top, s.hold)
		if err != nil {
			return "", err
		}
		delete(s.others, top)
		var modes tree.Draft
		err = newWalk(s.hold).Topmost(top, was, now, func(c delta.Change) error {
			if !c.Old.IsDir() || !c.New.IsDir() {
				if _, earlier := s.others[c.Path]; !earlier {
					s.add(c.Path, c.Old)
				}
				return nil
			}
			dir, err := tree.Find(s.hold, &s.before, c.Path)
			if dir.IsDir() {
				changed := *dir
				changed.Mode = c.New.Mode
				modes.At(c.Path).Set(&changed)
			}
			return err
		})
		before, applyErr := modes.Apply(s.hold, &s.before)
		if s.mixed = s.mixed || err != nil || applyErr != nil; s.mixed {
			return "", nil
		}
		s.before = *before
	}
	return top, nil
}

// sortedOthers puts each directory before what is in it.
func (s *session) sortedOthers(wanted func(string) bool) []string {
	paths := slices.DeleteFunc(slices.Collect(maps.Keys(s.others)), func(p string) bool { return !wanted(p) })
	slices.Sort(paths)
	return paths
}

// noteLanding is told of another's change to the whole tree. The gate is shut.
func (s *session) noteLanding(before, after *tree.Entry) {
	err := newWalk(s.hold).Topmost("/", before, after, func(c delta.Change) error {
		if c.Old != nil {
			s.hold.Keep(c.Old.Ref)
		}
		s.add(c.Path, c.Old)
		return nil
	})
	s.mixed = s.mixed || err != nil
}

// own returns the trees before and after the session's own work, given the tree at its end.
func (s *session) own(end tree.Entry) (before, after tree.Entry, err error) {
	if !s.overlapped.Load() {
		return s.before, end, nil
	}
	var draft tree.Draft
	links := map[uint64]tree.Entry{}
	for _, p := range s.sortedOthers(func(string) bool { return true }) {
		e := s.others[p]
		if draft.At(p).Set(e.Renumbered()); e != nil && e.Link != 0 {
			links[e.Link] = *e
		}
	}
	rolledBack, err := draft.Apply(s.hold, &end)
	if err == nil {
		after, err = tree.Recount(s.hold, *rolledBack, links)
	}
	if err == nil {
		before, err = tree.Recount(s.hold, s.before, nil)
	}
	return before, after, err
}

// nodeAt returns the node of a clean path in the first root, or nil.
func (v *volume) nodeAt(at string) (n *node, err error) {
	n = v.roots[0].n
	for name := range namesIn(at) {
		if !n.kind.IsDir() || tree.CheckName(name) != nil {
			return nil, nil
		}
		if n, err = v.loadIfAny(n, name); n == nil {
			break
		}
	}
	return n, err
}

func (v *volume) isDirAt(at string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	n, _ := v.nodeAt(at) // the change itself will meet any fault
	return n != nil && n.kind.IsDir()
}

// entryAt returns what a path holds just now, or nil, and has hold keep it.
func (v *volume) entryAt(at string, hold *store.Store) (*tree.Entry, error) {
	if err := v.lock(); err != nil {
		return nil, err
	}
	defer v.mu.Unlock()
	n, err := v.nodeAt(at)
	if n == nil {
		return nil, err
	}
	e, err := v.sealOne(n)
	hold.Keep(e.Ref)
	return &e, err
}
