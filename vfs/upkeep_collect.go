package vfs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/ancestry"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Collect lets go of all that has expired or is only a cache, and then runs [store.Store.Collect].
func (ws *Workspaces) Collect(ctx context.Context) (store.Collected, error) {
	_, err := ws.Expire()
	sources, heirs, peers := map[string]bool{}, ancestry.Descendants{}, map[string][]tree.Row{}
	connected := false
	err = errors.Join(err, ws.eachRecord(func(name string, rec record.Workspace) (err error) {
		setup, _ := record.LoadSetup(ws.store, rec.Setup)
		connected = connected || slices.ContainsFunc(setup.Routes, func(r record.Route) bool { return r.UsesConnector() })
		sources[tree.ImportCache+string(rec.Source)] = true
		peers[name], err = rec.Peers.All(ws.store)
		return cmp.Or(err, heirs.Add(ws.store.Local(), name, rec.Head))
	}))
	for name, rows := range peers {
		if len(rows) == 0 {
			continue
		}
		if w, err := ws.Open(name); err == nil { // these can wait for the next time
			_ = w.amend("", true, func(rec *record.Workspace) error { return heirs.ForgetPeers(ws.store, &rec.Peers, rows) })
		}
	}
	caches, listErr := ws.store.Roots(tree.ImportCache)
	for _, name := range caches {
		if !sources[name] {
			ws.dropCache(name)
		}
	}
	ws.dropIncoming(func(began time.Time, _ string) bool { return time.Since(began) > incomingAge })
	if !connected {
		ws.fetched.drop()
	}
	freed, collectErr := ws.store.Collect(ctx)
	if errors.Is(err, syscall.ENOSPC) { // there will be room next time
		err = nil
	}
	return freed, errors.Join(collectErr, listErr, err)
}

func (ws *Workspaces) dropCache(name string) {
	if d, err := ws.store.Root(name); err == nil && !d.IsZero() {
		_ = ws.store.MoveRoot(name, d, store.Digest{}) // an import may have replaced it
	}
}

// eachRecord calls fn with each workspace's last commit. It passes over those that are damaged or gone.
func (ws *Workspaces) eachRecord(fn func(name string, rec record.Workspace) error) error {
	names, err := ws.List()
	errs := []error{err}
	hold := ws.store.Hold()
	defer hold.Release()
	for _, name := range names {
		hold.Release()
		root, err := hold.Root(rootPrefix + name)
		if err == nil && root.IsZero() {
			continue
		}
		var rec record.Workspace
		if err == nil {
			rec, err = record.Load[record.Workspace](hold, root)
		}
		if err == nil {
			err = fn(name, rec)
		}
		if !slices.ContainsFunc([]error{store.ErrDamaged, store.ErrNotFound, fs.ErrNotExist, errDropped}, func(e error) bool { return errors.Is(err, e) }) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// inUse returns what the live workspaces have that their roots may not. It takes each of their locks, so
// whatever was being put when the collection began has found its place.
func (ws *Workspaces) inUse() (digests []store.Digest) {
	ws.mu.Lock()
	open := slices.Collect(maps.Values(ws.live))
	ws.mu.Unlock()
	for _, w := range open {
		w.mu.Lock()
		digests = append(digests, w.volume.inUse()...)
		w.mu.Unlock()
	}
	return digests
}
