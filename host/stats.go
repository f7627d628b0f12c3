package host

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

// Stats describes a store, and what holds its objects.
type Stats struct {
	Workspaces int `json:"workspaces"`
	// Files and LogicalBytes are those of the workspaces as they are now, as if nothing were shared.
	Files        int64 `json:"files"`
	LogicalBytes int64 `json:"logical_bytes"`
	store.Stats

	HeldBy      HeldBy           `json:"held_by"`
	ByWorkspace []WorkspaceStats `json:"by_workspace"`
}

// HeldBy divides the objects. Each counts under the first field that it fits.
type HeldBy struct {
	Files       store.Size `json:"files"`
	Snapshots   store.Size `json:"snapshots"`   // with bases, and what is kept for merging
	Checkpoints store.Size `json:"checkpoints"` // with what an apply replaced
	Tools       store.Size `json:"tools"`
	Nothing     store.Size `json:"nothing"` // garbage, caches, and writes in progress
}

// WorkspaceStats describes one workspace.
type WorkspaceStats struct {
	Name         string     `json:"name"`
	LogicalBytes int64      `json:"logical_bytes"`
	Only         store.Size `json:"only"` // what dropping it alone would free
}

// Stats measures the store. It takes time in proportion to the number of objects and workspaces.
func (h *Host) Stats(ctx context.Context) (st Stats, err error) {
	names, err := h.List()
	if err != nil {
		return st, err
	}
	held, err := h.workspaces.Weigh(ctx)
	if err != nil {
		return st, err
	}
	st.ByWorkspace = []WorkspaceStats{}
	for _, name := range names {
		w, err := h.Workspace(name)
		var usage vfs.Usage
		if err == nil {
			usage, err = w.Usage()
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESTALE) {
			continue // dropped meanwhile
		} else if err != nil && !errors.Is(err, store.ErrDamaged) {
			return st, err
		}
		st.Workspaces++
		st.Files += min(usage.Files, math.MaxInt64-st.Files)
		st.LogicalBytes += min(usage.Bytes, math.MaxInt64-st.LogicalBytes)
		st.ByWorkspace = append(st.ByWorkspace, WorkspaceStats{name, usage.Bytes, held.Only[name]})
	}
	st.Stats, err = h.store.Stats()
	st.HeldBy = HeldBy{held.Files, held.Snapshots, held.Checkpoints, held.Others, st.Size}
	for _, size := range []store.Size{held.Files, held.Snapshots, held.Checkpoints, held.Others} {
		rest := &st.HeldBy.Nothing
		rest.Objects = max(0, rest.Objects-size.Objects)
		rest.UniqueBytes, rest.StoredBytes = max(0, rest.UniqueBytes-size.UniqueBytes), max(0, rest.StoredBytes-size.StoredBytes)
	}
	return st, err
}
