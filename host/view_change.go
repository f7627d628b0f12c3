package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/cairn/cairn/host/internal/policy"
	"github.com/cairn/cairn/vfs"
)

func (v *View) editor(guard policy.Guard, files *vfs.Files) editor {
	unmasked := guard
	unmasked.Unmasked = true
	return editor{v.wrap(guard, files), v.wrap(unmasked, files), guard.Policy}
}

// transact has update call what it is given inside a transaction.
func (v *View) transact(update func(inside wrapper) error) error {
	defer v.w.takeTurn()()
	if v.guard.Policy.Restricts() {
		v.guard.Moving.RLock()
		defer v.guard.Moving.RUnlock()
	}
	err := update(func(files *vfs.Files, fn func(editor) error) error {
		err := fn(v.editor(v.still(), files))
		if err == nil {
			v.call.pending()
		}
		return err
	})
	if err != nil {
		v.call.trail.Unwrite()
	}
	return err
}

// Batch is [Workspace.Batch].
func (v *View) Batch(ctx context.Context, plan Plan) (result PlanResult, err error) {
	err = v.transact(func(inside wrapper) error {
		result, err = v.w.batch(ctx, plan, inside)
		return err
	})
	if err == nil {
		v.changed("")
	}
	return result, err
}

// change is a transaction. On a live route, where it cannot be, it has the route to itself among such changes,
// and names it.
func (v *View) change(action string, fn func(editor) error) (route string, err error) {
	err = v.transact(func(inside wrapper) error {
		return v.w.Update(action, func(files *vfs.Files) error { return inside(files, fn) })
	})
	live, ok := errors.AsType[*vfs.LiveRouteError](err)
	if !ok {
		return "", err
	}
	source := live.Route.Source
	if strings.HasPrefix(source, "mem:") {
		source += v.w.Name()
	}
	turn := v.w.host.turns.of(source)
	turn.Lock()
	defer turn.Unlock()
	v.call.pending()
	// Under another name, since to undo this side of a move could remove the only copy.
	return "the live route at " + live.Route.Path, v.w.As(v.w.actor+" (through a route)").Record(action, func(files *vfs.Files) error {
		defer v.call.pending()
		return fn(v.editor(v.guard, files))
	})
}

// takeTurn keeps a transaction from coming between the read and the write of an edit through a route to w.
func (w *Workspace) takeTurn() (done func()) {
	turn := w.host.turns.of("ws:" + w.Name())
	turn.RLock()
	return turn.RUnlock
}

// OpResult is what one op did.
type OpResult struct {
	Version string // that of its Path, or of a move's To
	// Outside, unless empty, names the live route or the scratch space that it changed, where no undo reaches.
	Outside string
	// An edit made this many replacements, the first on that line, in a file of that encoding.
	Replaced, Line int
	Encoding       string
}

// Do is Batch for one op. Unlike a plan, that can change a live route.
func (v *View) Do(ctx context.Context, op Op) (done OpResult, err error) {
	if problem := op.problem(); problem != "" {
		return done, invalid(problem)
	}
	outside, err := v.change(strings.TrimSpace(op.Op+" "+op.Path+" "+op.To), func(e editor) error {
		budget := int64(maxEditTotal)
		if err := cmp.Or(context.Cause(ctx), e.checkVersions([]Op{op})); err != nil {
			return err
		}
		if done, err = e.do(&op, &budget); err == nil {
			done.Version, _ = Version(e.files, cmp.Or(op.To, op.Path)) // a device or a loop of symlinks has none
		}
		return err
	})
	if err == nil {
		done.Outside = v.changed(outside, op.Path, op.To)
	}
	return done, err
}

// Put is [Workspace.Put], and returns the new version. Unless admit is nil, it is shown the file's version, or
// Absent, before r is read and again in the same step as the write, and can refuse it.
func (v *View) Put(ctx context.Context, path string, r io.Reader, admit func(version string) error) (version string, err error) {
	check := func(files *vfs.Files) error {
		if admit == nil {
			return nil
		}
		version, err := Version(files, path)
		if err != nil {
			return err
		}
		return admit(version)
	}
	if err := check(v.quiet); err != nil {
		return "", err
	}
	t, err := v.w.spool(ctx, v.quiet, path, r)
	if err != nil {
		return "", err
	}
	outside, err := v.change("write "+path, func(e editor) error {
		if err = check(e.files); err == nil {
			err = e.files.WithParents(path, func() error { return e.files.Graft(path, t) })
		}
		if err == nil {
			version, _ = Version(e.files, path)
		}
		return err
	})
	if err == nil {
		v.changed(outside, path)
	}
	return version, err
}
