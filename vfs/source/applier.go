package source

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// An applier is one apply or revert. Its store is a hold on every tree that it meets.
type applier struct {
	*importer
	ApplyOptions
	w    *vfs.Workspace
	walk *delta.Walk
	done Applied
}

func newApplier(ctx context.Context, w *vfs.Workspace, opts *ApplyOptions) (*applier, error) {
	base, err := w.FindSnapshot("base")
	if err != nil {
		return nil, err
	}
	s, _ := tree.Tree(base.Tree).Parts()
	rules, err := withRules(nil, w)
	if err != nil {
		return nil, err
	}
	t, err := newTransfer(ctx, s, rules)
	return &applier{importer: &importer{transfer: t}, ApplyOptions: *cmp.Or(opts, &ApplyOptions{}), w: w, walk: delta.NewWalk(ctx, t.store)}, err
}

func (a *applier) entry(t vfs.Tree) tree.Entry {
	s, e := tree.Tree(t).Parts()
	a.store.Keep(e.Ref)
	runtime.KeepAlive(s)
	return e
}

func (a *applier) tree(e tree.Entry) vfs.Tree { return vfs.Tree(tree.New(a.store.Hold(e.Ref), e)) }

func wrap(op string, w *vfs.Workspace, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", op, w.Name(), err)
}

// withSource calls fn when it is the workspace's turn at its source.
func withSource(ctx context.Context, op string, w *vfs.Workspace, opts *ApplyOptions, fn func(*applier, journal) error) (err error) {
	defer func() { err = wrap(op, w, err) }()
	done, err := takeTurn(ctx, w)
	if err != nil {
		return err
	}
	defer done()
	j, err := readJournal(w)
	if err != nil {
		return err
	}
	a, err := newApplier(ctx, w, opts)
	if err != nil {
		return err
	}
	return fn(a, j)
}
