package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
)

func policyFlag(cmd *cobra.Command, file *string, note string) {
	cmd.Flags().StringVar(file, "policy", "", "hold its agents and jobs to the rules in the YAML `FILE`"+note)
}

// readPolicy takes "-" for standard input.
func (inv *invocation) readPolicy(file string) (text string, err error) {
	switch file {
	case "":
		return "", nil
	case "-":
		return host.ReadPolicy(inv.stdin)
	}
	path, err := inv.hostPath(file)
	if err != nil {
		return "", err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if text, err = host.ReadPolicy(f); err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	return text, nil
}

func policyVerb(inv *invocation) *cobra.Command {
	var remove bool
	cmd := inv.verb("policy WS [FILE]", "Print a workspace's policy, or replace it", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		switch {
		case remove && len(args) > 1:
			return errors.New("give FILE or --remove, not both")
		case remove:
			return w.SetPolicy("")
		case len(args) == 1:
			text, err := w.Policy()
			if text == "" && err == nil {
				inv.say("%s has no policy, so all is allowed", w.Name())
			}
			return errors.Join(err, inv.printText(text))
		}
		text, err := inv.readPolicy(args[1])
		if err != nil {
			return err
		} else if text == "" {
			return hinted{errors.New("FILE is empty"), "--remove removes a policy"}
		}
		return w.SetPolicy(text)
	})
	cmd.Flags().BoolVar(&remove, "remove", false, "remove it, so that all is allowed")
	cmd.Long = cmd.Short + `. FILE can be "-". The first rule that matches decides, and what matches none is allowed.

  rules:
    - deny: read               # and so write too
      paths: [.env, "*.pem", /secrets]
    - allow: write
      paths: [/src, /tests]
    - deny: write
      paths: "**"
  redact:                      # or only "redact: true", for the common keys and tokens
    patterns:
      - 'ACME-[0-9]{8}'
      - regexp: TOP SECRET
        refuse: true`
	return cmd
}
