package record

import (
	"math"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// State is the part of a workspace that a checkpoint can take back.
type State struct {
	Tree store.Digest `json:"tree"`
	Base store.Digest `json:"base"`
	Head store.Digest `json:"head,omitzero"` // the parent of the next snapshot
}

// Refs implements [Record].
func (s State) Refs() []store.Digest {
	return []store.Digest{s.Tree, s.Base, s.Head}
}

// Workspace is what a workspace's root names.
type Workspace struct {
	State
	Scratch     store.Digest `json:"scratch"`
	Pins        tree.Table   `json:"pins,omitzero"`        // by snapshot id
	Labels      tree.Table   `json:"labels,omitzero"`      // the same pins, by label
	Peers       tree.Table   `json:"peers,omitzero"`       // pins that are kept only for merging
	Checkpoints tree.Table   `json:"checkpoints,omitzero"` // by number and id
	Receipts    tree.Table   `json:"receipts,omitzero"`    // by the hash of an idempotency key
	Notes       tree.Table   `json:"notes,omitzero"`
	Setup       store.Digest `json:"setup,omitzero"`
	Taken       int64        `json:"taken"`   // snapshots and checkpoints so far
	Created     int64        `json:"created"` // Unix nanoseconds

	Origin
	Lazy  bool          `json:"lazy,omitzero"` // it may lack objects that a remote has
	Quota Quota         `json:"quota,omitzero"`
	Floor Quota         `json:"floor,omitzero"` // what it held when it was forked
	TTL   time.Duration `json:"ttl,omitzero"`
	Used  int64         `json:"used,omitzero"` // Unix nanoseconds; kept only with a TTL
}

func (Workspace) kind() byte { return tree.KindWorkspace }

// Refs implements [Record].
func (r Workspace) Refs() []store.Digest {
	refs := append(r.State.Refs(), r.Scratch, r.Ignores, r.Setup)
	for _, t := range []tree.Table{r.Pins, r.Labels, r.Peers, r.Checkpoints, r.Receipts, r.Notes} {
		refs = append(refs, store.Digest(t))
	}
	return refs
}

// SetRoots stores a tree and its scratch space as the workspace's.
func (r *Workspace) SetRoots(s *store.Store, roots []tree.Entry) (err error) {
	if r.Tree, err = tree.PutRoot(s, roots[0]); err == nil {
		r.Scratch, err = tree.PutRoot(s, roots[1])
	}
	return err
}

// Origin is a vfs.Source.
type Origin struct {
	Source    Raw          `json:"source,omitzero"`
	Exclude   Raw          `json:"exclude,omitzero"` // with NULs between them
	GitIgnore bool         `json:"gitignore,omitzero"`
	Ignores   store.Digest `json:"ignores,omitzero"` // a tree of the first import's .gitignore files
}

// Quota is a vfs.Quota.
type Quota struct {
	Bytes int64 `json:"bytes,omitzero"`
	Files int64 `json:"files,omitzero"`
}

// Receipt is the answer that is kept for an idempotency key.
type Receipt struct {
	Receipt []byte `json:"receipt"`
}

func (Receipt) kind() byte { return tree.KindReceipt }

// Refs implements [Record].
func (Receipt) Refs() []store.Digest { return nil }

// Parcel is what a remote's name stands for.
type Parcel struct {
	State
	Labels   tree.Table `json:"labels,omitzero"`
	Peers    tree.Table `json:"peers,omitzero"` // its exchanges with the remote's other names
	Settings Raw        `json:"settings,omitzero"`
}

func (Parcel) kind() byte    { return tree.KindParcel }
func (Parcel) maxSize() int  { return math.MaxInt } // it has no lists, so it decodes to about its size
func (r Parcel) valid() bool { return r.Pin().valid() }

// Refs implements [Record].
func (r Parcel) Refs() []store.Digest {
	return []store.Digest{r.Base, store.Digest(r.Peers), store.Digest(r.Labels), r.Head, r.Tree} // what is read first goes last, beside it
}

// Pin returns one for the snapshot that was pushed.
func (r Parcel) Pin() Pin { return Pin{Snapshot: r.Head, Tree: r.Tree, Base: r.Base} }
