package vfs

import (
	"errors"
	"fmt"
	pathpkg "path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Workspace is a named, live tree of files, with the calls of [Files].
//
// Changes are seen at once, and become durable together at a commit: on Sync, on a file's Sync, on any
// call that makes or uses a snapshot, and when its Workspaces are closed. After a crash a workspace is
// exactly one of its commits, no older than the last that returned.
//
// Besides its tree it has [ScratchDir], which also answers for /tmp until the workspace is given a tmp
// of its own, and /dev/null; and any [Route] that is attached.
type Workspace struct {
	*Files
	*live
	actor string
	vet   Vet
}

// live is what all who use a workspace share.
type live struct {
	name   string
	all    *Workspaces
	store  *store.Store
	gate   *gate
	volume *volume
	users  atomic.Int64 // see Use

	created   int64
	setup     atomic.Pointer[setup]
	arranging sync.Mutex // held while the setup is changed; taken before mu
	watchers  watchers

	mu     sync.Mutex // held throughout a commit, and taken before the gate
	root   store.Digest
	record record.Workspace
}

func loadWorkspace(all *Workspaces, name string, root store.Digest) (*Workspace, error) {
	s := all.store
	rec, err := record.Load[record.Workspace](s, root)
	if err != nil {
		return nil, err
	}
	roots, err := delta.LoadRoots(s, rec.Tree, rec.Scratch)
	if err != nil {
		return nil, err
	}
	g, err := mount(s, roots, ceilingOf(&rec))
	if err != nil {
		return nil, err
	}
	setup, err := record.LoadSetup(s, rec.Setup)
	if err != nil {
		return nil, err
	}
	g.mortal.Store(rec.TTL > 0)
	g.used.Store(rec.Used)
	w := &Workspace{live: &live{name: name, all: all, store: s, gate: g, volume: g.specials.volume, created: rec.Created, root: root, record: rec}}
	w.adopt(setup)
	w.Files, w.volume.commit = w.files(g, nil), w.commit
	return w, nil
}

// As returns the same workspace for a writer of that name, which its checkpoints will have.
func (w *Workspace) As(actor string) *Workspace {
	return &Workspace{w.Files, w.live, clip(actor), w.vet}
}

// A Vet sees the files before and after a restore, an undo or the landing of a Try, and those that it aims for, and
// stops it by returning an error. Writers wait meanwhile, and it must not use the workspace.
type Vet func(before, after, goal Tree) error

// Vetted returns the same workspace, with a Vet.
func (w *Workspace) Vetted(vet Vet) *Workspace { return &Workspace{w.Files, w.live, w.actor, vet} }

// Tree returns what a path leads to, as it is now, without any routes below it.
func (w *Workspace) Tree(path string) (Tree, error) {
	t, err := w.Files.Tree(path)
	if errors.Is(err, errors.ErrUnsupported) && w.setup.Load().routeOf(pathpkg.Clean("/"+path)) == nil {
		return NewFiles(w.gate.bare()).Tree(path)
	}
	return t, err
}

// Name returns the workspace's name.
func (w *Workspace) Name() string { return w.name }

// Created returns when the workspace was made.
func (w *Workspace) Created() time.Time { return time.Unix(0, w.created) }

// Source is the host directory that a workspace came from, and what its import left out.
type Source struct {
	Dir       string // absolute, or empty if there is none
	Exclude   []string
	GitIgnore bool
}

// Source returns where the workspace, or the one that it was forked from, came from.
func (w *Workspace) Source() Source {
	o := w.committed().Origin
	return Source{string(o.Source), strings.FieldsFunc(string(o.Exclude), func(r rune) bool { return r == 0 }), o.GitIgnore}
}

// Usage returns the size of the workspace's files, without its scratch space. It does not count as a use.
func (w *Workspace) Usage() (Usage, error) {
	t, err := w.volume.Tree(w.volume.Root(), ".")
	return t.Usage(), err
}

func (w *Workspace) committed() record.Workspace {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.record
}

// read returns the last commit, and a hold on it for the caller to release.
func (w *Workspace) read() (record.Workspace, *store.Store) {
	w.gate.touch()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.record, w.store.Hold(w.root)
}

// Sync commits the workspace, and what was written through its routes.
func (w *Workspace) Sync() error {
	defer w.gate.settle()
	return w.commit()
}

// commit is Sync for a handle, whose caller a Listener may be waiting for.
func (w *Workspace) commit() error { return errors.Join(w.update("commit", nil), w.flushRoutes()) }

// update commits the workspace. Edit, which gets the new record, may be nil.
func (w *Workspace) update(op string, edit func(*record.Workspace) error) error {
	w.gate.touch()
	w.mu.Lock()
	defer w.mu.Unlock()
	roots, err := w.volume.snapshot()
	if err == nil {
		err = w.save(roots, edit)
	}
	return w.wrap(op, err)
}

// amend changes the last commit's record, and leaves the live files as they are. With shrinks set it is
// for letting go of something, and works on a full disk.
func (w *Workspace) amend(op string, shrinks bool, edit func(*record.Workspace) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.volume.mu.RLock()
	rec, err := w.record, w.volume.ended
	w.volume.mu.RUnlock()
	if err == nil {
		err = edit(&rec)
	}
	if err == nil {
		err = w.move(rec, shrinks)
	}
	return w.wrap(op, err)
}

func (w *Workspace) wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", op, w.name, err)
}

