// Package inner is what package host shares with the packages below it, and not with its users.
package inner

import (
	"context"
	"errors"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
)

// ResultsDir is where results that are too large for a model are saved. It is in scratch space.
const ResultsDir = vfs.ScratchDir + "/results"

// ErrThrottled is what a door ends a call with, if that was over a limit of rate.
var ErrThrottled = errors.New("too many requests")

// View has the calls of a host.View that only cairn's own tools make.
type View interface {
	// Unlogged returns the files without the audit log, for what a tool looks at and does not show: a path that
	// might have been meant, say.
	Unlogged() *vfs.Files
	// Describe is [search.Describe]. The log gets the file only if there is something to show of it.
	Describe(path string) search.Overview
	// Apply writes to the workspace's source the changes that Diff shows at a path. It is refused if those would take
	// others with them. It returns them without their Trees, and how many more were held back.
	Apply(ctx context.Context, path string, dryRun bool) (written []vfs.Change, held int, err error)
}

// ViewOf takes a *host.View. Package host sets it.
var ViewOf func(view any) View
