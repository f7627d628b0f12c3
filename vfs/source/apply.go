package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/vfs"
)

// ApplyOptions are for [Apply], [Revert] and [Unapplied]. A nil *ApplyOptions is the zero value.
type ApplyOptions struct {
	Paths      []string // only the changes at and below these; a move is taken whole if either end is
	DryRun     bool     // write nothing, and move no base
	Force      bool     // where there is a conflict, write over the host's file
	IncludeGit bool     // write under .git too, where hooks and settings can run programs on the host
	// Progress, unless nil, is told often how much has been written to the directory.
	Progress func(files, bytes int64)
}

// Applied is what was done to the host, or with DryRun, what would be.
type Applied struct {
	Changes  []vfs.Change
	HeldBack []HeldBack
	Forced   []vfs.Conflict // those that Force settled
	Sent     int            // how many of the Changes, at their end, are to private routes, which Revert does not take back
	Resumed  bool           // it began by finishing an apply that was interrupted
}

// HeldBack is a path whose changes are not written.
type HeldBack struct {
	Path, Reason string
	Git          bool // IncludeGit would take it
}

// Apply writes a workspace's changes since its base to its source, or unless snapshot is empty, that one's since its
// base, and moves the workspace's base for the paths written. It first saves in the store what it replaces.
//
// A file that has changed on the host too is merged by lines. If there is any conflict it writes nothing
// and returns a [*vfs.ConflictError]. Each file is replaced atomically and durably, without setuid and
// setgid bits. It follows no symlink below the source. If it is interrupted, the next Apply finishes it.
//
// It then sends the changes of the private routes to their sources, where any change since is a conflict.
func Apply(ctx context.Context, w *vfs.Workspace, snapshot string, opts *ApplyOptions) (done Applied, err error) {
	o := *cmp.Or(opts, &ApplyOptions{})
	c := divide(w, o)
	if !c.routes {
		return applyToDirectory(ctx, w, snapshot, &o)
	}
	leave, err := waitFor(ctx, w, w.Name())
	if err != nil {
		return done, err
	}
	defer leave()
	conflicts, send, err := keeperOf(w).PlanSending(ctx, snapshot, c.wanted, c.held)
	if err != nil {
		return done, wrap("apply", w, err)
	}
	refused := len(conflicts) > 0 && !o.Force
	if c.directory != nil {
		c.directory.DryRun = o.DryRun || refused
		done, err = applyToDirectory(ctx, w, snapshot, c.directory)
	}
	if done.HeldBack = append(done.HeldBack, c.heldBack...); refused {
		if inDirectory, ok := errors.AsType[*vfs.ConflictError](err); ok {
			conflicts = append(conflicts, inDirectory.Conflicts...)
		}
		return Applied{HeldBack: done.HeldBack}, wrap("apply", w, conflictError(conflicts))
	} else if err != nil {
		return done, err
	}
	sent, err := send(o.DryRun)
	done.Changes, done.Forced, done.Sent = append(done.Changes, sent...), append(done.Forced, conflicts...), len(sent)
	return done, wrap("apply", w, err)
}

func applyToDirectory(ctx context.Context, w *vfs.Workspace, snapshot string, opts *ApplyOptions) (done Applied, err error) {
	err = withSource(ctx, "apply", w, opts, func(a *applier, j journal) error {
		defer func() { done = a.done }()
		if pending := j.unfinished(); pending != nil {
			a.done.Resumed = true
			if err := a.resume(pending); err != nil || a.DryRun {
				return err
			}
		}
		return a.apply(snapshot, j)
	})
	return done, err
}

// resume finishes what it can of an apply. What conflicts by now is taken out of it, and so is left for a new
// one, which saves what it replaces.
func (a *applier) resume(pending *application) error {
	p, left, err := a.replay(pending.before, pending.after, true)
	if err != nil {
		return fmt.Errorf("%w; that was in finishing an earlier apply, which can be reverted instead", err)
	} else if a.DryRun {
		return nil
	}
	target, err := a.copyPaths(a.entry(pending.target), a.entry(pending.base), left)
	if err != nil {
		return err
	}
	pending.after, pending.target = a.tree(p.target), a.tree(target)
	return a.agree(pending, pending.finish())
}

// agree moves the bases, now that the source has the changes.
func (a *applier) agree(done *application, notes map[string]*vfs.Tree) error {
	ctx, k := context.WithoutCancel(a.ctx), keeperOf(a.w)
	err := k.MoveBase(ctx, done.base, done.target, notes)
	if err == nil {
		k.TellOthers(ctx, done.base, done.target, time.Time{})
	}
	return err
}

func (a *applier) apply(snapshot string, j journal) error {
	base, chosen, err := a.choose(snapshot)
	if err != nil {
		return err
	}
	p, err := a.plan(base, chosen, false, a.Force)
	if err != nil {
		return err
	} else if a.DryRun {
		return a.report(p)
	}
	this := &application{before: a.tree(p.host), after: a.tree(p.merged), base: a.tree(base), target: a.tree(p.target)}
	if len(p.writes) == 0 {
		return a.agree(this, nil)
	}
	if err := keeperOf(a.w).SetNotes(j.begin(this)); err != nil {
		return err
	}
	if err := a.write(p); err != nil {
		return fmt.Errorf("%w; apply again to finish, or revert", err)
	}
	return cmp.Or(a.agree(this, this.finish()), a.report(p))
}

// replay makes on the host, which may have any part of them, the changes between two of its own states.
// If lenient, it returns the paths that conflict, and leaves them as they are.
func (a *applier) replay(from, to vfs.Tree, lenient bool) (p *plan, left []string, err error) {
	base, target := a.entry(from), a.entry(to)
	p, err = a.plan(base, target, true, a.Force && !lenient)
	if conflict, ok := errors.AsType[*vfs.ConflictError](err); ok && lenient {
		for _, c := range conflict.Conflicts {
			left = append(left, c.Path)
		}
		if target, err = a.copyPaths(target, base, left); err == nil {
			p, err = a.plan(base, target, true, false)
		}
	}
	if err == nil && !a.DryRun {
		err = a.write(p)
	}
	if err != nil {
		return nil, nil, err
	}
	return p, left, a.report(p)
}

func (a *applier) report(p *plan) error {
	changes, err := vfs.Diff(context.WithoutCancel(a.ctx), a.tree(p.host), a.tree(p.merged))
	a.done.Changes = append(a.done.Changes, changes...)
	return err
}
