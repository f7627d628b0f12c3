// Package native runs the host's own programs in a workspace, under bubblewrap, on a FUSE mount. It needs Linux.
// [New] makes a [Runner], which runs commands, or can be an agent's shell. docs/exec.md says what a program can and cannot reach.
//
// It starts this executable again within each sandbox, with no environment. Main does not run there.
package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/internal/sandbox"
	"github.com/cairn/cairn/wasi"
)

// maxWait is how long a command queues behind others.
const maxWait = time.Minute

// Options say what commands are granted. A nil *Options grants only the system's directories.
type Options struct {
	// Binds are what it sees of the host's files, besides those.
	Binds []Bind
	// Env is variables, as KEY=value, besides or in place of PATH, HOME, PWD, USER and LANG.
	Env []string
	// Net shares the host's network, with its loopback.
	Net bool
	// SearchPath is the host's PATH. Bubblewrap is looked for in it, and its directories that a sandbox has are
	// the PATH there. The default is the usual ones.
	SearchPath string
	// Home is the user's home directory. Like the store, it is hidden where a bind or a system directory holds it.
	Home string
	// Memory is for each process, and is 8 GiB by default. Processes counts threads, is 4,096, and does not bind
	// root. TempSize is for each of /tmp, /dev/shm and HOME, and is 2 GiB. Below 0 is no limit.
	Memory, Processes, TempSize int64
}

// Bind shows a file or directory of the host's at a path, read-only unless Write is set. A Path that is relative is in
// the workspace, one that starts with "~/" is in the sandbox's HOME, and an empty one is the same as on the host.
type Bind struct {
	Host, Path string
	Write      bool
}

// Command is a program to run. A stream that is an [os.File] is given to it as it is, and a nil one is /dev/null.
type Command struct {
	Actor          string        // who its checkpoint and audit entry say did it
	Args           []string      // the program, which is looked for in the sandbox's PATH, and its arguments
	Dir            string        // in the workspace
	ReadOnly       bool          // it may change nothing in the workspace
	Timeout        time.Duration // none, unless above 0
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Runner runs commands, each in a new sandbox. It is safe for concurrent use, and is a Shell for package agent.
// Each counts among its Host's jobs, and queues for up to a minute.
type Runner struct {
	host    *host.Host
	sandbox *sandbox.Sandbox
}

// New returns a Runner for a Host's workspaces. It tries a command, so its error says what the system lacks.
func New(ctx context.Context, h *host.Host, opts *Options) (*Runner, error) {
	s, err := sandbox.New(cmp.Or(opts, &Options{}).config(), h.Dir())
	if err != nil {
		return nil, err
	}
	if err := try(ctx, s.Outside()); err != nil {
		return nil, err
	}
	return &Runner{h, s}, nil
}

func (o *Options) config() sandbox.Config {
	c := sandbox.Config{Env: o.Env, Net: o.Net, SearchPath: o.SearchPath, Home: o.Home, Memory: o.Memory, Processes: o.Processes, TempSize: o.TempSize}
	for _, b := range o.Binds {
		c.Binds = append(c.Binds, sandbox.Bind(b))
	}
	return c
}

func try(ctx context.Context, s *sandbox.Sandbox) error {
	h, err := host.OpenMemory(&host.Options{Upkeep: -1})
	if err != nil {
		return err
	}
	defer h.Close()
	if _, err := h.Create(ctx, "trial", "", nil); err != nil {
		return err
	}
	var said strings.Builder
	err = s.Run(ctx, sandbox.Job{Host: h, Workspace: "trial"}, sandbox.Command{Args: []string{s.Shell(), "-c", ":"}, Timeout: maxWait, Stderr: &said})
	if _, ran := errors.AsType[*wasi.ExitError](err); ran {
		return fmt.Errorf("the shell does not work in the sandbox: %s", cmp.Or(strings.TrimSpace(said.String()), err.Error()))
	}
	return err
}

// Run runs a command with a workspace as its working directory, and returns once all that it started has ended. As with
// [host.Workspace.Run], it is under the policy and in the audit log, what it wrote is one checkpoint however it ends, and
// the error may be a [*wasi.ExitError] or wrap [wasi.ErrTimeout] or [wasi.ErrQueueTimeout].
func (r *Runner) Run(ctx context.Context, workspace string, c Command) error {
	return r.run(ctx, workspace, strings.Join(c.Args, " "), c)
}

// RunScript is Run for a script, in bash or where there is none in sh.
func (r *Runner) RunScript(ctx context.Context, s agent.Script) error {
	return r.run(ctx, s.Workspace, s.Text, Command{
		Actor: s.Actor, Args: []string{r.sandbox.Shell(), "-c", "--", s.Text}, Timeout: s.Timeout, Stdout: s.Output, Stderr: s.Output,
	})
}

// Describe tells a model what RunScript does.
func (r *Runner) Describe() string { return r.sandbox.Describe() }

// Root returns where a command sees its workspace.
func (r *Runner) Root() string { return sandbox.Workspace }

func (r *Runner) run(ctx context.Context, workspace, caption string, c Command) error {
	leave, err := r.host.AdmitJob(ctx, maxWait)
	if err != nil {
		return err
	}
	defer leave()
	return r.sandbox.Run(ctx, sandbox.Job{Host: r.host, Workspace: workspace, Actor: c.Actor, Caption: caption}, sandbox.Command{
		Args: c.Args, Dir: c.Dir, ReadOnly: c.ReadOnly, Timeout: c.Timeout, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr,
	})
}
