package httpapi

import (
	"cmp"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/httpapi/internal/param"
	"github.com/cairn/cairn/vfs"
)

const createID = "create-workspace"

type workspace struct {
	Name    string      `json:"name"`
	Created time.Time   `json:"created"`
	Expires *time.Time  `json:"expires,omitempty" doc:"Unless it is used before then"`
	Quota   int64       `json:"quota,omitempty"`
	Files   int64       `json:"max_files,omitempty"`
	Source  string      `json:"source,omitempty" doc:"Only for an admin"`
	Routes  []vfs.Route `json:"routes,omitempty" doc:"Only for an admin"`
}

type workspaces struct {
	Workspaces []workspace `json:"workspaces" nullable:"false"`
}

type newWorkspace struct {
	Name      string   `json:"name"`
	Fork      string   `json:"fork,omitempty" doc:"WORKSPACE or WORKSPACE@SNAPSHOT to start from"`
	TTL       int64    `json:"ttl_seconds,omitempty" minimum:"0" maximum:"3000000000" doc:"Drop it once it has not been used for this long"`
	Quota     int64    `json:"quota,omitempty" minimum:"0" doc:"Bytes; only an admin can give a fork more than its parent has"`
	Files     int64    `json:"max_files,omitempty" minimum:"0"`
	From      string   `json:"from,omitempty" doc:"An absolute path of a host directory or archive; only for an admin"`
	Exclude   []string `json:"exclude,omitempty"`
	GitIgnore bool     `json:"gitignore,omitempty"`
	Policy    string   `json:"policy,omitempty" doc:"YAML; only for an admin"`
}

func (s *Server) addWorkspaces() {
	addJSON(s, operation{id: "list-workspaces", route: "GET /v1/workspaces", summary: "List the token's workspaces"}, listWorkspaces)
	addJSON(s, operation{id: createID, route: "POST /v1/workspaces", right: host.RightManage, status: http.StatusCreated,
		summary: "Make a workspace: empty, as a fork, or from the host"}, createWorkspace)
	addJSON(s, operation{id: "get-workspace", route: "GET " + inWorkspace, summary: "Describe a workspace"},
		func(r *request, _ *param.Workspace) (workspace, error) { return r.describe(r.open()) })
	addRaw(s, operation{id: "drop-workspace", route: "DELETE " + inWorkspace, right: host.RightManage, status: http.StatusNoContent,
		summary: "Drop a workspace and its snapshots"},
		func(r *request, in *struct {
			param.Workspace
			Force bool `query:"force" doc:"Even with changes that are not yet applied"`
		}) error {
			return s.host.Drop(r.workspace, &host.DropOptions{Force: in.Force})
		})
}

func (r *request) describe(w *host.Workspace, err error) (out workspace, _ error) {
	if err != nil {
		return out, err
	}
	out = workspace{Name: w.Name(), Created: w.Created().UTC(), Quota: w.Quota().Bytes, Files: w.Quota().Files}
	if ttl, expires := w.TTL(); ttl > 0 {
		out.Expires = new(expires.UTC())
	}
	if r.token.Can(host.RightAdmin) {
		out.Source, out.Routes = w.Origin(), w.Routes()
	}
	return out, nil
}

func listWorkspaces(r *request, _ *struct{}) (workspaces, error) {
	names, err := r.server.host.List()
	out := workspaces{[]workspace{}}
	for _, name := range names {
		if !r.token.Reaches(name) {
			continue
		}
		if w, err := r.describe(r.server.host.Workspace(name)); err == nil { // or it has just gone
			out.Workspaces = append(out.Workspaces, w)
		}
	}
	return out, err
}

func createWorkspace(r *request, in *struct{ Body newWorkspace }) (out workspace, err error) {
	h, want, admin := r.server.host, &in.Body, r.token.Can(host.RightAdmin)
	parent, snapshot, _ := strings.Cut(want.Fork, "@")
	r.workspace = want.Name
	switch err := vfs.CheckName(want.Name); {
	case err != nil:
		return out, err
	case !r.token.Reaches(want.Name):
		return out, r.outOfReach(want.Name)
	case want.Fork != "" && !r.token.MayFork(parent):
		return out, r.outOfReach(parent)
	case !admin && (want.From != "" || want.Policy != ""):
		return out, problem(http.StatusForbidden, "only an admin token can name a host path or give a policy")
	case want.From != "" && (want.Fork != "" || !filepath.IsAbs(want.From)):
		return out, problem(http.StatusBadRequest, `"from" must be an absolute path, and cannot go with "fork"`)
	case want.From == "" && (want.GitIgnore || want.Exclude != nil):
		return out, problem(http.StatusBadRequest, `"exclude" and "gitignore" need "from"`)
	}
	limits := vfs.Limits{Quota: vfs.Quota{Bytes: want.Quota, Files: want.Files}, TTL: time.Duration(want.TTL) * time.Second}
	if want.Fork == "" {
		r.begin(createID)
		opts := &host.CreateOptions{Limits: limits, Policy: want.Policy}
		opts.Exclude, opts.GitIgnore = want.Exclude, want.GitIgnore
		return r.describe(h.Create(r.Context(), want.Name, want.From, opts))
	}
	w, err := h.Workspace(parent)
	if err != nil {
		return out, err
	}
	if q := w.Quota(); !admin && (want.Quota > cmp.Or(q.Bytes, want.Quota) || want.Files > cmp.Or(q.Files, want.Files)) {
		return out, problem(http.StatusForbidden, "only an admin token can give a fork more than its parent's quota")
	}
	r.begin(createID)
	return r.describe(w.Fork(snapshot, want.Name, &host.ForkOptions{Limits: limits, Policy: want.Policy}))
}
