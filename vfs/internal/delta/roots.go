package delta

import (
	"context"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// These take trees by the digests that [tree.PutRoot] gives them.

// LoadRoots returns the top of each tree.
func LoadRoots(s *store.Store, digests ...store.Digest) (roots []tree.Entry, err error) {
	roots = make([]tree.Entry, len(digests))
	for i := 0; i < len(roots) && err == nil; i++ {
		roots[i], err = tree.LoadRoot(s, digests[i])
	}
	return roots, err
}

// MergeRoots is [Walk.Merge] where nobody is told of conflicts. Unless it leaves markers, a file whose lines clash is
// taken whole from one side.
func MergeRoots(ctx context.Context, s *store.Store, base, ours, theirs store.Digest, settle lines.Settle) (store.Digest, error) {
	if base == theirs {
		return ours, nil
	}
	tops, err := LoadRoots(s, base, ours, theirs)
	if err != nil {
		return ours, err
	}
	merged, _, err := NewWalk(ctx, s).Merge(tops[0], tops[1], tops[2], Rules{Settle: settle, WholeFiles: settle != lines.Markers})
	if err != nil {
		return ours, err
	}
	return tree.PutRoot(s, merged)
}

// Common returns what two trees have in common. Starting from that, a merge removes nothing on a guess.
func Common(ctx context.Context, s *store.Store, x, y store.Digest) (store.Digest, error) {
	tops, err := LoadRoots(s, x, y)
	if err != nil {
		return x, err
	}
	var draft tree.Draft
	err = NewWalk(ctx, s).Topmost("/", &tops[0], &tops[1], func(c Change) error {
		if !c.Old.IsDir() || !c.New.IsDir() {
			draft.At(c.Path).Set(nil)
		}
		return nil
	})
	if err != nil {
		return x, err
	}
	top, err := draft.Apply(s, &tops[0])
	if err != nil {
		return x, err
	}
	return tree.PutRoot(s, *top)
}
