package vfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// eachPrivate surveys the private routes, in a snapshot unless that is empty.
func (w *Workspace) eachPrivate(ctx context.Context, snapshot string, fn func(*route, *survey) error) error {
	routes := slices.DeleteFunc(slices.Clone(w.setup.Load().routes), func(r *route) bool { return !r.Private })
	if len(routes) == 0 {
		return nil
	}
	_, files, err := w.SinceBase(snapshot)
	for i := 0; i < len(routes) && err == nil; i++ {
		var s *survey
		if s, err = w.surveyRoute(ctx, routes[i], files); err == nil {
			err = fn(routes[i], s)
		}
	}
	return err
}

func anyPath(string) bool { return true }
func noPath(string) bool  { return false }

// PrivateChanges returns those that PlanSending would start from, and the paths of any that were made to a source that
// is not attached now. It makes no request.
func (w keeper) PrivateChanges(ctx context.Context, snapshot string, wanted, held func(string) bool) (changes []Change, strays []string, err error) {
	err = w.eachPrivate(ctx, snapshot, func(_ *route, s *survey) error {
		more, err := s.choose(wanted, held).changes(func(*touch) bool { return true })
		changes = append(changes, more...)
		return err
	})
	if err == nil {
		strays, err = w.strays(snapshot)
	}
	return changes, strays, err
}

func (w *Workspace) strays(snapshot string) (paths []string, err error) {
	_, files, err := w.SinceBase(snapshot)
	if err != nil {
		return nil, err
	}
	hold := w.store.Hold()
	defer hold.Release()
	for dir, err := range tree.List(hold, files.privateIn(hold).Pages(), "") {
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(w.setup.Load().routes, func(r *route) bool { return r.Private && r.layerID() == dir.Name }) {
			at, err := private.Topmost(hold, dir)
			if paths = append(paths, at); err != nil {
				return nil, err
			}
		}
	}
	return paths, nil
}

// PlanSending compares the private routes' changes with their sources. Send makes them, over any conflicts, and
// returns those that it made even if it fails.
func (w keeper) PlanSending(ctx context.Context, snapshot string, wanted, held func(string) bool) (conflicts []Conflict, send func(dryRun bool) ([]Change, error), err error) {
	var all []*sending
	err = w.eachPrivate(ctx, snapshot, func(r *route, s *survey) error {
		a := s.choose(wanted, held)
		if len(a.chosen) == 0 {
			return nil
		}
		if err := s.connect(r); err != nil {
			return err
		}
		err := a.check()
		all, conflicts = append(all, a), append(conflicts, a.conflicts...)
		return err
	})
	return conflicts, func(dryRun bool) (changes []Change, err error) {
		for i := 0; i < len(all) && err == nil; i++ {
			a := all[i]
			made := func(t *touch) bool { return !a.done[t] }
			if !dryRun {
				made = func(t *touch) bool { return a.done[t] && a.wrote[t] }
				err = a.send()
				a.walk = newWalk(a.hold) // what was sent must be noted, even if ctx has ended
				err = errors.Join(err, a.agree())
			}
			more, listErr := a.changes(made)
			changes, err = append(changes, more...), cmp.Or(err, listErr)
		}
		return changes, err
	}, err
}

// PlanRefresh has every connector asked afresh, and merges with the private routes' changes what others have done to
// the same paths. Land keeps the outcome.
func (w keeper) PlanRefresh(ctx context.Context, settle Settle) (conflicts []Conflict, land func() error, err error) {
	for _, r := range w.setup.Load().routes {
		if r.mu.Lock(); r.source != nil {
			r.source.Forget()
		}
		r.mu.Unlock()
	}
	var all []*catchUp
	err = w.eachPrivate(ctx, "", func(r *route, s *survey) error {
		if err := s.connect(r); err != nil {
			return err
		}
		c := &catchUp{survey: s, settle: settle, stubs: map[*touch]*tree.Entry{}, planned: map[*touch]bool{}}
		err := c.plan()
		all, conflicts = append(all, c), append(conflicts, c.conflicts...)
		return err
	})
	return conflicts, func() (err error) {
		for _, c := range all {
			err = cmp.Or(err, c.land())
		}
		return err
	}, err
}

// Connected reports whether any route has a connector.
func (w keeper) Connected() bool {
	return slices.ContainsFunc(w.setup.Load().routes, func(r *route) bool { return r.UsesConnector() })
}

// clearPrivate removes the layer of a route that is to be detached, which must have no changes.
func (w *Workspace) clearPrivate(at string) error {
	return w.eachPrivate(context.Background(), "", func(r *route, s *survey) error {
		if string(r.Path) != at || s.dir == nil {
			return nil
		}
		busy := fmt.Errorf("%w: %s has changes that are not yet applied; apply them, or restore that path from @base", syscall.EBUSY, at)
		if changes, err := s.choose(anyPath, noPath).changes(func(*touch) bool { return true }); err != nil || len(changes) > 0 {
			return cmp.Or(err, busy)
		}
		return w.land("detach from", "", func(l *landing) error {
			stored := private.Dir + "/" + r.layerID()
			if now, err := tree.Find(l.hold, &l.roots[0], stored); now == nil || now.Ref != s.dir.Ref {
				return cmp.Or(err, busy)
			}
			var draft tree.Draft
			draft.At(stored).Set(nil)
			draft.At(private.Dir).Prune()
			top, err := draft.Apply(l.hold, &l.roots[0])
			if err == nil {
				l.roots[0] = *top
			}
			return err
		})
	})
}
