package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"github.com/cairn/cairn/host/internal/audit"
	"github.com/cairn/cairn/vfs"
)

// Restore is [vfs.Workspace.RestorePath], unless that would change anything that the agent may not, or lose a secret.
func (v *View) Restore(ctx context.Context, snapshot, path string) error {
	if path = clean(path); path != "/" && v.guard.Policy.Restricts() {
		if err := v.guard.Policy.MayPut(path, fs.ModeDir); err != nil || v.guard.Policy.Hides(path) { // before it says whether that exists
			return &fs.PathError{Op: "restore", Path: path, Err: fmt.Errorf("%w does not allow changing it", ErrDenied)}
		}
	}
	defer v.w.takeTurn()()
	return v.vetted(ctx, false, func(w *vfs.Workspace) error { return w.RestorePath(snapshot, path) })
}

// Undo takes back the newest change of the workspace's actor, on the terms of Restore, and returns its checkpoint.
func (v *View) Undo(ctx context.Context) (undone vfs.Snapshot, err error) {
	if v.w.actor == "" {
		return undone, invalid("an undo needs to know whose change to take back: see Workspace.As")
	}
	if outside := v.w.host.lasting.swap(v.w, ""); outside != "" {
		return undone, invalid("the last change was in " + outside + ", where no undo reaches; another undo takes back the last in the workspace's own files")
	}
	defer v.w.takeTurn()()
	err = v.vetted(ctx, true, func(w *vfs.Workspace) (err error) {
		undone, _, err = w.Undo(ctx, "", vfs.Report)
		return err
	})
	return v.censor(undone), v.censorConflicts(err)
}

func (v *View) censorConflicts(err error) error {
	if e, ok := errors.AsType[*vfs.ConflictError](err); ok && v.guard.Policy.Restricts() {
		// A reason can name where a file has moved to.
		shown := slices.DeleteFunc(e.Conflicts, func(c vfs.Conflict) bool { return v.guard.Policy.Hides(clean(c.Path)) })
		for i := range shown {
			shown[i].Reason = "it has changed since"
		}
		err = &vfs.ConflictError{Conflicts: shown, Snapshot: e.Snapshot}
	}
	return err
}

// vetted holds a change to whole trees to the policy. A merge follows moves, so it may end up anywhere.
func (v *View) vetted(ctx context.Context, isUndo bool, land func(*vfs.Workspace) error) error {
	restricts := v.guard.Policy.Restricts()
	err := land(v.w.Vetted(func(before, after, goal vfs.Tree) error {
		changes, err := vfs.Diff(ctx, before, after)
		if errors.Is(err, syscall.E2BIG) && !restricts {
			changes, err = []vfs.Change{{Path: "/"}}, nil
		}
		if err == nil && restricts {
			err = v.vet(ctx, changes, v.seen(before), v.seen(goal), goal.Files(), isUndo)
		}
		if err != nil {
			return err
		}
		for _, c := range changes {
			v.call.trail.Note(audit.Wrote, cmp.Or(c.From, c.Path))
			v.call.trail.Note(audit.Wrote, c.Path)
		}
		v.call.pending()
		v.changed("")
		return nil
	}))
	if err != nil {
		v.call.trail.Unwrite()
	}
	return err
}

func (v *View) vet(ctx context.Context, changes []vfs.Change, seenBefore, seenGoal, goal *vfs.Files, isUndo bool) error {
	p := v.guard.Policy
	opens := func(files *vfs.Files, path string, t *vfs.Tree) error {
		if !t.Mode().IsRegular() {
			return nil
		}
		f, err := files.Open(path)
		if err == nil {
			return f.Close()
		} else if errors.Is(err, ErrDenied) {
			return ErrDenied
		}
		return nil
	}
	for _, c := range changes {
		from, err := cmp.Or(c.From, c.Path), error(nil)
		if c.Old != nil && c.New == nil && c.Old.Mode().IsDir() { // it is empty
			err = p.MayPut(from, fs.ModeDir)
		} else if c.Old != nil {
			err = cmp.Or(p.MayChange(from), opens(seenBefore, from, c.Old))
		}
		if err == nil && c.New != nil {
			err = cmp.Or(p.MayPut(c.Path, c.New.Mode()), opens(seenGoal, c.Path, c.New))
		}
		if err == nil && p.Redacts() && c.Old != nil && c.Old.Mode().IsRegular() {
			// What the agent's own change brought, its undo may take, if that leaves the file just as it was.
			if was, _ := goal.Tree(c.Path); !isUndo || c.New != nil && c.New.Version() != was.Version() {
				err = v.keepsSecrets(ctx, c.Old, c.New)
			}
		}
		if err == nil {
			continue
		}
		v.call.trail.Note(audit.Refused, from)
		if !errors.Is(err, ErrDenied) {
			return err
		} else if p.Hides(from) || p.Hides(c.Path) {
			from = "something"
		}
		return fmt.Errorf("%w protects %s from this; other paths can be restored one at a time", ErrDenied, from)
	}
	return nil
}

func (v *View) keepsSecrets(ctx context.Context, old, now *vfs.Tree) error {
	has, err := v.guard.Policy.HasSecret(ctx, *old)
	if !has {
		return err
	}
	var data [2][]byte
	for i, t := range []*vfs.Tree{old, now} {
		if t == nil || !t.Mode().IsRegular() {
			continue
		}
		if t.Usage().Bytes > maxEditSize {
			return ErrDenied
		}
		if data[i], err = t.Files().ReadFile("/"); err != nil {
			return err
		}
	}
	return v.guard.Policy.KeepsSecrets(data[0], data[1])
}
