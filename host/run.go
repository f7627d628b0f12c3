package host

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi"
)

// Run runs a job with the workspace as its "/", as [wasi.Runner.Run] describes, and with TMPDIR in its
// scratch space unless the job sets it. Like a [View], it is under the policy and in the audit log. However the
// job ends, what it wrote is then committed, as a checkpoint; if that fails, that is the error.
func (w *Workspace) Run(ctx context.Context, job wasi.Job) error {
	return w.View(ctx, jobAction(job), func(ctx context.Context, v *View) error {
		run := func(files *vfs.Files) error { return v.run(ctx, v.wrap(v.guard, files), job) }
		if job.ReadOnly { // so it runs on a full disk too
			err := run(w.Files)
			return cmp.Or(w.Sync(), err)
		}
		return w.Record(caption(job), run)
	})
}

// RunAtomic is Run on a private copy, which lands only if the job exits with 0, and cannot write to live routes.
// If its changes conflict with another writer's, they are kept as a snapshot, which a [*vfs.ConflictError] names,
// within the limit that [vfs.Workspace.Try] gives.
func (w *Workspace) RunAtomic(ctx context.Context, job wasi.Job) error {
	return w.View(ctx, jobAction(job), func(ctx context.Context, v *View) error {
		err := v.vetted(ctx, false, func(w *vfs.Workspace) error {
			return w.Try(ctx, caption(job), func(files *vfs.Files) error { return v.run(ctx, v.wrap(v.still(), files), job) })
		})
		return v.censorConflicts(err)
	})
}

// AdmitJob is [wasi.Runner.Admit] for the Host's jobs. It is for work that runs some other way, as in an agent's
// own Shell, and should count as one of them.
func (h *Host) AdmitJob(ctx context.Context, timeout time.Duration) (leave func(), err error) {
	return h.runner.Admit(ctx, timeout)
}

func (v *View) run(ctx context.Context, files *vfs.Files, job wasi.Job) error {
	job.Env = append([]string{"TMPDIR=" + vfs.ScratchDir + "/tmp"}, job.Env...)
	v.call.pending()
	defer v.call.pending()
	return v.w.host.runner.Run(ctx, files.Unwrap(), job)
}

// jobAction leaves out the arguments, which may be contents.
func jobAction(job wasi.Job) string {
	if job.Shell {
		return "sh"
	}
	return "run " + cmp.Or(job.Tool, job.Name, "a module")
}

func caption(job wasi.Job) string {
	args := job.Args
	for job.Shell && len(args) > 0 && (args[0] == "-c" || args[0] == "--") {
		args = args[1:]
	}
	return strings.Join(append([]string{jobAction(job)}, args...), " ")
}
