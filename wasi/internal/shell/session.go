// Package shell runs bash scripts within a worker. mvdan.cc/sh parses them. A subshell is a goroutine with a copy of the
// shell, a command is a function, and every file is the parent's to open: nothing here can name one of the host's.
package shell

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/wasi/internal/shell/commands"
	"github.com/cairn/cairn/wasi/internal/shell/parent"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// Limits that end a job.
const (
	maxDepth     = 1000     // functions, subshells, commands and subscripts within each other
	maxProcesses = 1024     // stages of pipelines and background jobs at once
	maxWords     = 1 << 20  // from one command's expansion, or in an array
	maxValue     = 64 << 20 // bytes in a variable, or in one command's words
)

// A limit is why a script was stopped.
type limit string

func (l limit) Error() string { return string(l) }

const (
	tooDeep         limit = "functions, subshells, scripts or expressions nest more than 1,000 deep"
	tooManyProcs    limit = "more than 1,024 processes run at once"
	tooManyWords    limit = "a command expands to more than 1,048,576 words"
	tooLarge        limit = "a variable or a command's words are over 64 MiB"
	tooManyElements limit = "an array has more than 1,048,576 elements"
)

var builtInCommands = sync.OnceValue(commands.All)

// A session is what all the shells of one job share.
type session struct {
	client    *parent.Client
	whole     context.Context // the job's
	stop      context.CancelCauseFunc
	running   sync.WaitGroup
	processes atomic.Int32
	lastPID   atomic.Int32
	tools     atomic.Pointer[[]string] // nil until asked for
}

// Run runs a job whose arguments are bash's, and waits for what that left in the background. An error is the parent's.
func Run(ctx context.Context, job wire.Job, conn wire.Parent) (wire.Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ss := &session{client: parent.New(conn, stop), whole: ctx, stop: stop}
	ss.lastPID.Store(1000 + rand.Int32N(1<<20)) // so that two jobs' "tmp.$$" differ
	args := wire.Strings(job.Args)
	defaults := []string{"HOME=/", "PATH=" + defaultPath, "USER=" + proc.User, "LANG=C.UTF-8"}
	spec := proc.Spec{
		Ctx: ctx, Name: args[0], Args: args[1:], Env: slices.Concat(defaults, wire.Strings(job.Env)),
		Dir: "/", Umask: 0o022, Files: proc.Standard(ss.client),
	}
	if dir := spec.Getenv("PWD"); dir != "" && dir[0] == '/' {
		spec.Dir = dir
	}
	spec.Files[0].IsNull, spec.Files[0].IsTerminal = !job.HasInput, job.Terminal
	status := ss.invoke(spec)
	ss.running.Wait()

	cause := context.Cause(ctx)
	if met, ok := errors.AsType[limit](cause); ok {
		return wire.Result{Outcome: wire.Exceeded, Cause: string(met)}, ss.client.Err()
	} else if cause != nil {
		return wire.Result{Outcome: wire.Failed, Cause: cause.Error()}, ss.client.Err()
	}
	return wire.Result{Status: int32(status)}, nil
}

// Client implements [proc.System].
func (ss *session) Client() *parent.Client { return ss.client }

// crashed ends the job at a panic that is a bug.
func (ss *session) crashed(value any) { ss.stop(fmt.Errorf("a panic in the shell: %v", value)) }

func (ss *session) toolNames() []string {
	if known := ss.tools.Load(); known != nil {
		return *known
	}
	names, _ := ss.client.Tools() // then there are none to run
	ss.tools.Store(&names)
	return names
}
