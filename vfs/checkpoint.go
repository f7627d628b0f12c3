package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Retention bounds each workspace's checkpoints. Past any bound, the oldest are dropped. A field that is zero
// has its default, and one that is negative is no bound.
type Retention struct {
	Count int           // 1,000; a sixteenth more may gather, to be dropped together
	Bytes int64         // 1 GiB, of what they removed or replaced; the newest 8 stay whatever their size
	Age   time.Duration // 7 days
}

const (
	alwaysKept = 8 // so that a large mistake is still there to undo when it is noticed
	maxPaths   = 20
	maxCaption = 256
)

func (r Retention) orDefault() Retention {
	return Retention{bound(r.Count, 1000, math.MaxInt32), bound(r.Bytes, 1<<30, math.MaxInt64), bound(r.Age, 7*24*time.Hour, math.MaxInt64)}
}

func bound[T ~int | ~int64](given, usual, none T) T {
	if given < 0 {
		return none
	}
	return min(cmp.Or(given, usual), none)
}

func clip(caption string) string {
	if len(caption) > maxCaption {
		return strings.ToValidUTF8(caption[:maxCaption], "") + "..."
	}
	return caption
}

// Checkpoint is what an automatic snapshot has that others do not.
type Checkpoint struct {
	Actor    string
	Paths    []string // the first 20 of those changed; a directory that came or went is one
	Changed  int      // how many there are
	Undoes   string   // the ID of the checkpoint that it took back
	UndoneBy string   // and of the one that took it back
}

// Record calls fn to change the live files, and then, whatever fn returns, commits. If fn changed anything,
// that is a checkpoint, with action as its message. It leaves out what other writers did meanwhile, but a
// path that fn changed both before and after one of them did is a conflict for an undo.
func (w *Workspace) Record(action string, fn func(*Files) error) (err error) {
	defer w.Use()()
	defer w.gate.settle()
	s, err := w.begin()
	if err != nil {
		return w.wrap("change", err)
	}
	defer func() { err = cmp.Or(w.wrap("commit", cmp.Or(w.end(s, action), w.flushRoutes())), err) }()
	return fn(w.files(w.gate, s))
}

func (w *Workspace) begin() (*session, error) {
	w.endBursts()
	s := new(session)
	return s, w.gate.begin(s)
}

func (w *Workspace) end(s *session, action string) error {
	g := w.gate
	g.touch()
	w.mu.Lock()
	defer w.mu.Unlock()
	roots, err := g.shut()
	if err != nil {
		g.mu.Lock()
	}
	s = g.stop(s)
	if g.open(); s.hold == nil {
		return err
	}
	defer s.hold.Release()
	if err != nil {
		return err
	}
	return w.save(roots, func(rec *record.Workspace) error {
		before, after, err := s.own(roots[0])
		if err != nil {
			return err
		}
		c := record.Checkpoint{Action: record.Raw(action), Before: rec.State, After: rec.State, Mixed: s.mixed}
		for _, path := range s.shared[:min(len(s.shared), maxPaths)] {
			c.Shared = append(c.Shared, record.Raw(path))
		}
		if c.Before.Tree, err = tree.PutRoot(w.store, before); err != nil {
			return err
		}
		if c.After.Tree, err = tree.PutRoot(w.store, after); err != nil {
			return err
		}
		return w.addCheckpoint(rec, c)
	})
}

func newCheckpointID() string { return fmt.Sprintf("%0*x", record.IDLength, rand.Uint64()) }

