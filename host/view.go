package host

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"path"

	"github.com/cairn/cairn/host/internal/audit"
	"github.com/cairn/cairn/host/internal/policy"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
)

// View is a workspace as an agent sees it, for one call: under its policy, and with the paths that it uses in the
// audit log. A [Workspace] itself is its owner's, and is held to neither.
//
// Changes through Files are not committed. Those through the other methods are, as checkpoints.
type View struct {
	*vfs.Files
	w     *Workspace
	call  *call
	guard policy.Guard
	quiet *vfs.Files // under the policy, but not in the log
}

// View calls fn with the workspace as an agent sees it. Unless ctx is from [Host.Begin], that is an audit entry
// of its own, for action. The View, and the files opened through it, must not be used after fn returns.
func (w *Workspace) View(ctx context.Context, action string, fn func(context.Context, *View) error) (err error) {
	ctx, c, end := w.within(ctx, action)
	err = errors.New("a panic") // unless it returns
	defer func() { end(err) }()
	defer w.Use()()
	guard, err := w.host.guards.of(w.Settings())
	if err != nil {
		return err
	}
	guard.Moving, guard.Context = w.host.moving.of(w.Name()), ctx
	v := &View{w: w, call: c, guard: guard, quiet: vfs.NewFiles(guard.Wrap(w.Unwrap()))}
	v.Files = vfs.NewFiles(c.trail.Watch(v.quiet.Unwrap()))
	return fn(ctx, v)
}

func (v *View) wrap(guard policy.Guard, files *vfs.Files) *vfs.Files {
	return vfs.NewFiles(v.call.trail.Watch(guard.Wrap(files.Unwrap())))
}

// still is the guard for files that nobody else can change.
func (v *View) still() policy.Guard {
	guard := v.guard
	guard.Moving = nil
	return guard
}

func clean(name string) string { return path.Clean("/" + name) }

// At returns the files of a snapshot, under today's policy.
func (v *View) At(snapshot string) (*vfs.Files, error) {
	snap, err := v.w.FindSnapshot(snapshot)
	if err != nil {
		return nil, err
	}
	return v.wrap(v.still(), snap.Tree.Files()), nil
}

// Grep is [search.Grep]. The log gets where it began and the files that matched, and not all that were searched.
func (v *View) Grep(ctx context.Context, q search.GrepQuery) iter.Seq2[search.Line, error] {
	return func(yield func(search.Line, error) bool) {
		top, err := v.Open(cmp.Or(q.Path, "/"))
		if err != nil {
			yield(search.Line{}, err)
			return
		}
		defer top.Close()
		last := ""
		for line, err := range search.Grep(ctx, v.quiet, q) {
			if err == nil && line.Path != last {
				last = line.Path
				v.call.trail.Note(audit.Read, last)
			}
			if !yield(line, err) {
				return
			}
		}
	}
}
