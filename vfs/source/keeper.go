package source

import (
	"context"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/hook"
)

// keeper is what package vfs keeps for this one.
type keeper interface {
	Refresh(ctx context.Context, source vfs.Tree, settle vfs.Settle) ([]vfs.Conflict, error)
	MoveBase(ctx context.Context, from, to vfs.Tree, notes map[string]*vfs.Tree) error
	SetNotes(notes map[string]*vfs.Tree) error
	Notes() (map[string]vfs.Tree, error)
	IgnoreFiles() (vfs.Tree, error)
	TellOthers(ctx context.Context, base, target vfs.Tree, reverted time.Time)

	Connected() bool
	PrivateChanges(ctx context.Context, snapshot string, wanted, held func(string) bool) (changes []vfs.Change, strays []string, err error)
	PlanSending(ctx context.Context, snapshot string, wanted, held func(string) bool) ([]vfs.Conflict, func(dryRun bool) ([]vfs.Change, error), error)
	PlanRefresh(ctx context.Context, settle vfs.Settle) ([]vfs.Conflict, func() error, error)
}

func keeperOf(w *vfs.Workspace) keeper { return hook.Keeper(w).(keeper) }
