package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

type conflictRow struct {
	Status string `json:"status"` // C, or S once it is settled
	jsonPath
	Reason string `json:"reason"`
}

func (inv *invocation) printConflicts(status string, conflicts []vfs.Conflict) {
	for _, c := range conflicts { // an error stays with inv.out
		if inv.json {
			_ = inv.printJSON(conflictRow{status, newJSONPath(inside(c.Path)), c.Reason})
		} else {
			_ = inv.printf("%s\t%s\t%s\n", inv.paint(red, status), inv.quote(inside(c.Path)), inv.quote(c.Reason))
		}
	}
}

// conflicted lists the conflicts of an error that has any, and gives it their status.
func (inv *invocation) conflicted(err error, hint string) error {
	e, ok := errors.AsType[*vfs.ConflictError](err)
	if !ok {
		return err
	}
	inv.printConflicts("C", e.Conflicts)
	return exit{statusConflict, hinted{fmt.Errorf("%s, so nothing was changed", english.Plural(len(e.Conflicts), "conflict", "")), hint}}
}

type settleFlags [vfs.Markers + 1]bool

func (f *settleFlags) add(cmd *cobra.Command, theirs string) {
	cmd.Flags().BoolVar(&f[vfs.Ours], "ours", false, "settle conflicts for what WS has now")
	cmd.Flags().BoolVar(&f[vfs.Theirs], "theirs", false, "settle conflicts for "+theirs)
	cmd.Flags().BoolVar(&f[vfs.Markers], "markers", false, "keep both sides of conflicts, between markers")
	cmd.MarkFlagsMutuallyExclusive("ours", "theirs", "markers")
}

func (f *settleFlags) chosen() vfs.Settle { return vfs.Settle(max(0, slices.Index(f[:], true))) }

// reportMerge lists what a merge changes in a workspace.
func (inv *invocation) reportMerge(w *host.Workspace, merge func() ([]vfs.Conflict, error)) error {
	before, err := w.Tree("/")
	if err != nil {
		return err
	}
	settled, err := merge()
	if err != nil {
		return inv.conflicted(err, "--ours, --theirs or --markers settles them")
	}
	// It is done, so a change that is too large to list is no error.
	after, _ := w.Tree("/")
	changes, _ := vfs.Diff(inv.ctx, before, after)
	if len(changes)+len(settled) == 0 && before.Version() == after.Version() {
		inv.say("no file in %s has changed", w.Name())
	}
	defer inv.printConflicts("S", settled)
	return inv.printChanges(changes)
}

// merges is reports for a verb that merges into a workspace.
func (inv *invocation) merges(use, short, theirs string, into int, merge func(*host.Workspace, []string, vfs.Settle) ([]vfs.Conflict, error)) *cobra.Command {
	var settle settleFlags
	cmd := inv.reports(use, short, func(args []string) error {
		w, err := inv.workspace(args[into])
		if err != nil {
			return err
		}
		return inv.reportMerge(w, func() ([]vfs.Conflict, error) { return merge(w, args, settle.chosen()) })
	})
	settle.add(cmd, theirs)
	return cmd
}

func mergeVerb(inv *invocation) *cobra.Command {
	return inv.merges("merge REF WS", "Bring another fork's changes into a workspace", "REF", 1,
		func(w *host.Workspace, args []string, settle vfs.Settle) ([]vfs.Conflict, error) {
			if _, _, err := inv.ref(args[0]); err != nil {
				return nil, err
			}
			return w.Merge(inv.ctx, args[0], settle)
		})
}

func refreshVerb(inv *invocation) *cobra.Command {
	return inv.merges("refresh WS", "Bring in what has changed in a workspace's directory, and at the sources of its routes", "the source", 0,
		func(w *host.Workspace, _ []string, settle vfs.Settle) ([]vfs.Conflict, error) {
			if err := inv.reachesSource(w); err != nil {
				return nil, err
			}
			p := inv.progress("reading", unknownTotal)
			defer p.clear()
			return w.Refresh(inv.ctx, settle, p.options(source.Options{}))
		})
}

func undoVerb(inv *invocation) *cobra.Command {
	return inv.merges("undo WS [CHECKPOINT]", "Take back the last change, or one that log shows, and keep later ones", "the undo", 0,
		func(w *host.Workspace, args []string, settle vfs.Settle) ([]vfs.Conflict, error) {
			undone, settled, err := w.Undo(inv.ctx, optional(args, 1), settle)
			if err == nil {
				inv.say(`undid %s (%s); "cairn undo %s %s" brings it back`, undone.ID, inv.quote(undone.Message), w.Name(), undone.Checkpoint.UndoneBy)
			}
			return settled, hintNames(err, "log "+w.Name())
		})
}
