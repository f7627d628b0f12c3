package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const rootPrefix = "workspace/"

var errDropped = fmt.Errorf("the workspace was dropped: %w", syscall.ESTALE)

// Options tune [Workspaces]. A nil *Options gives the defaults.
type Options struct {
	Checkpoints Retention
	// Guard wraps the files that a route to a workspace or a snapshot shows. It is given that workspace's settings.
	// If what it returns has a method "Hides(path string, isDir bool) bool", a [Watcher] asks that too.
	Guard func(fsys FS, settings string) (FS, error)
	// Connectors are the drivers of the routes to outside data, by scheme.
	Connectors map[string]connector.Driver
	// ConnectorCache bounds what the store keeps of what was read through them. The default is 1 GiB.
	ConnectorCache int64
	// Remotes, if set, lets the workspaces be pushed and pulled, and reads what lazy ones lack. Its History is not used.
	Remotes *remote.Options
}

// Workspaces are the named workspaces of a store. Make one of these for each store, since it holds
// their uncommitted changes. A missing name is [fs.ErrNotExist] and a taken one [fs.ErrExist].
type Workspaces struct {
	opts        Options
	remotes     *remote.Client // nil without Options.Remotes
	connections connections
	fetched     fetchCache
	memory      memory
	store       *store.Store
	unwatch     func()

	mu     sync.Mutex // never held while waiting for a workspace's
	live   map[string]*Workspace
	closed bool
}

// NewWorkspaces returns the workspaces in s.
func NewWorkspaces(s *store.Store, opts *Options) *Workspaces {
	ws := &Workspaces{store: s, opts: *cmp.Or(opts, &Options{}), live: map[string]*Workspace{}}
	ws.opts.Checkpoints = ws.opts.Checkpoints.orDefault()
	if ws.opts.Remotes != nil {
		remotes := *ws.opts.Remotes
		remotes.History = tree.KindSnapshot
		ws.remotes = remote.NewClient(s, &remotes)
	}
	ws.fetched.all, ws.unwatch = ws, s.Watch(ws.inUse)
	return ws
}

// CreateOptions are what a new workspace has besides its files.
type CreateOptions struct {
	Source   Source
	Settings string
	Limits
}

