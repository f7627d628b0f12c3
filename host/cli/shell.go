package cli

import "github.com/spf13/cobra"

func shVerb(inv *invocation) *cobra.Command {
	var script string
	var cmd *cobra.Command
	r := newJobRun(inv)
	cmd = inv.verb("sh WS [-- ARG...]", "Run a bash script, or prompt for commands, with the workspace as its /", func(args []string) error {
		r.job.Shell, r.job.Terminal, r.job.Args = true, inv.stdinIsTerminal, append([]string{"--"}, args[1:]...)
		if cmd.Flag("command").Changed {
			r.job.Args = append([]string{"-c", "--", script}, args[1:]...)
		} else if len(args) == 1 && inv.stdinIsTerminal && !cmd.Flag("timeout").Changed {
			r.job.Timeout = -1
		}
		if inv.stdinIsNull {
			r.job.Stdin = nil // so that rg searches the directory
		}
		return r.run(args[0], "sh", "sh", func() error { return nil })
	})
	cmd.Long = cmd.Short + `.

Its commands are built in, and reach nothing of the host. Tools and .wasm files in the workspace are commands too.
Without -c, the first ARG is a script in the workspace; with none, the script is standard input.`
	cmd.Flags().StringVarP(&script, "command", "c", "", "run `SCRIPT`")
	r.addFlags(cmd)
	cmd.Example = "  cairn sh task-1 -c 'grep -rn TODO src | wc -l'\n  cairn sh task-1 < tidy.sh\n  cairn sh task-1"
	return cmd
}
