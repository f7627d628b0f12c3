package vfs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/ancestry"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Update is a transaction. Fn gets a private copy of the files, and if it returns nil, its changes become
// durable and then visible, all together, as a checkpoint with action as its message.
//
// The workspace's other writers wait meanwhile, so fn can check what it reads and never conflicts. It
// must be brief, and must use neither the Workspace nor, after it returns, the Files. It can read any route and
// write to a private one, and gets a [*LiveRouteError] if it writes through any other.
func (w *Workspace) Update(action string, fn func(*Files) error) error {
	return w.land("change", cmp.Or(action, "update"), func(l *landing) error { return w.updateIn(l, fn) })
}

func (w *live) updateIn(l *landing, fn func(*Files) error) error {
	roots, err := w.onCopy(l.hold, l.roots, l.ceiling(), func(g *gate) error { return fn(w.files(g, nil)) })
	if err == nil {
		l.roots = roots
	}
	return err
}

// Limits on idempotency keys.
const (
	maxReceipts    = 10_000 // the fewest keys that a workspace remembers
	maxReceiptSize = 4 << 20
)

// UpdateOnce is Update under an idempotency key. The receipt that fn returns is committed with its changes.
// If the key has one already, it returns that and does not call fn, even if the change has since been undone.
// A workspace remembers at least its last 10,000 keys, and a receipt may have 4 MiB.
func (w *Workspace) UpdateOnce(action, key string, fn func(*Files) (receipt []byte, err error)) (receipt []byte, repeated bool, err error) {
	name := fmt.Sprintf("%.16x", sha256.Sum256([]byte(key)))
	err = w.land("change", cmp.Or(action, "update"), func(l *landing) error {
		row, err := l.rec.Receipts.Get(l.hold, name)
		if err != nil {
			return err
		}
		if repeated = !row.Ref.IsZero(); repeated {
			r, err := record.Load[record.Receipt](l.hold, row.Ref)
			receipt = append(receipt, r.Receipt...)
			return err
		}
		err = w.updateIn(l, func(files *Files) (err error) {
			if receipt, err = fn(files); len(receipt) > maxReceiptSize {
				err = fmt.Errorf("%w: the receipt is over %d MiB", fs.ErrInvalid, maxReceiptSize>>20)
			}
			return err
		})
		if err != nil {
			return err
		}
		return addReceipt(l.hold, &l.rec.Receipts, name, receipt)
	})
	return receipt, repeated, err
}

func addReceipt(s *store.Store, receipts *tree.Table, name string, receipt []byte) error {
	d, err := record.Put(s, record.Receipt{Receipt: receipt})
	if err != nil {
		return err
	}
	if count, _, err := receipts.Size(s); err != nil {
		return err
	} else if count >= maxReceipts+maxReceipts/4 { // since this rewrites the whole table
		if err := receipts.KeepNewest(s, maxReceipts); err != nil {
			return err
		}
	}
	return receipts.Set(s, tree.Row{Name: name, Ref: d, Time: now()})
}

// Try is Update for long work: other writers carry on, and fn's changes are merged with theirs. If those
// conflict, nothing lands. Fn's files are then kept as a snapshot, which a *ConflictError names, and which
// Merge can bring in. While 1,000 are kept so, the error is ENOSPC, and fn's files are lost.
func (w *Workspace) Try(ctx context.Context, action string, fn func(*Files) error) error {
	defer w.Use()()
	hold := w.store.Hold()
	defer hold.Release()
	var start record.Workspace
	err := w.update("change", func(rec *record.Workspace) error {
		start = *rec
		hold.Keep(rec.Tree, rec.Scratch, rec.Base, rec.Head)
		return w.store.CheckRoom()
	})
	if err != nil {
		return err
	}
	before, err := delta.LoadRoots(hold, start.Tree, start.Scratch)
	if err != nil {
		return err
	}
	after, err := w.onCopy(hold, before, ceilingOf(&start), func(g *gate) error { return fn(w.files(g, nil)) })
	if err != nil {
		return err
	}
	var conflict *ConflictError
	err = w.land("commit", cmp.Or(action, "update"), func(l *landing) (err error) {
		l.goal, l.goalIsNew = &after[0], true
		if _, err = l.merge(ctx, before[0], after[0], Report, w.name, "this work"); errors.As(err, &conflict) {
			if err = w.roomAside(ctx, l.rec); err == nil {
				conflict.Snapshot, err = l.keepAside(start.State, after[0], keptAside+clip(action))
			}
		} else if err == nil {
			rules := delta.Rules{Settle: lines.Theirs, WholeFiles: true}
			l.roots[1], _, err = delta.NewWalk(ctx, l.hold).Merge(before[1], l.roots[1], after[1], rules)
		}
		return err
	})
	if err == nil && conflict != nil {
		return conflict
	}
	return err
}

const keptAside = "kept aside: "

// maxAside bounds what conflicts can keep, since snapshots do not count towards a quota.
var maxAside = 1000

func (w *Workspace) roomAside(ctx context.Context, rec record.Workspace) error {
	rec.Checkpoints = tree.Table{}
	snaps, err := w.log(ctx, &rec, "/")
	if len(slices.DeleteFunc(snaps, func(s Snapshot) bool { return !strings.HasPrefix(s.Message, keptAside) })) >= maxAside {
		return fmt.Errorf("%w: the work met a conflict, and was not kept, since %d snapshots are kept aside already; drop some", syscall.ENOSPC, maxAside)
	}
	return err
}

// keepAside makes a snapshot of files, which came from start and not from the workspace as it is now.
func (l *landing) keepAside(start record.State, files tree.Entry, message string) (id string, err error) {
	began, err := record.PutSnapshot(l.hold, record.Snapshot{Tree: start.Tree, Base: start.Base}, start.Head)
	if err != nil {
		return "", err
	}
	top, err := tree.PutRoot(l.hold, files)
	if err != nil {
		return "", err
	}
	pin, err := record.PutSnapshot(l.hold, record.Snapshot{Tree: top, Base: start.Base, Message: message}, began.Snapshot)
	if err != nil {
		return "", err
	}
	return record.ID(pin.Snapshot), cmp.Or(l.rec.AddPin(l.hold, pin), l.join(began.Snapshot), ancestry.AddPeer(l.hold, &l.rec.Peers, ancestry.JobPeer(pin.Snapshot), began))
}
