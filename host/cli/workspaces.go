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
	"github.com/cairn/cairn/vfs/source"
)

func importFlags(cmd *cobra.Command, opts *source.Options) {
	cmd.Flags().StringArrayVar(&opts.Exclude, "exclude", nil, "leave out what matches `GLOB`; may be repeated")
	cmd.Flags().BoolVar(&opts.GitIgnore, "gitignore", false, "leave out untracked files that git ignores")
}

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
	TTL       string     `json:"ttl,omitempty"`
	Expires   time.Time  `json:"expires,omitzero"`
}

func (inv *invocation) newWorkspaceRow(h *host.Host, name string) (row workspaceRow, err error) {
	w, err := h.Workspace(name)
	if err != nil {
		return row, err
	}
	row = workspaceRow{Name: name, Created: inv.local(w.Created()), Source: w.Source().Dir, Quota: w.Quota()}
	if ttl, expires := w.TTL(); ttl > 0 {
		row.TTL, row.Expires = ttl.String(), inv.local(expires)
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
	if row.TTL != "" {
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
		if err = h.Drop(args[0], force); errors.Is(err, store.ErrDamaged) && !force {
			return hinted{err, "--force drops it all the same"}
		}
		return hintNames(err, "list")
	})
	cmd.Flags().BoolVar(&force, "force", false, "even if it has changes that are not yet applied")
	return cmd
}

func importVerb(inv *invocation) *cobra.Command {
	var opts source.Options
	cmd := inv.verb("import WS FILE|DIR [PATH]", "Copy a host file, or a directory's contents, into a workspace", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		from, err := inv.hostPath(args[1])
		if err != nil {
			return err
		}
		p := inv.progress("importing", unknownTotal)
		err = w.Import(inv.ctx, from, optional(args, 2), p.options(opts))
		p.clear()
		return inv.noteScratch(w, optional(args, 2), err)
	})
	importFlags(cmd, &opts)
	return cmd
}

func exportVerb(inv *invocation) *cobra.Command {
	path := "/"
	cmd := inv.verb("export REF DIR|ARCHIVE", "Write files to a host directory, or a .tar, .tar.gz, .tar.zst or .zip", func(args []string) error {
		if args[1] == "" || args[1] == "-" {
			return errors.New("name a directory or an archive to export to")
		}
		t, err := inv.tree(args[0], inside(path))
		if errors.Is(err, errors.ErrUnsupported) {
			return hinted{errors.New(inside(path) + " is in a route, which is not the workspace's own"), "export or copy its source"}
		} else if err != nil {
			return err
		}
		to, err := inv.hostPath(args[1])
		if err != nil {
			return err
		}
		p := inv.progress("exporting", t.Usage().Bytes)
		defer p.clear()
		return source.Export(inv.ctx, t, to, p.options(source.Options{}))
	})
	cmd.Flags().StringVar(&path, "path", path, "only this file, or the contents of this directory (`PATH`)")
	return cmd
}
