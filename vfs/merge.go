package vfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/ancestry"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Settle says what a merge does about conflicts. Ours is the workspace that is merged into.
type Settle int

// In a text file these bear only on the lines that clash.
const (
	Report  Settle = iota // change nothing, and return a *ConflictError
	Ours                  // keep our side
	Theirs                // take theirs
	Markers               // keep both: between git's markers, or else as two files
)

func (s Settle) lines() lines.Settle {
	switch s {
	case Theirs:
		return lines.Theirs
	case Markers:
		return lines.Markers
	}
	return lines.Ours
}

// Conflict is a path where two sides cannot both have their way.
type Conflict struct{ Path, Reason string }

// ConflictError lists all the conflicts, by path, that kept anything from being changed.
type ConflictError struct {
	Conflicts []Conflict
	Snapshot  string // where [Workspace.Try] kept the changes
}

// Error names the first conflict.
func (e *ConflictError) Error() string {
	switch n := len(e.Conflicts); n {
	case 0:
		return "a conflict"
	case 1:
		return fmt.Sprintf("a conflict at %s: %s", e.Conflicts[0].Path, e.Conflicts[0].Reason)
	default:
		return fmt.Sprintf("%d conflicts, the first at %s: %s", n, e.Conflicts[0].Path, e.Conflicts[0].Reason)
	}
}

// merge makes the changes from base to theirs in the landing's tree.
func (l *landing) merge(ctx context.Context, base, theirs tree.Entry, settle Settle, we, they string) (settled []Conflict, err error) {
	if settle < Report || settle > Markers {
		return nil, fmt.Errorf("%d is no way to settle conflicts", settle)
	}
	rules := delta.Rules{Settle: settle.lines(), Names: [2]string{we, they}}
	merged, conflicts, err := delta.NewWalk(ctx, l.hold).Merge(base, l.roots[0], theirs, rules)
	shown := map[string]bool{"": true} // a private route has several entries for a path, and some for none
	for _, c := range conflicts {
		if at := private.Shown(c.Path); at == c.Path || !shown[at] {
			settled, shown[at] = append(settled, Conflict{at, private.Show(c.Reason)}), true
		}
	}
	switch {
	case err != nil:
		return nil, err
	case settle == Report && len(settled) > 0:
		return nil, &ConflictError{Conflicts: settled}
	}
	l.roots[0] = merged
	return settled, nil
}

// Merge lands the changes that a snapshot of from has made since the two parted or last merged, or those of
// from's present files if snapshot is empty. It goes by tree and then by lines, and an edit follows a file
// that the other side moved. It is all or nothing, leaves a checkpoint, and returns the conflicts it settled.
func (w *Workspace) Merge(ctx context.Context, from *Workspace, snapshot string, settle Settle) (settled []Conflict, err error) {
	if from.all != w.all {
		return nil, w.wrap("merge into", errors.New("the other workspace is in another store"))
	}
	hold := w.store.Hold()
	defer hold.Release()
	theirs, source, err := from.share(hold, "merge", snapshot, "merged into "+w.name+" from "+from.name)
	if err != nil {
		return nil, err
	}
	ref := strings.TrimSuffix(from.name+"@"+snapshot, "@")
	if source.Lazy && !w.Lazy() && w.all.remotes != nil { // so that w needs no remote afterwards
		if err := w.all.remotes.Own(ctx, nil, append(theirs.Refs(), store.Digest(source.Peers), store.Digest(source.Pins))...); err != nil {
			return nil, w.wrap("merge "+ref+" into", err)
		}
	}
	known := false
	err = w.land("merge "+ref+" into", "merge "+ref, func(l *landing) (err error) {
		var start record.Pin
		start, settled, err = l.mergeFrom(ctx, &source, theirs, settle, w.name, ref)
		if known = start.Snapshot == theirs.Snapshot; err != nil || known {
			return err
		}
		return cmp.Or(ancestry.AddPeer(l.hold, &l.rec.Peers, from.name, theirs), ancestry.AddPeer(l.hold, &l.rec.Peers, from.name+ancestry.StartSuffix, start))
	})
	if err == nil && !known && from.live != w.live {
		// This only spares some later merge a conflict, so it may fail.
		_ = from.amend("merge", false, func(rec *record.Workspace) error { return ancestry.AddPeer(w.store, &rec.Peers, w.name, theirs) })
	}
	return settled, err
}

// mergeFrom returns where the merge started, which is theirs if there was nothing to bring.
func (l *landing) mergeFrom(ctx context.Context, source *record.Workspace, theirs record.Pin, settle Settle, we, they string) (start record.Pin, settled []Conflict, err error) {
	if start, err = ancestry.MergeStart(ctx, l.hold, &l.rec, source, theirs); err != nil || start.Snapshot == theirs.Snapshot {
		return start, nil, err
	}
	tops, err := delta.LoadRoots(l.hold, start.Tree, theirs.Tree)
	if err == nil {
		settled, err = l.merge(ctx, tops[0], tops[1], settle, we, they)
	}
	// What they have agreed with the source since is agreed for us too.
	if err == nil && l.rec.Source != "" && l.rec.Source == source.Source {
		err = l.mergeBase(ctx, start.Base, theirs.Base, Ours)
	}
	if err == nil {
		err = l.join(theirs.Snapshot)
	}
	return start, settled, err
}

// join makes a snapshot an ancestor of the landing's files.
func (l *landing) join(snapshot store.Digest) error {
	err := l.extend(record.Snapshot{}, snapshot)
	l.checkpoint.Join = l.rec.Head
	return err
}

// sever takes a join back.
func (l *landing) sever(join store.Digest) error {
	rec, err := record.Load[record.Snapshot](l.hold, join)
	if err != nil {
		return err
	}
	if len(rec.Parents) == 0 {
		return fmt.Errorf("object %s: %w: it merges nothing", join, store.ErrDamaged)
	}
	l.checkpoint.Parted = rec.Parents[len(rec.Parents)-1]
	return l.extend(record.Snapshot{Severs: join})
}

// extend makes snap, with the landing's files, its head.
func (l *landing) extend(snap record.Snapshot, moreParents ...store.Digest) error {
	if err := l.rec.SetRoots(l.hold, l.roots); err != nil {
		return err
	}
	snap.Tree, snap.Base = l.rec.Tree, l.rec.Base
	head, err := record.PutSnapshot(l.hold, snap, append([]store.Digest{l.rec.Head}, moreParents...)...)
	l.rec.Head = head.Snapshot
	return err
}
