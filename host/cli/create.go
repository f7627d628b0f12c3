package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

// creation has the flags of a verb that makes a workspace.
type creation struct {
	from, policyFile string
	options          host.CreateOptions
}

func (c *creation) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.from, "from", "", "start with the files of this `DIR|ARCHIVE` (.tar .tar.gz .tar.zst .zip)")
	importFlags(cmd, &c.options.Options)
	workspaceFlags(cmd, &c.options.Limits, "")
	policyFlag(cmd, &c.policyFile, "")
}

// check refuses what it can without a store, so that a slip does not leave a new one behind.
func (c *creation) check(inv *invocation, name string) error {
	if err := vfs.CheckName(name); err != nil {
		return err
	}
	if c.from == "" && (c.options.GitIgnore || c.options.Exclude != nil) {
		return errors.New("--exclude and --gitignore need --from")
	}
	if _, err := os.Stat(inv.absolute(c.from)); c.from != "" && err != nil && inv.client == nil {
		return &fs.PathError{Op: "import", Path: c.from, Err: errors.Unwrap(err)}
	}
	return nil
}

// load is for once the store is open, since a policy may come through a pipe.
func (c *creation) load(inv *invocation) (err error) {
	if c.from, err = inv.hostPath(c.from); err == nil {
		c.options.Policy, err = inv.readPolicy(c.policyFile)
	}
	return err
}

func createVerb(inv *invocation) *cobra.Command {
	var c creation
	cmd := inv.verb("create WS", "Make a workspace, empty or from a directory or an archive", func(args []string) error {
		if err := c.check(inv, args[0]); err != nil {
			return err
		}
		h, err := inv.host(true)
		if err == nil {
			err = c.load(inv)
		}
		if err != nil {
			return err
		}
		p := inv.progress("importing", unknownTotal)
		defer p.clear()
		c.options.Options = *p.options(c.options.Options)
		_, err = h.Create(inv.ctx, args[0], c.from, &c.options)
		return err
	})
	c.flags(cmd)
	cmd.Example = "  cairn create task-1 --from . --gitignore --exclude '*.log'"
	return cmd
}

func policyFlag(cmd *cobra.Command, file *string, note string) {
	cmd.Flags().StringVar(file, "policy", "", "hold its agents and jobs to the rules in this YAML `FILE`"+note)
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
		if err == nil && text == "" { // it may be a command that failed, in a pipe
			return hinted{errors.New("the policy is empty"), "--remove removes a policy"}
		} else if err != nil {
			return err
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