func (w *Workspace) save(roots []tree.Entry, edit func(*record.Workspace) error) error {
	rec := w.record
	err := rec.SetRoots(w.store, roots)
	if err == nil && edit != nil {
		err = edit(&rec)
	}
	if err != nil {
		return err
	}
	return w.move(rec, false)
}

// move makes rec the workspace's last commit. The caller holds w.mu.
func (w *Workspace) move(rec record.Workspace, shrinks bool) error {
	if rec == w.record {
		return nil
	}
	if rec.TTL > 0 {
		rec.Used = max(rec.Used, w.gate.used.Load())
	}
	root, err := record.Put(w.store, rec)
	if err != nil {
		return err
	}
	move := w.store.MoveRoot
	if shrinks {
		move = w.store.ShrinkRoot
	}
	if err := move(rootPrefix+w.name, w.root, root); err != nil {
		return err
	}
	w.root, w.record = root, rec
	w.watchers.wake()
	return nil
}

// close ends the volume before sealing it, so that no write succeeds and misses the last commit.
func (w *Workspace) close() error {
	w.noteUse(true)
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.closeRoutes()
	v := w.volume
	v.mu.Lock()
	v.ended = store.ErrClosed
	roots, err := v.sealAll()
	v.mu.Unlock()
	if err == nil {
		err = w.save(roots, nil)
	}
	return w.wrap("commit", err)
}

// SinceBase returns a snapshot's base and its files, or if snapshot is empty, the workspace's as they are now.
func (w *Workspace) SinceBase(snapshot string) (base, files Tree, err error) {
	w.gate.touch()
	w.mu.Lock()
	defer w.mu.Unlock()
	at := point{Pin: record.Pin{Tree: w.record.Tree, Base: w.record.Base}}
	if snapshot != "" {
		if at, err = w.find(&w.record, snapshot); err != nil {
			return base, files, w.wrap("workspace", err)
		}
	}
	if base, err = LoadTree(w.store, at.Base); err == nil && snapshot != "" {
		files, err = loadTop(w.store, at.Tree)
	} else if err == nil {
		files, err = w.volume.Tree(w.volume.Root(), ".")
	}
	return base, files, err
}

// Modified reports whether the files differ from the base in anything but their times.
func (w *Workspace) Modified() (bool, error) {
	base, files, err := w.SinceBase("")
	if err != nil {
		return false, err
	}
	hold, a, b, err := pair(base, files)
	if err != nil {
		return false, err
	}
	defer hold.Release()
	if same, err := newWalk(hold).Equal(&a, &b); !same {
		return true, err
	}
	x, y, err := privateSides(newWalk(hold), base, files)
	if err != nil {
		return false, err
	}
	same, err := newWalk(hold).Equal(x, y)
	return !same, err
}
