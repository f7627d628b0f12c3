package vfs

import (
	"errors"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Sync commits the workspace, and what was written through its routes.
func (w *Workspace) Sync() error {
	defer w.gate.settle()
	return w.commit()
}

// commit is Sync for a handle, whose caller a Listener may be waiting for.
func (w *Workspace) commit() error { return errors.Join(w.update("commit", nil), w.flushRoutes()) }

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
	rec, err := w.record, w.volume.err()
	if err == nil {
		err = edit(&rec)
	}
	if err == nil {
		err = w.move(rec, shrinks)
	}
	return w.wrap(op, err)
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
