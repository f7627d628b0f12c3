// Package agent has the tools that a model calls to work in a workspace. MCP, HTTP and "cairn call" serve them
// unchanged, and a program can hand them to a model itself: make an [Agent] with [New], give the model its
// [Agent.Tools], and pass what it asks for to [Agent.Call]. docs/agents.md describes each tool.
//
// A call is made through a [host.View], so it is under the workspace's policy and in its audit log.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/inner"
	"github.com/cairn/cairn/vfs/search"
)

// Limits on a call.
const (
	// MaxArguments is how many bytes of JSON a call's arguments may be.
	MaxArguments = 16 << 20

	defaultResult = 32 << 10
	minResult     = 2 << 10
	maxResult     = 4 << 20
	timeLimit     = 2 * time.Minute
)

// Options choose an Agent's tools, and say how its calls are recorded. A nil *Options gives the defaults.
type Options struct {
	// Actor is who checkpoints and the audit log say made a change. Undo takes back only that actor's.
	// The default is "agent".
	Actor string
	// Tools names those to serve. The default, which the name "default" also stands for, is all but apply.
	Tools []string
	// ReadOnly leaves out those that change anything.
	ReadOnly bool
	// NoJobs leaves out execute.
	NoJobs bool
	// Shell, unless nil, runs the scripts of execute in place of the built-in shell.
	Shell Shell
	// AdmitJob, unless nil, is called before execute runs a script, and leave after.
	AdmitJob func(context.Context) (leave func(), err error)
	// MaxResult bounds a result's text: 32 KiB by default, and from 2 KiB to 4 MiB.
	MaxResult int
	// Guide is a file in the workspace, whose text is the Instructions.
	Guide string
	// Embedder, unless nil, lets search rank by meaning too. It is sent queries, and text that the agent could read.
	Embedder search.Embedder
	// Ready, unless nil, is called before each call, to wait until the workspace has been made.
	Ready func(context.Context) error
	// Door, unless empty, makes each call an audit entry of its own that says it came that way. Otherwise it is a
	// part of any that its context has from [host.Host.Begin].
	Door string
	// RequestID, unless empty, is the ID of those entries.
	RequestID string
}

// Agent is a set of tools for one workspace. It costs little to make, and is safe for concurrent use.
type Agent struct {
	host      *host.Host
	workspace string
	opts      Options
	tools     []*definition
}

// Result is what a call gives a model.
type Result struct {
	Text  string
	Data  any    // the same facts, as the tool's Output describes them; nil after an error
	Image *Image // nil unless an image was read
	Err   error  // what Text says went wrong, or nil
}

// Image is a picture for a model to see.
type Image struct {
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data"`
}

// New returns the tools for a workspace, which need not exist yet.
func New(h *host.Host, workspace string, opts *Options) (*Agent, error) {
	a := &Agent{host: h, workspace: workspace, opts: *cmp.Or(opts, &Options{})}
	a.opts.Actor, a.opts.MaxResult = cmp.Or(a.opts.Actor, "agent"), cmp.Or(a.opts.MaxResult, defaultResult)
	if a.opts.MaxResult < minResult || a.opts.MaxResult > maxResult {
		return nil, invalid("a result's limit may be from %d KiB to %d MiB", minResult>>10, maxResult>>20)
	}
	names := a.opts.Tools
	for _, name := range names {
		if name != "default" && find(definitions, name) == nil {
			return nil, invalid("there is no tool %.60q; there are: %s", name, list(definitions))
		}
	}
	for _, d := range definitions {
		byDefault := !d.optIn && (len(names) == 0 || slices.Contains(names, "default"))
		if (byDefault || slices.Contains(names, d.Name)) && (d.ReadOnly || !a.opts.ReadOnly) && (d.Name != execute || !a.opts.NoJobs) {
			a.tools = append(a.tools, d.inShell(a.opts.Shell))
		}
	}
	return a, nil
}

func find(tools []*definition, name string) *definition {
	if i := slices.IndexFunc(tools, func(d *definition) bool { return d.Name == name }); i >= 0 {
		return tools[i]
	}
	return nil
}

func list(tools []*definition) string {
	var names []string
	for _, d := range tools {
		names = append(names, d.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// Tools describes every tool that an Agent can serve.
func Tools() []Tool { return describeAll(definitions) }

// Tools describes the tools that a serves, for a model to choose from.
func (a *Agent) Tools() []Tool { return describeAll(a.tools) }

func describeAll(definitions []*definition) []Tool {
	tools := []Tool{}
	for _, d := range definitions {
		tools = append(tools, d.describe())
	}
	return tools
}

// A call is one use of a tool.
type call struct {
	*host.View
	innerView
	ctx       context.Context
	workspace *host.Workspace
	actor     string
	budget    int    // bytes of text
	notes     string // lines that go before the result
	image     *Image
	admitJob  func(context.Context) (leave func(), err error) // may be nil
	shell     Shell                                           // may be nil
	embedder  search.Embedder
}

type innerView = inner.View

// Call runs a tool with arguments in JSON, for up to two minutes or execute's timeout. Its changes are durable when it returns.
func (a *Agent) Call(ctx context.Context, tool string, arguments json.RawMessage) (result Result) {
	action := "an unknown tool" // whose name could be anything
	if find(definitions, tool) != nil {
		action = tool
	}
	c := &call{budget: a.opts.MaxResult, admitJob: a.opts.AdmitJob, shell: a.opts.Shell, actor: a.opts.Actor, embedder: a.opts.Embedder}
	explained := ""
	err := a.view(ctx, action, c, func() (err error) {
		defer func() {
			if err != nil { // while it can still look for what was meant
				explained = c.explain(err)
			}
		}()
		d := find(a.tools, tool)
		if d == nil && action == tool {
			return inner.Errorf(fs.ErrPermission, "%s is not served here; these are: %s", tool, list(a.tools))
		} else if d == nil {
			return invalid("there is no tool %.60q; there are: %s", tool, list(a.tools))
		}
		result, err = d.run(c, arguments)
		return err
	})
	if err != nil {
		result = Result{Text: clip("Error: "+cmp.Or(explained, err.Error()), c.budget-len(c.notes)), Err: err}
	}
	result.Text = c.notes + result.Text
	return result
}

// view fills in c for as long as fn runs.
func (a *Agent) view(ctx context.Context, action string, c *call, fn func() error) (err error) {
	if a.opts.Door != "" {
		var end func(error)
		ctx, end = a.host.Begin(ctx, host.Call{ID: a.opts.RequestID, Workspace: a.workspace, Actor: a.opts.Actor, Door: a.opts.Door, Action: action})
		defer func() { end(err) }()
	}
	if a.opts.Ready != nil {
		if err := a.opts.Ready(ctx); err != nil {
			return err
		}
	}
	w, err := a.host.Workspace(a.workspace)
	if err != nil {
		return err
	}
	if action != execute { // a job has limits of its own
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("%w: a call may take %v; ask for less", context.DeadlineExceeded, timeLimit))
		defer cancel()
	}
	c.workspace = w.As(a.opts.Actor)
	return c.workspace.View(ctx, action, func(ctx context.Context, v *host.View) (err error) {
		defer func() {
			if p := recover(); p != nil { // the process has other agents' work in it
				err = fmt.Errorf("a bug in cairn: %v", p)
			}
		}()
		c.ctx, c.View, c.innerView = ctx, v, inner.ViewOf(v)
		return fn()
	})
}

func invalid(format string, args ...any) error {
	return inner.Errorf(fs.ErrInvalid, format, args...)
}
