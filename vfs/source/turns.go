package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/cairn/cairn/vfs"
)

// ErrNoSource is wrapped by an apply, a revert or a refresh of a workspace that was made empty or from an archive.
var ErrNoSource = errors.New("it did not come from a directory")

// turns has a channel for each source directory, and by name for each workspace's private routes, with
// an element while this process works on that.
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
	return waitFor(ctx, w, dir)
}

func waitFor(ctx context.Context, w *vfs.Workspace, what string) (done func(), err error) {
	turn, _ := turns.LoadOrStore(what, make(chan struct{}, 1))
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
