package vfs

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Event is a path that a commit changed.
type Event struct {
	Path   string
	Status byte // A, M or D; a move is a D and an A
	IsDir  bool
}

// Watcher reports the commits of a workspace, and of the workspaces that it has routes to. It keeps only the
// trees that it last saw, so one that falls behind gets the sum of the changes and costs nothing more. It is for
// one goroutine.
type Watcher struct {
	w    *Workspace
	wake chan struct{}
	seen map[*route]watched // nil stands for the workspace's own files
	done func()
}

type watched struct {
	w    *Workspace
	tree Tree
}

// watchers are told of a workspace's commits.
type watchers struct {
	mu    sync.Mutex
	wakes map[chan struct{}]int
}

func (ws *watchers) add(wake chan struct{}, n int) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.wakes == nil {
		ws.wakes = map[chan struct{}]int{}
	}
	if ws.wakes[wake] += n; ws.wakes[wake] == 0 {
		delete(ws.wakes, wake)
	}
}

func (ws *watchers) wake() {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for wake := range ws.wakes {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

// Watch starts from the last commit. The workspace does not expire until the Watcher is closed.
func (w *Workspace) Watch() (*Watcher, error) {
	watcher := &Watcher{w: w, wake: make(chan struct{}, 1), seen: map[*route]watched{}, done: w.Use()}
	if _, err := watcher.poll(context.Background()); err != nil {
		watcher.Close()
		return nil, err
	}
	return watcher, nil
}

// Close ends the watch.
func (w *Watcher) Close() {
	for r := range w.seen {
		w.forget(r)
	}
	w.done()
}

func (w *Watcher) forget(r *route) {
	w.seen[r].w.watchers.add(w.wake, -1)
	delete(w.seen, r)
}

// Next waits until something has changed since it last returned. Where more has than [Diff] can list, the one
// event is an M for the directory at the top.
func (w *Watcher) Next(ctx context.Context) (events []Event, err error) {
	for len(events) == 0 && err == nil {
		select {
		case <-w.wake:
			events, err = w.poll(ctx)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return events, err
}

func (w *Watcher) poll(ctx context.Context) ([]Event, error) {
	events, err := w.compare(ctx, nil, w.w)
	if err != nil {
		return nil, w.w.wrap("watch", err)
	}
	routes := w.w.setup.Load().routes
	for _, r := range slices.Collect(maps.Keys(w.seen)) {
		if r != nil && !slices.Contains(routes, r) {
			w.forget(r)
		}
	}
	for _, r := range routes {
		if !r.Is("ws") || !r.Tree.IsZero() {
			continue
		}
		if other, err := r.workspace(); err == nil { // one that was dropped has no more to tell
			more, _ := w.compare(ctx, r, other)
			events = append(events, more...)
		}
	}
	return events, context.Cause(ctx)
}

func (w *Watcher) compare(ctx context.Context, r *route, source *Workspace) (events []Event, err error) {
	last, known := w.seen[r]
	if !known {
		source.watchers.add(w.wake, 1)
		w.seen[r] = watched{w: source}
	}
	now, err := source.committedTree()
	if err != nil {
		return nil, err
	}
	if w.seen[r] = (watched{source, now}); !known {
		return nil, nil
	}
	top, hides := "/", func(string, bool) bool { return false }
	if r != nil {
		fsys, err := r.open()
		if err != nil {
			return nil, err
		}
		if guard, ok := fsys.(interface{ Hides(string, bool) bool }); ok {
			hides = guard.Hides
		}
		top = string(r.Path)
	}
	hold, a, b, err := pair(last.tree, now)
	if err != nil {
		return nil, err
	}
	defer hold.Release()
	setup := w.w.setup.Load()
	all, err := eventsBetween(ctx, hold, &a, &b)
	for _, e := range all {
		if at := path.Join(top, e.Path); setup.routeOf(at) == r && !hides(e.Path, e.IsDir) {
			events = append(events, Event{at, e.Status, e.IsDir})
		}
	}
	if r != nil || err != nil {
		return events, err
	}
	x, y, err := privateSides(delta.NewWalk(ctx, hold), last.tree, now)
	if err == nil {
		all, err = eventsBetween(ctx, hold, x, y)
	}
	return append(events, all...), err
}

func eventsBetween(ctx context.Context, s *store.Store, a, b *tree.Entry) (events []Event, err error) {
	changes, err := delta.NewWalk(ctx, s).Diff(a, b)
	if errors.Is(err, delta.ErrTooMany) {
		return []Event{{"/", 'M', true}}, nil
	}
	for _, c := range changes {
		switch {
		case c.Old == nil:
			events = append(events, Event{c.Path, 'A', c.New.IsDir()})
		case c.New == nil:
			events = append(events, Event{c.Path, 'D', c.Old.IsDir()})
		default:
			events = append(events, Event{c.Path, 'M', c.New.IsDir()})
		}
	}
	return events, err
}

func (w *live) committedTree() (Tree, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.volume.err(); err != nil {
		return Tree{}, err
	}
	return loadTop(w.store, w.record.Tree)
}
