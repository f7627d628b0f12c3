package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const maxRoutes = 256

// Route puts something else at a path of a workspace, over whatever is there. What its source holds is outside
// the workspace's snapshots, diffs, undo and quota.
type Route struct {
	Path string `json:"path"`
	// Source is one of:
	//
	//	ws:NAME@SNAPSHOT  a snapshot, which the route keeps even if it is dropped
	//	ws:NAME           the files of another workspace, without its routes or its scratch space
	//	mem: or mem:SIZE  space in memory, of 256 MiB by default, that is emptied when the store is closed
	//	dir:PATH          a directory of the host
	//	SCHEME:…          outside data, through one of [Options.Connectors]
	Source string `json:"source"`
	// Write lets changes through to the source. It is always set for memory, and never for a snapshot.
	Write bool `json:"write"`
	// Private, for a host directory or outside data, keeps changes in the workspace, over the source, until they
	// are applied. They are then in its snapshots, diffs, undo and quota like any others.
	Private bool `json:"private"`
	// Credentials names a file of the host, which is read for the connector whenever that is used.
	Credentials string `json:"credentials,omitempty"`
}

// LiveRouteError is why a transaction cannot write to a route: nothing could take that back. It is EROFS.
type LiveRouteError struct{ Route Route }

// Error names the route's path.
func (e *LiveRouteError) Error() string {
	return e.Route.Path + " is a live route, which a transaction cannot write to"
}

// Unwrap returns EROFS.
func (e *LiveRouteError) Unwrap() error { return syscall.EROFS }

// Routes returns the workspace's routes, sorted by path.
func (w *Workspace) Routes() (routes []Route) {
	for _, r := range w.setup.Load().routes {
		routes = append(routes, r.public())
	}
	return routes
}

// Attach durably adds a route, of which a workspace may have 256. Where routes nest, the longest path wins.
func (w *Workspace) Attach(r Route) error {
	hold := w.store.Hold()
	defer hold.Release()
	rec, err := w.newRoute(hold, r)
	if err != nil {
		return w.wrap("attach to", err)
	}
	return w.changeSetup("attach to", func(s *record.Setup) error {
		i, found := s.FindRoute(string(rec.Path))
		switch {
		case found:
			return taken("%s has a route already, to %s", rec.Path, s.Routes[i].Source)
		case len(s.Routes) == maxRoutes:
			return fmt.Errorf("%w: a workspace may have %d routes", fs.ErrInvalid, maxRoutes)
		}
		s.Routes = slices.Insert(s.Routes, i, rec)
		for _, file := range s.Routes {
			if file.File && slices.ContainsFunc(s.Routes, func(r record.Route) bool { return strings.HasPrefix(string(r.Path), string(file.Path)+"/") }) {
				return tree.InTheWay(string(file.Path), false)
			}
		}
		return w.checkCredentials(s.Routes)
	})
}

// Detach durably removes the route at a path. Files that are open through it fail with ESTALE.
// A private route with changes that are not yet applied is EBUSY.
func (w *Workspace) Detach(at string) error {
	if err := w.clearPrivate(path.Clean("/" + at)); err != nil {
		return err
	}
	return w.changeSetup("detach from", func(s *record.Setup) error {
		i, found := s.FindRoute(path.Clean("/" + at))
		if !found {
			return notFound("there is no route at %.200q", at)
		}
		s.Routes = slices.Delete(s.Routes, i, i+1)
		return nil
	})
}

func (w *Workspace) newRoute(hold *store.Store, r Route) (rec record.Route, err error) {
	at := path.Clean("/" + r.Path)
	scheme, rest, ok := strings.Cut(r.Source, ":")
	if err := w.checkRoutePath(at, w.all.opts.Connectors[scheme].File); err != nil {
		return rec, err
	}
	rec = record.Route{Path: record.Raw(at), Source: record.Raw(r.Source), Write: r.Write, Private: r.Private}
	switch {
	case r.Private && (r.Write || scheme == "ws" || scheme == "mem"):
		err = fmt.Errorf("%w: only a host directory or outside data can be private, and is then not written through", fs.ErrInvalid)
	case r.Credentials != "" && (scheme == "ws" || scheme == "mem" || scheme == "dir"):
		err = fmt.Errorf("%w: a source of this kind takes no credentials", fs.ErrInvalid)
	case ok && scheme == "ws":
		err = w.routeToWorkspace(hold, &rec, rest)
	case ok && scheme == "mem":
		rec.Write = true
		_, err = memorySize(rest)
	case ok && scheme == "dir" && rest != "":
		if rest, err = filepath.Abs(rest); err == nil {
			rest, err = filepath.EvalSymlinks(rest)
		}
		if err == nil {
			rec.Source, err = record.Raw("dir:"+rest), checkHostDir(rest, w.store.Dir(), r.Write)
		}
	case !ok || rest == "":
		err = fmt.Errorf("%w: the source is %.200q, and not ws:REF, mem:, dir:PATH or a URL", fs.ErrInvalid, r.Source)
	default:
		if r.Credentials != "" {
			r.Credentials, err = filepath.Abs(r.Credentials)
		}
		if rec.Credentials = record.Raw(r.Credentials); err == nil {
			err = w.tryConnector(&rec)
		}
	}
	return rec, err
}

func (w *Workspace) checkRoutePath(at string, isFile bool) error {
	if at == "/" || within(at, ScratchDir) || within(at, "/dev") {
		return fmt.Errorf("%w: a route cannot be at /, or in %s or /dev", fs.ErrInvalid, ScratchDir)
	}
	if strings.Count(at, "/") > MaxDepth {
		return tree.ErrTooDeep
	}
	above := ""
	for name := range strings.SplitSeq(at[1:], "/") {
		if err := tree.CheckName(name); err != nil {
			return err
		}
		above += "/" + name
		if info, err := w.Lstat(above); err == nil && !info.IsDir() && (!isFile || above != at) {
			return tree.InTheWay(above, false)
		}
	}
	return nil
}

func (w *Workspace) routeToWorkspace(hold *store.Store, rec *record.Route, ref string) error {
	name, snapshot, isSnapshot := strings.Cut(ref, "@")
	other, err := w.all.Open(name)
	if err != nil {
		return err
	}
	switch rec.Created = other.created; {
	case !isSnapshot && other.live == w.live:
		return fmt.Errorf("%w: a workspace cannot have a route to itself, only to one of its snapshots", fs.ErrInvalid)
	case !isSnapshot:
		return nil
	case rec.Write:
		return fmt.Errorf("%w: a snapshot cannot be written to", fs.ErrInvalid)
	}
	snap, err := other.FindSnapshot(snapshot)
	if err == nil {
		rec.Settings = record.Raw(other.Settings())
		rec.Tree, err = snap.Tree.Put(hold)
	}
	return err
}

func memorySize(text string) (int64, error) {
	size, err := humanize.ParseBytes(cmp.Or(text, "256MiB"))
	if err != nil || size == 0 || size > MaxFileSize {
		return 0, fmt.Errorf("%w: %.40q is not a size, such as mem:64MiB", fs.ErrInvalid, text)
	}
	return int64(size), nil
}

// flushRoutes makes what was written through them durable. The caller holds no workspace's lock.
func (w *live) flushRoutes() (err error) {
	for _, r := range w.setup.Load().routes {
		err = errors.Join(err, r.flush())
	}
	return err
}
