package cli

import (
	"errors"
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
	cmd.Flags().StringVar(&c.from, "from", "", "start with the files of `DIR|ARCHIVE` (.tar .tar.gz .tar.zst .zip)")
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
		if _, err = h.Create(inv.ctx, args[0], c.from, &c.options); errors.Is(err, vfs.ErrQuota) {
			err = hinted{err, "see --quota and --max-files"}
		}
		return err
	})
	c.flags(cmd)
	cmd.Example = "  cairn create task-1 --from . --gitignore --exclude '*.log'"
	return cmd
}
