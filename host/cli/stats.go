package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
)

func statsVerb(inv *invocation) *cobra.Command {
	return inv.reports("stats", "Show how much the store holds, the disk that it takes, and what holds it", func([]string) error {
		dir, err := inv.storePath()
		if err != nil {
			return err
		}
		h, err := inv.host(false)
		if err != nil {
			return err
		}
		st, err := h.Stats(inv.ctx)
		if err != nil {
			return err
		}
		if inv.json {
			return inv.printJSON(st)
		}
		return cmp.Or(inv.table(nil, [][]string{
			{"store", inv.quote(dir)},
			{"workspaces", strconv.Itoa(st.Workspaces)},
			{"files", strconv.FormatInt(st.Files, 10)},
			{"objects", strconv.FormatInt(st.Objects, 10)},
			{"logical", showSize(st.LogicalBytes) + " in workspaces"},
			{"unique", showSize(st.UniqueBytes) + " in objects, those of the past too"},
			{"stored", showSize(st.StoredBytes) + " once compressed"},
			{"derived", showSize(st.DerivedBytes) + " of search filters and indexes"},
			{"disk", showSize(st.DiskBytes)},
		}), inv.printHeldBy(st))
	})
}

func (inv *invocation) printHeldBy(st host.Stats) error {
	const most = 10
	row := func(name string, size store.Size, more ...string) []string {
		return append([]string{name, showSize(size.UniqueBytes), showSize(size.StoredBytes)}, more...)
	}
	held := st.HeldBy
	err := inv.table(nil, [][]string{
		{}, {"held by", "unique", "stored"}, row("present files", held.Files), row("snapshots, bases", held.Snapshots),
		row("checkpoints, applies", held.Checkpoints), row("tools", held.Tools), row("nothing, until gc", held.Nothing),
	})
	if err != nil || len(st.ByWorkspace) == 0 {
		return err
	}
	slices.SortStableFunc(st.ByWorkspace, func(a, b host.WorkspaceStats) int { return cmp.Compare(b.Only.StoredBytes, a.Only.StoredBytes) })
	rows := [][]string{{}, {"held only by", "unique", "stored", "logical"}}
	for _, w := range st.ByWorkspace[:min(len(st.ByWorkspace), most)] {
		rows = append(rows, row(w.Name, w.Only, showSize(w.LogicalBytes)))
	}
	if more := len(st.ByWorkspace) - most; more > 0 {
		rows = append(rows, []string{fmt.Sprintf("and %d more", more)})
	}
	return inv.table(nil, rows)
}
