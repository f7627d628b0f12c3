package cli

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host/internal/sandbox"
	"github.com/cairn/cairn/wasi"
)

// An execRun is one run of the verb. The program is the client's child, so that it has the client's terminal.
// What a store process runs of the verb is only the mount: it prints the directory, and reads how the program ended.
type execRun struct {
	*invocation
	grants  grants
	command sandbox.Command
	sandbox *sandbox.Sandbox
}

// An ending is how a program ended, as a client tells it.
type ending struct {
	Status int
	Error  string // empty if the status is the program's own
}

func execVerb(inv *invocation) *cobra.Command {
	r := &execRun{invocation: inv}
	cmd := inv.verb("exec WS COMMAND [-- ARG...]", "Run a native program in a sandbox, with the workspace as its working directory", func(args []string) error {
		r.command.Args = args[1:]
		return r.run(args[0])
	})
	cmd.Use = "exec WS [flags] -- COMMAND [ARG...]"
	cmd.Long = cmd.Short + `.

It sees the workspace at ` + sandbox.Workspace + `, the system's directories read-only, and an empty /tmp and HOME. It has nothing else
of the host's files, environment or network, unless a flag grants that. It needs Linux, bubblewrap and FUSE.
A bind's PATH is in the workspace if it is relative, in HOME if it starts with ~/, and is HOST if it is left out.`
	flags := cmd.Flags()
	flags.StringVar(&r.command.Dir, "cwd", "", "start it in the workspace's directory `PATH`")
	flags.BoolVar(&r.command.ReadOnly, "read-only", false, "let it change nothing in the workspace")
	flags.Var(limit{(*int64)(&r.command.Timeout), durations}, "timeout", "stop it after this long; 0 is no limit")
	r.grants.addFlags(cmd, "")
	cmd.Example = "  cairn exec task-1 -- go test ./...\n  cairn exec task-1 --ro-bind ~/project/node_modules:node_modules -- npm test\n  cairn exec task-1 -- bash"
	return cmd
}

func (r *execRun) run(workspace string) error {
	config, err := r.grants.config(r.invocation)
	if err != nil {
		return err
	}
	store, err := r.storePath()
	if err != nil {
		return err
	}
	if r.stdinIsTerminal || r.stdoutIsTerminal || r.stderrIsTerminal {
		config.Env = slices.Concat(r.passOn([]string{"TERM", "COLORTERM", "NO_COLOR"}), config.Env)
	}
	if r.sandbox, err = sandbox.New(*config, store); err != nil {
		return err
	}
	r.command.Stdin, r.command.Stdout, r.command.Stderr, r.command.Terminal = unwatched(r.stdin), r.stdout, r.stderr, true
	use := r.ask
	if r.client == nil {
		use = r.runIn
		defer r.answer()()
	}
	w, err := r.workspace(workspace)
	if err != nil {
		return err
	}
	ctx, end := r.begin(w, "cli", "exec")
	err = r.sandbox.Lend(ctx, sandbox.Job{
		Host: r.opened, Workspace: w.Name(), Actor: r.actorName(), Caption: strings.Join(r.command.Args, " "), ReadOnly: r.command.ReadOnly,
	}, use)
	end(err)
	return r.exit(err)
}

func (r *execRun) exit(err error) error {
	if _, told := errors.AsType[exit](err); told {
		return err
	}
	return jobExit("exec "+r.command.Args[0], err)
}

func (r *execRun) runIn(ctx context.Context, dir string) error {
	signals, restore := divertSignals(r.ctx)
	defer restore()
	r.command.Signals = signals
	return r.sandbox.RunIn(ctx, dir, r.command)
}

// ask has the client run the program.
func (r *execRun) ask(ctx context.Context, dir string) error {
	if err := gob.NewEncoder(r.stdout).Encode(dir); err != nil {
		return err
	}
	var e ending
	told := make(chan error, 1)
	go func() { told <- gob.NewDecoder(r.stdin).Decode(&e) }()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-told:
		switch {
		case err != nil || e.Status == 0:
			return cmp.Or(context.Cause(ctx), err)
		case e.Error != "":
			return exit{e.Status, errors.New(e.Error)}
		}
		return &wasi.ExitError{Status: e.Status}
	}
}

// answer puts itself in place of the streams that a store process would be lent, and runs the program if that asks.
// What it returns kills the program, if the store process has gone first.
func (r *execRun) answer() (stop func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	asked, asking := io.Pipe()
	answered, answering := io.Pipe()
	r.stdin, r.stdout = answered, asking
	done := make(chan struct{})
	go func() {
		defer close(done)
		var dir string
		err := gob.NewDecoder(asked).Decode(&dir)
		if _ = asked.Close(); err == nil {
			e, _ := errors.AsType[exit](r.exit(r.runIn(ctx, dir)))
			end := ending{Status: e.status}
			if e.cause != nil {
				end.Error = e.cause.Error()
			}
			err = gob.NewEncoder(answering).Encode(end)
		}
		answering.CloseWithError(err)
	}()
	return func() {
		cancel()
		_, _ = asking.Close(), answered.Close()
		<-done
	}
}
