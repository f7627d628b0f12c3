// Package host is what a program opens to use cairn: a store's workspaces, and the jobs that run in them.
//
// Begin with [Open] and [Host.Create]. A [Workspace] has the file calls of [vfs.Files] and the snapshot calls of
// [vfs.Workspace]. Packages vfs/search and vfs/source take its Files and its Trees, to search them and to export them.
// A [View] is a workspace as an agent may use it; package host/agent has the tools that models call.
// Everything here is safe for concurrent use.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/host/internal/audit"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/wasi"
)

// ErrModified is why Drop refuses a workspace whose files differ from its base.
var ErrModified = errors.New("it has changes that are not yet applied")

// Options tune a Host. A nil *Options gives the defaults.
type Options struct {
	// Store.Memory is the one option for a small machine. It also limits Jobs.IdleWorkers, to one for each 64 MiB.
	Store store.Options
	// Jobs.CacheDir defaults to a folder in the store, and Jobs.FindTool, with ListTools, to the store's tools.
	Jobs        wasi.Options
	Checkpoints vfs.Retention
	// Upkeep is how often the Host drops what has expired and, if that is worth it, collects garbage. The
	// default is 20 seconds, and a short TTL makes it shorter. If it is negative, only Collect does those.
	Upkeep time.Duration
	// AuditSize bounds each workspace's audit log, whose oldest entries give way. The default is 64 MiB.
	AuditSize int64
	// Connectors are the drivers of the routes to outside data, by scheme: see [vfs.Route]. There are none by default.
	Connectors map[string]connector.Driver
	// ConnectorCache bounds what the store caches of what was read through them. The default is 1 GiB.
	ConnectorCache int64
	// Buckets opens remotes other than directories. It is also used for what lazy workspaces read later.
	Buckets BucketOpener
	// RemoteCache bounds what is kept of that. The default is 1 GiB.
	RemoteCache int64
	// Doors are opened with the Host, and closed before it. With the Answer of package host/cli, this
	// program answers the cairn commands that name its store.
	Doors []Door
}

func (o *Options) check() error {
	if min(o.AuditSize, o.ConnectorCache, o.RemoteCache) < 0 {
		return invalid("AuditSize, ConnectorCache and RemoteCache cannot be negative")
	}
	return nil
}

// A Door lets something outside the program use a Host, until what it returns is closed.
type Door func(*Host) (io.Closer, error)

// Host is an open store.
type Host struct {
	store      *store.Store
	workspaces *vfs.Workspaces
	remotes    *remote.Client
	buckets    BucketOpener
	runner     *wasi.Runner
	upkeep     *upkeep
	guards     guards
	lasting    lasting
	audit      *audit.Logs
	unaudited  atomic.Int64 // calls whose entries could not be written
	turns      locks        // see takeTurn; taken before moving
	moving     locks        // see policy.Guard; taken before a workspace's own
	doors      []io.Closer
	closeDoors sync.Once
}

// Open opens the store in dir, creating it if dir is missing or empty. Only one Host at a time, in any
// process, can have it open; another gets a [*store.LockedError], which names the holder.
func Open(dir string, opts *Options) (*Host, error) {
	o := *cmp.Or(opts, &Options{})
	if err := o.check(); err != nil {
		return nil, err
	}
	s, err := store.Open(dir, &o.Store)
	if err != nil {
		return nil, err
	}
	o.Jobs.CacheDir = cmp.Or(o.Jobs.CacheDir, filepath.Join(s.Dir(), "compiled"))
	return newHost(s, o)
}

// OpenMemory returns a Host whose store is in memory, and is gone when it is closed.
func OpenMemory(opts *Options) (*Host, error) {
	o := *cmp.Or(opts, &Options{})
	if err := o.check(); err != nil {
		return nil, err
	}
	s, err := store.OpenMemory(&o.Store)
	if err != nil {
		return nil, err
	}
	return newHost(s, o)
}

