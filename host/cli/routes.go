package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/vfs"
)

func attachVerb(inv *invocation) *cobra.Command {
	var write bool
	cmd := inv.verb("attach WS PATH SOURCE", "Put a snapshot, another workspace, memory or a host directory at a path", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		source := args[2]
		if dir, ok := strings.CutPrefix(source, "dir:"); ok {
			if rest, ok := strings.CutPrefix(dir+"/", "~/"); ok && inv.getenv("HOME") != "" { // no shell expands it there
				dir = inv.getenv("HOME") + "/" + rest
			}
			if dir, err = inv.hostPath(dir); err != nil {
				return err
			}
			source = "dir:" + dir
		}
		hidden, _ := w.Tree(args[1])
		if err = w.Attach(vfs.Route{Path: args[1], Source: source, Write: write}); err == nil && hidden.Usage().Files > 0 {
			inv.say("the files that were at %s are hidden until it is detached", inv.quote(inside(args[1])))
		}
		return err
	})
	cmd.Flags().BoolVar(&write, "write", false, "let changes through to the workspace or the directory, where no undo reaches them")
	cmd.Long = cmd.Short + ". SOURCE is ws:REF, mem: (or mem:SIZE; the default is 256MiB), or dir:PATH. All but mem: are read-only without --write."
	cmd.Example = "  cairn attach task-1 /docs dir:./handbook\n  cairn attach task-1 /shared ws:team --write\n  cairn attach task-1 /before ws:task-1@base"
	return cmd
}

func detachVerb(inv *invocation) *cobra.Command {
	return inv.verb("detach WS PATH", "Remove a route, and leave its source as it is", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		return hintNames(w.Detach(args[1]), "routes "+args[0])
	})
}

func routesVerb(inv *invocation) *cobra.Command {
	return inv.reports("routes WS", "List what is attached to a workspace", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		var rows [][]string
		for _, r := range w.Routes() {
			if inv.json {
				err = inv.printJSON(r)
			} else {
				rows = append(rows, []string{inv.quote(r.Path), inv.quote(r.Source), map[bool]string{true: "write", false: "read-only"}[r.Write]})
			}
		}
		return errors.Join(err, inv.table([]string{"PATH", "SOURCE", "ACCESS"}, rows))
	})
}
