package source

import (
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/vfs"
)

// A choice divides what an apply is asked for between the private routes and the directory.
type choice struct {
	wanted, held func(path string) bool
	heldBack     []HeldBack
	routes       bool          // there are any
	directory    *ApplyOptions // nil if nothing is asked of that
}

func divide(w *vfs.Workspace, opts ApplyOptions) *choice {
	c := &choice{directory: &opts}
	named, rest := map[string]bool{}, []string{}
	routes := slices.DeleteFunc(w.Routes(), func(r vfs.Route) bool { return !r.Private })
	for _, name := range opts.Paths {
		at := path.Clean("/" + name)
		named[at] = name != ""
		_, missing := w.Tree(at)
		if name == "" || !slices.ContainsFunc(routes, func(r vfs.Route) bool {
			return strings.HasPrefix(at+"/", r.Path+"/") || missing != nil && strings.HasPrefix(r.Path, at+"/")
		}) {
			rest = append(rest, name)
		}
	}
	c.routes = len(routes) > 0
	if c.routes && w.Source().Dir == "" || len(named) > 0 && len(rest) == 0 {
		c.directory = nil
	}
	opts.Paths = rest
	c.wanted = func(at string) bool { return len(named) == 0 || covers(named, at) }
	c.held = func(at string) bool {
		h := forbidden(at, opts.IncludeGit)
		if h.Path != "" && c.wanted(at) && !slices.Contains(c.heldBack, h) {
			c.heldBack = append(c.heldBack, h)
		}
		return h.Path != ""
	}
	return c
}
