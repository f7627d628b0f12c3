package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/host/internal/audit"
	"github.com/cairn/cairn/host/internal/inner"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
	"github.com/cairn/cairn/vfs/source"
)

// innerView is an [inner.View].
type innerView struct{ *View }

func init() { inner.ViewOf = func(view any) inner.View { return innerView{view.(*View)} } }

func (v innerView) Unlogged() *vfs.Files { return v.quiet }

func (v innerView) Describe(path string) search.Overview {
	o := search.Describe(v.quiet, path, Decoding())
	if o != (search.Overview{}) {
		if f, err := v.Open(path); err == nil {
			defer f.Close()
		}
	}
	return o
}

func (v innerView) Apply(ctx context.Context, path string, dryRun bool) (written []vfs.Change, held int, err error) {
	changes, err := v.diff(ctx, "", "", path)
	opts, visible := &source.ApplyOptions{DryRun: true}, map[string]bool{"": true}
	for _, c := range changes {
		// A directory would take all that is in it.
		if visible[c.Path], visible[c.From] = true, true; c.Old == nil || c.New == nil || !c.Mode().IsDir() {
			opts.Paths = append(opts.Paths, c.Path)
		}
	}
	if err != nil || opts.Paths == nil {
		return nil, 0, err
	}
	done, err := v.w.Apply(ctx, "", opts)
	if v.guard.Policy.Restricts() && slices.ContainsFunc(done.Changes, func(c vfs.Change) bool { return !visible[c.Path] || !visible[c.From] }) {
		return nil, 0, fmt.Errorf("%w hides a change that would be written with these, so only the owner can apply them", ErrDenied)
	}
	if opts.DryRun = false; err == nil && !dryRun {
		for _, c := range done.Changes {
			v.call.trail.Note(audit.Wrote, cmp.Or(c.From, c.Path))
			v.call.trail.Note(audit.Wrote, c.Path)
		}
		v.call.pending()
		done, err = v.w.Apply(ctx, "", opts)
	}
	blank := func(t *vfs.Tree) *vfs.Tree {
		if t == nil {
			return nil
		}
		return &vfs.Tree{}
	}
	for _, c := range done.Changes {
		written = append(written, vfs.Change{Path: c.Path, From: c.From, Old: blank(c.Old), New: blank(c.New)})
	}
	if _, conflict := errors.AsType[*vfs.ConflictError](err); err != nil && !conflict && v.w.Source().Dir != "" {
		err = errors.New(strings.ReplaceAll(err.Error(), v.w.Source().Dir, "the owner's directory"))
	}
	return written, len(done.HeldBack), v.censorConflicts(err)
}
