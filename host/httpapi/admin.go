package httpapi

import (
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/httpapi/internal/param"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

type newRoute struct {
	Path        string `json:"path"`
	Source      string `json:"source" doc:"ws:REF, mem:, dir:PATH, or a URL of outside data"`
	Write       bool   `json:"write,omitempty"`
	Private     bool   `json:"private,omitempty" doc:"Keep changes in the workspace until they are applied"`
	Credentials string `json:"credentials,omitempty" doc:"The absolute path of a file on the server"`
}

type applyRequest struct {
	Snapshot string   `json:"snapshot,omitempty"`
	Paths    []string `json:"paths,omitempty"`
	DryRun   bool     `json:"dry_run,omitempty"`
}

type applied struct {
	Changes  []change `json:"changes" nullable:"false"`
	HeldBack []string `json:"held_back,omitempty"`
}

type mergeRequest struct {
	From   string `json:"from" doc:"WORKSPACE or WORKSPACE@SNAPSHOT"`
	Settle string `json:"settle,omitempty" enum:"ours,theirs,markers" doc:"Without it, a conflict changes nothing"`
}

type newToken struct {
	Name        string       `json:"name,omitempty"`
	Workspaces  []string     `json:"workspaces,omitempty" doc:"Names, in which * stands for any characters"`
	Templates   []string     `json:"templates,omitempty" doc:"More of those, which it may only fork"`
	Rights      []host.Right `json:"rights" doc:"read, write, run, manage, metrics or admin"`
	TTL         int64        `json:"ttl_seconds,omitempty" minimum:"0" maximum:"3000000000"`
	Rate        int64        `json:"rate,omitempty"`
	Concurrency int64        `json:"concurrency,omitempty"`
	MaxUpload   int64        `json:"max_upload,omitempty"`
}

type madeToken struct {
	ID     string `json:"id"`
	Secret string `json:"token" doc:"It is never shown again"`
}

// asOwner adds an admin's operation on a workspace itself.
func asOwner[In any](s *Server, op operation, handle func(*request, *host.Workspace, *In) error) {
	if op.right = host.RightAdmin; op.gives == "" {
		op.status = http.StatusNoContent
	}
	addRaw(s, op, func(r *request, in *In) error {
		w, err := r.open()
		if err != nil {
			return err
		}
		return handle(r, w, in)
	})
}

func (s *Server) addAdmin() {
	asOwner(s, operation{id: "get-policy", route: "GET " + inWorkspace + "/policy", gives: "application/yaml", summary: "Get the policy"}, getPolicy)
	asOwner(s, operation{id: "set-policy", route: "PUT " + inWorkspace + "/policy", takes: "application/yaml", summary: "Replace the policy"}, setPolicy)
	asOwner(s, operation{id: "remove-policy", route: "DELETE " + inWorkspace + "/policy", summary: "Remove the policy, so that all is allowed"},
		func(_ *request, w *host.Workspace, _ *param.Workspace) error { return w.SetPolicy("") })
	asOwner(s, operation{id: "attach", route: "POST " + inWorkspace + "/routes", summary: "Attach a route"}, attach)
	asOwner(s, operation{id: "detach", route: "DELETE " + inWorkspace + "/routes", summary: "Detach a route"},
		func(_ *request, w *host.Workspace, in *struct {
			param.Workspace
			Path string `query:"path" required:"true"`
		}) error {
			return w.Detach(in.Path)
		})
	asOwner(s, operation{id: "merge", route: "POST " + inWorkspace + "/merge", summary: "Bring in another fork's changes"}, merge)
	addJSON(s, operation{id: "apply", route: "POST " + inWorkspace + "/apply", right: host.RightAdmin, summary: "Write the changes to the directory that the workspace came from"}, apply)
	addRaw(s, operation{id: "audit", route: "GET " + inWorkspace + "/audit", right: host.RightAdmin, gives: "application/jsonl", summary: "The audit log, an entry a line"}, audit)
	addJSON(s, operation{id: "add-token", route: "POST /v1/tokens", right: host.RightAdmin, status: http.StatusCreated, summary: "Make a token"}, addToken)
	addRaw(s, operation{id: "revoke-token", route: "DELETE /v1/tokens/{id}", right: host.RightAdmin, status: http.StatusNoContent, summary: "Revoke a token"},
		func(_ *request, in *struct {
			ID string `path:"id"`
		}) error {
			return s.host.RevokeToken(in.ID)
		})
}

func getPolicy(r *request, w *host.Workspace, _ *param.Workspace) error {
	text, err := w.Policy()
	if err == nil {
		r.w.Header().Set("Content-Type", "application/yaml")
		_, err = io.WriteString(r.w, text)
	}
	return err
}

func setPolicy(r *request, w *host.Workspace, _ *param.Workspace) error {
	text, err := host.ReadPolicy(r.Body)
	if err != nil {
		return err
	}
	return w.SetPolicy(text)
}

func attach(_ *request, w *host.Workspace, in *struct {
	param.Workspace
	Body newRoute
}) error {
	if dir, ok := strings.CutPrefix(in.Body.Source, "dir:"); ok && !filepath.IsAbs(dir) || in.Body.Credentials != "" && !filepath.IsAbs(in.Body.Credentials) {
		return problem(http.StatusBadRequest, "a path on the server must be absolute")
	}
	return w.Attach(vfs.Route(in.Body))
}

func merge(r *request, w *host.Workspace, in *struct {
	param.Workspace
	Body mergeRequest
}) error {
	_, err := w.Merge(r.Context(), in.Body.From, map[string]vfs.Settle{"ours": vfs.Ours, "theirs": vfs.Theirs, "markers": vfs.Markers}[in.Body.Settle])
	return err
}

func apply(r *request, in *struct {
	param.Workspace
	Body applyRequest
}) (out applied, err error) {
	w, err := r.open()
	if err != nil {
		return out, err
	}
	done, err := w.Apply(r.Context(), in.Body.Snapshot, &source.ApplyOptions{Paths: in.Body.Paths, DryRun: in.Body.DryRun})
	out.Changes = newChanges(done.Changes).Changes
	for _, h := range done.HeldBack {
		out.HeldBack = append(out.HeldBack, h.Path)
	}
	return out, err
}

func audit(r *request, in *struct {
	param.Workspace
	Since time.Time `query:"since"`
}) error {
	r.w.Header().Set("Content-Type", "application/jsonl")
	out := json.NewEncoder(r.w)
	for e, err := range r.server.host.Audit(r.workspace) {
		if err == nil && !e.Time.Before(in.Since) {
			err = out.Encode(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func addToken(r *request, in *struct{ Body newToken }) (madeToken, error) {
	want := &in.Body
	t := &host.Token{
		Name: want.Name, Workspaces: want.Workspaces, Templates: want.Templates, Rights: want.Rights,
		Rate: want.Rate, Concurrency: want.Concurrency, MaxUpload: want.MaxUpload,
	}
	if want.TTL > 0 {
		t.Expires = time.Now().Add(time.Duration(want.TTL) * time.Second)
	}
	r.w.Header().Set("Cache-Control", "no-store")
	secret, err := r.server.host.AddToken(t)
	return madeToken{t.ID, secret}, err
}
