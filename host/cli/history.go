package cli

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

type snapshotRow struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Label   string    `json:"label,omitempty"`
	Time    time.Time `json:"time"`
	Message string    `json:"message,omitempty"`
	vfs.Usage

	Actor    string   `json:"actor,omitempty"`
	Paths    []string `json:"paths,omitempty"`
	Changed  int      `json:"changed,omitempty"`
	Undoes   string   `json:"undoes,omitempty"`
	UndoneBy string   `json:"undone_by,omitempty"`
}

func (inv *invocation) newSnapshotRow(s vfs.Snapshot) snapshotRow {
	row := snapshotRow{ID: s.ID, Kind: "snapshot", Label: s.Label, Time: inv.local(s.Time), Message: s.Message, Usage: s.Tree.Usage()}
	if c := s.Checkpoint; c != nil {
		row.Kind, row.Actor, row.Paths, row.Changed, row.Undoes, row.UndoneBy = "checkpoint", c.Actor, c.Paths, c.Changed, c.Undoes, c.UndoneBy
	}
	return row
}

func (inv *invocation) columns(row snapshotRow) []string {
	label, message := cmp.Or(row.Label, "-"), row.Message
	if row.UndoneBy != "" {
		label = "(undone)"
	} else if row.Kind == "checkpoint" {
		label = "(auto)"
	}
	if row.Undoes != "" {
		message += " " + row.Undoes
	}
	if row.Actor != "" {
		message = row.Actor + ": " + message
	}
	return []string{row.ID, showTime(row.Time), label, strconv.FormatInt(row.Files, 10), showSize(row.Bytes), inv.quote(message)}
}

func snapshotVerb(inv *invocation) *cobra.Command {
	var message string
	cmd := inv.reports("snapshot WS [LABEL]", "Keep a workspace's files as they are, and print the snapshot's id", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		snap, err := w.Snapshot(optional(args, 1), message)
		switch {
		case err != nil:
			return err
		case inv.json:
			return inv.printJSON(inv.newSnapshotRow(snap))
		}
		return inv.printf("%s\n", snap.ID)
	})
	cmd.Flags().StringVarP(&message, "message", "m", "", "show `MESSAGE` beside it in the log")
	return cmd
}

func logVerb(inv *invocation) *cobra.Command {
	var onlySnapshots bool
	cmd := inv.reports("log WS [PATH]", "List the snapshots and checkpoints of a workspace or of a path, newest first", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		snaps, err := w.Log(inv.ctx, optionalPath(args, 1))
		var rows [][]string
		for i := 0; i < len(snaps) && err == nil; i++ {
			switch row := inv.newSnapshotRow(snaps[i]); {
			case onlySnapshots && snaps[i].Checkpoint != nil:
			case inv.json:
				err = inv.printJSON(row)
			default:
				rows = append(rows, inv.columns(row))
			}
		}
		return cmp.Or(err, inv.table([]string{"ID", "TIME", "LABEL", "FILES", "SIZE", "MESSAGE"}, rows))
	})
	cmd.Flags().BoolVar(&onlySnapshots, "snapshots", false, "leave out the automatic checkpoints")
	return cmd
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
		return w.RestorePath(snapshot, optionalPath(args, 1))
	})
}

func forkVerb(inv *invocation) *cobra.Command {
	var opts host.ForkOptions
	var policyFile string
	cmd := inv.verb("fork REF NEW", "Make a new workspace from another, or from a snapshot", func(args []string) error {
		w, snapshot, err := inv.ref(args[0])
		if err == nil {
			opts.Policy, err = inv.readPolicy(policyFile)
		}
		if err == nil {
			_, err = w.Fork(snapshot, args[1], &opts)
		}
		return err
	})
	policyFlag(cmd, &policyFile, " (default: its parent's)")
	workspaceFlags(cmd, &opts.Limits, ", counting only its own growth (default: its parent's)")
	return cmd
}
