package host

import (
	"context"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

// A stream or an import is stored before the quota judges it. This file stops one that cannot fit, and leaves any doubt to the quota.

const anyRoom = math.MaxInt64 - 1

// resolve follows the symlinks in as much of a path as exists.
func (w *Workspace) resolve(name string) string {
	for dir, rest := clean(name), ""; dir != "/" && w.Quota().Bytes > 0; dir, rest = path.Dir(dir), path.Join(path.Base(dir), rest) {
		if f, err := w.OpenFile(dir, vfs.OpenDirectory, 0); err == nil {
			defer f.Close()
			return path.Join(f.Handle().Path(), rest)
		}
	}
	return clean(name)
}

// roomAt returns how many bytes could fit at a resolved path, in place of some that are there.
func (w *Workspace) roomAt(at string, replaced int64) (quota, room int64, err error) {
	quota = w.Quota().Bytes
	routed := slices.ContainsFunc(w.Routes(), func(r vfs.Route) bool { return !r.Private && posix.Within(at, r.Path) })
	if quota <= 0 || routed || max(quota, replaced) >= anyRoom/4 {
		return quota, anyRoom, nil
	}
	used, err := w.QuotaUsed()
	return quota, max(0, quota-max(used.Bytes, -anyRoom/4)) + replaced, err
}

// roomToImport allows for replacing all of the workspace's own files, or anything in a route.
func (w *Workspace) roomToImport(from, name string) (quota, room int64, err error) {
	at := w.resolve(name)
	reaches := func(r vfs.Route) bool {
		_, err := os.Lstat(filepath.Join(from, strings.TrimPrefix(r.Path, at)))
		return posix.Within(at, r.Path) || posix.Within(r.Path, at) && err == nil
	}
	if w.Quota().Bytes <= 0 || slices.ContainsFunc(w.Routes(), reaches) {
		return 0, anyRoom, nil
	}
	own, _ := w.Usage() // what fails here fails again in the import
	scratch, _ := w.Tree(vfs.ScratchDir)
	return w.roomAt(at, max(own.Bytes, own.Bytes+scratch.Usage().Bytes))
}

// withinRoom stops an import that has read more than would fit, since a small archive can unpack to any size.
func withinRoom(opts source.Options, quota, room int64, stop context.CancelCauseFunc) *source.Options {
	if progress := opts.Progress; quota > 0 {
		opts.Progress = func(files, bytes int64) {
			if bytes > room {
				stop(overQuota(quota))
			} else if progress != nil {
				progress(files, bytes)
			}
		}
	}
	return &opts
}

func overQuota(bytes int64) error {
	return fmt.Errorf("%w: %w of %s", syscall.ENOSPC, vfs.ErrQuota, humanize.IBytes(uint64(bytes)))
}
