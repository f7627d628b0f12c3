package vfs

import (
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Workspace is a named, live tree of files, with the calls of [Files].
//
// Changes are seen at once, and become durable together at a commit: on Sync, on a file's Sync, on any
// call that makes or uses a snapshot, and when its Workspaces are closed. After a crash a workspace is
// exactly one of its commits, no older than the last that returned.
//
// Besides its tree it has [ScratchDir], which also answers for /tmp until the workspace is given a tmp
// of its own, and /dev/null.
type Workspace struct {
	*Files
	name   string
	all    *Workspaces
	store  *store.Store
	volume *volume

	mu     sync.Mutex // held throughout a commit, and taken before the volume's lock
	root   store.Digest
	record workspaceRecord
}

func loadWorkspace(all *Workspaces, name string, root store.Digest) (*Workspace, error) {
	s := all.store
	rec, err := loadRecord[workspaceRecord](s, root)
	if err != nil {
		return nil, err
	}
	top, err := tree.LoadRoot(s, rec.Tree)
	if err != nil {
		return nil, err
	}
	scratch, err := tree.LoadRoot(s, rec.Scratch)
	if err != nil {
		return nil, err
	}
	v := newVolume(s, top)
	r := &routes{volume: v, scratch: v.addRoot(scratchName, scratch)}
	if r.tmp, err = v.Open(r.scratch, tmpName, OpenDirectory, 0); err != nil {
		return nil, err
	}
	w := &Workspace{Files: NewFiles(r), name: name, all: all, store: s, volume: v, root: root, record: rec}
	v.commit = w.Sync
	return w, nil
}

// Name returns the workspace's name.
func (w *Workspace) Name() string { return w.name }

// Created returns when the workspace was made.
func (w *Workspace) Created() time.Time { return time.Unix(0, w.committed().Created) }

// Source returns where the workspace, or the one that it was forked from, came from. It may be empty.
func (w *Workspace) Source() string {
	source, _ := strconv.Unquote(w.committed().Source) // "" is not quoted
	return source
}

func (w *Workspace) committed() workspaceRecord {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.record
}

// Sync commits the workspace.
func (w *Workspace) Sync() error { return w.update("commit", nil) }

// update is commit, with the lock taken and the error named.
func (w *Workspace) update(op string, edit func(*workspaceRecord) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.wrap(op, w.commit(nil, edit))
}

func (w *Workspace) wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", op, w.name, err)
}

// commit seals the volume and moves the root. Change, which runs under the volume's lock, and edit,
// which gets the new record, may be nil.
func (w *Workspace) commit(change func() error, edit func(*workspaceRecord) error) error {
	roots, err := w.volume.snapshot(change)
	if err != nil {
		return err
	}
	return w.save(roots, edit)
}

func (w *Workspace) save(roots []tree.Entry, edit func(*workspaceRecord) error) (err error) {
	rec := w.record
	if rec.Tree, err = tree.PutRoot(w.store, roots[0]); err != nil {
		return err
	}
	if rec.Scratch, err = tree.PutRoot(w.store, roots[1]); err != nil {
		return err
	}
	if edit != nil {
		if err := edit(&rec); err != nil {
			return err
		}
	}
	if rec == w.record {
		return nil
	}
	root, err := putRecord(w.store, rec)
	if err != nil {
		return err
	}
	if err := w.store.MoveRoot(rootPrefix+w.name, w.root, root); err != nil {
		return err
	}
	w.root, w.record = root, rec
	return nil
}

// close ends the volume before sealing it, so that no write succeeds and misses the last commit.
func (w *Workspace) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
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

// Modified reports whether the files differ from the base in anything but their times.
func (w *Workspace) Modified() (bool, error) {
	current, err := w.Tree("/")
	if err != nil {
		return false, err
	}
	base, err := tree.LoadRoot(w.store, w.committed().Base)
	if err != nil {
		return false, err
	}
	_, top := current.parts()
	same, err := tree.Equal(w.store, &top, &base)
	return !same, err
}
