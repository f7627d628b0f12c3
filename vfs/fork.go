package vfs

import (
	"cmp"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/ancestry"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/record"
)

// Fork durably makes a new workspace from a snapshot, or from the files as they are now if snapshot is
// empty. It has the same source, base and routes, its own scratch space and space in memory, and one snapshot,
// "fork". Its routes that wrote to host directories and connectors are read-only. The settings, and each part of the quota, are inherited
// where setup leaves them zero; the TTL is not, and setup's source is not used. Setup may be nil.
func (w *Workspace) Fork(snapshot, name string, setup *CreateOptions) (*Workspace, error) {
	setup = cmp.Or(setup, &CreateOptions{})
	limits := setup.Limits
	if err := cmp.Or(w.all.CheckNew(name), limits.check()); err != nil {
		return nil, w.wrap("fork", err)
	}
	hold := w.store.Hold()
	defer hold.Release()
	pin, rec, err := w.share(hold, "fork", snapshot, "forked from "+w.name)
	if err != nil {
		return nil, err
	}
	fork := record.Workspace{State: record.State{Tree: pin.Tree, Base: pin.Base, Head: pin.Snapshot}, Origin: rec.Origin, Lazy: rec.Lazy, TTL: limits.TTL}
	fork.Quota = record.Quota{Bytes: cmp.Or(limits.Quota.Bytes, rec.Quota.Bytes), Files: cmp.Or(limits.Quota.Files, rec.Quota.Files)}
	tops, err := delta.LoadRoots(hold, pin.Tree)
	if err == nil {
		fork.Floor, pin.Label = record.Quota(usageOf(tops)), record.ForkLabel
		fork.Peers, err = ancestry.InheritPeers(hold, &rec)
	}
	if err == nil {
		fork.Setup, err = inheritSetup(hold, rec.Setup, setup.Settings)
	}
	if err == nil {
		err = fork.AddPin(hold, pin)
	}
	if err != nil {
		return nil, w.wrap("fork", err)
	}
	return w.all.add(hold, name, fork)
}

// share returns a snapshot for another workspace to build on, and this one's record, both kept by hold.
// The present files join this workspace's history, so that the two have an ancestor in common.
func (w *Workspace) share(hold *store.Store, op, snapshot, message string) (pin record.Pin, shared record.Workspace, err error) {
	err = w.update(op, func(rec *record.Workspace) (err error) {
		at := point{Pin: record.Pin{Tree: rec.Tree, Base: rec.Base}, head: rec.Head}
		if snapshot != "" {
			if at, err = w.find(rec, snapshot); err != nil {
				return err
			}
			message += "@" + snapshot
		}
		if pin = at.Pin; pin.Snapshot.IsZero() {
			pin, err = record.PutSnapshot(hold, record.Snapshot{Tree: at.Tree, Base: at.Base, Message: message}, at.head)
		}
		if snapshot == "" {
			rec.Head = pin.Snapshot
		}
		shared = *rec
		hold.Keep(append(rec.Refs(), pin.Refs()...)...)
		return err
	})
	return pin, shared, err
}
