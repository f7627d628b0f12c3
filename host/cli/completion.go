package cli

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"
)

func completionVerb(inv *invocation) *cobra.Command {
	var cmd *cobra.Command
	cmd = inv.verb("completion SHELL", "Print a completion script for bash, zsh, fish or powershell", func(args []string) error {
		switch root := cmd.Root(); args[0] {
		case "bash":
			return root.GenBashCompletionV2(inv.out, true)
		case "zsh":
			return root.GenZshCompletion(inv.out)
		case "fish":
			return root.GenFishCompletion(inv.out, true)
		case "powershell":
			return root.GenPowerShellCompletionWithDesc(inv.out)
		}
		return fmt.Errorf("no completion for %q; name bash, zsh, fish or powershell", args[0])
	})
	cmd.Example = "  source <(cairn completion bash)"
	return cmd
}

// complete offers values for the next of a verb's parameters. The shell filters them by prefix.
func (inv *invocation) complete(verb string, params, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) >= len(params) || verb == "create" {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	switch param := strings.Trim(params[len(args)], "[]."); {
	case param == "SHELL":
		return []string{"bash", "zsh", "fish", "powershell"}, cobra.ShellCompDirectiveNoFileComp
	case param == "TOOL":
		return inv.completeTool(), cobra.ShellCompDirectiveNoFileComp
	case param == "MODULE":
		return inv.completeTool(), cobra.ShellCompDirectiveDefault
	case param == "NAME":
	case len(args) == 0 || param == "REF" || param == "WS":
		return inv.completeRef(prefix), cobra.ShellCompDirectiveNoFileComp
	case param == "PATH" || param == "FROM" || param == "TO":
		return inv.completePath(args[0], prefix), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	case strings.Contains(param, "FILE") || strings.Contains(param, "DIR"):
		return nil, cobra.ShellCompDirectiveDefault
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func (inv *invocation) completeTool() (names []string) {
	if h, err := inv.host(false); err == nil {
		tools, _ := h.Tools()
		for _, t := range tools {
			names = append(names, t.Name)
		}
	}
	return names
}

func (inv *invocation) completeRef(prefix string) (refs []string) {
	name, _, isSnapshot := strings.Cut(prefix, "@")
	if !isSnapshot {
		if h, err := inv.host(false); err == nil {
			refs, _ = h.List()
		}
		return refs
	}
	if w, err := inv.workspace(name); err == nil {
		snaps, _ := w.Snapshots()
		for _, snap := range snaps {
			refs = append(refs, name+"@"+cmp.Or(snap.Label, snap.ID))
		}
	}
	return append(refs, name+"@base")
}

func (inv *invocation) completePath(ref, prefix string) (paths []string) {
	files, err := inv.files(ref)
	if err != nil {
		return nil
	}
	dir, _ := path.Split(prefix)
	infos, _ := files.ReadDir("/" + dir)
	for _, info := range infos {
		// An agent chooses these names, and completion scripts expand what they are given.
		if strings.ContainsAny(info.Name, "$`\\\"'(){}<>|&;*?[]!") || escape(info.Name) != info.Name {
			continue
		}
		if info.IsDir() {
			info.Name += "/"
		}
		paths = append(paths, dir+info.Name)
	}
	return paths
}
