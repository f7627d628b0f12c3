package host

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
	"github.com/cairn/cairn/wasi"
)

// Workspace is a [vfs.Workspace] that can also run jobs and plans, and exchange files with the host.
type Workspace struct {
	*vfs.Workspace
	host *Host
}

// As returns the same workspace for a writer of that name: see [vfs.Workspace.As].
func (w *Workspace) As(actor string) *Workspace { return &Workspace{w.Workspace.As(actor), w.host} }

// Fork makes a new workspace from a snapshot, or from the files as they are now if snapshot is "", as
// [vfs.Workspace.Fork] describes. Limits may be nil.
func (w *Workspace) Fork(snapshot, name string, limits *vfs.Limits) (*Workspace, error) {
	return w.host.wrap(w.Workspace.Fork(snapshot, name, limits))
}

// SetTTL durably replaces the TTL, and starts it afresh. Zero is none.
func (w *Workspace) SetTTL(ttl time.Duration) error {
	_, err := w.host.wrap(w.Workspace, w.Workspace.SetTTL(ttl))
	return err
}

// Merge lands the changes of "WORKSPACE" or "WORKSPACE@SNAPSHOT", as [vfs.Workspace.Merge] describes.
func (w *Workspace) Merge(ctx context.Context, ref string, settle vfs.Settle) (settled []vfs.Conflict, err error) {
	name, snapshot, _ := strings.Cut(ref, "@")
	from, err := w.host.workspaces.Open(name)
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

// Run runs a job with the workspace as its "/", as [wasi.Runner.Run] describes, and with TMPDIR in its
// scratch space unless the job sets it. However the job ends, what it wrote is then committed, as a
// checkpoint; if that fails, that is the error.
func (w *Workspace) Run(ctx context.Context, job wasi.Job) error {
	if job.ReadOnly { // so it runs on a full disk too
		defer w.Use()()
		err := w.run(ctx, job)(w.Files)
		return cmp.Or(w.Sync(), err)
	}
	return w.Record(caption(job), w.run(ctx, job))
}

// RunAtomic is Run on a private copy, which lands only if the job exits with 0. If its changes conflict with
// another writer's, they are kept as a snapshot, which a [*vfs.ConflictError] names.
func (w *Workspace) RunAtomic(ctx context.Context, job wasi.Job) error {
	return w.Try(ctx, caption(job), w.run(ctx, job))
}

func (w *Workspace) run(ctx context.Context, job wasi.Job) func(*vfs.Files) error {
	job.Env = append([]string{"TMPDIR=" + vfs.ScratchDir + "/tmp"}, job.Env...)
	return func(files *vfs.Files) error { return w.host.runner.Run(ctx, files.Unwrap(), job) }
}

func caption(job wasi.Job) string {
	return strings.Join(append([]string{"run", cmp.Or(job.Tool, job.Name, "a module")}, job.Args...), " ")
}
