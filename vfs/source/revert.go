package source

import (
	"context"
	"errors"

	"github.com/cairn/cairn/vfs"
)

// ErrNothingToRevert is wrapped by [Revert] when no apply is left to take back.
var ErrNothingToRevert = errors.New("there is no apply left to revert")

// Revert takes back a workspace's latest apply, finished or not, by the rules of Apply: what has changed on
// the host since is merged, or is a conflict. Its changes count as not yet applied again. Each call goes
// further back, through the last 16. Of the options, it takes no Paths.
func Revert(ctx context.Context, w *vfs.Workspace, opts *ApplyOptions) (done Applied, err error) {
	err = withSource(ctx, "revert the apply of", w, opts, func(a *applier, j journal) error {
		defer func() { done = a.done }()
		last := j.last()
		switch {
		case len(a.Paths) > 0:
			return errors.New("an apply is reverted whole, so it takes no paths")
		case last == nil:
			return ErrNothingToRevert
		}
		_, left, err := a.replay(last.after, last.before, last.pending && !a.Force)
		for _, at := range left {
			a.done.HeldBack = append(a.done.HeldBack, HeldBack{Path: at, Reason: "it has changed since, and the apply may not have reached it"})
		}
		switch {
		case err != nil || a.DryRun:
			return err
		case last.pending:
			return keeperOf(w).SetNotes(last.forget())
		}
		when, err := last.stamp.Files().Stat("/")
		if err != nil {
			return err
		}
		keeperOf(w).TellOthers(context.WithoutCancel(ctx), last.base, last.target, when.ModTime)
		return keeperOf(w).MoveBase(context.WithoutCancel(ctx), last.target, last.base, last.forget())
	})
	return done, err
}
