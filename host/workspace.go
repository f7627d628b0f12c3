package host

import (
	"cmp"
	"context"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

// Workspace is a [vfs.Workspace] that can also run jobs and plans, and exchange files with the host.
type Workspace struct {
	*vfs.Workspace
	host  *Host
	actor string
}

// As returns the same workspace for a writer of that name: see [vfs.Workspace.As].
func (w *Workspace) As(actor string) *Workspace {
	return &Workspace{w.Workspace.As(actor), w.host, actor}
}

// Origin returns the absolute path of the directory or the archive that the workspace came from, or "".
func (w *Workspace) Origin() string {
	s, _ := parseSettings(w.Settings())
	return cmp.Or(w.Source().Dir, string(s.Archive))
}

// ForkOptions are what a fork does not inherit: each that is zero is its parent's, but for the TTL.
type ForkOptions struct {
	vfs.Limits
	Policy string
}

// Fork makes a new workspace from a snapshot, or from the files as they are now if snapshot is "", as
// [vfs.Workspace.Fork] describes. It has no actor until [Workspace.As] gives it one. Opts may be nil.
func (w *Workspace) Fork(snapshot, name string, opts *ForkOptions) (*Workspace, error) {
	opts = cmp.Or(opts, &ForkOptions{})
	setup := &vfs.CreateOptions{Limits: opts.Limits}
	if opts.Policy != "" {
		s, err := parseSettings(w.Settings())
		if err == nil {
			setup.Settings, err = s.withPolicy(opts.Policy, w.Source().Dir)
		}
		if err != nil {
			return nil, err
		}
	}
	return w.host.wrap(w.Workspace.Fork(snapshot, name, setup))
}

// SetTTL durably replaces the TTL, and starts it afresh. Zero is none.
func (w *Workspace) SetTTL(ttl time.Duration) error {
	_, err := w.host.wrap(w.Workspace, w.Workspace.SetTTL(ttl))
	return err
}

// Merge lands the changes of "WORKSPACE" or "WORKSPACE@SNAPSHOT", as [vfs.Workspace.Merge] describes.
func (w *Workspace) Merge(ctx context.Context, ref string, settle vfs.Settle) (settled []vfs.Conflict, err error) {
	from, snapshot, err := w.host.openRef(ref)
	if err != nil {
		return nil, err
	}
	return w.Workspace.Merge(ctx, from, snapshot, settle)
}

// Apply writes changes to the directory that the workspace came from: see [source.Apply].
func (w *Workspace) Apply(ctx context.Context, snapshot string, opts *source.ApplyOptions) (source.Applied, error) {
	return source.Apply(ctx, w.Workspace, snapshot, opts)
}

// Revert takes back the latest Apply: see [source.Revert].
func (w *Workspace) Revert(ctx context.Context, opts *source.ApplyOptions) (source.Applied, error) {
	return source.Revert(ctx, w.Workspace, opts)
}

// Refresh brings in what has changed in that directory: see [source.Refresh].
func (w *Workspace) Refresh(ctx context.Context, settle vfs.Settle, opts *source.Options) (settled []vfs.Conflict, err error) {
	return source.Refresh(ctx, w.Workspace, settle, opts)
}
