package vfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/outside"
	"github.com/cairn/cairn/vfs/internal/private"
)

// send makes the changes, and removes nothing before all that can be written has been.
func (a *sending) send() error {
	if err := a.secure(); err != nil {
		return err
	}
	var dirs, moved, written, cleared, late []*touch
	for _, t := range a.chosen {
		blocked := a.blocked(t)
		switch {
		case a.done[t]:
			continue
		case t.isStub() && a.content[t] == nil && a.moves[t] == nil:
			return &fs.PathError{Op: "move", Path: t.origin.Path, Err: fmt.Errorf("%w; refresh first", outside.ErrChanged)}
		case blocked && t.Now != nil:
			late = append(late, t)
		case t.Now.IsDir():
			dirs = append(dirs, t)
		case a.moves[t] != nil:
			if moved = append(moved, t); a.keptAsIs(t) {
				a.content[t] = nil
			} else {
				written = append(written, t)
			}
		case t.Now != nil:
			written = append(written, t)
		}
		if t.Now == nil || blocked {
			cleared = append(cleared, t)
		}
	}
	clearedDirs := slices.DeleteFunc(slices.Clone(cleared), func(t *touch) bool { return t.source == nil || !t.source.Mode.IsDir() })
	clearedFiles := slices.DeleteFunc(cleared, func(t *touch) bool { return t.source != nil && t.source.Mode.IsDir() })
	slices.Reverse(clearedDirs)
	for _, phase := range []struct {
		touches  []*touch
		step     func(*touch) error
		parallel bool
	}{
		{dirs, a.write, false}, {moved, a.move, true}, {written, a.write, true},
		{clearedFiles, a.clear, true}, {clearedDirs, a.clear, false}, {late, a.write, false},
	} {
		size := 1
		if phase.parallel {
			size = max(1, len(phase.touches))
		}
		for together := range slices.Chunk(phase.touches, size) {
			if err := inParallel(together, phase.step); err != nil {
				return err
			}
		}
	}
	return nil
}

// secure commits the bytes of the stubs that are to be copied, before their originals can go.
func (a *sending) secure() error {
	secured := false
	for t, e := range a.content {
		if t.isStub() && !a.done[t] {
			if err := a.live.keep(t.origin, new(heldTree(a.hold, e))); err != nil {
				return err
			}
			secured = true
		}
	}
	if !secured {
		return nil
	}
	return a.w.Sync()
}

func versionOf(e *connector.Entry) string {
	if e == nil {
		return ""
	}
	return e.Version
}

func (a *sending) finished(t *touch, done bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.done[t], a.wrote[t] = done, true
}

func (a *sending) move(t *touch) error {
	from := a.moves[t]
	if err := a.live.source.Move(a.ctx, a.live.rel(from.Path), versionOf(from.source), a.live.rel(t.Path), versionOf(t.source)); err != nil {
		return linkError("move", from.Path, t.Path, err)
	}
	t.source, from.source = from.source, nil
	a.finished(from, from.Now == nil)
	a.finished(t, a.content[t] == nil)
	e, err := a.live.source.Stat(context.WithoutCancel(a.ctx), a.live.rel(t.Path), true) // a move may change the version
	t.source = cmp.Or(e, t.source)
	return pathError("stat", t.Path, err)
}

func (a *sending) clear(t *touch) error {
	if t.source == nil {
		return nil
	}
	err := a.live.source.Remove(a.ctx, a.live.rel(t.Path), t.source.Version)
	if t.source.Mode.IsDir() && errors.Is(err, syscall.ENOTEMPTY) && t.Now == nil { // others' files stay, even by force
		a.finished(t, true)
		return nil
	} else if err != nil && (!t.source.Mode.IsDir() || !errors.Is(err, syscall.ENOENT)) {
		return pathError("remove", t.Path, err)
	}
	t.source = nil
	a.finished(t, t.Now == nil)
	return nil
}

func (a *sending) write(t *touch) (err error) {
	source, rel, e := a.live.source, a.live.rel(t.Path), a.content[t]
	if t.source != nil && !t.Now.IsDir() && isSymlink(t.source.Mode|e.Mode) {
		if err := a.clear(t); err != nil {
			return err
		}
	}
	var now connector.Entry
	switch {
	case t.Now.IsDir():
		now, err = connector.Entry{Mode: fs.ModeDir | t.Now.Mode.Perm()}, source.Mkdir(a.ctx, rel)
	case isSymlink(e.Mode):
		if err = source.Symlink(a.ctx, rel, e.Inline); err == nil {
			made, _ := source.Stat(context.WithoutCancel(a.ctx), rel, true)
			now = *cmp.Or(made, &connector.Entry{Mode: e.Mode, Target: e.Inline})
		}
	default:
		now, err = source.Write(a.ctx, rel, versionOf(t.source), e.Mode, a.reader(e), e.Size)
	}
	if err != nil {
		return pathError("write", t.Path, err)
	}
	t.source = &now
	a.finished(t, true)
	return nil
}

// agree takes out of the live layer what the source now has. What has been changed again stays, as a change to that.
func (a *sending) agree() error {
	a.live.shared.changing.Lock()
	defer a.live.shared.changing.Unlock()
	return a.w.land("apply", "", func(l *landing) error {
		return a.revise(l, func(r *revision) error {
			for _, t := range slices.Backward(a.chosen) {
				if !a.done[t] && !a.wrote[t] {
					continue
				}
				if err := a.agreeAt(r, t); err != nil {
					return err
				}
			}
			return a.followMoves(r)
		})
	})
}

func (a *sending) agreeAt(r *revision, t *touch) error {
	same, now, err := r.undisturbed(t)
	if m := t.sourceMark(); m != nil && a.wrote[t] {
		a.live.saw(m)
	}
	switch {
	case err != nil:
		return err
	case !a.wrote[t] && (!same || t.Now.IsDir() && t.source == nil):
		return nil
	case same && a.done[t] && t.Now.IsDir():
		return cmp.Or(r.remark(t, nil, false), r.files.now.setAttr(t.Path, Attr{Perm: new(t.source.Mode.Perm())}))
	case same && a.done[t]:
		return r.forget(t)
	case now.Now == nil && now.Was == nil && t.Was != nil: // it was put back as the source had it
		return nil
	}
	sent := a.content[t]
	if !a.done[t] {
		sent = nil
	}
	if a.moves[t] != nil {
		err = r.files.from.remove(t.Path)
	}
	return cmp.Or(err, r.remark(t, sent, now.Now == nil))
}

// followMoves mends the stubs that are left, whose files are elsewhere now.
func (a *sending) followMoves(r *revision) error {
	went := map[string]*private.Mark{}
	for to, from := range a.moves {
		if a.wrote[to] && to.sourceMark() != nil && a.content[to] == nil {
			went[from.mark.Key()] = to.sourceMark()
		}
	}
	if len(went) == 0 {
		return nil
	}
	return r.current.Walk(r.walk, func(l private.Layer) error {
		if !private.Flagged(l.Now) || l.Now.IsDir() || !strings.HasPrefix(l.Path, a.live.top) {
			return nil
		}
		m, err := r.files.now.mark(l.Path)
		if m == nil || went[m.Key()] == nil {
			return err
		}
		return r.files.putStub(l.Path, *went[m.Key()], Info{Mode: l.Now.Mode, ModTime: l.Now.Mtime})
	})
}
