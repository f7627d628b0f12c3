package vfs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Damage is something that cannot be read whole.
type Damage struct {
	Root string // "workspace/NAME", or another of the store's roots
	Path string // of a file or a directory; empty if it is the root's own records
	// Refs are those that have this path so: the workspace's name for its files as last committed, and
	// NAME@SNAPSHOT for its base, its snapshots and its checkpoints.
	Refs []string
	Err  error
}

// CheckOptions are for [Workspaces.Check]. They may be nil.
type CheckOptions struct {
	ReadData bool                       // read every chunk and compare it with its digest
	Progress func(objects, bytes int64) // is told, often, how much has been done in all
}

// maxDamage bounds the paths and refs that a check lists for one workspace.
const maxDamage = 100_000

// Check verifies all that the store's roots reach: that each object is there, and that each but the chunks
// matches its digest and what its parent says of it. It runs beside writers. The error is only for a check
// that could not be made. Putting a damaged file's bytes in the store again mends all that share them.
func (ws *Workspaces) Check(ctx context.Context, opts *CheckOptions) (found []Damage, err error) {
	opts = cmp.Or(opts, &CheckOptions{})
	hold := ws.store.Local().Hold()
	defer hold.Release()
	var objects, bytes int64
	checker := &tree.Checker{Store: hold, ReadData: opts.ReadData, Visited: func(info store.Info) {
		if objects, bytes = objects+1, bytes+info.Size; opts.Progress != nil {
			opts.Progress(objects, bytes)
		}
	}}
	names, err := hold.Roots("")
	if errors.Is(err, store.ErrDamaged) {
		found, err = []Damage{{Err: err}}, nil
	}
	for _, name := range names {
		root, fault := hold.Root(name)
		if fault == nil && !root.IsZero() {
			fault = checker.Fault(ctx, root)
		}
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.Is(fault, store.ErrClosed):
			return nil, fault
		case fault == nil:
		case name == fetchedRoot:
			ws.fetched.drop()
		case strings.HasPrefix(name, tree.ImportCache): // it would keep an import from mending anything
			ws.dropCache(name)
		default:
			d := diagnosis{Checker: checker, root: name, byPath: map[string]*Damage{}}
			found = append(found, d.run(ctx, root, fault)...)
		}
	}
	return found, cmp.Or(err, context.Cause(ctx))
}

// A diagnosis finds what one root's faults affect.
type diagnosis struct {
	*tree.Checker
	root   string
	byPath map[string]*Damage
	count  int
}

func (d *diagnosis) run(ctx context.Context, root store.Digest, fault error) (found []Damage) {
	if name, ok := strings.CutPrefix(d.root, rootPrefix); ok {
		if rec, err := record.Load[record.Workspace](d.Store, root); err == nil {
			d.workspace(ctx, name, &rec)
		}
	}
	for _, damage := range d.byPath {
		found = append(found, *damage)
	}
	if len(found) == 0 {
		return []Damage{{Root: d.root, Err: fault}}
	}
	slices.SortFunc(found, func(a, b Damage) int { return strings.Compare(a.Path, b.Path) })
	return found
}

func (d *diagnosis) workspace(ctx context.Context, name string, rec *record.Workspace) {
	d.tree(ctx, name, "/", rec.Tree)
	d.tree(ctx, name, ScratchDir, rec.Scratch)
	d.tree(ctx, name+"@"+record.BaseLabel, "/", rec.Base)
	points, err := (&Workspace{live: &live{store: d.Store}}).points(rec)
	if err != nil {
		d.note(name, "", err)
	}
	var previous store.Digest
	for _, at := range points {
		if c := at.checkpoint; c == nil {
			d.tree(ctx, name+"@"+cmp.Or(at.Label, record.ID(at.Snapshot)), "/", at.Tree)
		} else {
			if c.Before.Tree != previous {
				d.tree(ctx, name+"@"+c.ID+beforeSuffix, "/", c.Before.Tree)
			}
			d.tree(ctx, name+"@"+c.ID, "/", at.Tree)
		}
		previous = at.Tree
	}
}

func (d *diagnosis) tree(ctx context.Context, ref, at string, root store.Digest) {
	fault := d.Fault(ctx, root)
	if fault == nil {
		return
	}
	before := d.count
	if top, err := tree.LoadRoot(d.Store, root); err == nil {
		d.Affected(ctx, at, &top, func(path string, fault error) bool {
			if at == "/" {
				path = cmp.Or(private.Shown(path), path)
			}
			return d.note(ref, path, fault)
		})
	}
	if d.count == before {
		d.note(ref, at, fault)
	}
}

func (d *diagnosis) note(ref, path string, fault error) (more bool) {
	if d.count++; d.count > maxDamage {
		return false
	}
	if d.byPath[path] == nil {
		d.byPath[path] = &Damage{Root: d.root, Path: path, Err: fault}
	}
	if refs := &d.byPath[path].Refs; len(*refs) == 0 || (*refs)[len(*refs)-1] != ref {
		*refs = append(*refs, ref)
	}
	return true
}
