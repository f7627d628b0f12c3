package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/record"
)

var errDetached = fmt.Errorf("the route was detached: %w", syscall.ESTALE)

// A route opens its source when that is first needed.
type route struct {
	record.Route
	all      *Workspaces
	owner    string // tells its workspace from any other
	detached atomic.Bool
	shared   layerShared

	mu       sync.Mutex
	plain    FS
	guarded  FS     // plain, as settings let it be seen
	settings string // those of the source's workspace
	other    *Workspace
	host     *hostFS
	source   *connection
	release  func()
}

// inode keeps the numbers of one source apart from those of others.
func (r *route) inode(ino uint64) uint64 { return max(1, ino^hashOf(string(r.Path))) }

func hashOf(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text))
	return h.Sum64()
}

// gone is ENOENT, so that a search goes on past the route. It does not name the source, which an agent may not know.
func (r *route) gone(why string) error {
	return fmt.Errorf("%w: the source of the route at %s %s", syscall.ENOENT, r.Path, why)
}

// workspace returns the one that the route came from, and not a later one of the same name.
func (r *route) workspace() (*Workspace, error) {
	_, ref := r.Scheme()
	name, _, _ := strings.Cut(ref, "@")
	r.all.mu.Lock()
	w, err := r.all.load(name)
	r.all.mu.Unlock()
	if errors.Is(err, fs.ErrNotExist) || err == nil && w.created != r.Created {
		return nil, r.gone("was dropped")
	}
	return w, err
}

func (r *route) open() (fsys FS, err error) {
	scheme, rest := r.Scheme()
	var other *Workspace
	if scheme == "ws" { // before r.mu, which is taken under the lock of the Workspaces
		if other, err = r.workspace(); err != nil && (r.Tree.IsZero() || !errors.Is(err, syscall.ENOENT)) {
			return nil, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.detached.Load():
		return nil, errDetached
	case r.UsesConnector():
		err = r.openConnector()
		return r.plain, err
	case scheme == "ws":
		return r.openWorkspace(other)
	case scheme == "dir":
		return r.openHostDir(rest)
	case r.plain == nil:
		size, err := memorySize(rest)
		if err != nil {
			return nil, err
		}
		if r.plain, r.release, err = r.all.memory.space(size); err != nil {
			return nil, err
		}
	}
	return r.plain, nil
}

// openWorkspace takes nil for a workspace that has left only a snapshot.
func (r *route) openWorkspace(other *Workspace) (FS, error) {
	switch {
	case r.plain != nil:
	case r.Tree.IsZero():
		r.plain, r.other = other.gate.bare(), other
	default:
		t, err := LoadTree(r.all.store, r.Tree)
		if err != nil {
			return nil, err
		}
		r.plain = t.Files().fs
	}
	settings := string(r.Settings)
	if other != nil {
		settings = other.Settings()
	}
	if r.all.opts.Guard == nil {
		return r.plain, nil
	}
	if r.guarded == nil || settings != r.settings {
		guarded, err := r.all.opts.Guard(r.plain, settings)
		if err != nil {
			return nil, err
		}
		r.guarded, r.settings = guarded, settings
	}
	return r.guarded, nil
}

func (r *route) openHostDir(dir string) (FS, error) {
	if r.host != nil && r.host.isAt(dir) {
		return r.host, nil
	}
	host, err := openHostFS(dir, r.all.store.Dir())
	if err != nil {
		return nil, r.gone("cannot be opened (" + withoutPath(err).Error() + ")")
	}
	if r.host != nil {
		r.host.close()
	}
	r.host = host
	return host, nil
}

func (r *route) flush() error {
	if !r.Write {
		return nil
	}
	if lost := r.shared.lost.Swap(nil); lost != nil {
		return *lost
	}
	r.mu.Lock()
	other, host := r.other, r.host
	r.mu.Unlock()
	if host != nil {
		return host.sync()
	}
	if other == nil {
		return nil
	}
	if err := other.update("commit", nil); !errors.Is(err, errDropped) {
		return err
	}
	return nil
}

func (r *route) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.detached.Swap(true) {
		return
	}
	if r.host != nil {
		r.host.close()
	}
	if r.release != nil {
		r.release()
	}
	if r.source != nil {
		r.source.release()
	}
	r.plain, r.guarded = nil, nil
}

func (r *route) usable() error {
	if r != nil && r.detached.Load() {
		return errDetached
	}
	return nil
}

// mayChange takes a nil route for the workspace's own files.
func (r *route) mayChange(inTransaction bool) error {
	switch {
	case r == nil:
		return nil
	case r.Private:
	case !r.Write:
		return fmt.Errorf("%w: the route at %s is read-only", syscall.EROFS, r.Path)
	case inTransaction:
		return cmp.Or[error](r.usable(), &LiveRouteError{r.public()})
	}
	return r.usable()
}

// explain keeps a source's quota from passing for the workspace's own.
func (r *route) explain(err error) error {
	if r != nil && !r.Private && errors.Is(err, ErrQuota) {
		return fmt.Errorf("%w: the route at %s is full", syscall.ENOSPC, r.Path)
	}
	return err
}

func (r *route) public() Route {
	return Route{string(r.Path), string(r.Source), r.Write, r.Private, string(r.Credentials)}
}

// layerID names a private route's directory in its workspace's tree.
func (r *route) layerID() string { return private.ID(string(r.Path), string(r.Source)) }
