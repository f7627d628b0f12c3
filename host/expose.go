package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cairn/cairn/host/internal/audit"
	"github.com/cairn/cairn/vfs"
)

const (
	burstGap    = 2           // ticks without a change that end a burst of work
	maxEntryAge = time.Minute // of the audit entry that gathers an Exposure's paths
)

// exposureTick is how often an Exposure commits and writes to the audit log.
var exposureTick = time.Second

var errExposureClosed = fmt.Errorf("%w: %w", syscall.ESTALE, fs.ErrClosed)

// ExposeOptions say what an Exposure shows, and how its use is recorded.
type ExposeOptions struct {
	Snapshot string // unless empty, show this, read-only, and not the live files
	ReadOnly bool
	// Action is what the audit log calls it, unless the context is from [Host.Begin]. The default is "expose".
	Action string
	// Message is that of its checkpoints. The default is Action.
	Message string
	// Job says that it serves one command, which leaves one checkpoint and one audit entry. Otherwise each burst
	// of work is a checkpoint, and the paths are in further entries with the ID of the first.
	Job bool
}

// An Exposure is a workspace as a long-lived door shows it, such as a mount. Like a [View] it is under the policy
// and in the audit log, but a new policy binds it at once, files that are open included. Its /tmp and /dev are
// ordinary names. Changes are committed by a handle's Sync, by Close, and within two seconds.
type Exposure struct {
	w        *Workspace
	visit    *vfs.Visit
	bare     vfs.FS // beneath the policy
	opts     ExposeOptions
	ctx      context.Context // ends with the Exposure
	cancel   context.CancelCauseFunc
	guarded  atomic.Pointer[guarded]
	changed  atomic.Bool  // since the last tick
	changing sync.RWMutex // read-held by each change, so that none outlasts Close
	quiet    int          // ticks since a change
	stopped  chan struct{}
	closed   atomic.Bool

	trail   audit.Trail  // paths that are in no entry yet
	period  atomic.Int64 // counts entries, each of which notes a file that stays open
	main    *call
	end     func(error)
	logging sync.Mutex
	entry   *call // that paths go to, or nil
}

// Expose opens an Exposure, which keeps the workspace from expiring. Ctx gives its audit entry, and does not
// end it: Close does. Opts may be nil.
func (w *Workspace) Expose(ctx context.Context, opts *ExposeOptions) (*Exposure, error) {
	e := &Exposure{w: w, opts: *cmp.Or(opts, &ExposeOptions{}), stopped: make(chan struct{})}
	action := cmp.Or(e.opts.Action, "expose")
	ctx, e.main, e.end = w.within(ctx, action)
	e.ctx, e.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	e.visit = w.Visit(cmp.Or(e.opts.Message, action), &vfs.VisitOptions{Bursts: !e.opts.Job})
	e.bare = e.visit.FS()
	go e.keep(exposureTick)
	if e.opts.Snapshot != "" {
		snap, err := w.FindSnapshot(e.opts.Snapshot)
		if err != nil {
			return nil, errors.Join(err, e.CloseWithError(err))
		}
		e.bare, e.opts.ReadOnly = snap.Tree.Files().Unwrap(), true
	}
	if _, err := e.current(); err != nil {
		return nil, errors.Join(err, e.CloseWithError(err))
	}
	e.main.pending()
	return e, nil
}

// FS returns the files. Call its Root for each path that is resolved, since routes come and go.
func (e *Exposure) FS() vfs.FS { return exposed{e} }

// Unlogged returns FS without the audit log, for a door to check what it has cached.
func (e *Exposure) Unlogged() (vfs.FS, error) {
	g, err := e.current()
	if err != nil {
		return nil, err
	}
	return g.quiet, nil
}

// Listen is [vfs.Visit.Listen].
func (e *Exposure) Listen(l vfs.Listener) { e.visit.Listen(exposedListener{l, e}) }

type exposedListener struct {
	vfs.Listener
	e *Exposure
}

func (l exposedListener) Changed(n vfs.Notice) {
	if n.Path == "/" && n.Names {
		l.e.checkEnded()
	} else if l.e.opts.Snapshot != "" {
		return
	}
	l.Listener.Changed(n)
}

