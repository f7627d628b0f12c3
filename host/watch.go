package host

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"iter"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
)

// WatchOptions says which changes to report.
type WatchOptions struct {
	// Glob chooses paths. One without a slash matches a name at any depth. The default is all.
	Glob string
	// Existing first reports what matches already, as added, so that a file is not missed for having come early.
	Existing bool
	// Ready, unless nil, is called once no later change can be missed.
	Ready func()
}

// Watch yields changes as they are committed, until ctx ends or the workspace is dropped: see [vfs.Watcher].
func (w *Workspace) Watch(ctx context.Context, q WatchOptions) iter.Seq2[vfs.Event, error] {
	return w.watch(ctx, q, w.Files, func(string) bool { return false })
}

// Watch is [Workspace.Watch], without what the policy hides when the change is made.
func (v *View) Watch(ctx context.Context, q WatchOptions) iter.Seq2[vfs.Event, error] {
	v.call.pending()
	return v.w.watch(ctx, q, v.quiet, func(path string) bool {
		guard, err := v.w.host.guards.of(v.w.Settings())
		return err != nil || guard.Policy.Hides(path)
	})
}

func (w *Workspace) watch(ctx context.Context, q WatchOptions, files *vfs.Files, hides func(string) bool) iter.Seq2[vfs.Event, error] {
	glob := cmp.Or(strings.TrimSuffix(q.Glob, "/"), "**")
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	glob = clean(glob)
	run := func(yield func(vfs.Event, error) bool) error {
		for _, err := range search.Glob(ctx, vfs.Tree{}.Files(), glob) { // it has the limits on a glob
			return fmt.Errorf("%w: %w", fs.ErrInvalid, err)
		}
		watcher, err := w.Workspace.Watch()
		if err != nil {
			return err
		}
		defer watcher.Close()
		if q.Ready != nil {
			q.Ready()
		}
		if q.Existing {
			for found, err := range search.Find(ctx, files, search.FindQuery{Glob: glob}) {
				if err != nil || !yield(vfs.Event{Path: found.Path, Status: 'A', IsDir: found.IsDir()}, nil) {
					return err
				}
			}
		}
		for {
			events, err := watcher.Next(ctx)
			if err != nil {
				return err
			}
			for _, e := range events {
				if (e.Path == "/" || doublestar.MatchUnvalidated(glob, e.Path)) && !hides(e.Path) && !yield(e, nil) {
					return nil
				}
			}
		}
	}
	return func(yield func(vfs.Event, error) bool) {
		if err := run(yield); err != nil {
			yield(vfs.Event{}, err)
		}
	}
}
