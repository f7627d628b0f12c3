package vfs

import (
	"context"
	"strings"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Weights divide a store's objects by what keeps them. Each counts under the first field that does.
type Weights struct {
	Files       store.Size `json:"files"`       // of the workspaces as last committed, with their scratch space
	Snapshots   store.Size `json:"snapshots"`   // with bases, and what is kept for merging
	Checkpoints store.Size `json:"checkpoints"` // and what else a workspace can take back
	Others      store.Size `json:"others"`      // roots that are not workspaces

	// Only has, for each workspace, what dropping it alone would free.
	Only map[string]store.Size `json:"-"`
}

// Weigh finds what keeps each of the store's objects. It takes time in proportion to the number of objects. It passes over damage.
func (ws *Workspaces) Weigh(ctx context.Context) (w Weights, err error) {
	hold := ws.store.Hold()
	defer hold.Release()
	names, err := hold.Roots("")
	if err != nil {
		return w, err
	}
	const files, snapshots, checkpoints, others = 0, 1, 2, 3
	var kinds [4][]store.Digest
	var workspaces []string
	var roots [][]store.Digest
	for _, name := range names {
		root, err := hold.Root(name)
		if err != nil {
			return w, err
		}
		if workspace, ok := strings.CutPrefix(name, rootPrefix); ok {
			rec, _ := record.Load[record.Workspace](hold, root)
			kinds[files] = append(kinds[files], rec.Tree, rec.Scratch)
			kinds[snapshots] = append(append(kinds[snapshots], store.Digest(rec.Pins), store.Digest(rec.Labels), store.Digest(rec.Peers), rec.Setup), rec.State.Refs()...)
			kinds[checkpoints] = append(kinds[checkpoints], root)
			workspaces, roots = append(workspaces, workspace), append(roots, []store.Digest{root})
		} else if !strings.HasPrefix(name, tree.ImportCache) {
			kinds[others] = append(kinds[others], root)
		}
	}
	byKind, err := hold.Weigh(ctx, kinds[:])
	if err != nil {
		return w, err
	}
	byRoot, err := hold.Weigh(ctx, append(roots, kinds[others]))
	if err != nil {
		return w, err
	}
	w = Weights{byKind[files].First, byKind[snapshots].First, byKind[checkpoints].First, byKind[others].First, map[string]store.Size{}}
	for i, name := range workspaces {
		w.Only[name] = byRoot[i].Only
	}
	return w, nil
}
