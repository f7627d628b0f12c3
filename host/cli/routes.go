package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/vfs"
)

func attachVerb(inv *invocation) *cobra.Command {
	var route vfs.Route
	cmd := inv.verb("attach WS PATH SOURCE", "Put a snapshot, another workspace, memory, a host directory or outside data at a path", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		route.Path, route.Source = args[1], args[2]
		if err := inv.completeRoute(&route); err != nil {
			return err
		}
		hidden, _ := w.Tree(args[1])
		if err = w.Attach(route); err == nil && hidden.Usage().Files > 0 {
			inv.say("the files that were at %s are hidden until it is detached", inv.quote(inside(args[1])))
		}
		return err
	})
	flags := cmd.Flags()
	flags.BoolVar(&route.Write, "write", false, "let changes straight through to the source, where no undo reaches them")
	flags.BoolVar(&route.Private, "private", false, "keep changes in the workspace, over the source, until they are applied")
	flags.StringVar(&route.Credentials, "credentials", "", "take the source's keys, password or headers from `FILE`; only its name is stored")
	cmd.MarkFlagsMutuallyExclusive("write", "private")
	cmd.Long = cmd.Short + `.
All but mem: are read-only without --write or --private. SOURCE is one of:

  ws:REF                                       a workspace or a snapshot
  mem:, mem:SIZE                               space in memory; the default is 256MiB
  dir:PATH                                     a host directory
  s3://BUCKET/PREFIX[?endpoint=URL&region=R]   credentials: as ~/.aws/credentials, which is the default
  postgres://USER@HOST/DB?table=NAME           a JSON file for each row; credentials: as ~/.pgpass, which is the default
  http(s)://...                                one read-only file; credentials: header lines`
	cmd.Example = `  cairn attach task-1 /docs dir:./handbook
  cairn attach task-1 /shared ws:team --write
  cairn attach task-1 /reports s3://acme/reports --private
  cairn attach task-1 /users 'postgres://app@localhost/shop?table=users' --private`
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
				rows = append(rows, []string{inv.quote(r.Path), inv.quote(r.Source), access(r)})
			}
		}
		return errors.Join(err, inv.table([]string{"PATH", "SOURCE", "ACCESS"}, rows))
	})
}

func access(r vfs.Route) string {
	switch {
	case r.Private:
		return "private"
	case r.Write:
		return "write"
	}
	return "read-only"
}
