package record

import (
	"slices"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// These labels are reserved.
const (
	BaseLabel = "base"
	ForkLabel = "fork"
)

const (
	// IDLength is that of a snapshot's or a checkpoint's id.
	IDLength = 16
	// MaxMessage bounds the bytes in a snapshot's message.
	MaxMessage = 64 << 10

	maxFields = 4 << 10 // bytes in a snapshot or a pin, but for a message
	maxDepth  = 1 << 53 // so that no history counts its way to an overflow
)

// ID returns a snapshot's.
func ID(snapshot store.Digest) string { return snapshot.String()[:IDLength] }

// Snapshot keeps its ancestors alive and not its trees, so history outlasts a dropped snapshot.
type Snapshot struct {
	Tree    store.Digest   `json:"tree"`
	Base    store.Digest   `json:"base"`
	Parents []store.Digest `json:"parents,omitzero"`
	Depth   int64          `json:"depth"`           // more than any parent's
	Severs  store.Digest   `json:"severs,omitzero"` // an ancestor whose merge of its last parent was undone
	Time    time.Time      `json:"time"`
	Message string         `json:"message,omitzero"`
}

func (Snapshot) kind() byte { return tree.KindSnapshot }

// Refs implements [Record].
func (r Snapshot) Refs() []store.Digest { return slices.Clone(r.Parents) }

func (Snapshot) maxSize() int { return len(`\u0000`)*MaxMessage + maxFields }

func (r Snapshot) valid() bool {
	return len(r.Parents) <= 2 && !slices.ContainsFunc(r.Parents, store.Digest.IsZero) && r.Depth >= 0 && r.Depth <= maxDepth
}

// PutSnapshot adds to history. It takes up to two parents, and passes over those that are zero.
func PutSnapshot(s *store.Store, snap Snapshot, parents ...store.Digest) (pin Pin, err error) {
	snap.Time = time.Now().UTC()
	for _, d := range parents {
		if d.IsZero() {
			continue
		}
		parent, err := Load[Snapshot](s, d)
		if err != nil {
			return pin, err
		}
		snap.Parents, snap.Depth = append(snap.Parents, d), max(snap.Depth, min(parent.Depth+1, maxDepth))
	}
	d, err := Put(s, snap)
	return Pin{Snapshot: d, Tree: snap.Tree, Base: snap.Base}, err
}

// Pin keeps a snapshot's trees alive for one workspace.
type Pin struct {
	Snapshot store.Digest `json:"snapshot"`
	Tree     store.Digest `json:"tree"`
	Base     store.Digest `json:"base"`
	Number   int64        `json:"number"` // orders the log, whatever the clock did
	Label    string       `json:"label,omitzero"`
}

func (Pin) kind() byte { return tree.KindPin }

// Refs implements [Record].
func (r Pin) Refs() []store.Digest { return []store.Digest{r.Snapshot, r.Tree, r.Base} }

func (Pin) maxSize() int  { return maxFields }
func (r Pin) valid() bool { return !slices.ContainsFunc(r.Refs(), store.Digest.IsZero) }

// AddPin makes pin the newest in the workspace's log.
func (r *Workspace) AddPin(s *store.Store, pin Pin) error {
	r.Taken++
	pin.Number = r.Taken
	d, err := Put(s, pin)
	if err != nil {
		return err
	}
	return r.setPin(s, pin, d)
}

// RemovePin frees pin's id and its label.
func (r *Workspace) RemovePin(s *store.Store, pin Pin) error { return r.setPin(s, pin, store.Digest{}) }

func (r *Workspace) setPin(s *store.Store, pin Pin, d store.Digest) error {
	if err := r.Pins.Set(s, tree.Row{Name: ID(pin.Snapshot), Ref: d}); err != nil || pin.Label == "" {
		return err
	}
	return r.Labels.Set(s, tree.Row{Name: pin.Label, Ref: d})
}

// Checkpoint is one change. Its id is random, since marking it undone makes a new object.
type Checkpoint struct {
	ID       string       `json:"id"`
	Number   int64        `json:"number"`
	Time     time.Time    `json:"time"`
	Actor    Raw          `json:"actor,omitzero"`
	Action   Raw          `json:"action"`
	Before   State        `json:"before"`
	After    State        `json:"after"`
	Paths    []Raw        `json:"paths,omitzero"` // the first of them
	Changed  int          `json:"changed"`
	Undoes   string       `json:"undoes,omitzero"`
	UndoneBy string       `json:"undone_by,omitzero"`
	Join     store.Digest `json:"join,omitzero"`   // the snapshot by which it merged another
	Parted   store.Digest `json:"parted,omitzero"` // the snapshot whose merge it undid
	Shared   []Raw        `json:"shared,omitzero"` // paths where it includes other writers' work
	Mixed    bool         `json:"mixed,omitzero"`  // it may do so anywhere
}

func (Checkpoint) kind() byte { return tree.KindCheckpoint }

// Refs implements [Record].
func (r Checkpoint) Refs() []store.Digest { return append(r.Before.Refs(), r.After.Refs()...) }