// addCheckpoint completes c and adds it, unless it changes nothing.
func (w *Workspace) addCheckpoint(rec *record.Workspace, c record.Checkpoint) error {
	weight, err := w.tally(&c)
	if err != nil {
		return err
	}
	if c.Changed == 0 && c.Undoes == "" {
		bases, err := delta.LoadRoots(w.store, c.Before.Base, c.After.Base)
		if err != nil {
			return err
		}
		if same, _ := newWalk(w.store).Equal(&bases[0], &bases[1]); same {
			return nil
		}
	}
	rec.Taken++
	c.ID, c.Number, c.Time = cmp.Or(c.ID, newCheckpointID()), rec.Taken, now().UTC()
	c.Actor, c.Action = record.Raw(w.actor), record.Raw(clip(string(c.Action)))
	row := tree.Row{Name: fmt.Sprintf("%016x %s", c.Number, c.ID), Weight: weight, Time: c.Time}
	if row.Ref, err = record.Put(w.store, c); err != nil {
		return err
	}
	if err := rec.Checkpoints.Set(w.store, row); err != nil {
		return err
	}
	return w.all.opts.Checkpoints.trim(w.store, &rec.Checkpoints)
}

// tally notes the paths that c changed, and returns about how many bytes only its start has.
func (w *Workspace) tally(c *record.Checkpoint) (weight int64, err error) {
	tops, err := delta.LoadRoots(w.store, c.Before.Tree, c.After.Tree)
	if err != nil {
		return 0, err
	}
	gone, come := map[store.Digest]int64{}, map[store.Digest]bool{}
	note := func(d delta.Change) error {
		if c.Changed++; c.Changed > delta.MaxChanges {
			return delta.ErrTooMany
		} else if c.Changed <= maxPaths {
			c.Paths = append(c.Paths, record.Raw(d.Path))
		}
		return nil
	}
	layered := false
	err = newWalk(w.store).Topmost("/", &tops[0], &tops[1], func(d delta.Change) (err error) {
		if within(d.Path, private.Dir) {
			layered = true
		} else if err := note(d); err != nil {
			return err
		}
		var other tree.Content
		if d.New != nil {
			if come[d.New.Ref] = !d.New.Ref.IsZero(); !d.New.IsDir() {
				other = d.New.Content
			}
		}
		switch {
		case d.Old == nil || d.Old.IsDir() && d.New.IsDir():
		case d.Old.IsDir():
			gone[d.Old.Ref] = d.Old.Totals.Bytes
		default:
			size, _ := tree.Unshared(w.store, d.Old.Content, other) // a damaged file can still be removed
			gone[d.Old.Ref] += size
		}
		return nil
	})
	if layered && err == nil {
		var a, b *tree.Entry
		if a, b, err = private.Between(newWalk(w.store), &tops[0], &tops[1]); err == nil {
			err = newWalk(w.store).Topmost("/", a, b, note)
		}
	}
	if errors.Is(err, delta.ErrTooMany) || errors.Is(err, store.ErrDamaged) {
		c.Changed = max(c.Changed, 1)
		return tops[0].Totals.Bytes, nil
	}
	for ref, size := range gone {
		if !come[ref] { // or it only moved
			weight += min(size, MaxFileSize)
		}
	}
	return weight, err
}

// trim drops the checkpoints that are out of bounds.
func (r Retention) trim(s *store.Store, checkpoints *tree.Table) error {
	count, weight, err := checkpoints.Size(s)
	if err != nil {
		return err
	}
	var dropped []tree.Row
	most := int64(r.Count)
	if count <= most+most/16 { // dropping one at every change would rewrite a page each time
		most = count
	}
	for row, err := range checkpoints.Rows(s, "") {
		if err != nil {
			return err
		}
		if count <= most && (weight <= r.Bytes || count <= alwaysKept) && time.Since(row.Time) <= r.Age {
			break
		}
		dropped, count, weight = append(dropped, tree.Row{Name: row.Name}), count-1, weight-row.Weight
	}
	return checkpoints.Set(s, dropped...)
}

// DropCheckpoints removes them all, so that nothing done so far can be undone.
func (w *Workspace) DropCheckpoints() error {
	return w.amend("drop the checkpoints of", true, func(rec *record.Workspace) error {
		rec.Checkpoints = tree.Table{}
		return nil
	})
}
