package vfs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A landing is a change to a whole workspace: all or nothing, and durable before anyone sees it.
type landing struct {
	hold  *store.Store
	rec   record.Workspace // as the next commit will be, but for the roots
	roots []tree.Entry     // the tree and the scratch space

	nameless   Quota
	checkpoint record.Checkpoint // what is known of it beforehand
	goal       *tree.Entry       // see Vetted
	goalIsNew  bool              // it was made file by file, and is not from the history
	backward   bool              // it goes back to how things were, which no quota refuses its owner
}

// land shuts the gate, has change edit a landing, commits that, and only then shows it. Unless action is
// empty, it leaves a checkpoint.
func (w *Workspace) land(op, action string, change func(*landing) error) error {
	w.gate.touch()
	w.endBursts()
	var notices []Notice
	defer func() { w.gate.announce(notices...) }() // once no lock is held
	w.mu.Lock()
	defer w.mu.Unlock()
	roots, err := w.gate.shut()
	if err != nil {
		return w.wrap(op, err)
	}
	defer w.gate.open()
	l := &landing{hold: w.store.Hold(), rec: w.record, roots: slices.Clone(roots)}
	defer l.hold.Release()
	named, all := usageOf(roots), w.volume.meter.used
	l.nameless = Quota{all.Bytes - named.Bytes, all.Files - named.Files}
	if err := w.commitLanding(l, action, change); err != nil {
		return w.wrap(op, err)
	}
	for _, s := range w.gate.sessions {
		s.noteLanding(&roots[0], &l.roots[0])
	}
	w.volume.show(roots, l.roots)
	notices = w.gate.noticesBetween(l.hold, roots, l.roots)
	w.volume.meter.ceiling = ceilingOf(&l.rec)
	w.volume.measure(l.roots)
	return nil
}

func (w *Workspace) commitLanding(l *landing, action string, change func(*landing) error) error {
	if err := l.rec.SetRoots(w.store, l.roots); err != nil {
		return err
	}
	before, used := l.rec.State, usageOf(l.roots)
	start := l.roots[0]
	if err := change(l); err != nil {
		return err
	}
	if w.vet != nil && l.goal != nil {
		before, errBefore := newTop(w.store, start)
		after, errAfter := newTop(w.store, l.roots[0])
		goal, errGoal := newTop(w.store, *l.goal)
		if err := cmp.Or(errBefore, errAfter, errGoal, l.admitVetted(used)); err != nil {
			return err
		} else if err := w.vet(before, after, goal); err != nil {
			return err
		}
	}
	if err := l.ceiling().admit(used, usageOf(l.roots)); err != nil && !l.backward {
		return err
	}
	if err := l.rec.SetRoots(w.store, l.roots); err != nil {
		return err
	}
	if action != "" {
		c := l.checkpoint
		c.Action, c.Before, c.After = record.Raw(action), before, l.rec.State
		if err := w.addCheckpoint(&l.rec, c); err != nil {
			return err
		}
	}
	return w.move(l.rec, false)
}

// maxGained is how many entries a vetted landing may add, beyond those that the workspace or its goal has. Such a change
// goes by reference, so with a move in between each could double the tree.
const maxGained = 250_000

// admitVetted lets a landing bring back what there was, and holds anything more to the quota.
func (l *landing) admitVetted(before Quota) error {
	if l.goalIsNew {
		return nil
	}
	after, goal := usageOf(l.roots), usageOf([]tree.Entry{*l.goal}) // without the scratch space, where a copy can wait
	known := Quota{max(before.Bytes, goal.Bytes), max(before.Files, goal.Files)}
	if after.Files-known.Files > maxGained {
		return fmt.Errorf("%w: that would leave over %d more files than there are or were, which only the owner may do", syscall.ENOSPC, maxGained)
	}
	return l.ceiling().admit(known, after)
}

// onCopy runs fn on a volume of its own, and returns what that makes of the roots. Hold must keep the old
// roots, and is given the new.
func (w *live) onCopy(hold *store.Store, roots []tree.Entry, c ceiling, fn func(*gate) error) ([]tree.Entry, error) {
	g, err := newGate(w.store, roots, c)
	if err != nil {
		return nil, err
	}
	v := g.specials.volume
	defer w.store.Watch(v.inUse)()
	defer func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.ended = errClosed
	}()
	if err := fn(g); err != nil {
		return nil, err
	}
	if roots, err = g.shut(); err != nil {
		return nil, err
	}
	defer g.open()
	hold.Keep(roots[0].Ref, roots[1].Ref)
	return roots, nil
}

// ceiling leaves room for the files that are open without a name.
func (l *landing) ceiling() ceiling {
	c := ceilingOf(&l.rec)
	c.floor = Quota{c.floor.Bytes - l.nameless.Bytes, c.floor.Files - l.nameless.Files}
	return c
}

// mergeBase makes the changes between two bases in the landing's.
func (l *landing) mergeBase(ctx context.Context, from, to store.Digest, settle Settle) (err error) {
	l.rec.Base, err = delta.MergeRoots(ctx, l.hold, from, l.rec.Base, to, settle.lines())
	return err
}
