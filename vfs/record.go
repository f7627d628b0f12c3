package vfs

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// These are the objects that are not trees. Their data is JSON, and their references repeat the digests
// in it that they keep alive.

type record interface {
	kind() byte
	refs() []store.Digest
}

// workspaceRecord is what a workspace's root names.
type workspaceRecord struct {
	Tree    store.Digest `json:"tree"`
	Scratch store.Digest `json:"scratch"`
	Base    store.Digest `json:"base"`
	Head    store.Digest `json:"head,omitzero"`   // the parent of the next snapshot
	Pins    store.Digest `json:"pins,omitzero"`   // a directory of pins, by snapshot id
	Labels  store.Digest `json:"labels,omitzero"` // the same pins, by label
	Taken   int64        `json:"taken"`           // snapshots so far
	Created int64        `json:"created"`         // Unix nanoseconds
	Source  string       `json:"source,omitzero"` // quoted as in Go, since a path need not be UTF-8
}

func (workspaceRecord) kind() byte { return tree.KindWorkspace }

func (r workspaceRecord) refs() []store.Digest {
	return []store.Digest{r.Tree, r.Scratch, r.Base, r.Head, r.Pins, r.Labels}
}

// snapshotRecord keeps its ancestors alive and not its trees, so history outlasts a dropped snapshot.
type snapshotRecord struct {
	Tree    store.Digest   `json:"tree"`
	Base    store.Digest   `json:"base"`
	Parents []store.Digest `json:"parents,omitzero"`
	Time    time.Time      `json:"time"`
	Message string         `json:"message,omitzero"`
}

func (snapshotRecord) kind() byte             { return tree.KindSnapshot }
func (r snapshotRecord) refs() []store.Digest { return slices.Clone(r.Parents) }

// pinRecord keeps a snapshot's trees alive for one workspace.
type pinRecord struct {
	Snapshot store.Digest `json:"snapshot"`
	Tree     store.Digest `json:"tree"`
	Base     store.Digest `json:"base"`
	Number   int64        `json:"number"` // orders the log, whatever the clock did
	Label    string       `json:"label,omitzero"`
}

func (pinRecord) kind() byte             { return tree.KindPin }
func (r pinRecord) refs() []store.Digest { return []store.Digest{r.Snapshot, r.Tree, r.Base} }

func putRecord(s *store.Store, r record) (store.Digest, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return store.Digest{}, err
	}
	return s.Put(store.Object{Kind: r.kind(), Refs: slices.DeleteFunc(r.refs(), store.Digest.IsZero), Data: data})
}

func loadRecord[R record](s *store.Store, d store.Digest) (R, error) {
	return store.Load(s, d, func(o store.Object) (r R, err error) {
		if o.Kind != r.kind() {
			return r, fmt.Errorf("kind %d where %d belongs", o.Kind, r.kind())
		}
		err = json.Unmarshal(o.Data, &r)
		return r, err
	})
}
