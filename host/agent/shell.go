package agent

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/wasi"
)

// Shell is another way to run the scripts of execute. Package host/native has one.
type Shell interface {
	// Describe returns the start of the tool's description: what runs a script, and what that can reach.
	Describe() string
	// Root returns the path at which a script sees the workspace. The other tools take paths under it for their own.
	Root() string
	// RunScript has the contract and the errors of host.Workspace.Run, and ends with ctx.
	RunScript(ctx context.Context, script Script) error
}

// Script is one call of execute.
type Script struct {
	Workspace, Actor string
	Text             string
	Timeout          time.Duration
	Output           io.Writer // for both streams
}

// inShell returns d as it is when scripts run in shell, which may be nil.
func (d *definition) inShell(shell Shell) *definition {
	if d.Name != execute || shell == nil {
		return d
	}
	other := *d
	other.describe = func() Tool {
		t := d.describe()
		t.Description = shell.Describe() + " Undo takes back all that a call did in the workspace."
		t.OpenWorld = true // it may have been granted the network, or the host's files
		return t
	}
	return &other
}

func (c *call) runScript(script string, timeout time.Duration, output io.Writer) error {
	if c.shell == nil {
		return c.workspace.Run(c.ctx, wasi.Job{
			Shell: true, Args: []string{"-c", "--", script}, Stdout: output, Stderr: output,
			Limits: wasi.Limits{Timeout: timeout, QueueTimeout: maxWait, Output: maxPrinted},
		})
	}
	ctx, stop := context.WithCancelCause(c.ctx)
	defer stop(nil)
	return c.shell.RunScript(ctx, Script{Workspace: c.workspace.Name(), Actor: c.actor, Text: script, Timeout: timeout, Output: &metered{Writer: output, stop: stop}})
}

// metered stops a script that has printed too much.
type metered struct {
	io.Writer
	stop    context.CancelCauseFunc
	printed atomic.Int64
}

func (m *metered) Write(p []byte) (int, error) {
	if m.printed.Add(int64(len(p))) > maxPrinted {
		m.stop(fmt.Errorf("%w: the limit is %d MiB", wasi.ErrOutput, maxPrinted>>20))
	}
	return m.Writer.Write(p)
}
