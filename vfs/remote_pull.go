package vfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/vfs/internal/ancestry"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const (
	// incomingPrefix, a time, a space and an exchange name the root that keeps what an interrupted pull has fetched.
	incomingPrefix = "incoming/"
	incomingAge    = 24 * time.Hour
	maxPulledPins  = 100_000
)

// PullOptions are for [Workspaces.Pull]. They may be nil.
type PullOptions struct {
	// Lazy fetches only what is read, when that is. The workspace then needs the remote, until it is pulled without this.
	Lazy     bool
	Settle   Settle // for a workspace that is there already
	Actor    string // whose checkpoint the merge is
	Progress remote.Progress
	// Setup is for a new workspace. It is shown the settings that were pushed, which are not to be trusted, and its
	// source is not used. Without it there are no settings and no limits.
	Setup func(settings string) (CreateOptions, error)
}

// A delivery is a parcel that has been checked.
type delivery struct {
	record.Parcel
	hold   *store.Store
	peer   string
	labels []record.Pin // oldest first
	peers  map[string]record.Pin
}

// Pull makes a workspace of what was pushed under a name. If there is one already it merges that in, as
// [Workspace.Merge] does, with the labels that are free, and returns the conflicts that it settled.
func (ws *Workspaces) Pull(ctx context.Context, from *remote.Remote, name, into string, opts *PullOptions) (w *Workspace, settled []Conflict, err error) {
	opts = cmp.Or(opts, &PullOptions{})
	if err := CheckName(into); err != nil {
		return nil, nil, err
	} else if ws.remotes == nil {
		return nil, nil, fmt.Errorf("%w: Options.Remotes is not set", errors.ErrUnsupported)
	}
	d := &delivery{hold: ws.store.Hold(), peer: exchangeOf(from, name), peers: map[string]record.Pin{}}
	defer d.hold.Release()
	if err := ws.receive(ctx, from, name, d, opts); err != nil {
		return nil, nil, fmt.Errorf("pull %s: %w", name, err)
	}
	if w, err = ws.Open(into); errors.Is(err, fs.ErrNotExist) {
		w, err = ws.unpack(d, into, opts)
	} else if err == nil {
		settled, err = w.As(opts.Actor).mergeDelivery(ctx, d, name, opts)
	}
	if _, conflict := errors.AsType[*ConflictError](err); !conflict { // or it will soon be pulled again
		ws.dropIncoming(func(_ time.Time, peer string) bool { return peer == d.peer })
	}
	return w, settled, err
}

func (ws *Workspaces) dropIncoming(unwanted func(began time.Time, peer string) bool) {
	names, _ := ws.store.Roots(incomingPrefix) // these can wait for the next time
	for _, name := range names {
		when, peer, _ := strings.Cut(name[len(incomingPrefix):], " ")
		if nanoseconds, _ := strconv.ParseInt(when, 10, 64); unwanted(time.Unix(0, nanoseconds), peer) {
			ws.dropCache(name)
		}
	}
}

var errBadParcel = fmt.Errorf("%w: what the remote has is not a workspace", store.ErrDamaged)

func (ws *Workspaces) receive(ctx context.Context, from *remote.Remote, name string, d *delivery, opts *PullOptions) error {
	found, err := from.Pull(ctx, d.hold, name)
	if err != nil {
		return err
	}
	if !opts.Lazy {
		err = d.hold.MoveRoot(fmt.Sprint(incomingPrefix, now().UnixNano(), " ", d.peer), store.Digest{}, found.Root)
		if err == nil {
			err = ws.remotes.Own(ctx, opts.Progress, found.Root)
		}
		if err != nil {
			return err
		}
	}
	if err = d.load(ctx, found); err == nil && !opts.Lazy {
		err = (&tree.Checker{Store: d.hold.Local(), Visited: func(store.Info) {}}).Fault(ctx, found.Root)
	}
	if errors.Is(err, store.ErrDamaged) && !opts.Lazy {
		ws.dropIncoming(func(_ time.Time, peer string) bool { return peer == d.peer })
	}
	return err
}

// loadOwn is [record.Load], and leaves the record in the store, so that it is there without the remote.
func loadOwn[R record.Record](s *store.Store, d store.Digest) (rec R, err error) {
	o, err := s.Get(d)
	if err == nil {
		_, err = s.Put(o)
	}
	if err != nil {
		return rec, err
	}
	return record.Load[R](s, d)
}

