package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/hook"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// ErrNoSource is for a workspace that was made empty or from an archive.
var ErrNoSource = errors.New("it did not come from a directory")

// keeper is what package vfs keeps for this one.
type keeper interface {
	Refresh(ctx context.Context, source vfs.Tree, settle vfs.Settle) ([]vfs.Conflict, error)
	MoveBase(ctx context.Context, from, to vfs.Tree, notes map[string]*vfs.Tree) error
	SetNotes(notes map[string]*vfs.Tree) error
	Notes() (map[string]vfs.Tree, error)
	IgnoreFiles() (vfs.Tree, error)
	TellOthers(ctx context.Context, base, target vfs.Tree, reverted time.Time)
}

func keeperOf(w *vfs.Workspace) keeper { return hook.Keeper(w).(keeper) }

// turns has a channel for each source directory, with an element while this process works on that.
var turns sync.Map

// takeTurn waits until nothing else in the process is applying to a workspace's source or refreshing from it.
func takeTurn(ctx context.Context, w *vfs.Workspace) (done func(), err error) {
	dir := w.Source().Dir
	if dir == "" {
		return nil, ErrNoSource
	}
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("its source, %s: %w", dir, bare(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("its source, %s, is no longer a directory", dir)
	}
	turn, _ := turns.LoadOrStore(dir, make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	used := w.Use()
	return func() {
		used()
		<-turn.(chan struct{})
	}, nil
}

// withRules returns opts with the rules of the workspace's first import.
func withRules(opts *Options, w *vfs.Workspace) (*Options, error) {
	o := *cmp.Or(opts, &Options{})
	ignoreFiles, err := keeperOf(w).IgnoreFiles()
	o.Exclude, o.GitIgnore, o.firstIgnores = w.Source().Exclude, w.Source().GitIgnore, ignoreFiles.Files()
	return &o, err
}

// Refresh imports a workspace's source again and merges in what has changed there since the base, as
// [vfs.Workspace.Merge] does, and makes that the base.
// It leaves out what the first import's rules do, unless the base has it.
// Opts may be nil, and its own rules are not used.
func Refresh(ctx context.Context, w *vfs.Workspace, settle vfs.Settle, opts *Options) ([]vfs.Conflict, error) {
	done, err := takeTurn(ctx, w)
	if err != nil {
		return nil, fmt.Errorf("refresh %s: %w", w.Name(), err)
	}
	defer done()
	if j, err := readJournal(w); err != nil {
		return nil, err
	} else if j.unfinished() != nil {
		return nil, fmt.Errorf("refresh %s: an apply was interrupted; apply again to finish it, or revert it", w.Name())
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
