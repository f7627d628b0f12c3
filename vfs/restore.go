package vfs

import (
	"fmt"
	"path"
	"strings"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Restore durably makes the workspace's files, and its base, those of a snapshot. Later snapshots stay,
// and so does the scratch space. Changes that no snapshot holds are lost.
func (w *Workspace) Restore(snapshot string) error { return w.RestorePath(snapshot, "/") }

// RestorePath is Restore for one file or directory, which the snapshot must have. It makes any missing
// parents, and follows no symlinks.
func (w *Workspace) RestorePath(snapshot, name string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.wrap("restore", w.restore(snapshot, name))
}

func (w *Workspace) restore(snapshot, name string) error {
	if name == "" {
		return notFound("the path is empty")
	}
	pin, err := w.findPin(&w.record, snapshot)
	if err != nil {
		return err
	}
	e, err := tree.LoadRoot(w.store, pin.Tree)
	if err != nil {
		return err
	}
	if name = path.Clean("/" + name); name == "/" {
		return w.commit(func() error {
			w.volume.restoreRoot(&e)
			return nil
		}, func(rec *workspaceRecord) error {
			rec.Base, rec.Head = pin.Base, pin.Snapshot
			return nil
		})
	}
	var entries []tree.Entry
	for part := range strings.SplitSeq(name[1:], "/") {
		dir, found := e.Ref, false
		if !e.Mode.IsDir() {
			dir = store.Digest{}
		}
		if e, found, err = tree.Lookup(w.store, dir, part); err != nil {
			return err
		} else if !found {
			return fmt.Errorf("%s in snapshot %s: %w", name, snapshot, syscall.ENOENT)
		}
		entries = append(entries, e)
	}
	if entries[len(entries)-1], err = tree.Relink(w.store, e); err != nil {
		return err
	}
	return w.commit(func() error { return w.volume.restorePath(entries) }, nil)
}
