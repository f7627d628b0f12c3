package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host/internal/daemon"
	"github.com/cairn/cairn/host/mount"
)

func mountVerb(inv *invocation) *cobra.Command {
	var opts mount.Options
	cmd := inv.verb("mount REF DIR", "Show a workspace, or a snapshot read-only, as a directory, until interrupted", func(args []string) error {
		w, _, err := inv.ref(args[0])
		if err != nil {
			return err
		}
		dir, err := inv.hostPath(args[1])
		if err != nil {
			return err
		}
		opts.Actor, opts.Report = inv.actorName(), func(err error) { inv.say("%v", err) }
		ctx, end := inv.begin(w, "fuse", "mount")
		m, err := mount.New(ctx, inv.opened, args[0], dir, &opts)
		if err != nil {
			end(err)
			return err
		}
		inv.say("%s is mounted at %s; Ctrl-C unmounts it", args[0], m.Dir())
		select {
		case <-m.Done():
			err = m.Err()
		case <-inv.ctx.Done():
			if cause := context.Cause(inv.ctx); !errors.As(cause, new(daemon.Signal)) { // which is the usual way to end
				err = cause
			}
		}
		err = cmp.Or(m.CloseWithError(err), err)
		end(err)
		return err
	})
	cmd.Flags().BoolVar(&opts.ReadOnly, "read-only", false, "refuse every change")
	cmd.Flags().BoolVar(&opts.AllowOther, "allow-other", false, "let other users in, as far as the files' modes allow")
	cmd.Example = "  cairn mount task /tmp/task\n  cairn mount task@base /tmp/before"
	return cmd
}
