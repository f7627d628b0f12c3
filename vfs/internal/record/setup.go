package record

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Setup is a workspace's settings and routes. It is outside history, so no restore changes it.
type Setup struct {
	Settings Raw     `json:"settings,omitzero"`
	Routes   []Route `json:"routes,omitzero"` // sorted by path
}

func (Setup) kind() byte { return tree.KindSetup }

// Refs implements [Record].
func (r Setup) Refs() (refs []store.Digest) {
	for _, route := range r.Routes {
		refs = append(refs, route.Tree)
	}
	return refs
}

// LoadSetup takes zero for an empty one. What it returns may be changed.
func LoadSetup(s *store.Store, d store.Digest) (rec Setup, err error) {
	if !d.IsZero() {
		rec, err = Load[Setup](s, d)
		rec.Routes = slices.Clone(rec.Routes)
	}
	return rec, err
}

// PutSetup returns zero for an empty one.
func PutSetup(s *store.Store, rec Setup) (store.Digest, error) {
	if rec.Settings == "" && len(rec.Routes) == 0 {
		return store.Digest{}, nil
	}
	return Put(s, rec)
}

// FindRoute returns the index that the route at a path has, or would have.
func (r *Setup) FindRoute(at string) (int, bool) {
	return slices.BinarySearchFunc(r.Routes, at, func(route Route, at string) int { return cmp.Compare(string(route.Path), at) })
}

// Route is a vfs.Route, with what was learnt when it was attached.
type Route struct {
	Path        Raw          `json:"path"`
	Source      Raw          `json:"source"`
	Write       bool         `json:"write,omitzero"`
	Private     bool         `json:"private,omitzero"`
	File        bool         `json:"file,omitzero"`        // the source is one file
	Credentials Raw          `json:"credentials,omitzero"` // a file's name
	Created     int64        `json:"created,omitzero"`     // tells the source's workspace from a later one of its name
	Tree        store.Digest `json:"tree,omitzero"`        // a snapshot's
	Settings    Raw          `json:"settings,omitzero"`    // its workspace's, for when that is gone
}

// Scheme cuts the source at its first colon.
func (r *Route) Scheme() (scheme, rest string) {
	scheme, rest, _ = strings.Cut(string(r.Source), ":")
	return scheme, rest
}

// Is reports whether the source has that scheme.
func (r *Route) Is(scheme string) bool {
	own, _ := r.Scheme()
	return own == scheme
}

// UsesConnector reports whether the source is reached through one.
func (r *Route) UsesConnector() bool { return r.Private || !r.Is("ws") && !r.Is("mem") && !r.Is("dir") }
