package host

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

// CreateOptions say what an import leaves out, for good, and give a new workspace its limits.
type CreateOptions struct {
	source.Options
	vfs.Limits
	Policy string // see [ReadPolicy]
}

// Create durably makes a workspace from a host directory or an archive, or an empty one if from is "".
// Opts may be nil. If it fails or is cancelled there is no workspace.
func (h *Host) Create(ctx context.Context, name, from string, opts *CreateOptions) (*Workspace, error) {
	if err := h.workspaces.CheckNew(name); err != nil {
		return nil, err
	}
	opts = cmp.Or(opts, &CreateOptions{})
	setup := &vfs.CreateOptions{Limits: opts.Limits}
	origin, err := filepath.Abs(from)
	if err != nil && from != "" {
		return nil, err
	}
	var kept settings
	read := source.Unpack
	if info, err := os.Stat(from); err == nil && info.IsDir() {
		read, setup.Source = source.Import, vfs.Source{Dir: origin, Exclude: opts.Exclude, GitIgnore: opts.GitIgnore}
	} else if from != "" {
		kept.Archive = []byte(origin)
	}
	var tree vfs.Tree
	if setup.Settings, err = kept.withPolicy(opts.Policy, setup.Source.Dir); err == nil && from != "" {
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		tree, err = read(ctx, h.store, from, withinRoom(opts.Options, opts.Quota.Bytes, opts.Quota.Bytes, stop))
	}
	if err != nil {
		return nil, err
	}
	return h.wrap(h.workspaces.Create(name, tree, setup))
}
