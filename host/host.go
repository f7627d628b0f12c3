// Package host is what a program opens to use cairn: a store's workspaces, and the jobs that run in them.
//
// A [Workspace] has the file calls of [vfs.Files] and the snapshot calls of [vfs.Workspace]. Packages
// vfs/search and vfs/source take its Files and its Trees, to search them and to export them.
// Everything here is safe for concurrent use.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
	"github.com/cairn/cairn/wasi"
)

// ErrModified is why Drop refuses a workspace whose files differ from those that were imported.
var ErrModified = errors.New("it has changes that the directory it came from does not")

// Options tune a Host. A nil *Options gives the defaults.
type Options struct {
	Store store.Options
	// Jobs.CacheDir defaults to a folder in the store, and Jobs.FindTool to the store's tools.
	Jobs wasi.Options
	// Doors are opened with the Host, and closed before it. With the Answer of package host/cli, this
	// program answers the cairn commands that name its store.
	Doors []Door
}

// A Door lets something outside the program use a Host, until what it returns is closed.
type Door func(*Host) (io.Closer, error)

// Host is an open store.
type Host struct {
	store      *store.Store
	workspaces *vfs.Workspaces
	runner     *wasi.Runner
	doors      []io.Closer
	closeDoors sync.Once
}

// Open opens the store in dir, creating it if dir is missing or empty. Only one Host at a time, in any
// process, can have it open; another gets a [*store.LockedError], which names the holder.
func Open(dir string, opts *Options) (*Host, error) {
	o := *cmp.Or(opts, &Options{})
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
	s, err := store.OpenMemory(&o.Store)
	if err != nil {
		return nil, err
	}
	return newHost(s, o)
}

func newHost(s *store.Store, o Options) (*Host, error) {
	h := &Host{store: s, workspaces: vfs.NewWorkspaces(s)}
	if o.Jobs.FindTool == nil {
		o.Jobs.FindTool = h.findTool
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
	return errors.Join(err, h.runner.Close(), h.workspaces.Close(), h.store.Close())
}

// Dir returns the absolute path of the store's folder, or "" for a store in memory.
func (h *Host) Dir() string { return h.store.Dir() }

// Err returns why the store can take no more writes, or nil if it can: see [store.Store.Err].
func (h *Host) Err() error { return h.store.Err() }

// Create durably makes a workspace from a host directory or an archive, or an empty one if from is "".
// Opts may be nil. If it fails or is cancelled there is no workspace.
func (h *Host) Create(ctx context.Context, name, from string, opts *source.Options) (*Workspace, error) {
	if err := h.workspaces.CheckNew(name); err != nil {
		return nil, err
	}
	var tree vfs.Tree
	var dir string
	var err error
	if info, statErr := os.Stat(from); statErr == nil && info.IsDir() {
		if dir, err = filepath.Abs(from); err == nil {
			tree, err = source.Import(ctx, h.store, from, opts)
		}
	} else if from != "" {
		tree, err = source.Unpack(ctx, h.store, from, opts)
	}
	if err != nil {
		return nil, err
	}
	return h.wrap(h.workspaces.Create(name, tree, dir))
}

func (h *Host) wrap(w *vfs.Workspace, err error) (*Workspace, error) {
	if err != nil {
		return nil, err
	}
	return &Workspace{w, h}, nil
}

// Workspace returns the workspace of that name, or an error that is [io/fs.ErrNotExist].
func (h *Host) Workspace(name string) (*Workspace, error) { return h.wrap(h.workspaces.Open(name)) }

// Files returns the files of "WORKSPACE", or those of "WORKSPACE@SNAPSHOT", which are read-only.
func (h *Host) Files(ref string) (*vfs.Files, error) {
	name, snapshot, isSnapshot := strings.Cut(ref, "@")
	w, err := h.workspaces.Open(name)
	if err != nil {
		return nil, err
	}
	if !isSnapshot {
		return w.Files, nil
	}
	snap, err := w.FindSnapshot(snapshot)
	if err != nil {
		return nil, err
	}
	return snap.Tree.Files(), nil
}

// List returns the workspaces' names, sorted.
func (h *Host) List() ([]string, error) { return h.workspaces.List() }

// Drop removes a workspace and its snapshots. Without force, it returns [ErrModified] for one that came
// from a directory and has changed since.
func (h *Host) Drop(name string, force bool) error {
	if !force {
		w, err := h.workspaces.Open(name)
		if err != nil {
			return err
		}
		if w.Source() != "" {
			if modified, err := w.Modified(); err != nil {
				return err
			} else if modified {
				return fmt.Errorf("drop %s: %w", name, ErrModified)
			}
		}
	}
	return h.workspaces.Drop(name)
}

// Stats describes a store and what its workspaces hold.
type Stats struct {
	Workspaces int `json:"workspaces"`
	// Files and LogicalBytes are those of the workspaces as they are now, as if nothing were shared.
	Files        int64 `json:"files"`
	LogicalBytes int64 `json:"logical_bytes"`
	store.Stats
}

// Stats takes time in proportion to the number of objects and workspaces.
func (h *Host) Stats() (st Stats, err error) {
	names, err := h.List()
	if err != nil {
		return st, err
	}
	for _, name := range names {
		w, err := h.Workspace(name)
		var usage vfs.Usage
		if err == nil {
			usage, err = w.Usage()
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESTALE) {
			continue // dropped meanwhile
		} else if err != nil {
			return st, err
		}
		st.Workspaces++
		st.Files += min(usage.Files, math.MaxInt64-st.Files)
		st.LogicalBytes += min(usage.Bytes, math.MaxInt64-st.LogicalBytes)
	}
	st.Stats, err = h.store.Stats()
	return st, err
}
