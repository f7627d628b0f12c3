package cli

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/vfs"
)

type snapshotRow struct {
	ID      string    `json:"id"`
	Label   string    `json:"label,omitempty"`
	Time    time.Time `json:"time"`
	Message string    `json:"message,omitempty"`
	vfs.Usage
}

func (inv *invocation) newSnapshotRow(s vfs.Snapshot) snapshotRow {
	return snapshotRow{s.ID, s.Label, inv.local(s.Time), s.Message, s.Tree.Usage()}
}

func snapshotVerb(inv *invocation) *cobra.Command {
	var message string
	cmd := inv.reports("snapshot WS [LABEL]", "Keep a workspace's files as they are, and print the snapshot's id", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		snap, err := w.Snapshot(append(args, "")[1], message)
		switch {
		case err != nil:
			return err
		case inv.json:
			return inv.printJSON(inv.newSnapshotRow(snap))
		}
		return inv.printf("%s\n", snap.ID)
	})
	cmd.Flags().StringVarP(&message, "message", "m", "", "a `MESSAGE` for the log")
	return cmd
}

func logVerb(inv *invocation) *cobra.Command {
	return inv.reports("log WS", "List a workspace's snapshots, newest first", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		snaps, err := w.Snapshots()
		if err != nil {
			return err
		}
		var rows [][]string
		for _, snap := range snaps {
			if row := inv.newSnapshotRow(snap); !inv.json {
				rows = append(rows, []string{
					row.ID, showTime(row.Time), cmp.Or(row.Label, "-"), strconv.FormatInt(row.Files, 10), showSize(row.Bytes), inv.quote(row.Message),
				})
			} else if err := inv.printJSON(row); err != nil {
				return err
			}
		}
		return inv.table([]string{"ID", "TIME", "LABEL", "FILES", "SIZE", "MESSAGE"}, rows)
	})
}

func restoreVerb(inv *invocation) *cobra.Command {
	return inv.verb("restore WS@SNAPSHOT [PATH]", "Put a workspace, or one path in it, back as it was", func(args []string) error {
		w, snapshot, err := inv.ref(args[0])
		switch {
		case err != nil:
			return err
		case snapshot == "":
			return hinted{errors.New("restore needs WS@SNAPSHOT"), `"cairn log ` + args[0] + `" shows the snapshots`}
		}
		return w.RestorePath(snapshot, optional(args, 1))
	})
}

func forkVerb(inv *invocation) *cobra.Command {
	return inv.verb("fork REF NEW", "Make a new workspace from another, or from a snapshot", func(args []string) error {
		w, snapshot, err := inv.ref(args[0])
		if err == nil {
			_, err = w.Fork(snapshot, args[1])
		}
		return err
	})
}
