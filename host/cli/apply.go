package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs/source"
)

// reachesSource refuses a client whose paths may mean something else in this process.
func (inv *invocation) reachesSource(w *host.Workspace) error {
	_, err := inv.hostPath(w.Source().Dir)
	return err
}

func applyVerb(inv *invocation) *cobra.Command {
	var opts source.ApplyOptions
	var revert bool
	cmd := inv.reports("apply REF [PATH]...", "Write a workspace's changes to the directory that it came from, and to the sources of its private routes", func(args []string) error {
		w, snapshot, err := inv.ref(args[0])
		if err == nil {
			err = inv.reachesSource(w)
		}
		if err != nil {
			return err
		}
		p := inv.progress("writing", unknownTotal)
		opts.Paths, opts.Progress = args[1:], p.update
		var done source.Applied
		hint := `"cairn refresh ` + w.Name() + ` --markers" brings them into the workspace, and --force writes over the source's files`
		if revert {
			hint = "--force writes over the directory's files, and what has changed in them since is lost"
			done, err = w.Revert(inv.ctx, &opts)
		} else {
			done, err = w.Apply(inv.ctx, snapshot, &opts)
		}
		p.clear()
		if errors.Is(err, source.ErrNoSource) {
			return hinted{err, `"cairn export" writes its files`}
		}
		err = cmp.Or(inv.printChanges(done.Changes), inv.conflicted(err, hint))
		inv.printConflicts("S", done.Forced)
		inv.sayApplied(done, opts.DryRun, err)
		return err
	})
	flags := cmd.Flags()
	flags.BoolVarP(&opts.DryRun, "dry-run", "n", false, "list what would be written, or the conflicts, and change nothing")
	flags.BoolVar(&opts.Force, "force", false, "write over files that conflict; --revert brings back the directory's, and not a route's")
	flags.BoolVar(&opts.IncludeGit, "include-git", false, "write under .git too, where hooks and settings can run programs")
	flags.BoolVar(&revert, "revert", false, "put back what the workspace's last apply replaced")
	cmd.Example = "  cairn apply task-1 --dry-run\n  cairn apply task-1@reviewed /src /README.md\n  cairn apply task-1 --revert"
	return cmd
}

func (inv *invocation) sayApplied(done source.Applied, dryRun bool, err error) {
	if inv.sayHeldBack(done.HeldBack); done.Sent > 0 && done.Sent < len(done.Changes) {
		inv.say("--revert takes back the directory's changes, and not the %d in routes", done.Sent)
	}
	switch {
	case done.Resumed && dryRun:
		inv.say("an apply was interrupted, and this is only what is left of that one")
	case done.Resumed && (err == nil || len(done.Changes) > 0):
		inv.say("first finished an apply that was interrupted")
	case err == nil && len(done.Changes) == 0:
		inv.say("there is nothing to write")
	}
}

func (inv *invocation) sayHeldBack(held []source.HeldBack) {
	const most = 20
	_ = inv.out.Flush() // so that this comes after what it is about; an error stays with it
	for _, h := range held[:min(len(held), most)] {
		if h.Git {
			h.Reason += "; --include-git takes it"
		}
		inv.say("held back %s, since %s", inv.quote(h.Path), inv.quote(h.Reason))
	}
	if len(held) > most {
		inv.say("held back %d more", len(held)-most)
	}
}
