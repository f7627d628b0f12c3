package sandbox

import (
	"cmp"
	"context"
	"os"
	"sync"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/mount"
)

// Job is whose work a mount serves.
type Job struct {
	Host             *host.Host
	Workspace, Actor string
	Caption          string // for its checkpoint
	ReadOnly         bool
}

// Lend mounts a workspace for as long as use runs, as one checkpoint and one audit entry. Use's context ends if the
// mount does. Its error is Lend's, unless the work could not be committed.
func (s *Sandbox) Lend(ctx context.Context, j Job, use func(ctx context.Context, dir string) error) (err error) {
	w, err := j.Host.Workspace(j.Workspace)
	if err != nil {
		return err
	}
	remove, err := makePoints(j.Host, w, s.config.Binds)
	defer func() { err = cmp.Or(remove(), err) }()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "cairn-exec-")
	if err != nil {
		return err
	}
	defer os.Remove(dir) //nolint:errcheck // RunIn has usually done so
	m, err := mount.New(ctx, j.Host, j.Workspace, dir, &mount.Options{ReadOnly: j.ReadOnly, Actor: j.Actor, Job: "exec " + j.Caption})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		if <-m.Done(); m.Err() != nil { // an unmount is only the sandbox's end
			cancel(m.Err())
		}
	}()
	err = use(ctx, m.Dir())
	return cmp.Or(m.CloseWithError(err), err)
}

// RunIn runs a command on the mount that was lent at dir, and returns once all that it started has ended. A status
// other than 0, which for a signal is 128 and its number, is a [*wasi.ExitError].
//
// Once the sandbox has the mount, the host's is taken away. So it ends with the sandbox, whoever is killed.
func (s *Sandbox) RunIn(ctx context.Context, dir string, c Command) error {
	c.entered = sync.OnceFunc(func() {
		s.detach(dir)
		_ = os.Remove(dir) // whatever fails here, Lend tries again
	})
	defer c.entered()
	return s.run(ctx, dir, c)
}

// Run is Lend and RunIn, in one process.
func (s *Sandbox) Run(ctx context.Context, j Job, c Command) error {
	j.ReadOnly = c.ReadOnly
	return s.Lend(ctx, j, func(ctx context.Context, dir string) error { return s.RunIn(ctx, dir, c) })
}
