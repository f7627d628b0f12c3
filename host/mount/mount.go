// Package mount shows a workspace, or a snapshot, as a directory of the host, through FUSE. Begin with [New].
// It is for Linux: elsewhere that gives [errors.ErrUnsupported]. docs/mounts.md says how the files behave.
package mount

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/cairn/cairn/host"
)

// Options tune a Mount. A nil *Options gives the defaults.
type Options struct {
	ReadOnly bool // a snapshot always is
	// AllowOther lets other users in, as far as the files' modes allow.
	AllowOther bool
	// Actor is who checkpoints and the audit log say did the work.
	Actor string
	// Job, unless empty, says that the mount serves one command, and is the message of the one checkpoint that it
	// leaves. Its audit entry is then an "exec", and has all the paths. Otherwise each burst of work is a checkpoint.
	Job string
	// Report, unless nil, is told the cause of each error that a program saw only as EIO, or did not see. Calls come
	// from one goroutine. Repeats are left out, and so are those past 64 that are waiting.
	Report func(error)
}

// Mount is a workspace that is mounted. It is a [host.Exposure]: under the policy, in the audit log, and committed as
// it is used. Close it before its Host.
type Mount struct {
	dir      string
	exposure *host.Exposure
	unmount  func() error
	done     chan struct{}
	err      error // set before done is closed
	closing  sync.Once
}

// New mounts "WORKSPACE" or "WORKSPACE@SNAPSHOT" at dir, which must be empty. One that is missing is made, and removed
// at the end; one that a killed process left mounted is recovered. Ctx gives its audit entry, and does not end it.
func New(ctx context.Context, h *host.Host, ref, dir string, opts *Options) (*Mount, error) {
	o := *cmp.Or(opts, &Options{})
	name, snapshot, isSnapshot := strings.Cut(ref, "@")
	w, err := h.Workspace(name)
	if err == nil && isSnapshot {
		_, err = w.FindSnapshot(snapshot)
	}
	if err != nil {
		return nil, err
	}
	expose := host.ExposeOptions{Snapshot: snapshot, ReadOnly: o.ReadOnly, Action: "mount"}
	if o.Job != "" {
		expose.Action, expose.Message, expose.Job = "exec", o.Job, true
	}
	e, err := w.As(o.Actor).Expose(ctx, &expose)
	if err != nil {
		return nil, err
	}
	m := &Mount{exposure: e, done: make(chan struct{})}
	served, err := m.start(h, w, ref, dir, o)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("mount %s at %s: %w", ref, dir, err), e.CloseWithError(err))
	}
	go func() {
		defer close(m.done)
		select {
		case <-served:
		case <-e.Done():
		}
		m.err = e.Err()
	}()
	return m, nil
}

// Dir returns the mount point, as an absolute path without symlinks.
func (m *Mount) Dir() string { return m.dir }

// Done is closed when the Mount has ended: it was unmounted, its workspace was dropped, or it was closed.
func (m *Mount) Done() <-chan struct{} { return m.done }

// Err returns nil until Done is closed, and after an unmount from outside. Otherwise it says why the Mount ended.
func (m *Mount) Err() error {
	select {
	case <-m.done:
		return m.err
	default:
		return nil
	}
}

// Close unmounts, even while programs are using it, and commits. Only the first call does anything.
func (m *Mount) Close() error { return m.CloseWithError(nil) }

// CloseWithError is Close, and tells the audit log how the work went. It returns only an error of its own.
func (m *Mount) CloseWithError(outcome error) (err error) {
	m.closing.Do(func() {
		if err = m.unmount(); err != nil {
			err = fmt.Errorf("unmount %s: %w", m.dir, err)
		}
		err = errors.Join(err, m.exposure.CloseWithError(cmp.Or(err, outcome)))
		<-m.done
	})
	return err
}
