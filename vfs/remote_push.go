package vfs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/vfs/internal/ancestry"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// ErrDiverged is why a push is refused: the remote has work that the workspace has not pulled, or that came after
// the snapshot that is pushed.
var ErrDiverged = errors.New("the remote has changes that this push would lose")

// Remotes returns the client that opens remotes for these workspaces, or nil without [Options.Remotes].
func (ws *Workspaces) Remotes() *remote.Client { return ws.remotes }

// PushOptions are for [Workspace.Push]. They may be nil.
type PushOptions struct {
	Settings string // to go with it, in place of the workspace's own
	Force    bool   // replace work that the workspace has not seen
	Repair   bool   // see [remote.PushOptions]
	Progress remote.Progress
}

// Push sends a snapshot, or the files as they are now if that is empty, with the base and the labelled snapshots up to
// then. Nothing else goes: no checkpoint, route, scratch space or path of the host. It fails with [ErrDiverged] rather
// than lose what the remote has under that name.
func (w *Workspace) Push(ctx context.Context, snapshot string, to *remote.Remote, name string, opts *PushOptions) (sent remote.Sent, err error) {
	defer func() { err = w.wrap("push", err) }()
	opts = cmp.Or(opts, &PushOptions{})
	if err := CheckName(name); err != nil {
		return sent, err
	}
	defer w.Use()()
	hold, peer := w.store.Hold(), exchangeOf(to, name)
	defer hold.Release()
	pin, rec, err := w.toPush(hold, snapshot)
	if err == nil {
		err = checkLinks(hold, pin.Tree, pin.Base)
	}
	if err != nil {
		return sent, err
	}
	root, err := pack(hold, pin, &rec, peer, opts.Settings)
	if err != nil {
		return sent, err
	}
	accept := func(there remote.Name) error {
		var head store.Digest
		if opts.Force {
			return nil
		} else if head.UnmarshalText([]byte(there.Note)) != nil {
			return ErrDiverged
		}
		seen, err := ancestry.MayReplace(ctx, hold, &rec, peer, pin.Snapshot, head)
		if err == nil && !seen {
			err = ErrDiverged
		}
		return err
	}
	sent, err = to.Push(ctx, name, root, &remote.PushOptions{Note: pin.Snapshot.String(), Accept: accept, Repair: opts.Repair, Progress: opts.Progress})
	if err != nil {
		return sent, err
	}
	return sent, w.amend("note the push of", false, func(rec *record.Workspace) error { return ancestry.AddPeer(w.store, &rec.Peers, peer, pin) })
}

// toPush makes no new snapshot where the newest has the same files.
func (w *Workspace) toPush(hold *store.Store, snapshot string) (pin record.Pin, rec record.Workspace, err error) {
	if snapshot == "" {
		if err := w.update("commit", nil); err != nil {
			return pin, rec, err
		}
		rec, kept := w.read()
		defer kept.Release()
		if head, err := record.Load[record.Snapshot](kept, rec.Head); err == nil && head.Tree == rec.Tree && head.Base == rec.Base {
			hold.Keep(rec.Refs()...)
			return record.Pin{Snapshot: rec.Head, Tree: rec.Tree, Base: rec.Base}, rec, nil
		}
	}
	return w.share(hold, "commit", snapshot, "pushed from "+w.name)
}

// pack takes a pin without a Number for the present.
func pack(hold *store.Store, pin record.Pin, rec *record.Workspace, peer, settings string) (store.Digest, error) {
	parcel := record.Parcel{State: record.State{Tree: pin.Tree, Base: pin.Base, Head: pin.Snapshot}, Settings: record.Raw(settings)}
	labels, errLabels := rec.Labels.All(hold)
	peers, errPeers := rec.Peers.All(hold)
	err := cmp.Or(errLabels, errPeers)
	labels = slices.DeleteFunc(labels, func(row tree.Row) bool {
		labelled, failed := record.Load[record.Pin](hold, row.Ref)
		err = cmp.Or(err, failed)
		return pin.Label == record.BaseLabel || pin.Number > 0 && labelled.Number > pin.Number
	})
	peers = slices.DeleteFunc(peers, func(row tree.Row) bool {
		return pin.Number > 0 || pin.Label == record.BaseLabel || strings.HasPrefix(row.Name, peer) || !strings.HasPrefix(row.Name, peer[:len(peer)-16])
	})
	if len(labels) > maxPulledPins {
		return store.Digest{}, fmt.Errorf("a remote takes at most %d labels", maxPulledPins)
	}
	if err := cmp.Or(err, parcel.Labels.Set(hold, labels...), parcel.Peers.Set(hold, peers...)); err != nil {
		return store.Digest{}, err
	}
	return record.Put(hold, parcel)
}

// exchangeOf names the peer that pins the last exchange with a remote's name.
func exchangeOf(r *remote.Remote, name string) string {
	return fmt.Sprintf("%s%s%.8x", ancestry.ExchangePrefix, r.ID(), sha256.Sum256([]byte(name)))
}
