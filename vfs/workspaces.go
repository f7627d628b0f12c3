package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const rootPrefix = "workspace/"

var errDropped = fmt.Errorf("the workspace was dropped: %w", syscall.ESTALE)

// Workspaces are the named workspaces of a store. Make one of these for each store, since it holds
// their uncommitted changes. A missing name is [fs.ErrNotExist] and a taken one [fs.ErrExist].
type Workspaces struct {
	store *store.Store

	mu   sync.Mutex
	live map[string]*Workspace // nil once closed
}

// NewWorkspaces returns the workspaces in s.
func NewWorkspaces(s *store.Store) *Workspaces {
	return &Workspaces{store: s, live: map[string]*Workspace{}}
}

// Create durably makes a workspace whose files, and whose base, are those of the directory t.
// Source says where t came from, and may be empty.
func (ws *Workspaces) Create(name string, t Tree, source string) (*Workspace, error) {
	_, top := t.parts()
	switch {
	case !t.in(ws.store):
		return nil, fmt.Errorf("create %s: the tree is in another store", name)
	case !top.Mode.IsDir():
		return nil, fmt.Errorf("create %s: %w", name, syscall.ENOTDIR)
	}
	if err := checkTop(t); err != nil {
		return nil, fmt.Errorf("create %s: %w", name, err)
	}
	top, err := tree.Relink(ws.store, top) // t may hold only some names of a file
	if err != nil {
		return nil, err
	}
	root, err := tree.PutRoot(ws.store, top)
	if err != nil {
		return nil, err
	}
	rec := workspaceRecord{Tree: root, Base: root}
	if source != "" {
		rec.Source = strconv.Quote(source)
	}
	return ws.add(name, rec)
}

// CheckNew reports whether Create would accept name just now.
func (ws *Workspaces) CheckNew(name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	root, err := ws.store.Root(rootPrefix + name)
	if err == nil && !root.IsZero() {
		err = nameTaken(name)
	}
	return err
}

func nameTaken(name string) error { return taken("workspace %q already exists", name) }

// add gives rec fresh scratch space and a name.
func (ws *Workspaces) add(name string, rec workspaceRecord) (*Workspace, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	ws.mu.Lock()
	closed := ws.live == nil
	ws.mu.Unlock()
	if closed {
		return nil, store.ErrClosed
	}
	tmp := newEntry(fs.ModeDir | fs.ModeSticky | fs.ModePerm)
	tmp.Name = tmpName
	scratch, err := tree.Edit(ws.store, newEntry(fs.ModeDir|defaultDirPerm), []tree.Change{{Entry: tmp}})
	if err != nil {
		return nil, err
	}
	if rec.Scratch, err = tree.PutRoot(ws.store, scratch); err != nil {
		return nil, err
	}
	rec.Created = now().UnixNano()
	d, err := putRecord(ws.store, rec)
	if err != nil {
		return nil, err
	}
	if err := ws.store.MoveRoot(rootPrefix+name, store.Digest{}, d); errors.Is(err, store.ErrConflict) {
		return nil, nameTaken(name)
	} else if err != nil {
		return nil, fmt.Errorf("create %s: %w", name, err)
	}
	return ws.Open(name)
}

// Open returns a workspace. Every call for one name gives the same one, and it needs no closing.
func (ws *Workspaces) Open(name string) (*Workspace, error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.live == nil {
		return nil, store.ErrClosed
	}
	if w := ws.live[name]; w != nil {
		return w, nil
	}
	root, err := ws.root(name)
	if err != nil {
		return nil, err
	}
	w, err := loadWorkspace(ws, name, root)
	if err != nil {
		return nil, fmt.Errorf("open workspace %s: %w", name, err)
	}
	ws.live[name] = w
	return w, nil
}

func (ws *Workspaces) root(name string) (store.Digest, error) {
	root, err := ws.store.Root(rootPrefix + name)
	if err == nil && root.IsZero() {
		err = notFound("no workspace %.140q", name)
	}
	return root, err
}

// List returns the workspaces' names, sorted.
func (ws *Workspaces) List() ([]string, error) {
	names, err := ws.store.Roots(rootPrefix)
	for i := range names {
		names[i] = strings.TrimPrefix(names[i], rootPrefix)
	}
	return names, err
}

// Drop durably removes a workspace and its snapshots. Its forks are not affected. Whoever still holds
// it gets ESTALE.
func (ws *Workspaces) Drop(name string) error {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := ws.live[name]
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
	}
	root, err := ws.root(name)
	if err != nil {
		return err
	}
	if err := ws.store.MoveRoot(rootPrefix+name, root, store.Digest{}); err != nil {
		return fmt.Errorf("drop %s: %w", name, err)
	}
	if w != nil {
		w.volume.mu.Lock()
		defer w.volume.mu.Unlock()
		w.volume.ended = errDropped
		delete(ws.live, name)
	}
	return nil
}

// Close commits every open workspace and ends its use. It leaves the store open.
func (ws *Workspaces) Close() error {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	var errs []error
	for _, w := range ws.live {
		errs = append(errs, w.close())
	}
	ws.live = nil
	return errors.Join(errs...)
}
