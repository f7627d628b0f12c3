package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

// workspace opens the store and a workspace to change.
func (inv *invocation) workspace(name string) (*host.Workspace, error) {
	if strings.Contains(name, "@") {
		return nil, hinted{errors.New(name + " is a snapshot, and a workspace is needed here"), `"cairn fork" makes one of it`}
	}
	h, err := inv.host(false)
	if err != nil {
		return nil, err
	}
	w, err := h.Workspace(name)
	if err != nil {
		return nil, hintNames(err, "list")
	}
	inv.using = append(inv.using, w.Use())
	return w.As(inv.actorName()), nil
}

// ref opens the store and the workspace of WS or WS@SNAPSHOT.
func (inv *invocation) ref(ref string) (w *host.Workspace, snapshot string, err error) {
	name, snapshot, isSnapshot := strings.Cut(ref, "@")
	if w, err = inv.workspace(name); err == nil && isSnapshot {
		_, err = w.FindSnapshot(snapshot)
		err = hintNames(err, "log "+name)
	}
	return w, snapshot, err
}

// files opens the store and the files of WS or WS@SNAPSHOT.
func (inv *invocation) files(ref string) (*vfs.Files, error) {
	if _, _, err := inv.ref(ref); err != nil {
		return nil, err
	}
	return inv.opened.Files(ref)
}

// tree is files for one path, without any routes below it.
func (inv *invocation) tree(ref, path string) (vfs.Tree, error) {
	w, snapshot, err := inv.ref(ref)
	if err != nil {
		return vfs.Tree{}, err
	} else if snapshot == "" {
		t, err := w.Tree(path)
		if err != nil {
			return t, err
		}
		return t.Files().Tree("/") // with what was written to private routes
	}
	_, files, err := w.SinceBase(snapshot)
	if err != nil {
		return files, err
	}
	return files.Files().Tree(path)
}

// begin starts an entry in a workspace's audit log.
func (inv *invocation) begin(w *host.Workspace, door, action string) (_ context.Context, end func(error)) {
	return inv.opened.Begin(inv.ctx, host.Call{Workspace: w.Name(), Actor: inv.actorName(), Door: door, Action: action})
}

// inside gives a path in a workspace its leading slash. An empty one stays, to be refused.
func inside(path string) string {
	if path == "" || path[0] == '/' {
		return path
	}
	return "/" + path
}

// optional returns argument i, or "" if there are not that many.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

// optionalPath is optional for a path, which is otherwise the root.
func optionalPath(args []string, i int) string {
	if i < len(args) {
		return inside(args[i])
	}
	return "/"
}
