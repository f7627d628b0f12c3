package vfs

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/record"
)

// A setup is a workspace's settings and its routes, ready for use. It never changes, so that a transaction in
// one workspace can read another's without its lock.
type setup struct {
	settings string
	routes   []*route
	fixed    map[string]bool // each route's path, and those above it
	names    map[string]bool // the last name of each of those
}

// adopt puts a record in force. Routes that stay keep what they have open.
func (w *live) adopt(rec record.Setup) {
	var old []*route
	if was := w.setup.Load(); was != nil {
		old = slices.Clone(was.routes)
	}
	s := &setup{settings: string(rec.Settings), fixed: map[string]bool{}, names: map[string]bool{}}
	for _, r := range rec.Routes {
		if i := slices.IndexFunc(old, func(o *route) bool { return o.Route == r }); i >= 0 {
			s.routes, old = append(s.routes, old[i]), slices.Delete(old, i, i+1)
		} else {
			s.routes = append(s.routes, &route{Route: r, all: w.all, owner: fmt.Sprint(w.name, w.created)})
		}
		for at := string(r.Path); !s.fixed[at]; at = path.Dir(at) {
			s.fixed[at], s.names[path.Base(at)] = true, true
		}
	}
	w.setup.Store(s)
	for _, r := range old {
		r.close()
	}
	w.watchers.wake()
}

// closeRoutes leaves them attached, and of no more use.
func (w *live) closeRoutes() {
	for _, r := range w.setup.Load().routes {
		r.close()
	}
	w.watchers.wake()
}

func (w *Workspace) changeSetup(op string, edit func(*record.Setup) error) error {
	w.arranging.Lock()
	defer w.arranging.Unlock()
	_ = w.flushRoutes() // a source that has failed can still be detached
	var changed record.Setup
	err := w.amend(op, false, func(rec *record.Workspace) (err error) {
		if changed, err = record.LoadSetup(w.store, rec.Setup); err == nil {
			err = edit(&changed)
		}
		if err == nil {
			rec.Setup, err = record.PutSetup(w.store, changed)
		}
		return err
	})
	if err == nil {
		w.adopt(changed)
		w.gate.announce(everything)
	}
	return err
}

// Settings returns what SetSettings last stored.
func (w *Workspace) Settings() string { return w.setup.Load().settings }

// SetSettings durably keeps a text with the workspace, outside its files and its history. Forks inherit it.
// It is for the program that called [NewWorkspaces]: package host keeps a workspace's policy there.
func (w *Workspace) SetSettings(settings string) error {
	// First, so that no crash leaves a snapshot to outlast the workspace under older ones.
	if err := w.tellRoutes(settings); err != nil {
		return w.wrap("change the settings of", err)
	}
	return w.changeSetup("change the settings of", func(s *record.Setup) error {
		s.Settings = record.Raw(settings)
		return nil
	})
}

// tellRoutes gives new settings to every route to one of w's snapshots.
func (w *Workspace) tellRoutes(settings string) error {
	toSnapshot := func(r record.Route) bool {
		return r.Created == w.created && strings.HasPrefix(string(r.Source), "ws:"+w.name+"@")
	}
	return w.all.eachRecord(func(name string, rec record.Workspace) error {
		if s, err := record.LoadSetup(w.store, rec.Setup); !slices.ContainsFunc(s.Routes, toSnapshot) {
			return err
		}
		other, err := w.all.Open(name)
		if err != nil {
			return err
		}
		return other.changeSetup("change a route of", func(s *record.Setup) error {
			for i := range s.Routes {
				if toSnapshot(s.Routes[i]) {
					s.Routes[i].Settings = record.Raw(settings)
				}
			}
			return nil
		})
	})
}

// inheritSetup returns a fork's setup. What is outside the store is not the fork's to write to.
func inheritSetup(s *store.Store, parent store.Digest, settings string) (store.Digest, error) {
	rec, err := record.LoadSetup(s, parent)
	if err != nil {
		return parent, err
	}
	if settings != "" {
		rec.Settings = record.Raw(settings)
	}
	for i, r := range rec.Routes {
		rec.Routes[i].Write = r.Write && !r.Is("dir") && !r.UsesConnector()
	}
	return record.PutSetup(s, rec)
}

// routeOf returns the route with the longest path at or above at, or nil.
func (s *setup) routeOf(at string) *route {
	for _, r := range slices.Backward(s.routes) {
		if within(at, string(r.Path)) {
			return r
		}
	}
	return nil
}

// below returns the paths of the routes below a directory, from there.
func (s *setup) below(dir string) (paths []string) {
	for _, r := range s.routes {
		if rest, ok := strings.CutPrefix(string(r.Path), strings.TrimSuffix(dir, "/")+"/"); ok {
			paths = append(paths, rest)
		}
	}
	return paths
}