func (d *delivery) load(ctx context.Context, found remote.Name) (err error) {
	if d.Parcel, err = loadOwn[record.Parcel](d.hold, found.Root); err != nil {
		return err
	} else if found.Note != d.Head.String() {
		return errBadParcel
	} else if err := d.checkPin(d.Pin()); err != nil {
		return err
	}
	for i, table := range []tree.Table{d.Labels, d.Peers} {
		room := []int{maxPulledPins, ancestry.MaxPeers}[i]
		for row, err := range table.Rows(d.hold, "") {
			var pin record.Pin
			if err = cmp.Or(err, context.Cause(ctx)); err == nil {
				pin, err = loadOwn[record.Pin](d.hold, row.Ref)
			}
			if err == nil {
				err = d.checkPin(pin)
			}
			switch room--; {
			case err != nil:
				return err
			case room < 0:
				return errBadParcel
			case i == 0 && row.Name == pin.Label && CheckName(pin.Label) == nil && pin.Label != record.BaseLabel:
				d.labels = append(d.labels, pin)
			case i == 1 && strings.HasPrefix(row.Name, ancestry.ExchangePrefix):
				d.peers[ancestry.ForebearPeer(pin.Snapshot)] = pin
			default:
				return errBadParcel
			}
		}
	}
	slices.SortStableFunc(d.labels, func(a, b record.Pin) int { return cmp.Compare(a.Number, b.Number) })
	if err := checkLinks(d.hold, d.Tree, d.Base); err != nil {
		return err
	}
	for _, top := range []store.Digest{d.Tree, d.Base} {
		if o, err := d.hold.Get(top); err == nil {
			_, _ = d.hold.Put(o) // it only lets the workspace open without the remote
		}
	}
	return nil
}

// checkLinks is also for a push, which must not send what no pull would take.
func checkLinks(s *store.Store, trees ...store.Digest) error {
	tops, err := delta.LoadRoots(s, trees...)
	for i := 0; i < len(tops) && err == nil; i++ {
		err = tree.CheckLinks(&tops[i])
	}
	return err
}

func (d *delivery) checkPin(pin record.Pin) error {
	snap, err := loadOwn[record.Snapshot](d.hold, pin.Snapshot)
	if err == nil && (snap.Tree != pin.Tree || snap.Base != pin.Base) {
		err = errBadParcel
	}
	return err
}

// adopt gives a record the labels that are free, and the pins that later merges start from.
func (d *delivery) adopt(s *store.Store, rec *record.Workspace, isNew bool) error {
	for _, pin := range d.labels {
		taken := !isNew && pin.Label == record.ForkLabel
		for _, row := range []struct {
			table tree.Table
			name  string
		}{{rec.Labels, pin.Label}, {rec.Pins, record.ID(pin.Snapshot)}} {
			found, err := row.table.Get(s, row.name)
			if taken = taken || !found.Ref.IsZero(); err != nil {
				return err
			}
		}
		if !taken {
			if err := rec.AddPin(s, pin); err != nil {
				return err
			}
		}
	}
	for name, pin := range d.peers {
		if err := ancestry.AddPeer(s, &rec.Peers, name, pin); err != nil {
			return err
		}
	}
	return ancestry.AddPeer(s, &rec.Peers, d.peer, d.Pin())
}

func (ws *Workspaces) unpack(d *delivery, name string, opts *PullOptions) (_ *Workspace, err error) {
	var setup CreateOptions
	if opts.Setup != nil {
		if setup, err = opts.Setup(string(d.Settings)); err != nil {
			return nil, err
		}
	}
	rec := record.Workspace{State: d.State, Quota: record.Quota(setup.Quota), TTL: setup.TTL, Lazy: opts.Lazy}
	tops, err := delta.LoadRoots(d.hold, d.Tree, d.Base)
	if err = cmp.Or(err, setup.check()); err == nil {
		rec.Floor = record.Quota(usageOf(tops[:1]))
		rec.Setup, err = record.PutSetup(d.hold, record.Setup{Settings: record.Raw(setup.Settings)})
	}
	if err == nil {
		err = d.adopt(d.hold, &rec, true)
	}
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", name, err)
	}
	return ws.add(d.hold, name, rec)
}

func (w *Workspace) mergeDelivery(ctx context.Context, d *delivery, name string, opts *PullOptions) (settled []Conflict, err error) {
	defer w.Use()()
	var source record.Workspace
	if err := d.adopt(d.hold, &source, true); err != nil {
		return nil, err
	}
	rec, kept := w.read()
	defer kept.Release()
	if rec.Lazy && !opts.Lazy {
		if err := w.all.remotes.Own(ctx, opts.Progress, rec.Refs()...); err != nil {
			return nil, w.wrap("fetch", err)
		}
	}
	err = w.land("pull into", "pull "+name, func(l *landing) (err error) {
		if _, settled, err = l.mergeFrom(ctx, &source, d.Pin(), opts.Settle, w.name, "the remote's "+name); err != nil {
			return err
		}
		l.rec.Lazy = opts.Lazy
		return d.adopt(l.hold, &l.rec, false)
	})
	return settled, err
}

// Lazy reports whether the workspace may need a remote for some of its files or its history.
func (w *Workspace) Lazy() bool { return w.committed().Lazy }
