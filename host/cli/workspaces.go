package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

// workspaceFlags are the limits of a workspace, where 0 is none.
func workspaceFlags(cmd *cobra.Command, l *vfs.Limits, quotaNote string) {
	cmd.Flags().Var(amount{&l.Quota.Bytes, sizes}, "quota", "the most bytes that its files may have"+quotaNote)
	cmd.Flags().Var(amount{&l.Quota.Files, counts}, "max-files", "the most files, directories and links that it may have")
	cmd.Flags().Var(amount{(*int64)(&l.TTL), durations}, "ttl", "drop it, changes and all, once it has not been used for this long")
}

func setVerb(inv *invocation) *cobra.Command {
	var limits vfs.Limits
	var cmd *cobra.Command
	cmd = inv.verb("set WS", "Change a workspace's quota or TTL", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		quota := w.Quota()
		if cmd.Flags().Changed("quota") {
			quota.Bytes = limits.Quota.Bytes
		}
		if cmd.Flags().Changed("max-files") {
			quota.Files = limits.Quota.Files
		}
		if err = w.SetQuota(quota); err == nil && cmd.Flags().Changed("ttl") {
			err = w.SetTTL(limits.TTL)
		}
		return err
	})
	workspaceFlags(cmd, &limits, "; 0, for each of these, is no limit")
	cmd.MarkFlagsOneRequired("quota", "max-files", "ttl")
	return cmd
}

type workspaceRow struct {
	Name string `json:"name"`
	vfs.Usage
	Created time.Time `json:"created"`
	Source  string    `json:"source,omitempty"`

	Quota     vfs.Quota  `json:"quota,omitzero"`
	QuotaUsed *vfs.Quota `json:"quota_used,omitempty"`
	TTL       float64    `json:"ttl_seconds,omitempty"`
	Expires   time.Time  `json:"expires,omitzero"`
}

func (inv *invocation) newWorkspaceRow(h *host.Host, name string) (row workspaceRow, err error) {
	w, err := h.Workspace(name)
	if err != nil {
		return row, err
	}
	row = workspaceRow{Name: name, Created: inv.local(w.Created()), Source: w.Source().Dir, Quota: w.Quota()}
	if ttl, expires := w.TTL(); ttl > 0 {
		row.TTL, row.Expires = ttl.Seconds(), inv.local(expires)
	}
	if row.Usage, err = w.Usage(); err == nil && row.Quota != (vfs.Quota{}) {
		row.QuotaUsed = new(vfs.Quota)
		*row.QuotaUsed, err = w.QuotaUsed()
	}
	return row, err
}

func (row *workspaceRow) limits() string {
	var parts []string
	if row.Quota.Bytes > 0 {
		parts = append(parts, showSize(max(0, row.QuotaUsed.Bytes))+" of "+showSize(row.Quota.Bytes))
	}
	if row.Quota.Files > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d files", max(0, row.QuotaUsed.Files), row.Quota.Files))
	}
	if row.TTL > 0 {
		parts = append(parts, "expires "+showTime(row.Expires))
	}
	return strings.Join(parts, ", ")
}

func listVerb(inv *invocation) *cobra.Command {
	return inv.reports("list", "List the workspaces", func([]string) error {
		h, err := inv.host(false)
		if err != nil {
			return err
		}
		names, err := h.List()
		if err != nil {
			return err
		}
		var rows [][]string
		var damaged error
		for _, name := range names {
			row, err := inv.newWorkspaceRow(h, name)
			switch {
			case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESTALE): // dropped meanwhile
			case errors.Is(err, store.ErrDamaged):
				damaged = err // and the others are still listed
			case err != nil:
				return err
			case inv.json:
				if err := inv.printJSON(row); err != nil {
					return err
				}
			default:
				rows = append(rows, []string{name, strconv.FormatInt(row.Files, 10), showSize(row.Bytes), showTime(row.Created), inv.quote(row.Source), row.limits()})
			}
		}
		return cmp.Or(inv.table([]string{"NAME", "FILES", "SIZE", "CREATED", "SOURCE", "LIMITS"}, rows), damaged)
	})
}

func dropVerb(inv *invocation) *cobra.Command {
	var force bool
	cmd := inv.verb("drop WS[@SNAPSHOT]", "Remove a workspace and its snapshots, or one snapshot", func(args []string) error {
		if strings.Contains(args[0], "@") {
			w, snapshot, err := inv.ref(args[0])
			if err != nil {
				return err
			}
			return w.DropSnapshot(snapshot)
		}
		h, err := inv.host(false)
		if err != nil {
			return err
		}
		if err = h.Drop(args[0], &host.DropOptions{Force: force}); errors.Is(err, store.ErrDamaged) && !force {
			return hinted{err, "--force drops it all the same"}
		}
		return hintNames(err, "list")
	})
	cmd.Flags().BoolVar(&force, "force", false, "drop it even if it has changes that are not yet applied")
	return cmd
}
