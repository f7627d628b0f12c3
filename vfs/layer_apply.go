package vfs

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/outside"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A sending is the apply of one private route. The layer keeps every change until the source has it, so one that is
// interrupted loses nothing, and the next finds what is done already.
type sending struct {
	*survey
	chosen    []*touch
	content   map[*touch]*tree.Entry // the bytes to write
	moves     map[*touch]*touch      // by where they go
	conflicts []Conflict

	mu    sync.Mutex
	done  map[*touch]bool // the source has it
	wrote map[*touch]bool // and this gave it that
}

// choose takes the changes that are wanted with what they cannot go without, but for those that are held back.
func (s *survey) choose(wanted, held func(path string) bool) *sending {
	a := &sending{survey: s, content: map[*touch]*tree.Entry{}, moves: map[*touch]*touch{}, done: map[*touch]bool{}, wrote: map[*touch]bool{}}
	partners := map[*touch][]*touch{}
	for _, t := range s.touches {
		if t.origin != nil && s.byPath[t.origin.Path] != nil {
			from := s.byPath[t.origin.Path]
			partners[t], partners[from] = append(partners[t], from), append(partners[from], t)
		}
	}
	// spread goes to the other ends of moves, and to the directories that must then follow.
	spread := func(seed func(string) bool, takesDir func(dir *touch) bool) map[*touch]bool {
		set := map[*touch]bool{}
		var add func(*touch)
		add = func(t *touch) {
			if t == nil || set[t] {
				return
			}
			set[t] = true
			for _, other := range partners[t] {
				add(other)
			}
			if dir := s.byPath[path.Dir(t.Path)]; dir != nil && takesDir(dir) {
				add(dir)
			}
		}
		for _, t := range s.touches {
			if seed(t.Path) {
				add(t)
			}
		}
		return set
	}
	in := spread(wanted, func(dir *touch) bool { return dir.Now.IsDir() })
	out := spread(held, func(dir *touch) bool { return !dir.Now.IsDir() })
	for _, t := range s.touches {
		if in[t] && !out[t] && (t.Now != nil || t.removed()) {
			a.chosen = append(a.chosen, t)
		}
	}
	return a
}

// changes returns those of some paths, as a diff has them.
func (a *sending) changes(of func(*touch) bool) ([]Change, error) {
	if len(a.chosen) == 0 {
		return nil, nil
	}
	only, err := tree.Edit(a.hold, tree.Entry{Mode: fs.ModeDir}, []tree.Change{{Entry: *a.dir}})
	if err != nil {
		return nil, err
	}
	before, after, err := private.Sides(a.walk, nil, &only)
	if err != nil {
		return nil, err
	}
	var left tree.Draft
	chosen := map[string]bool{}
	for _, t := range a.chosen {
		chosen[t.Path] = of(t)
	}
	for _, t := range a.touches {
		if !chosen[t.Path] && !t.Now.IsDir() && !t.Was.IsDir() {
			left.At(t.Path).Set(nil)
		}
	}
	before, errBefore := left.Apply(a.hold, before)
	after, errAfter := left.Apply(a.hold, after)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	changes, err := diffEntries(a.walk, before, after)
	return slices.DeleteFunc(changes, func(c Change) bool { return !chosen[c.Path] || c.Mode().IsDir() && c.Status() == 'M' }), err
}

// check compares the changes with the source, and works out how to make them.
func (a *sending) check() error {
	if err := a.look(a.chosen); err != nil {
		return err
	}
	c, err := a.live.source.Connector(a.ctx)
	if err != nil {
		return err
	}
	_, moves := c.(connector.Mover)
	a.findMoves(moves)
	for _, t := range a.chosen {
		if err := a.judge(t); err != nil {
			return err
		}
	}
	taken := map[*touch]bool{}
	for _, from := range a.moves {
		taken[from] = true
	}
	for _, t := range a.chosen {
		if what := a.needs(t, c, taken[t]); what != "" && !a.done[t] {
			return &fs.PathError{Op: "write", Path: t.Path, Err: outside.Unsupported(what)}
		}
	}
	return nil
}

// findMoves leaves to be copied what cannot simply be moved first: a swap, or a file that goes where another kind is.
func (a *sending) findMoves(able bool) {
	origins, chosen := map[string]int{}, map[*touch]bool{}
	for _, t := range a.chosen {
		if chosen[t] = true; t.origin != nil {
			origins[t.origin.Path]++
		}
	}
	for _, t := range a.chosen {
		if !able || t.origin == nil || origins[t.origin.Path] > 1 || origins[t.Path] > 0 || a.blocked(t) {
			continue
		}
		from := a.byPath[t.origin.Path]
		if chosen[from] && from.mark != nil && from.mark.Gone && !from.mark.Differs(t.origin) && from.sourceMark() != nil &&
			(from.asMarked() || !a.hasLeft(t.origin)) {
			a.moves[t] = from
		}
	}
}

// blocked reports whether something must first be removed, at t or above it, since a directory is to be a file or
// the reverse.
func (a *sending) blocked(t *touch) bool {
	for ; t != nil; t = a.byPath[path.Dir(t.Path)] {
		if t.Now != nil && t.source != nil && t.Now.IsDir() != t.source.Mode.IsDir() {
			return true
		}
	}
	return false
}

