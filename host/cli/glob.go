package cli

import (
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/vfs/search"
)

func globVerb(inv *invocation) *cobra.Command {
	cmd := inv.reports("glob REF PATTERN", "List the paths that match a pattern, from the root", func(args []string) error {
		files, err := inv.files(args[0])
		if err != nil {
			return err
		}
		var result error = errNoMatch
		for path, err := range search.Glob(inv.ctx, files, args[1]) {
			if err == nil && inv.json {
				err = inv.printJSON(newJSONPath(path))
			} else if err == nil {
				err = inv.printf("%s\n", inv.quote(path))
			}
			if result = nil; err != nil {
				return err
			}
		}
		return result
	})
	cmd.Example = "  cairn glob task-1 'src/**/*.{ts,tsx}'"
	return cmd
}
