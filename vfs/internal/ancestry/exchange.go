package ancestry

import (
	"cmp"
	"context"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/record"
)

// MayReplace reports whether a remote's snapshot is in the history of ours, or was the last exchange with it and the
// workspace has left it since, as by a restore.
func MayReplace(ctx context.Context, s *store.Store, rec *record.Workspace, peer string, ours, theirs store.Digest) (bool, error) {
	var last record.Pin
	row, err := rec.Peers.Get(s, peer)
	if err == nil && !row.Ref.IsZero() {
		last, err = record.Load[record.Pin](s, row.Ref)
	}
	if err != nil || last.Snapshot == theirs && ours == rec.Head {
		return err == nil, err
	}
	if found, err := descends(ctx, s, ours, theirs); found || err != nil || last.Snapshot != theirs {
		return found, err
	}
	kept, err := descends(ctx, s, rec.Head, theirs)
	return !kept, err
}

func descends(ctx context.Context, s *store.Store, ours, theirs store.Digest) (bool, error) {
	// One that is in our history is here, or a remote is known to have it.
	head, err := record.Load[record.Snapshot](s.Local(), theirs)
	if err != nil && !s.Elsewhere(theirs) {
		return false, nil
	}
	visited := map[store.Digest]bool{}
	for todo := []store.Digest{ours}; len(todo) > 0; todo = todo[1:] {
		if todo[0] == theirs {
			return true, nil
		} else if visited[todo[0]] || todo[0].IsZero() {
			continue
		}
		snap, err := record.Load[record.Snapshot](s, todo[0])
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return false, err
		}
		if visited[todo[0]] = true; snap.Depth > head.Depth {
			todo = append(todo, snap.Parents...)
		}
	}
	return false, nil
}
