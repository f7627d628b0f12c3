package vfs

import (
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/outside"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A touch is a path that a private route's layer has something for.
type touch struct {
	private.Layer
	mark   *private.Mark    // of the source's file there
	origin *private.Mark    // of the one that was moved there
	source *connector.Entry // what the source has now, once that is known
}

func (t *touch) isStub() bool  { return private.Flagged(t.Now) && !t.Now.IsDir() }
func (t *touch) removed() bool { return t.Now == nil && private.Flagged(t.Was) }

// asMarked reports whether the source has what the layer takes it to have.
func (t *touch) asMarked() bool {
	switch e := t.source; {
	case e == nil:
		return t.Was == nil
	case e.Mode.IsDir():
		return t.Was.IsDir()
	default:
		return t.mark != nil && t.mark.Version == e.Version && t.mark.Mode.Type() == e.Mode.Type()
	}
}

func (t *touch) sourceMark() *private.Mark {
	if t.source == nil || t.source.Mode.IsDir() {
		return nil
	}
	return &private.Mark{Path: t.Path, Entry: *t.source}
}

// A survey is one private route's layer at one moment, to be compared with its source.
type survey struct {
	ctx     context.Context
	w       *Workspace
	live    *layerFS
	hold    *store.Store
	walk    *delta.Walk
	dir     *tree.Entry // the route's, or nil
	touches []*touch    // a directory before what is in it
	byPath  map[string]*touch
}

// surveyRoute makes no request.
func (w *Workspace) surveyRoute(ctx context.Context, r *route, files Tree) (s *survey, err error) {
	s = &survey{ctx: ctx, w: w, hold: w.store.Hold(), byPath: map[string]*touch{}}
	s.walk = delta.NewWalk(ctx, s.hold)
	if s.dir, err = tree.Child(s.hold, files.privateIn(s.hold), r.layerID()); s.dir == nil {
		return s, err
	}
	top, err := s.layerAt(s.dir, string(r.Path))
	if err != nil {
		return nil, err
	}
	err = top.Walk(s.walk, func(l private.Layer) (err error) {
		t := &touch{Layer: l}
		t.mark, t.origin, err = l.Marks(s.hold)
		s.touches, s.byPath[l.Path] = append(s.touches, t), t
		return err
	})
	return s, err
}

func (s *survey) layerAt(dir *tree.Entry, at string) (private.Layer, error) {
	top, err := private.Top(s.hold, dir)
	if err != nil {
		return top, err
	}
	return top.Find(s.hold, at)
}

func (s *survey) connect(r *route) error {
	fsys, err := (&router{own: &gated{s.w.gate.specials, s.w.gate, nil}, w: s.w.live}).layer(r)
	if err == nil {
		s.live = fsys.(*layerFS)
		s.live.source.Forget()
	}
	return err
}

// inParallel stops at the first error.
func inParallel(touches []*touch, fn func(*touch) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(8)
	for i := 0; i < len(touches) && failed.Err() == nil; i++ {
		group.Go(func() error { return fn(touches[i]) })
	}
	return group.Wait()
}

// look asks the source about paths: by a listing where there are many in a directory.
func (s *survey) look(touches []*touch) error {
	const many = 200
	byDir := map[string][]*touch{}
	for _, t := range touches {
		byDir[path.Dir(t.Path)] = append(byDir[path.Dir(t.Path)], t)
	}
	var single []*touch
	for dir, in := range byDir {
		if len(in) >= many {
			if listing, err := s.live.source.List(s.ctx, s.live.rel(dir), true); err == nil {
				for _, t := range in {
					t.source = outside.Find(listing, path.Base(t.Path))
				}
				continue
			}
		}
		single = append(single, in...)
	}
	return inParallel(single, s.lookAt)
}

func (s *survey) lookAt(t *touch) (err error) {
	t.source, err = s.live.source.Stat(s.ctx, s.live.rel(t.Path), true)
	return pathError("stat", t.Path, err)
}

// strangers reports whether the source's directory has anything that the layer knows nothing of.
func (s *survey) strangers(t *touch) (bool, error) {
	listing, err := s.live.source.List(s.ctx, s.live.rel(t.Path), true)
	return slices.ContainsFunc(listing, func(e connector.Entry) bool { return s.byPath[path.Join(t.Path, e.Name)] == nil }), unlessMissing(err)
}

// fetch returns a source's file or symlink as an entry.
func (s *survey) fetch(m *private.Mark) (*tree.Entry, error) {
	if m.Target != "" {
		return private.Layer{}.Kept(s.hold, m)
	}
	t, err := s.live.fetch(s.ctx, m).whole()
	if err != nil {
		return nil, pathError("read", m.Path, err)
	}
	e, err := t.entryIn(s.hold)
	return &e, err
}

// sourceHas reports whether the source's bytes at t are those of e.
func (s *survey) sourceHas(t *touch, e *tree.Entry) (bool, error) {
	m := t.sourceMark()
	if m == nil || e == nil || m.Mode.Type() != e.Mode.Type() || m.Size != e.Size || m.Size > maxFetched {
		return false, nil
	}
	theirs, err := s.fetch(m)
	if err != nil {
		return false, err
	}
	return tree.SameBytes(s.hold, theirs.Content, e.Content)
}

func (s *survey) reader(e *tree.Entry) io.ReaderAt { return treeReader{heldTree(s.hold, e)} }

// A revision changes the layer of a survey in a landing. Others may have changed that since.
type revision struct {
	*survey
	files   *layerFS
	current private.Layer // at "/", as the landing found it
	touched map[string]bool
}

// revise needs shared.changing.
func (s *survey) revise(l *landing, fn func(*revision) error) error {
	dir, err := tree.Find(l.hold, &l.roots[0], path.Join(private.Dir, s.live.route.layerID()))
	if err != nil {
		return err
	}
	top, err := private.Top(l.hold, dir)
	if err != nil {
		return err
	}
	l.backward = true // what the source has done, no quota can refuse
	l.roots, err = s.w.onCopy(l.hold, l.roots, ceiling{}, func(g *gate) error {
		r := &revision{s, s.live.route.layerOn(s.live.source, g, nil, new(layerShared)), top, map[string]bool{}}
		if err := fn(r); err != nil {
			return err
		}
		return r.prune()
	})
	return err
}

// undisturbed reports whether a path is as the survey found it, and nobody is writing to it.
func (r *revision) undisturbed(t *touch) (same bool, now private.Layer, err error) {
	if now, err = r.current.Find(r.hold, t.Path); err != nil {
		return false, now, err
	}
	if t.Now.IsDir() {
		return now.Now.IsDir(), now, nil
	}
	same, err = r.walk.Equal(now.Now, t.Now)
	return same && now.Now != nil && !r.live.shared.writing(t.Path, nil) || same && now.Now == nil && private.Flagged(now.Was) == private.Flagged(t.Was), now, err
}

// forget has a path show the source again.
func (r *revision) forget(t *touch) error {
	f := r.files
	r.touched[t.Path] = true
	return cmp.Or(f.now.remove(t.Path), f.was.remove(t.Path), f.from.remove(t.Path), r.dropBytes(t))
}

// dropBytes leaves those that a stub may need.
func (r *revision) dropBytes(t *touch) error {
	if t.mark == nil || t.mark.Gone {
		return nil
	}
	return r.files.bytes.remove(t.mark.Key())
}

// remark has the layer take the source to have what it does at a path. Bytes may be nil.
func (r *revision) remark(t *touch, bytes *tree.Entry, gone bool) error {
	f, m := r.files, t.sourceMark()
	r.touched[t.Path] = true
	if t.source != nil && m == nil {
		mode := t.source.Mode.Perm()
		if gone {
			mode |= private.Flag
		}
		if was, _ := f.was.lookup(t.Path); was != nil && was.IsDir() {
			return f.was.setAttr(t.Path, Attr{Perm: &mode})
		}
		return cmp.Or(f.was.remove(t.Path), unlessMissing(f.was.mkdir(t.Path, mode)))
	}
	if err := cmp.Or(f.was.remove(t.Path), r.dropBytes(t)); err != nil || m == nil {
		return err
	}
	if bytes != nil {
		if err := f.keep(m, new(heldTree(r.hold, bytes))); err != nil {
			return err
		}
	}
	return f.putMark(f.was, t.Path, *m, gone)
}

// prune removes the directories that say nothing any more, and with the last of them, the whole layer.
func (r *revision) prune() error {
	f := r.files
	var dirs []string
	seen := map[string]bool{"/": true}
	for at := range r.touched {
		for ; !seen[at]; at = path.Dir(at) {
			seen[at], dirs = true, append(dirs, at)
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return strings.Compare(b, a) })
	for _, at := range dirs {
		now, _ := f.now.lookup(at)
		was, _ := f.was.lookup(at)
		plain := func(i *Info) bool { return i == nil || i.IsDir() && i.Mode&private.Flag == 0 }
		if f.from.prune(at); !plain(now) || !plain(was) {
			continue
		}
		if hasMore, _ := f.was.tree(at); hasMore.Usage() == (Usage{}) && f.now.prune(at) {
			f.was.prune(at)
		}
	}
	if !f.now.prune(".") || !f.was.prune(".") {
		return nil
	}
	defer shelf{f.all.fs, ""}.prune(private.Dir)
	return f.all.remove(".")
}