func (a *sending) judge(t *touch) (err error) {
	ours := t.Now
	if t.isStub() {
		if ours, err = a.bytesOf(t); err != nil || a.done[t] {
			return err
		}
	}
	if ours != nil && !ours.IsDir() {
		a.content[t] = ours
	}
	if unchanged, err := a.unchanged(t); unchanged || err != nil {
		a.done[t] = true
		return err
	}
	clash := !t.asMarked()
	switch {
	case t.Now == nil && t.source == nil, t.Now.IsDir() && t.source != nil && t.source.Mode.IsDir():
		a.done[t], clash = true, false
	case t.source == nil && (t.Now.IsDir() || t.mark != nil && t.mark.Gone): // what was there has gone on both sides
		clash = false
	case clash:
		a.done[t], err = a.sourceHas(t, a.content[t])
		if clash = !a.done[t]; clash && err == nil {
			clash, err = a.notJustMoved(t)
		} else if was := cmp.Or(t.origin, t.mark); a.done[t] && was != nil && a.content[t].Mode != was.Mode {
			a.done[t] = a.content[t].Mode == t.source.Mode // it has the bytes, and may lack the mode
		}
	case t.Was.IsDir():
		clash, err = a.strangers(t)
	}
	if clash {
		a.conflicts = append(a.conflicts, Conflict{t.Path, clashAt(t)})
	}
	if a.done[t] {
		delete(a.moves, t)
	}
	return err
}

// unchanged reports whether a file is in the layer only for its times, or has been changed back.
func (a *sending) unchanged(t *touch) (bool, error) {
	if t.isStub() && t.origin.Path == t.Path {
		return t.Now.Mode&^private.Flag == t.origin.Mode, nil
	} else if t.mark == nil || t.Now == nil || t.isStub() {
		return false, nil
	}
	was, err := t.Kept(a.hold, t.mark)
	if was == nil {
		return false, err
	}
	return a.walk.Equal(was, t.Now)
}

// bytesOf returns those of a stub, or nil if a move will do, or did before an apply was interrupted.
func (a *sending) bytesOf(t *touch) (e *tree.Entry, err error) {
	perm := t.Now.Mode.Perm()
	if perm == t.origin.Mode && (a.moves[t] != nil || t.origin.Path == t.Path) {
		return nil, nil
	}
	if e, err = t.Kept(a.hold, t.origin); e == nil && err == nil {
		e, err = a.fetch(t.origin)
	}
	if errors.Is(err, connector.ErrChanged) {
		if t.sourceMark() != nil && !t.asMarked() && t.source.Size == t.origin.Size && a.hasLeft(t.origin) {
			a.done[t] = true
			return nil, nil
		}
		if t.origin.Path != t.Path { // judge says so of one that is in its place
			a.conflicts = append(a.conflicts, Conflict{t.Path, "moved from " + t.origin.Path + ", which has changed at the source"})
		}
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	e.Mode = perm
	return e, nil
}

func clashAt(t *touch) string {
	did := func(was, is bool) string {
		return map[[2]bool]string{{true, true}: "changed", {true, false}: "removed", {false, true}: "added"}[[2]bool{was, is}]
	}
	here, there := did(t.Was != nil, t.Now != nil), did(t.Was != nil, t.source != nil)
	if here == there {
		return here + " both in the workspace and at the source"
	}
	return here + " in the workspace and " + there + " at the source"
}

// needs returns what the connector would have to do for t, and cannot.
func (a *sending) needs(t *touch, c connector.Connector, movesAway bool) string {
	_, removes := c.(connector.Remover)
	_, makes := c.(connector.DirMaker)
	_, links := c.(connector.Linker)
	_, writes := c.(connector.Writer)
	switch e := a.content[t]; {
	case t.Now.IsDir() && !makes:
		return "make directories"
	case a.moves[t] != nil && a.keptAsIs(t):
	case !removes && !movesAway && t.source != nil && (e == nil || !e.Mode.IsRegular() || !t.source.Mode.IsRegular()):
		return "remove anything"
	case e != nil && isSymlink(e.Mode) && !links:
		return "make symlinks"
	case e != nil && e.Mode.IsRegular() && !writes:
		return "write files"
	}
	return ""
}

// keptAsIs reports whether a file that was moved has no other change.
func (a *sending) keptAsIs(t *touch) bool {
	was, _ := t.Kept(a.hold, t.origin)
	same, _ := a.walk.Equal(was, a.content[t])
	return a.content[t] == nil || same
}

// An apply that is killed has noted nothing. These tell the moves that it made from others' work.

// notJustMoved reports false if a file has been moved to t, and its changes are yet to be written.
func (a *sending) notJustMoved(t *touch) (bool, error) {
	if t.origin == nil || t.origin.Path == t.Path || !a.hasLeft(t.origin) {
		return true, nil
	}
	original, err := t.Kept(a.hold, t.origin)
	if err != nil {
		return true, err
	}
	moved, err := a.sourceHas(t, original)
	return !moved, err
}

// hasLeft reports whether the source has, where a file was moved from, nothing, or what the layer has put there since.
func (a *sending) hasLeft(origin *private.Mark) bool {
	now, err := a.live.source.Stat(a.ctx, a.live.rel(origin.Path), true)
	from := a.byPath[origin.Path]
	if err != nil || now == nil || from == nil || from.Now == nil {
		return err == nil && now == nil
	}
	ours, _ := a.sourceHas(from, from.Now) // a failure makes it a conflict
	return ours || from.Now.IsDir() && now.Mode.IsDir()
}
