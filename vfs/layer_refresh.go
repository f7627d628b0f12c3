package vfs

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A catchUp is the refresh of one private route. What the layer has not touched needs none.
type catchUp struct {
	*survey
	settle    Settle
	conflicts []Conflict
	steps     []catchUpStep
	stubs     map[*touch]*tree.Entry // as they will be
	planned   map[*touch]bool
}

// A step is left out if somebody has changed its path since the survey.
type catchUpStep struct {
	at *touch
	do func(*revision) error
}

func (c *catchUp) plan() error {
	if err := c.look(c.touches); err != nil {
		return err
	}
	for _, t := range c.touches {
		if t.isStub() && c.byPath[t.origin.Path] != nil {
			if err := c.follow(t, c.byPath[t.origin.Path]); err != nil {
				return err
			}
		}
	}
	follows := len(c.steps)
	defer func() { slices.Reverse(c.steps[follows:]) }() // what is in a directory before that
	covered := ""
	for _, t := range c.touches {
		var err error
		switch {
		case covered != "" && within(t.Path, covered), c.planned[t]:
		case t.Now != nil && !t.Now.IsDir() && t.source != nil && t.source.Mode.IsDir():
			covered, err = t.Path, c.overDirectory(t)
		default:
			err = c.planAt(t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *catchUp) then(t *touch, do func(*revision) error) {
	c.steps = append(c.steps, catchUpStep{t, do})
}

// follow has a stub take up a change to the file that it stands for.
func (c *catchUp) follow(t, from *touch) error {
	m := from.sourceMark()
	if m != nil && !m.Differs(t.origin) {
		return nil
	} else if m != nil && m.Mode.IsRegular() {
		stub, err := c.live.markFile(m, t.Now.Mode)
		if err != nil {
			return err
		}
		e, err := stub.entryIn(c.hold)
		if c.stubs[t] = &e; from == t || from.Now == nil || from.isStub() { // any other file there must be merged
			c.planned[from] = true
		}
		c.then(t, func(r *revision) error {
			if c.planned[from] {
				err = r.remark(from, nil, from != t)
			}
			return cmp.Or(err, r.files.now.put(t.Path, stub))
		})
		return err
	}
	did := "moved to " + t.Path
	if from == t && t.Now.Mode&^private.Flag == t.origin.Mode { // only its times were changed, and they are never sent
		c.planned[t] = true
		c.then(t, func(r *revision) error { return r.forget(t) })
		return nil
	} else if from == t {
		did = "changed"
	}
	c.conflicts = append(c.conflicts, Conflict{t.origin.Path, did + " in the workspace and removed at the source"})
	kept, err := t.Kept(c.hold, t.origin)
	if kept == nil || c.settle == Theirs { // there may be no bytes to keep
		c.planned[t] = true
		c.then(t, func(r *revision) error { return r.forget(t) })
	}
	return err
}

func (c *catchUp) planAt(t *touch) error {
	sourceIsDir := t.source != nil && t.source.Mode.IsDir()
	switch {
	case t.Now.IsDir() && sourceIsDir && (private.Flagged(t.Now) || !t.asMarked()):
		c.then(t, func(r *revision) error { // so that what others have put in it shows
			return cmp.Or(r.remark(t, nil, false), r.files.now.setAttr(t.Path, Attr{Perm: new(t.Now.Mode.Perm())}))
		})
	case t.Now.IsDir() && t.source == nil && t.Was != nil:
		c.then(t, func(r *revision) error {
			r.touched[t.Path] = true
			if t.Was.IsDir() && !private.Flagged(t.Now) {
				return nil
			}
			return r.remark(t, nil, false)
		})
	case t.removed() && t.asMarked() && sourceIsDir:
		strangers, err := c.strangers(t)
		if strangers {
			c.then(t, func(r *revision) error { return r.revive(t) })
		}
		return err
	case t.asMarked():
	case t.Now == nil && (!t.removed() || t.source == nil || sourceIsDir):
		c.then(t, func(r *revision) error { return r.yield(t) })
	default:
		return c.merge(t)
	}
	return nil
}

// overDirectory is for a file that is to replace a directory of the source, which it can only if it knows all in that.
func (c *catchUp) overDirectory(t *touch) error {
	var unknown []*touch
	for todo := []*touch{t}; len(todo) > 0; todo = todo[1:] {
		at := todo[0]
		if !at.asMarked() {
			unknown = append(unknown, at)
		}
		if !at.source.Mode.IsDir() {
			continue
		}
		listing, err := c.live.source.List(c.ctx, c.live.rel(at.Path), true)
		if err == nil && len(unknown)+len(todo) > maxMovedFiles {
			err = errTooLargeToMove
		}
		if err != nil {
			return pathError("list", at.Path, err)
		}
		for _, e := range listing {
			below := path.Join(at.Path, e.Name)
			kid := *cmp.Or(c.byPath[below], &touch{Layer: private.Layer{Path: below}})
			kid.source = &e
			todo = append(todo, &kid)
		}
	}
	if unknown == nil {
		return nil
	}
	reason, beside := "a file in the workspace, and a directory with others' work at the source", t.Path+"~ours-"+t.Now.Version()[:8]
	if c.settle == Markers {
		reason += "; ours is at " + beside
	}
	c.conflicts = append(c.conflicts, Conflict{t.Path, reason})
	c.then(t, func(r *revision) (err error) {
		switch c.settle {
		case Theirs:
			return r.forget(t)
		case Markers:
			if err := r.files.now.rename(t.Path, beside); err != nil {
				return err
			}
			return r.forget(t)
		}
		for _, at := range unknown {
			err = cmp.Or(err, r.remark(at, nil, true))
		}
		return err
	})
	return nil
}

// yield is forget, for a path that may be in a directory that was removed.
func (r *revision) yield(t *touch) error {
	if err := r.forget(t); err != nil || t.source == nil {
		return err
	}
	return r.revive(r.byPath[path.Dir(t.Path)])
}

// revive brings back the directories that were removed, at and above a path.
func (r *revision) revive(t *touch) error {
	for ; t != nil; t = r.byPath[path.Dir(t.Path)] {
		if t.removed() && t.Was.IsDir() {
			if err := r.files.was.setAttr(t.Path, Attr{Perm: new(t.Was.Mode.Perm())}); unlessMissing(err) != nil {
				return err
			}
		}
	}
	return nil
}

// merge is for a path that both sides have changed.
func (c *catchUp) merge(t *touch) (err error) {
	var sides [3]*tree.Entry // as it was, ours and theirs
	if sides[1] = cmp.Or(c.stubs[t], t.Now); t.mark != nil {
		sides[0], err = t.Original(c.hold, t.mark)
	}
	switch m := t.sourceMark(); {
	case err != nil || t.source == nil:
	case t.Now == nil:
		sides[2], err = t.Original(c.hold, m)
	default:
		sides[2], err = c.fetch(m)
	}
	if err != nil {
		return err
	}
	if t.Was.IsDir() {
		sides[0] = &tree.Entry{Mode: t.Was.Mode &^ private.Flag}
	}
	var dirs [3]tree.Entry
	name := path.Base(t.Path)
	for i, e := range sides {
		if dirs[i].Mode = fs.ModeDir; e != nil && err == nil {
			named := *e
			named.Name = name
			dirs[i], err = tree.Edit(c.hold, dirs[i], []tree.Change{{Entry: named}})
		}
	}
	if err != nil {
		return err
	}
	rules := delta.Rules{Settle: c.settle.lines(), NoMoves: true, Names: [2]string{"the workspace", "the source"}}
	if t.mark != nil {
		kept, _ := t.Kept(c.hold, t.mark)
		rules.WholeFiles = kept == nil // a stand-in has no lines to go by
	}
	merged, conflicts, err := c.walk.Merge(dirs[0], dirs[1], dirs[2], rules)
	for _, found := range conflicts {
		dir := path.Dir(t.Path)
		c.conflicts = append(c.conflicts, Conflict{dir + found.Path, strings.Replace(found.Reason, "is at /", "is at "+dir+"/", 1)})
	}
	c.then(t, func(r *revision) error { return r.adopt(t, &merged, sides[1], sides[2]) })
	return err
}

// adopt takes a directory with the outcome for t, and perhaps the source's file beside that.
func (r *revision) adopt(t *touch, merged, ours, theirs *tree.Entry) error {
	name := path.Base(t.Path)
	outcome, err := tree.Child(r.hold, merged, name)
	if err != nil {
		return err
	}
	if same, err := r.walk.Equal(outcome, theirs); same || err != nil {
		return cmp.Or(err, r.yield(t))
	}
	if t.Now == nil { // then it was not fetched
		theirs = nil
	}
	if err := cmp.Or(r.remark(t, theirs, outcome == nil), r.files.from.remove(t.Path)); err != nil {
		return err
	}
	for e, err := range tree.List(r.hold, merged.Ref, "") {
		if same, _ := r.walk.Equal(e, ours); err == nil && (e.Name != name || !same) {
			err = r.files.now.put(path.Join(path.Dir(t.Path), e.Name), heldTree(r.hold, e))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *catchUp) land() error {
	if len(c.steps) == 0 {
		return nil
	}
	c.live.shared.changing.Lock()
	defer c.live.shared.changing.Unlock()
	return c.w.land("refresh", "refresh "+c.live.top, func(l *landing) error {
		return c.revise(l, func(r *revision) error {
			for _, step := range c.steps {
				same, _, err := r.undisturbed(step.at)
				if same {
					err = step.do(r)
				}
				if m := step.at.sourceMark(); m != nil && same {
					c.live.saw(m)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
}