// Create durably makes a workspace whose files, and whose base, are those of the directory t.
// Opts may be nil.
func (ws *Workspaces) Create(name string, t Tree, opts *CreateOptions) (*Workspace, error) {
	opts = cmp.Or(opts, &CreateOptions{})
	hold := ws.store.Hold()
	defer hold.Release()
	source := opts.Source
	rec := record.Workspace{Quota: record.Quota(opts.Quota), TTL: opts.TTL}
	rec.Origin = record.Origin{Source: record.Raw(source.Dir), Exclude: record.Raw(strings.Join(source.Exclude, "\x00")), GitIgnore: source.GitIgnore}
	top, err := t.dirIn(hold)
	if err = cmp.Or(err, opts.check(), ceilingOf(&rec).admit(Quota{}, usageOf([]tree.Entry{top}))); err == nil {
		top, err = tree.Relink(hold, top) // t may hold only some names of a file
	}
	if err == nil {
		rec.Tree, err = tree.PutRoot(hold, top)
	}
	if err == nil {
		rec.Setup, err = record.PutSetup(hold, record.Setup{Settings: record.Raw(opts.Settings)})
	}
	if err == nil && source.GitIgnore {
		if top, err = ignoreFiles(hold, top); err == nil {
			rec.Ignores, err = tree.PutRoot(hold, top)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", name, err)
	}
	rec.Base = rec.Tree
	return ws.add(hold, name, rec)
}

const maxLabel = 128

// CheckName returns [fs.ErrInvalid] unless name can name a workspace or label a snapshot: up to 128 bytes of letters,
// digits, "_", "-" and ".", not starting with the last two.
func CheckName(name string) error {
	problem := ""
	for i, r := range name {
		word := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || i > 0 && unicode.IsMark(r)
		if !word && (i == 0 || r != '-' && r != '.') || r == utf8.RuneError {
			problem = `use letters, digits, "_", and after the first character "-" and "."`
		}
	}
	if name == "" || len(name) > maxLabel {
		problem = fmt.Sprintf("use 1 to %d bytes", maxLabel)
	}
	if problem != "" {
		return namedError{fmt.Sprintf("%.140q is not a valid name: %s", name, problem), fs.ErrInvalid}
	}
	return nil
}

// CheckNew returns the error that Create would for name just now, so that a caller can learn it before a long import.
func (ws *Workspaces) CheckNew(name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	root, err := ws.store.Root(rootPrefix + name)
	if err == nil && !root.IsZero() {
		if _, openErr := ws.Open(name); !errors.Is(openErr, fs.ErrNotExist) { // it may have expired
			err = nameTaken(name)
		}
	}
	return err
}

func nameTaken(name string) error { return taken("workspace %q already exists", name) }

// add gives rec fresh scratch space and a name.
func (ws *Workspaces) add(hold *store.Store, name string, rec record.Workspace) (*Workspace, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	ws.mu.Lock()
	closed := ws.closed
	ws.mu.Unlock()
	if closed {
		return nil, store.ErrClosed
	}
	scratch, err := newScratch(hold)
	if err != nil {
		return nil, err
	}
	if rec.Scratch, err = tree.PutRoot(hold, scratch); err != nil {
		return nil, err
	}
	if rec.Created = now().UnixNano(); rec.TTL > 0 {
		rec.Used = rec.Created
	}
	d, err := record.Put(hold, rec)
	if err != nil {
		return nil, err
	}
	if err := ws.store.MoveRoot(rootPrefix+name, store.Digest{}, d); errors.Is(err, store.ErrConflict) {
		return nil, nameTaken(name)
	} else if err != nil {
		return nil, fmt.Errorf("create %s: %w", name, err)
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.load(name)
}

// Open returns a workspace, unless its TTL has run out: then it drops it. Every call for one name gives
// the same one, and it needs no closing.
func (ws *Workspaces) Open(name string) (*Workspace, error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w, err := ws.load(name)
	if err != nil {
		return nil, err
	}
	if expired, err := ws.expire(w); expired {
		return nil, cmp.Or(err, notFound("no workspace %q: its TTL has run out", name))
	}
	return w, nil
}

func (ws *Workspaces) load(name string) (*Workspace, error) {
	if ws.closed {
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
	for w := ws.live[name]; w != nil; w = ws.live[name] {
		ws.mu.Unlock()
		w.mu.Lock()
		if ws.mu.Lock(); ws.live[name] == w {
			defer w.mu.Unlock()
			break
		}
		w.mu.Unlock()
	}
	return ws.drop(name)
}

// drop needs ws.mu, and the workspace's own lock if it is live.
func (ws *Workspaces) drop(name string) error {
	w := ws.live[name]
	root, err := ws.root(name)
	if err != nil {
		return err
	}
	if err := ws.store.MoveRoot(rootPrefix+name, root, store.Digest{}); err != nil {
		return fmt.Errorf("drop %s: %w", name, err)
	}
	if w != nil {
		w.volume.drop(ws.store.Hold())
		w.closeRoutes()
		w.gate.tell(nil, everything)
		delete(ws.live, name)
	}
	return nil
}

// Close commits every open workspace and ends its use. It leaves the store open.
func (ws *Workspaces) Close() error {
	ws.mu.Lock()
	open := slices.Collect(maps.Values(ws.live))
	ws.closed = true
	ws.mu.Unlock()
	if ws.remotes != nil {
		defer ws.remotes.Close()
	}
	var errs []error
	for _, w := range open {
		errs = append(errs, w.close())
	}
	ws.fetched.close()
	ws.unwatch()
	ws.mu.Lock()
	defer ws.mu.Unlock()
	clear(ws.live)
	return errors.Join(append(errs, ws.memory.close())...)
}
