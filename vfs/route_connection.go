package vfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/outside"
	"github.com/cairn/cairn/vfs/internal/record"
)

const (
	maxCredentials = 1 << 20
	sourceMemory   = 3 * time.Second
)

// A connection is shared by all the routes to one source, so that many forks are no more load than one.
type connection struct {
	*outside.Source
	all   *Workspaces
	key   connectionKey
	users int // connections.mu guards it

	retained atomic.Int64 // entries in the listings of open directories
}

type connectionKey struct{ source, credentials string }

type connections struct {
	mu   sync.Mutex
	open map[connectionKey]*connection
}

// connect makes no request. It returns nil for a source that there is no driver for.
func (ws *Workspaces) connect(r *record.Route) *connection {
	key := connectionKey{string(r.Source), string(r.Credentials)}
	scheme, rest := r.Scheme()
	driver := ws.opts.Connectors[scheme]
	config := outside.Config{
		Name: key.source, Timeout: driver.Timeout, Memory: sourceMemory,
		Credentials: func() ([]byte, error) { return readCredentials(key.credentials) },
		Open: func(ctx context.Context, credentials []byte) (connector.Connector, error) {
			return driver.Open(ctx, key.source, credentials)
		},
	}
	if scheme == "dir" {
		config.Memory = 0
		config.Open = func(context.Context, []byte) (connector.Connector, error) {
			return newDirConnector(rest, ws.store.Dir())
		}
	} else if driver.Open == nil {
		return nil
	}
	all := &ws.connections
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[connectionKey]*connection{}
	}
	if all.open[key] == nil {
		all.open[key] = &connection{Source: outside.New(config), all: ws, key: key}
	}
	all.open[key].users++
	return all.open[key]
}

func (c *connection) release() {
	all := &c.all.connections
	all.mu.Lock()
	defer all.mu.Unlock()
	if c.users--; c.users == 0 {
		delete(all.open, c.key)
		c.Close()
	}
}

// readCredentials keeps the file's name out of its errors, which agents see.
func readCredentials(name string) (data []byte, err error) {
	if name == "" {
		return nil, nil
	}
	info, err := os.Stat(name)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxCredentials) {
		err = errors.New("it is not a file of up to 1 MiB")
	}
	var f *os.File
	if err == nil {
		f, err = os.Open(name)
	}
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxCredentials))
	}
	if err != nil {
		return nil, namedError{"the route's credentials file cannot be read: " + withoutPath(err).Error(), fs.ErrPermission}
	}
	return data, nil
}

// tryConnector finds what is wrong with a source while the operator is there to be told.
func (w *Workspace) tryConnector(rec *record.Route) error {
	c := w.all.connect(rec)
	if c == nil {
		schemes := append([]string{"ws", "mem", "dir"}, slices.Sorted(maps.Keys(w.all.opts.Connectors))...)
		return fmt.Errorf("%w: a source starts with one of these and a colon: %s", fs.ErrInvalid, strings.Join(schemes, ", "))
	}
	defer c.release()
	scheme, _ := rec.Scheme()
	if rec.File = w.all.opts.Connectors[scheme].File; rec.File && (rec.Write || rec.Private) {
		return fmt.Errorf("%w: a source of this kind is one read-only file", fs.ErrInvalid)
	}
	opened, err := c.Connector(context.Background())
	if err != nil || rec.File {
		return err
	}
	switch opened.(type) {
	case connector.Writer, connector.Mover, connector.Remover, connector.DirMaker, connector.Linker:
	default:
		if rec.Write {
			return outside.Unsupported("be changed")
		}
	}
	top, err := c.Stat(context.Background(), ".", true)
	if err == nil && (top == nil || !top.Mode.IsDir()) {
		err = fmt.Errorf("%w: the source is not a directory", fs.ErrInvalid)
	}
	return err
}

// checkCredentials keeps each route's credentials out of the workspace's reach.
func (w *Workspace) checkCredentials(routes []record.Route) error {
	dirs := []string{w.store.Dir(), string(w.record.Source)}
	for _, r := range routes {
		if scheme, dir := r.Scheme(); scheme == "dir" {
			dirs = append(dirs, dir)
		}
	}
	for _, r := range routes {
		file, _ := filepath.EvalSymlinks(string(r.Credentials))
		for _, dir := range dirs {
			resolved, _ := filepath.EvalSymlinks(dir)
			if r.Credentials != "" && dir != "" && hostWithin(file, resolved) {
				return fmt.Errorf("%w: the credentials in %s would be within %s; keep them where the workspace cannot reach", fs.ErrPermission, r.Credentials, dir)
			}
		}
	}
	return nil
}

// openConnector needs r.mu. Only a private route keeps anything in its workspace, so only that differs by router.
func (r *route) openConnector() (err error) {
	if r.source != nil {
		return nil
	}
	source := r.all.connect(&r.Route)
	if source == nil {
		return r.gone("is of a kind that this program has no connector for")
	}
	if !r.Private {
		var g *gate
		if g, r.release, err = looseVolume(r.all.store, Quota{maxFetched, memoryFiles}); err != nil {
			source.release()
			return err
		}
		r.plain = r.layerOn(source, g, nil, &r.shared)
	}
	r.source = source
	return nil
}

// layer returns a private route as a router has it.
func (r *router) layer(to *route) (FS, error) {
	to.mu.Lock()
	defer to.mu.Unlock()
	if err := to.usable(); err != nil {
		return nil, err
	} else if err := to.openConnector(); err != nil {
		return nil, err
	}
	l, ok := r.layers.Load(to)
	if !ok {
		shared := &to.shared
		if r.inTransaction {
			shared = new(layerShared)
		}
		l = to.layerOn(to.source, r.own.gate, r.own.session, shared)
		r.layers.Store(to, l)
	}
	return l.(FS), nil
}

// lone returns the file that a route is. Unless ask is set, that is as it was last seen.
func (r *route) lone(ask bool) Info {
	e := &connector.Entry{Mode: defaultFilePerm, ModTime: epoch}
	if fsys, err := r.open(); err == nil {
		source := fsys.(*layerFS).source
		if ask {
			_, _ = source.Stat(context.Background(), ".", false) // opening it says what is wrong
		}
		if last := source.Last("."); last != nil {
			e = last
		}
	}
	info := infoOf(string(r.Path), e)
	info.Inode = r.inode(info.Inode)
	return info
}
