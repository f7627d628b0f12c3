package source

import (
	"cmp"
	"context"
	"errors"
	"runtime"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// withRules returns opts with the rules of the workspace's first import.
func withRules(opts *Options, w *vfs.Workspace) (*Options, error) {
	o := *cmp.Or(opts, &Options{})
	ignoreFiles, err := keeperOf(w).IgnoreFiles()
	o.Exclude, o.GitIgnore, o.firstIgnores = w.Source().Exclude, w.Source().GitIgnore, ignoreFiles.Files()
	return &o, err
}

// Refresh imports a workspace's source again, merges in what has changed there since the base, as
// [vfs.Workspace.Merge] does, and makes that the base. In a private route it merges what others have done to the paths
// that the workspace has changed. It returns the conflicts that it settled.
//
// It leaves out what the first import's rules do, unless the base has it. Of opts it uses only Warn and Progress.
func Refresh(ctx context.Context, w *vfs.Workspace, settle vfs.Settle, opts *Options) (settled []vfs.Conflict, err error) {
	if !keeperOf(w).Connected() {
		return refreshFromDirectory(ctx, w, settle, opts)
	}
	done, err := waitFor(ctx, w, w.Name())
	if err != nil {
		return nil, err
	}
	defer done()
	conflicts, land, err := keeperOf(w).PlanRefresh(ctx, settle)
	switch {
	case err != nil:
		return nil, wrap("refresh", w, err)
	case settle == vfs.Report && len(conflicts) > 0:
		return nil, wrap("refresh", w, conflictError(conflicts))
	case w.Source().Dir != "":
		if settled, err = refreshFromDirectory(ctx, w, settle, opts); err != nil {
			return nil, err
		}
	}
	return append(settled, conflicts...), land()
}

func refreshFromDirectory(ctx context.Context, w *vfs.Workspace, settle vfs.Settle, opts *Options) ([]vfs.Conflict, error) {
	done, err := takeTurn(ctx, w)
	if err != nil {
		return nil, wrap("refresh", w, err)
	}
	defer done()
	if j, err := readJournal(w); err != nil {
		return nil, err
	} else if j.unfinished() != nil {
		return nil, wrap("refresh", w, errors.New("an apply was interrupted; apply again to finish it, or revert it"))
	}
	base, err := w.FindSnapshot("base")
	if err != nil {
		return nil, err
	}
	s, known := tree.Tree(base.Tree).Parts()
	defer runtime.KeepAlive(s)
	if opts, err = withRules(opts, w); err != nil {
		return nil, err
	}
	now, err := importKnowing(ctx, s, w.Source().Dir, opts, &known)
	if err != nil {
		return nil, err
	}
	return keeperOf(w).Refresh(ctx, now, settle)
}
