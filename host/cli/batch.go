package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
)

func batchVerb(inv *invocation) *cobra.Command {
	cmd := inv.reports("batch WS", "Do all of a JSON plan from standard input, or none of it", func(args []string) error {
		input, cleanup, err := inv.input()
		defer cleanup()
		if err != nil {
			return err
		}
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		plan, err := host.ReadPlan(input)
		if err != nil {
			return err
		}
		result, err := w.Batch(inv.ctx, plan)
		switch {
		case err != nil:
			return inv.conflicted(err, `"cairn stat" shows a file's version`)
		case inv.json:
			return inv.printJSON(result)
		case result.Repeated:
			inv.say("this plan was applied before, and was not applied again")
		}
		for i, op := range plan.Ops {
			err = inv.printf("%s\t%s\n", result.Versions[i], inv.quote(inside(cmp.Or(op.To, op.Path))))
		}
		return err
	})
	cmd.Long = cmd.Short + `. It prints each op's path with its new version.

  {"idempotency_key": "optional", "ops": [
    {"op": "write",  "path": "/a", "content": "text", "mode": "755"},    or "content_base64"
    {"op": "edit",   "path": "/b", "old_string": "x", "new_string": "y", "replace_all": false},
    {"op": "move",   "path": "/c", "to": "/d/c", "overwrite": false},
    {"op": "delete", "path": "/e"},
    {"op": "mkdir",  "path": "/f"},
    {"op": "check",  "path": "/g", "if_version": "absent"}]}

Any op takes "if_version": what "cairn stat" shows for its path before the plan, or "absent".`
	return cmd
}