func newHost(s *store.Store, o Options) (*Host, error) {
	h := &Host{store: s, buckets: o.Buckets, audit: newAuditLogs(s, o.AuditSize)}
	h.workspaces = vfs.NewWorkspaces(s, &vfs.Options{
		Checkpoints: o.Checkpoints, Guard: h.guards.wrap, Connectors: maps.Clone(o.Connectors), ConnectorCache: o.ConnectorCache,
		Remotes: &remote.Options{Buckets: o.Buckets.open, CacheSize: o.RemoteCache},
	})
	h.remotes = h.workspaces.Remotes()
	h.upkeep = startUpkeep(h, o.Upkeep)
	if o.Jobs.FindTool == nil {
		o.Jobs.FindTool, o.Jobs.ListTools = h.findTool, h.toolNames
	}
	if o.Store.Memory != 0 && o.Jobs.IdleWorkers == 0 {
		o.Jobs.IdleWorkers = int(min(8, o.Store.Memory>>26)) // each has a compiled module
	}
	h.runner = wasi.NewRunner(&o.Jobs)
	for _, open := range o.Doors {
		door, err := open(h)
		if err != nil {
			return nil, errors.Join(err, h.Close())
		}
		h.doors = append(h.doors, door)
	}
	return h, nil
}

// Close stops the jobs in progress, commits every workspace and releases the store.
func (h *Host) Close() (err error) {
	h.closeDoors.Do(func() {
		for _, door := range slices.Backward(h.doors) {
			err = errors.Join(err, door.Close())
		}
	})
	h.upkeep.stop()
	return errors.Join(err, h.runner.Close(), h.audit.Close(), h.workspaces.Close(), h.store.Close())
}

// Dir returns the absolute path of the store's folder, or "" for a store in memory.
func (h *Host) Dir() string { return h.store.Dir() }

// Err returns why the store can take no more writes, or nil if it can: see [store.Store.Err].
func (h *Host) Err() error { return h.store.Err() }

func (h *Host) wrap(w *vfs.Workspace, err error) (*Workspace, error) {
	if err != nil {
		return nil, err
	}
	ttl, _ := w.TTL()
	h.upkeep.heed(ttl)
	return &Workspace{Workspace: w, host: h}, nil
}

// Workspace returns the workspace of that name, or an error that is [io/fs.ErrNotExist].
func (h *Host) Workspace(name string) (*Workspace, error) { return h.wrap(h.workspaces.Open(name)) }

// openRef takes "WORKSPACE" or "WORKSPACE@SNAPSHOT".
func (h *Host) openRef(ref string) (w *vfs.Workspace, snapshot string, err error) {
	name, snapshot, isSnapshot := strings.Cut(ref, "@")
	if w, err = h.workspaces.Open(name); err == nil && isSnapshot && snapshot == "" {
		_, err = w.FindSnapshot("") // which says what is wrong
	}
	return w, snapshot, err
}

// Files returns the files of "WORKSPACE", or those of "WORKSPACE@SNAPSHOT", which are read-only.
func (h *Host) Files(ref string) (*vfs.Files, error) {
	w, snapshot, err := h.openRef(ref)
	if err != nil {
		return nil, err
	}
	if snapshot == "" {
		return w.Files, nil
	}
	snap, err := w.FindSnapshot(snapshot)
	if err != nil {
		return nil, err
	}
	return snap.Tree.Files(), nil
}

// List returns the workspaces' names, sorted. It first drops those that have expired.
func (h *Host) List() ([]string, error) {
	_, _ = h.workspaces.Expire() // one that stays says why when it is opened
	return h.workspaces.List()
}

// DropOptions change what Drop refuses. A nil *DropOptions gives the defaults.
type DropOptions struct {
	Force bool // drop it even if changes are lost
}

// Drop removes a workspace and its snapshots. It returns [ErrModified] for one that came from a directory,
// or has a private route, and has changes that are not yet applied.
func (h *Host) Drop(name string, opts *DropOptions) error {
	if opts == nil || !opts.Force {
		w, err := h.workspaces.Open(name)
		if err != nil {
			return err
		}
		if w.Source().Dir != "" || slices.ContainsFunc(w.Routes(), func(r vfs.Route) bool { return r.Private }) {
			if modified, err := w.Modified(); err != nil {
				return err
			} else if modified {
				return fmt.Errorf("drop %s: %w", name, ErrModified)
			}
		}
	}
	return h.workspaces.Drop(name)
}
