package vfs

import (
	"errors"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/record"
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
	vet   func(before, after, goal Tree) error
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
	g, err := newGate(s, roots, ceilingOf(&rec))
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

// As returns the same workspace for a writer of that name, which its checkpoints will have, cut to 256 bytes.
func (w *Workspace) As(actor string) *Workspace {
	return &Workspace{w.Files, w.live, clip(actor), w.vet}
}

// Vetted returns the same workspace, where vet can stop a restore, an undo or the landing of a Try by returning an error.
// It is shown the files before and after, and those that the change aims for. Writers wait meanwhile, and it must not
// use the workspace. A restore or an undo may then not leave more than there was before or in its goal, past the quota or by over 250,000 entries.
func (w *Workspace) Vetted(vet func(before, after, goal Tree) error) *Workspace {
	return &Workspace{w.Files, w.live, w.actor, vet}
}

// Tree returns what a path leads to, as it is now, without any routes below it.
func (w *Workspace) Tree(name string) (Tree, error) {
	t, err := w.Files.Tree(name)
	if errors.Is(err, errors.ErrUnsupported) && w.setup.Load().routeOf(path.Clean("/"+name)) == nil {
		return NewFiles(w.gate.bare()).Tree(name)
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
