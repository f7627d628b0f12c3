package ancestry

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A merge needs the files of a snapshot that both sides descend from, and history alone keeps no files. So
// a workspace's Peers pin more snapshots than its log shows:
//
//	NAME   its last exchange with that workspace
//	NAME^  where that exchange started
//	@ID    where one of its forebears was forked
//	#ID    where the job began whose changes are kept as that snapshot
//	%ID    its last exchange with a name in a remote
//	%ID^   a forebear's, which it may not descend from
const (
	ExchangePrefix = "%"
	StartSuffix    = "^"
	forebearPrefix = "@"
	jobPrefix      = "#"
)

const (
	// MaxPeers bounds the rows of a workspace's Peers. Past it, the oldest go.
	MaxPeers     = 256
	maxForebears = 8
)

// ForebearPeer names the peer for a snapshot that the workspace descends from.
func ForebearPeer(snapshot store.Digest) string { return forebearPrefix + record.ID(snapshot) }

// JobPeer names the peer for the start of the job whose changes are kept as a snapshot.
func JobPeer(snapshot store.Digest) string { return jobPrefix + record.ID(snapshot) }

// AddPeer passes over a pin that has no Snapshot.
func AddPeer(s *store.Store, peers *tree.Table, name string, pin record.Pin) error {
	if pin.Label, pin.Number = "", 0; pin.Snapshot.IsZero() {
		return nil
	}
	d, err := record.Put(s, pin)
	if err == nil {
		err = peers.Set(s, tree.Row{Name: name, Ref: d, Time: time.Now()})
	}
	if err != nil {
		return err
	}
	return peers.KeepNewest(s, MaxPeers)
}

// InheritPeers returns those of a fork.
func InheritPeers(s *store.Store, parent *record.Workspace) (peers tree.Table, err error) {
	rows, err := parent.Peers.All(s)
	if err != nil {
		return peers, err
	}
	if row, err := parent.Labels.Get(s, record.ForkLabel); err != nil {
		return peers, err
	} else if !row.Ref.IsZero() {
		rows = append(rows, tree.Row{Name: ForebearPeer(row.Ref), Ref: row.Ref, Time: time.Now()})
	}
	slices.SortFunc(rows, func(a, b tree.Row) int { return b.Time.Compare(a.Time) })
	for i, row := range rows {
		if strings.HasPrefix(row.Name, ExchangePrefix) {
			rows[i].Name = strings.TrimSuffix(row.Name, StartSuffix) + StartSuffix
		}
	}
	forebears, named := 0, map[string]bool{}
	err = peers.Set(s, slices.DeleteFunc(rows, func(row tree.Row) bool {
		if named[row.Name] {
			return true
		}
		named[row.Name] = true
		if strings.HasPrefix(row.Name, forebearPrefix) {
			forebears++
			return forebears > maxForebears
		}
		return strings.HasPrefix(row.Name, jobPrefix)
	})...)
	return peers, err
}

// Descendants has, for each snapshot, the one workspace that descends from it, or "" if several do.
type Descendants map[store.Digest]string

// Add goes through a workspace's history.
func (all Descendants) Add(s *store.Store, workspace string, head store.Digest) error {
	for todo := []store.Digest{head}; len(todo) > 0; {
		d := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		switch other, known := all[d]; {
		case d.IsZero(), known && (other == "" || other == workspace):
			continue
		case known:
			all[d] = ""
		default:
			all[d] = workspace
		}
		rec, err := record.Load[record.Snapshot](s, d)
		if err != nil && !errors.Is(err, store.ErrNotFound) { // a lazy workspace lacks some of its history
			return err
		}
		todo = append(todo, rec.Parents...)
	}
	return nil
}

// ForgetPeers unpins, of some rows that were read along with the heads, those that no two workspaces descend from.
func (all Descendants) ForgetPeers(s *store.Store, peers *tree.Table, pinned []tree.Row) error {
	var gone []tree.Row
	for _, row := range pinned {
		current, err := peers.Get(s, row.Name)
		if err != nil || current.Ref != row.Ref || strings.HasPrefix(row.Name, jobPrefix) || strings.HasPrefix(row.Name, ExchangePrefix) {
			continue
		}
		pin, err := record.Load[record.Pin](s, row.Ref)
		if only, known := all[pin.Snapshot]; err == nil && (!known || only != "") {
			gone = append(gone, tree.Row{Name: row.Name})
		}
	}
	return peers.Set(s, gone...)
}
