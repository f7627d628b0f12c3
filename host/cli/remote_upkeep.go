package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/store/remote"
)

func remoteVerb(inv *invocation) *cobra.Command {
	cmd := verbGroup("remote list|rm|check|prune|key", "List, check and prune what was pushed, and make keys")
	cmd.AddCommand(remoteListVerb(inv), remoteRmVerb(inv), remoteCheckVerb(inv), remotePruneVerb(inv), remoteKeyVerb(inv))
	return cmd
}

// onRemote makes a verb whose argument is a remote's URL, or with named set, that of one of its names.
func (inv *invocation) onRemote(use, short string, named bool, run func(r *remote.Remote, name string) error) *cobra.Command {
	var flags remoteFlags
	cmd := inv.verb(use, short, func(args []string) error {
		address, name, err := flags.locate(args[0], named)
		if err != nil {
			return err
		}
		h, err := inv.host(false)
		if err != nil {
			return err
		}
		r, err := flags.open(h, address, false)
		if errors.Is(err, os.ErrNotExist) && !named {
			return hinted{err, "give the URL without a workspace's name"}
		} else if err != nil {
			return err
		}
		return run(r, name)
	})
	flags.add(inv, cmd)
	return cmd
}

func remoteListVerb(inv *invocation) *cobra.Command {
	return inv.withJSON(inv.onRemote("list URL", "List the names under a prefix", false, func(r *remote.Remote, _ string) error {
		names, err := r.List(inv.ctx)
		var rows [][]string
		for _, n := range names {
			id := fmt.Sprintf("%.16s", n.Note)
			if inv.json {
				err = cmp.Or(err, inv.printJSON(struct {
					Name string    `json:"name"`
					ID   string    `json:"id"`
					Time time.Time `json:"time"`
				}{n.Name, id, inv.local(n.Time)}))
			} else {
				rows = append(rows, []string{inv.quote(n.Name), inv.quote(id), showTime(inv.local(n.Time))})
			}
		}
		return cmp.Or(err, inv.table([]string{"NAME", "ID", "PUSHED"}, rows))
	}))
}

func remoteRmVerb(inv *invocation) *cobra.Command {
	return inv.onRemote("rm URL", "Remove a name; prune then frees what only it had", true, func(r *remote.Remote, name string) error {
		return r.Remove(inv.ctx, name)
	})
}

func remoteCheckVerb(inv *invocation) *cobra.Command {
	var readData bool
	cmd := inv.onRemote("check URL", "Verify all that the names under a prefix need", false, func(r *remote.Remote, _ string) error {
		p := inv.progress("checking", unknownTotal)
		damage, err := r.Check(inv.ctx, &remote.CheckOptions{ReadData: readData, Progress: p.transfer})
		p.clear()
		for _, d := range damage {
			if inv.json {
				err = cmp.Or(err, inv.printJSON(map[string]string{"file": d.File, "error": d.Err.Error()}))
			} else {
				err = cmp.Or(err, inv.printf("%s\t%s\n", inv.quote(d.File), inv.quote(d.Err.Error())))
			}
		}
		if err == nil && len(damage) > 0 {
			return exit{statusDamage, hinted{fmt.Errorf("%s damaged", english.Plural(len(damage), "pack is", "packs are")),
				`delete those, and "cairn push --repair" each workspace from a store that has all of it`}}
		} else if err == nil {
			inv.say("no damage%s", when(!readData, " in the structure; --read-data reads the files' bytes too"))
		}
		return err
	})
	cmd.Flags().BoolVar(&readData, "read-data", false, readDataUsage)
	return inv.withJSON(cmd)
}

func remotePruneVerb(inv *invocation) *cobra.Command {
	opts := remote.PruneOptions{Keep: 7 * 24 * time.Hour}
	cmd := inv.onRemote("prune URL", "Delete the packs that no name under a prefix needs", false, func(r *remote.Remote, _ string) error {
		p := inv.progress("reading", unknownTotal)
		opts.Progress = p.transfer
		freed, err := r.Prune(inv.ctx, &opts)
		if p.clear(); err != nil {
			return err
		} else if inv.json {
			return inv.printJSON(freed)
		}
		inv.say("%s %s, %s", cmp.Or(when(opts.DryRun, "would delete"), "deleted"), english.Plural(int(freed.Packs), "pack", ""), showSize(freed.Bytes))
		return nil
	})
	cmd.Flags().Var(amount{(*int64)(&opts.Keep), durations}, "keep", "spare what was pushed, replaced or removed within this time, which lazy workspaces may need")
	cmd.Flags().BoolVarP(&opts.DryRun, "dry-run", "n", false, "say what would be deleted, and change nothing")
	return inv.withJSON(cmd)
}

func remoteKeyVerb(inv *invocation) *cobra.Command {
	return inv.verb("key FILE", "Write a new key to a file", func(args []string) error {
		f, err := os.OpenFile(inv.absolute(args[0]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = f.Write(remote.NewKey())
		if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
			inv.say("keep a copy elsewhere: without it, nothing that is pushed with it can be read")
		}
		return err
	})
}
