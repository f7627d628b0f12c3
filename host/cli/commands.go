package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

const about = `cairn gives each task a private copy of a project, called a workspace. Agents, scripts and tools work
there; you review what they did, and apply it to the project or undo it.

  cairn create task-1 --from ~/project --gitignore
  cairn sh task-1 -c 'sed -i s/old/new/ src/*'       or give it to an agent: cairn mcp task-1
  cairn diff task-1
  cairn apply task-1                                 or take it back: cairn undo task-1

WS is a workspace's name. REF is WS, or WS@SNAPSHOT, where SNAPSHOT is a label, the start of an id,
"base" or "fork"; a checkpoint's id with "^" after it is the moment before.
A PATH is inside the workspace, with or without its leading slash.
Write a SIZE as 4096 or 512MiB, and a DURATION as 30s or 7d. On a small machine, set CAIRN_MEMORY=128MiB.
The exit status is 0 if it is done, 1 for no match, a conflict or damage, and 2 for any other error.`

// execute runs one command line and returns its exit status.
func execute(inv *invocation) int {
	inv.out = bufio.NewWriterSize(output{inv}, 64<<10)
	root := newRoot(inv)
	root.SetArgs(append([]string{}, inv.args...)) // with nil, cobra would take the process's
	cmd, err := root.ExecuteContextC(inv.ctx)
	err = cmp.Or(inv.forwarded, err)
	if _, ok := errors.AsType[exit](err); err != nil && !ok && slices.Contains([]string{"run", "sh", "exec"}, cmd.Name()) {
		err = exit{statusNotStarted, err} // any other status could be the guest's
	}
	if err = cmp.Or(inv.close(), inv.out.Flush(), err); err != nil {
		return inv.report(err)
	}
	return 0
}

func newRoot(inv *invocation) *cobra.Command {
	root := &cobra.Command{
		Use: "cairn", Long: about, Version: version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return refuseEmpty(cmd, "store", "from", "path", "cwd", "actor", "policy", "listen", "guide", "credentials", "key-file")
		},
	}
	root.SetIn(inv.stdin)
	root.SetOut(inv.out)
	root.SetErr(io.Discard) // errors are reported here, and completion's notes are of no use
	root.SetVersionTemplate("cairn {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	root.Flags().Bool("version", false, "print cairn's version") // cobra's own would take -v
	flags := root.PersistentFlags()
	flags.StringVar(&inv.storeDir, "store", "", "use the store in `DIR` (default: $CAIRN_STORE, else in your data directory)")
	flags.StringVar(&inv.actor, "actor", "", "act as `NAME`, in the logs and for undo (default: $CAIRN_ACTOR)")
	flags.BoolVar(&inv.inPlace, "no-daemon", false, "open the store in this process, without the store process")

	type verb = func(*invocation) *cobra.Command
	for _, group := range []struct {
		title string
		verbs []verb
	}{
		{"Workspaces:", []verb{createVerb, listVerb, setVerb, dropVerb, importVerb, exportVerb}},
		{"Files:", []verb{lsVerb, statVerb, catVerb, writeVerb, mkdirVerb, rmVerb, mvVerb, cpVerb, batchVerb, globVerb, grepVerb, searchVerb}},
		{"History:", []verb{snapshotVerb, logVerb, restoreVerb, undoVerb, forkVerb}},
		{"Review and land:", []verb{diffVerb, mergeVerb, applyVerb, refreshVerb}},
		{"Agents:", []verb{mcpVerb, serveVerb, callVerb, policyVerb, auditVerb, tokenVerb, watchVerb}},
		{"Routes:", []verb{attachVerb, detachVerb, routesVerb}},
		{"Tools:", []verb{shVerb, runVerb, toolVerb}},
		{"Remotes:", []verb{pushVerb, pullVerb, remoteVerb}},
		{"Native programs:", []verb{execVerb, mountVerb, nfsVerb}},
		{"The store:", []verb{statsVerb, gcVerb, checkVerb, benchVerb, stopVerb}},
		{"About:", []verb{versionVerb, completionVerb}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, newVerb := range group.verbs {
			cmd := newVerb(inv)
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(storeProcess(inv))
	root.SetHelpCommandGroupID("About:")
	return root
}

// verb makes a command that takes the arguments that its usage line shows.
func (inv *invocation) verb(use, short string, run func(args []string) error) *cobra.Command {
	fixed, takesMore := strings.CutSuffix(use, " [-- ARG...]")
	params := strings.Fields(fixed)[1:]
	repeats := strings.HasSuffix(fixed, "...")
	cmd := &cobra.Command{
		Use: use, Short: short, DisableFlagsInUseLine: takesMore,
		Args: func(cmd *cobra.Command, args []string) error {
			switch n := len(args); {
			case n < len(params) && params[n][0] != '[':
				return usageError(cmd, fmt.Errorf("%s is missing", params[n]))
			case n > len(params) && !takesMore && !repeats:
				return usageError(cmd, fmt.Errorf("%q is one argument too many", args[len(params)]))
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return run(args) },
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if repeats {
				args = args[:min(len(args), len(params)-1)]
			}
			return inv.complete(cmd.Name(), params, args, prefix)
		},
	}
	cmd.Flags().SortFlags = false // the most used come first, and those that go together stay so
	return cmd
}

// verbGroup makes a command that only has others below it.
func verbGroup(use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
		},
	}
}

// reports is verb for one that has --json.
func (inv *invocation) reports(use, short string, run func(args []string) error) *cobra.Command {
	return inv.withJSON(inv.verb(use, short, run))
}

func (inv *invocation) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&inv.json, "json", false, "print one JSON object a line")
	return cmd
}

func usageError(cmd *cobra.Command, err error) error {
	return hinted{err, fmt.Sprintf(`usage: %s (see "%s --help")`, cmd.UseLine(), cmd.CommandPath())}
}

// refuseEmpty keeps an unset shell variable from passing for a flag's default.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if f := cmd.Flag(name); f != nil && f.Changed && f.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}
