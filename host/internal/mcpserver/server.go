// Package mcpserver answers the Model Context Protocol's requests with an agent's tools. Package host/mcp gives it a
// pair of streams, and host/httpapi serves its Handler.
package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/host/agent"
)

// MaxMessage has room for the largest arguments, and what goes around them.
const MaxMessage = agent.MaxArguments + 64<<10

// Options may be nil.
type Options struct {
	// Version is what the server says its own is.
	Version string
	// Instructions, unless nil, stands in for the agent's. It must not wait for anything.
	Instructions func(context.Context) string
	// Called, unless nil, is told how each tool call went.
	Called func(tool string, err error)
}

// New returns a server for one agent, whose requests end with ctx.
func New(ctx context.Context, a *agent.Agent, opts *Options) *sdk.Server {
	server := newServer(opts, func(sdk.Request) *agent.Agent { return a })
	server.AddReceivingMiddleware(endingWith(func(sdk.Request) context.Context { return ctx }))
	return server
}

// endingWith cancels a request when another context ends, which the library does not.
func endingWith(outer func(sdk.Request) context.Context) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, r sdk.Request) (sdk.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(outer(r), cancel)()
			return next(ctx, method, r)
		}
	}
}

// newServer has every tool, and asks agentOf which of them a request may see and call.
func newServer(opts *Options, agentOf func(sdk.Request) *agent.Agent) *sdk.Server {
	o := *cmp.Or(opts, &Options{})
	server := sdk.NewServer(&sdk.Implementation{Name: "cairn", Version: cmp.Or(o.Version, "devel")}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	var known []string
	for _, t := range agent.Tools() {
		known = append(known, t.Name)
		server.AddTool(Describe(t), func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			growStack()
			result := agentOf(r).Call(ctx, t.Name, r.Params.Arguments)
			if o.Called != nil {
				o.Called(t.Name, result.Err)
			}
			return convert(result), nil
		})
	}
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, r sdk.Request) (sdk.Result, error) {
			a := agentOf(r)
			if a == nil {
				return nil, errors.New("the request has no token")
			}
			if call, ok := r.(*sdk.CallToolRequest); ok && call.Params != nil && !slices.Contains(known, call.Params.Name) {
				a.Call(ctx, call.Params.Name, nil) // for the audit log; the answer is the protocol's own error
			}
			result, err := next(ctx, method, r)
			if err != nil {
				return result, err
			}
			switch result := result.(type) {
			case *sdk.CallToolResult:
				return flatten(result), nil
			case *sdk.InitializeResult:
				result.Instructions = o.instructions(ctx, a)
			case *sdk.DiscoverResult:
				result.Instructions = o.instructions(ctx, a)
			case *sdk.ListToolsResult:
				result.Tools = []*sdk.Tool{}
				for _, t := range a.Tools() {
					result.Tools = append(result.Tools, Describe(t))
				}
			}
			return result, nil
		}
	})
	return server
}

func (o *Options) instructions(ctx context.Context, a *agent.Agent) string {
	if o.Instructions != nil {
		return o.Instructions(ctx)
	}
	text, _ := a.Instructions(ctx) // the audit log has a guide that could not be read
	return text
}

// Describe returns a tool as the protocol lists it.
func Describe(t agent.Tool) *sdk.Tool {
	return &sdk.Tool{
		Name: t.Name, Title: t.Title, Description: t.Description, InputSchema: t.Input, OutputSchema: t.Output,
		Annotations: &sdk.ToolAnnotations{
			Title: t.Title, ReadOnlyHint: t.ReadOnly, DestructiveHint: &t.Destructive, IdempotentHint: t.Idempotent || t.ReadOnly, OpenWorldHint: &t.OpenWorld,
		},
	}
}

func convert(r agent.Result) *sdk.CallToolResult {
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: r.Text}}, StructuredContent: r.Data, IsError: r.Err != nil}
	if r.Image != nil {
		result.Content = append(result.Content, &sdk.ImageContent{MIMEType: r.Image.MIMEType, Data: r.Image.Data})
	}
	return result
}

// A flatResult is a tool's, without the methods for JSON that the library's types have. At each of those all of the
// text is scanned again, which is a third of the time of a read.
type flatResult struct {
	sdk.ResultBase
	ResultType        string `json:"resultType"`
	Content           []any  `json:"content"`
	StructuredContent any    `json:"structuredContent,omitempty"`
	IsError           bool   `json:"isError,omitempty"`
}

type flatText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func flatten(r *sdk.CallToolResult) *flatResult {
	flat := &flatResult{ResultType: "complete", StructuredContent: r.StructuredContent, IsError: r.IsError}
	for _, content := range r.Content {
		if text, ok := content.(*sdk.TextContent); ok {
			flat.Content = append(flat.Content, flatText{"text", text.Text})
		} else {
			flat.Content = append(flat.Content, content)
		}
	}
	return flat
}

// growStack is for a request's new goroutine: one step now is cheaper than several from deep in a call.
//
//go:noinline
func growStack() {
	var room [24 << 10]byte
	runtime.KeepAlive(&room)
}
