package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/jsonlimit"
)

const inWorkspace = "/v1/workspaces/{workspace}"

// anyToken is what an operation needs if it needs no right.
const anyToken host.Right = ""

// An operation is a route and what it needs. If its path names a workspace, the token must reach that.
type operation struct {
	id, route, summary string
	right              host.Right
	status             int
	takes, gives       string // media types, where they are not JSON
	readsOnly          bool   // it is not a GET, and can be served on a read-only server
}

type answer[T any] struct{ Body T }

func (s *Server) newAPI() {
	config := huma.DefaultConfig("cairn", cmp.Or(s.opts.Version, "devel"))
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Transformers = []huma.Transformer{shortenProblem}
	config.RejectUnknownQueryParameters = true
	config.Info.Description = "Private workspaces for agents. An error is a problem document; 429 comes with Retry-After."
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	s.api = humago.New(s.mux, config)
}

func (s *Server) describe(op operation) huma.Operation {
	method, path, _ := strings.Cut(op.route, " ")
	o := huma.Operation{
		OperationID: op.id, Method: method, Path: path, Summary: op.summary, DefaultStatus: op.status,
		MaxBodyBytes: -1, BodyReadTimeout: -1,
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			r := requestOf(ctx.Context())
			if err := r.authorize(op, ctx); err != nil {
				r.fail(err)
				return
			}
			if strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") { // curl -d says so of anything
				r.Header.Set("Content-Type", "application/json")
			}
			if method == http.MethodPost && op.takes == "" {
				if err := r.checkBody(ctx); err != nil {
					r.fail(err)
					return
				}
			}
			next(ctx)
		}},
	}
	if op.right != anyToken {
		o.Description = fmt.Sprintf("Needs the right `%s`.", op.right)
	}
	if op.gives != "" {
		o.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{op.gives: {}}}}
	}
	return o
}

// checkBody reads the JSON that the library is about to decode, and refuses one that has too much in it.
func (r *request) checkBody(ctx huma.Context) error {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBody))
	if err != nil {
		return err
	}
	if err := jsonlimit.Check(body); err != nil {
		return problem(http.StatusRequestEntityTooLarge, "%v", err)
	}
	original, _ := humago.Unwrap(ctx)
	original.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}

// describeBody comes after registering, or the library would read the body itself.
func (s *Server) describeBody(op operation) {
	if op.takes == "" {
		return
	}
	method, path, _ := strings.Cut(op.route, " ")
	item := s.api.OpenAPI().Paths[path]
	o := map[string]*huma.Operation{http.MethodPut: item.Put, http.MethodPost: item.Post}[method]
	o.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{op.takes: {Schema: &huma.Schema{}}}}
}

// authorize begins the request's audit entry, if it may go on.
func (r *request) authorize(op operation, ctx huma.Context) error {
	r.operation, r.workspace = op.id, ctx.Param("workspace")
	switch {
	case strings.Contains(op.route, inWorkspace) && !r.token.Reaches(r.workspace):
		return r.outOfReach(r.workspace)
	case op.right != anyToken && !r.token.Can(op.right):
		return problem(http.StatusForbidden, "this token lacks the right %q", op.right)
	case r.server.opts.ReadOnly && !op.readsOnly && !strings.HasPrefix(op.route, "GET "):
		return problem(http.StatusForbidden, "this server is read-only")
	}
	if op.id != createID { // which learns its workspace from its body
		r.begin(cmp.Or(knownTool(ctx.Param("tool")), op.id))
	}
	return nil
}

func (r *request) outOfReach(name string) error {
	return problem(http.StatusForbidden, "this token does not reach the workspace %.140q", name)
}

// begin keeps a name that no workspace has from getting a log.
func (r *request) begin(action string) {
	_, missing := r.server.host.Workspace(r.workspace)
	ctx, end := r.server.host.Begin(r.Context(), host.Call{
		ID: r.id, Workspace: r.workspace, Actor: r.actor(), Door: "http", Action: action, Unadmitted: missing != nil && action != createID,
	})
	r.Request, r.end = r.WithContext(ctx), end
}

func (r *request) open() (*host.Workspace, error) {
	w, err := r.server.host.Workspace(r.workspace)
	if err != nil {
		return nil, err
	}
	return w.As(r.actor()), nil
}

func (r *request) view(fn func(*host.View) error) error {
	w, err := r.open()
	if err != nil {
		return err
	}
	return w.View(r.Context(), r.operation, func(_ context.Context, v *host.View) error { return fn(v) })
}

// addJSON adds an operation that answers in JSON.
func addJSON[In, Out any](s *Server, op operation, handle func(*request, *In) (Out, error)) {
	defer s.describeBody(op)
	huma.Register(s.api, s.describe(op), func(ctx context.Context, in *In) (*answer[Out], error) {
		r := requestOf(ctx)
		out, err := handle(r, in)
		if err != nil {
			return nil, r.failure(err)
		}
		return &answer[Out]{out}, nil
	})
}

// addRaw adds one that writes its own answer, or has none.
func addRaw[In any](s *Server, op operation, handle func(*request, *In) error) {
	defer s.describeBody(op)
	huma.Register(s.api, s.describe(op), func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(huma.Context) {
			r := requestOf(ctx)
			if err := handle(r, in); err != nil {
				r.fail(err)
			} else if op.status != 0 {
				r.w.WriteHeader(op.status)
			}
		}}, nil
	})
}
