package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

func gcVerb(inv *invocation) *cobra.Command {
	var checkpointsOf []string
	cmd := inv.reports("gc", "Drop what has expired, and free the disk of all that nothing holds", func([]string) error {
		h, err := inv.host(false)
		for i := 0; i < len(checkpointsOf) && err == nil; i++ {
			var w *host.Workspace
			if w, err = inv.workspace(checkpointsOf[i]); err == nil {
				err = w.DropCheckpoints()
			}
		}
		if err != nil {
			return err
		}
		freed, err := h.Collect(inv.ctx)
		switch {
		case err != nil:
			return err
		case inv.json:
			return inv.printJSON(freed)
		}
		return inv.printf("freed %s of %s; the store went from %s to %s of disk\n",
			english.Plural(int(freed.Objects), "object", ""), showSize(freed.StoredBytes), showSize(freed.DiskBefore), showSize(freed.DiskAfter))
	})
	cmd.Flags().StringArrayVar(&checkpointsOf, "checkpoints", nil, "first drop the checkpoints of `WS`, so that it has nothing to undo; may be repeated")
	return cmd
}

type damageRow struct {
	Root string `json:"root"`
	jsonPath
	Refs  []string `json:"refs"`
	Error string   `json:"error"`
}

const readDataUsage = "read and verify every file's bytes too"

func checkVerb(inv *invocation) *cobra.Command {
	var opts vfs.CheckOptions
	cmd := inv.reports("check", "Verify the store, and name what any damage affects", func([]string) error {
		h, err := inv.host(false)
		if errors.Is(err, store.ErrDamaged) {
			inv.forwarded = nil
			return exit{statusDamage, err}
		} else if err != nil {
			return err
		}
		p := inv.progress("checking", unknownTotal)
		var objects int64
		opts.Progress = func(n, bytes int64) {
			objects = n
			p.update(0, bytes)
		}
		found, err := h.Check(inv.ctx, &opts)
		p.clear()
		for i := 0; i < len(found) && err == nil; i++ {
			err = inv.printDamage(found[i])
		}
		switch {
		case err != nil:
			return err
		case len(found) > 0:
			return exit{statusDamage, errors.New(`damage was found; importing a damaged file's bytes again mends it everywhere, and "cairn drop" lets go of the rest`)}
		case !opts.ReadData:
			inv.say("no damage in the structure of %s; --read-data reads the files' bytes too", english.Plural(int(objects), "object", ""))
		default:
			inv.say("no damage in %s", english.Plural(int(objects), "object", ""))
		}
		return nil
	})
	cmd.Flags().BoolVar(&opts.ReadData, "read-data", false, readDataUsage)
	return cmd
}

func (inv *invocation) printDamage(d vfs.Damage) error {
	const most = 12
	if inv.json {
		return inv.printJSON(damageRow{d.Root, newJSONPath(d.Path), append([]string{}, d.Refs...), d.Err.Error()})
	}
	refs := cmp.Or(strings.Join(d.Refs[:min(len(d.Refs), most)], " "), d.Root, "the list of roots")
	if len(d.Refs) > most {
		refs += fmt.Sprintf(" and %d more", len(d.Refs)-most)
	}
	return inv.printf("%s\t%s\t%s\n", inv.quote(cmp.Or(d.Path, "-")), inv.quote(refs), inv.quote(d.Err.Error()))
}
