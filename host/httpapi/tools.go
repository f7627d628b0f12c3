package httpapi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/httpapi/internal/param"
	"github.com/cairn/cairn/host/internal/mcpserver"
)

type toolList struct {
	Tools []any `json:"tools" nullable:"false"`
}

type toolResult struct {
	Text    string       `json:"text" doc:"What to give the model"`
	Data    any          `json:"data,omitempty" doc:"The same facts, as the tool's output schema describes them"`
	Image   *agent.Image `json:"image,omitempty"`
	IsError bool         `json:"is_error"`
	Status  int          `json:"error_status,omitempty" doc:"The HTTP status that the error is like: 404 for a missing file, 403 for a refusal"`
}

type callInput struct {
	param.Workspace
	Tool      string `path:"tool"`
	MaxResult int    `query:"max_result" doc:"Bytes of text: 32 KiB by default, and from 2 KiB to 4 MiB"`
}

func (s *Server) addTools() {
	addJSON(s, operation{id: "list-tools", route: "GET /v1/tools", right: host.RightRead, summary: "The token's tools, as a function-calling API takes them"}, listTools)
	addJSON(s, operation{id: "call-tool", route: "POST " + inWorkspace + "/tools/{tool}", right: host.RightRead, takes: "application/json", readsOnly: true,
		summary: "Call a tool, with its arguments as the body; its own error is a result, and not a failed request"}, callTool)
	for _, op := range []operation{{id: "mcp", route: "POST", takes: "application/json"}, {id: "mcp-listen", route: "GET"}, {id: "mcp-end", route: "DELETE"}} {
		op.route, op.right, op.readsOnly, op.summary = op.route+" "+inWorkspace+"/mcp", host.RightRead, true, "MCP, on streamable HTTP"
		addRaw(s, op, serveMCP)
	}
}

var toolNames = sync.OnceValue(func() (names []string) {
	for _, t := range agent.Tools() {
		names = append(names, t.Name)
	}
	return names
})

// knownTool keeps what a client has made up out of the metrics and the audit log.
func knownTool(name string) string {
	if slices.Contains(toolNames(), name) {
		return name
	}
	return ""
}

func (r *request) agent(opts agent.Options) (*agent.Agent, error) {
	o := &r.server.opts
	opts.Tools, opts.Guide, opts.ReadOnly = o.Tools, o.Guide, o.ReadOnly || !r.token.Can(host.RightWrite)
	opts.NoJobs, opts.Embedder, opts.Shell = !r.token.Can(host.RightRun), o.Embedder, o.Shell
	jobs := &r.meter.jobs
	opts.AdmitJob = func(context.Context) (func(), error) { return jobs.take() }
	return agent.New(r.server.host, r.workspace, &opts)
}

func listTools(r *request, in *struct {
	Format string `query:"format" enum:"mcp,openai,openai-responses,anthropic,gemini" default:"mcp"`
}) (toolList, error) {
	a, err := r.agent(agent.Options{})
	if err != nil {
		return toolList{}, err
	}
	type object = map[string]any
	out := []any{}
	for _, t := range a.Tools() {
		out = append(out, object{
			"mcp":              mcpserver.Describe(t),
			"openai":           object{"type": "function", "function": object{"name": t.Name, "description": t.Description, "parameters": t.Input}},
			"openai-responses": object{"type": "function", "name": t.Name, "description": t.Description, "parameters": t.Input, "strict": false},
			"anthropic":        object{"name": t.Name, "description": t.Description, "input_schema": t.Input},
			"gemini":           object{"name": t.Name, "description": t.Description, "parametersJsonSchema": t.Input},
		}[in.Format])
	}
	if in.Format == "gemini" {
		out = []any{object{"functionDeclarations": out}}
	}
	return toolList{out}, nil
}

func callTool(r *request, in *callInput) (out toolResult, err error) {
	if _, err := r.open(); err != nil {
		return out, err
	}
	a, err := r.agent(agent.Options{Actor: r.actor(), MaxResult: in.MaxResult})
	if err != nil {
		return out, err
	}
	arguments, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, agent.MaxArguments))
	if err != nil {
		return out, err
	}
	result := a.Call(r.Context(), in.Tool, json.RawMessage(arguments))
	r.server.metrics.called(in.Tool, result.Err)
	out = toolResult{Text: result.Text, Data: result.Data, Image: result.Image, IsError: result.Err != nil}
	if r.err = result.Err; out.IsError {
		out.Status = statusOf(result.Err)
	}
	return out, nil
}

func serveMCP(r *request, _ *param.Workspace) error {
	if _, err := r.open(); err != nil {
		return err
	}
	actor := r.actor()
	if session := r.Header.Get("Mcp-Session-Id"); len(session) > 8 && r.Header.Get("Cairn-Actor") == "" {
		actor += "/" + session[:8]
	}
	a, err := r.agent(agent.Options{Actor: actor, Door: "mcp", RequestID: r.id})
	if err == nil {
		r.server.mcp.Serve(r.w, r.Request, mcpserver.Caller{Agent: a, Owner: r.token.ID, Scope: r.workspace})
	}
	return err
}
