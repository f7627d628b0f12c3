package httpapi

import (
	"net/http"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/httpapi/internal/param"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/patch"
)

type snapshot struct {
	ID         string    `json:"id"`
	Time       time.Time `json:"time"`
	Label      string    `json:"label,omitempty"`
	Message    string    `json:"message,omitempty"`
	Checkpoint bool      `json:"checkpoint,omitempty" doc:"It is the automatic one that a change left"`
	Actor      string    `json:"actor,omitempty"`
}

func newSnapshot(s vfs.Snapshot) snapshot {
	out := snapshot{ID: s.ID, Time: s.Time.UTC(), Label: s.Label, Message: s.Message, Checkpoint: s.Checkpoint != nil}
	if out.Checkpoint {
		out.Actor = s.Checkpoint.Actor
	}
	return out
}

type snapshots struct {
	Snapshots []snapshot `json:"snapshots" nullable:"false"`
}

type snapshotRequest struct {
	Label   string `json:"label,omitempty"`
	Message string `json:"message,omitempty"`
}

type restoreRequest struct {
	Snapshot string `json:"snapshot"`
	Path     string `json:"path,omitempty" doc:"Only this file or directory"`
}

type change struct {
	Status string `json:"status" enum:"A,M,D,R"`
	Path   string `json:"path"`
	From   string `json:"from,omitempty"`
}

type changes struct {
	Changes []change `json:"changes" nullable:"false"`
}

func newChanges(all []vfs.Change) changes {
	out := changes{[]change{}}
	for _, c := range all {
		out.Changes = append(out.Changes, change{string(c.Status()), c.Path, c.From})
	}
	return out
}

type diffInput struct {
	param.Workspace
	From string `query:"from" doc:"A snapshot; the default is base"`
	To   string `query:"to" doc:"A snapshot; the default is the files as they are now"`
}

func (s *Server) addHistory() {
	addJSON(s, operation{id: "list-snapshots", route: "GET " + inWorkspace + "/snapshots", right: host.RightRead, summary: "List snapshots, newest first"}, listSnapshots)
	addJSON(s, operation{id: "take-snapshot", route: "POST " + inWorkspace + "/snapshots", right: host.RightWrite, status: http.StatusCreated,
		summary: "Take a snapshot"}, takeSnapshot)
	addRaw(s, operation{id: "drop-snapshot", route: "DELETE " + inWorkspace + "/snapshots/{snapshot}", right: host.RightManage, status: http.StatusNoContent,
		summary: "Drop a snapshot"},
		func(r *request, in *struct {
			param.Workspace
			Snapshot string `path:"snapshot"`
		}) error {
			w, err := r.open()
			if err != nil {
				return err
			}
			return w.DropSnapshot(in.Snapshot)
		})
	addRaw(s, operation{id: "restore", route: "POST " + inWorkspace + "/restore", right: host.RightWrite, status: http.StatusNoContent,
		summary: "Put the files, or one path, back as a snapshot has them"},
		func(r *request, in *struct {
			param.Workspace
			Body restoreRequest
		}) error {
			return r.view(func(v *host.View) error { return v.Restore(r.Context(), in.Body.Snapshot, in.Body.Path) })
		})
	addJSON(s, operation{id: "diff", route: "GET " + inWorkspace + "/diff", right: host.RightRead, summary: "List what has changed; an admin sees past the policy"},
		func(r *request, in *diffInput) (changes, error) {
			all, err := r.diff(in)
			return newChanges(all), err
		})
	addRaw(s, operation{id: "patch", route: "GET " + inWorkspace + "/patch", right: host.RightRead, gives: "text/plain", summary: "The same as a patch, in git's format"},
		func(r *request, in *diffInput) error {
			all, err := r.diff(in)
			if err != nil {
				return err
			}
			r.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			return patch.Write(r.Context(), r.w, all, &patch.Options{OmitBinary: !r.token.Can(host.RightAdmin)})
		})
}

func listSnapshots(r *request, in *struct {
	param.Workspace
	Checkpoints bool `query:"checkpoints" doc:"List the automatic ones too"`
}) (out snapshots, err error) {
	out.Snapshots = []snapshot{}
	err = r.view(func(v *host.View) error {
		all, err := v.Log(r.Context(), "/")
		for _, s := range all {
			if s.Checkpoint == nil || in.Checkpoints {
				out.Snapshots = append(out.Snapshots, newSnapshot(s))
			}
		}
		return err
	})
	return out, err
}

func takeSnapshot(r *request, in *struct {
	param.Workspace
	Body *snapshotRequest
}) (out snapshot, err error) {
	if in.Body == nil {
		in.Body = &snapshotRequest{}
	}
	err = r.view(func(v *host.View) error {
		s, err := v.Snapshot(in.Body.Label, in.Body.Message)
		out = newSnapshot(s)
		return err
	})
	return out, err
}

func (r *request) diff(in *diffInput) (all []vfs.Change, err error) {
	if !r.token.Can(host.RightAdmin) {
		err = r.view(func(v *host.View) (err error) {
			all, err = v.Diff(r.Context(), in.From, in.To, "/")
			return err
		})
		return all, err
	}
	w, err := r.open()
	if err != nil {
		return nil, err
	}
	before, after, err := w.SinceBase(in.To)
	if err == nil && in.From != "" {
		_, before, err = w.SinceBase(in.From)
	}
	if err != nil {
		return nil, err
	}
	return vfs.Diff(r.Context(), before, after)
}
