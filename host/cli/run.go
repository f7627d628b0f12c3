package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi"
)

func runVerb(inv *invocation) *cobra.Command {
	r := newJobRun(inv)
	cmd := inv.verb("run WS MODULE [-- ARG...]", "Run a .wasm file or a tool, with the workspace as its /", func(args []string) error {
		r.job.Name, r.job.Args = strings.TrimSuffix(filepath.Base(args[1]), ".wasm"), args[2:]
		return r.run(args[0], "run "+r.job.Name, "run "+args[1], func() error { return inv.findModule(&r.job, args[1]) })
	})
	r.addFlags(cmd)
	cmd.Example = "  cairn run task-1 ./fmt.wasm --timeout 30s -- -w src\n  cairn run task-1 python -- report.py"
	return cmd
}

// A jobRun is what run and sh share.
type jobRun struct {
	inv    *invocation
	job    wasi.Job
	atomic bool
}

func newJobRun(inv *invocation) *jobRun {
	return &jobRun{inv: inv, job: wasi.Job{Stdin: inv.stdin, Stdout: inv.stdout, Stderr: inv.stderr}}
}

func (r *jobRun) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&r.job.Env, "env", nil, "give it the variable `KEY=VALUE`; may be repeated")
	flags.StringVar(&r.job.Dir, "cwd", "", "start it in the workspace's directory `PATH`")
	flags.BoolVar(&r.job.ReadOnly, "read-only", false, "let it change nothing but scratch space")
	flags.BoolVar(&r.atomic, "atomic", false, "hide its changes until it ends, and keep them only if it exits with 0")
	limitFlags(cmd, &r.job.Limits, true)
}

// run takes the job's name for the audit log and for a message. Complete is called within the audit entry.
func (r *jobRun) run(workspace, action, name string, complete func() error) error {
	inv := r.inv
	w, err := inv.workspace(workspace)
	if err != nil {
		return err
	}
	r.job.Dir = inside(r.job.Dir)
	ctx, end := inv.begin(w, "cli", action)
	if err = complete(); err == nil && r.atomic {
		err = w.RunAtomic(ctx, r.job)
	} else if err == nil {
		err = w.Run(ctx, r.job)
	}
	end(err)
	if e, ok := errors.AsType[*vfs.ConflictError](err); ok {
		kept := w.Name() + "@" + e.Snapshot
		return exit{statusConflict, fmt.Errorf(`the job ended well, but its changes met another writer's: %w; they are kept as %s, which "cairn merge %[2]s %s" brings in`, e, kept, w.Name())}
	}
	return jobExit(name, err)
}

// findModule gives a job the tool of that name if there is one, and otherwise the host's file.
func (inv *invocation) findModule(job *wasi.Job, name string) (err error) {
	_, toolErr := inv.opened.Tool(name)
	if !errors.Is(toolErr, fs.ErrNotExist) {
		job.Tool = name
		return toolErr
	}
	job.Module, err = inv.readModule(name, job.ModuleSize)
	if errors.Is(err, fs.ErrNotExist) && filepath.Base(name) == name && !strings.HasSuffix(name, ".wasm") {
		return hinted{errors.New("no such tool or file"), `"cairn tool list" shows the tools`}
	}
	return err
}

// readModule reads no more than is needed to tell that a file is over the limit.
func (inv *invocation) readModule(name string, limit int64) (code []byte, err error) {
	defer func() {
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			err = cmp.Or(context.Cause(inv.ctx), e.Err)
		}
	}()
	path, err := inv.hostPath(name)
	if err != nil {
		return nil, err
	}
	// It may be a pipe or a terminal, which must be let go of when the command ends.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	defer context.AfterFunc(inv.ctx, func() { _ = f.Close() })()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if limit < 0 || limit > math.MaxInt32 {
		limit = math.MaxInt32
	}
	if info.Size() <= limit {
		buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		if n, err := buf.ReadFrom(io.LimitReader(f, limit+1)); n <= limit {
			return buf.Bytes(), err
		}
	}
	return nil, fmt.Errorf("%w: the limit is %s", wasi.ErrModuleSize, humanize.IBytes(uint64(limit)))
}

func jobExit(name string, err error) error {
	if err == nil {
		return nil
	}
	if exited, ok := errors.AsType[*wasi.ExitError](err); ok {
		return exit{status: cmp.Or(exited.Status&0xff, 1)} // 256 must not pass for success
	}
	status, err := explainJob(err)
	return exit{status, fmt.Errorf("%s: %w", name, err)}
}