// ReadOnly reports whether every change is refused, with EROFS.
func (e *Exposure) ReadOnly() bool { return e.opts.ReadOnly }

// Done is closed when the Exposure is of no more use: it was closed, or its workspace was dropped.
func (e *Exposure) Done() <-chan struct{} { return e.ctx.Done() }

// Err returns why Done is closed, which is ESTALE, or nil.
func (e *Exposure) Err() error { return context.Cause(e.ctx) }

// Close commits, and ends the audit entry. Handles that are still open can then only be closed.
func (e *Exposure) Close() error { return e.CloseWithError(nil) }

// CloseWithError is Close, and tells the audit log how the door's work went. It returns only an error of its own.
func (e *Exposure) CloseWithError(outcome error) error {
	if e.closed.Swap(true) {
		return nil
	}
	e.changing.Lock()
	e.cancel(errExposureClosed)
	e.changing.Unlock()
	<-e.stopped
	e.log(true)
	err := e.visit.Close()
	if e.visit.Err() != nil { // nothing is left to commit to
		err = nil
	}
	e.end(cmp.Or(err, outcome))
	return err
}

func (e *Exposure) keep(every time.Duration) {
	defer close(e.stopped)
	for ticks := time.Tick(every); ; {
		select {
		case <-e.ctx.Done():
			return
		case <-ticks:
			e.tick()
		}
	}
}

// tick commits and logs as time passes.
func (e *Exposure) tick() {
	if e.checkEnded() {
		return
	}
	var err error
	if e.quiet++; e.changed.Swap(false) {
		e.log(false)
		e.quiet, err = 0, e.w.Sync()
	} else if e.log(e.quiet == burstGap); e.quiet == burstGap && !e.opts.Job {
		err = e.visit.Checkpoint()
	}
	if err != nil { // try again; only a Sync or Close has anyone to tell
		e.changed.Store(true)
	}
}

// checkEnded ends the Exposure if its workspace has ended.
func (e *Exposure) checkEnded() bool {
	err := e.visit.Err()
	if err == nil {
		return false
	} else if !errors.Is(err, syscall.ESTALE) {
		err = fmt.Errorf("%w: %w", err, syscall.ESTALE)
	}
	e.cancel(fmt.Errorf("%s: %w", e.w.Name(), err))
	return true
}

// log writes the paths used so far. With last set, those that follow go to a new entry.
func (e *Exposure) log(last bool) {
	e.logging.Lock()
	defer e.logging.Unlock()
	if e.opts.Job {
		if e.trail.Drain(&e.main.trail) {
			e.main.pending()
		}
		return
	}
	if e.entry == nil && e.trail.Size() == 0 {
		return
	} else if e.entry == nil {
		e.entry = &call{Call: e.main.Call, host: e.w.host, ctx: e.ctx, start: time.Now()}
	}
	news := e.trail.Drain(&e.entry.trail)
	if last || e.entry.trail.Size() > audit.MaxListSize/2 || time.Since(e.entry.start) > maxEntryAge {
		e.entry.end(nil)
		e.entry = nil
		e.period.Add(1)
	} else if news {
		e.entry.pending()
	}
}

// guarded is an Exposure's files under one policy.
type guarded struct {
	settings string
	masks    bool
	quiet    vfs.FS
	logged   vfs.FS
}

// current returns the files under today's policy.
func (e *Exposure) current() (*guarded, error) {
	select {
	case <-e.ctx.Done():
		return nil, e.Err()
	default:
	}
	if e.trail.Size() > audit.MaxListSize/4 {
		e.log(false)
	}
	g, settings := e.guarded.Load(), e.w.Settings()
	if g != nil && g.settings == settings {
		return g, nil
	}
	guard, err := e.w.host.guards.of(settings)
	if err != nil {
		return nil, err
	}
	if guard.Context = e.ctx; e.opts.Snapshot == "" {
		guard.Moving = e.w.host.moving.of(e.w.Name())
	}
	g = &guarded{settings: settings, masks: guard.Policy.Redacts(), quiet: guard.Wrap(e.bare)}
	g.logged = e.trail.Watch(g.quiet)
	e.guarded.Store(g)
	return g, nil
}
