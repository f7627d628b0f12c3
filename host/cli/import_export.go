package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/vfs/source"
)

func importFlags(cmd *cobra.Command, opts *source.Options) {
	cmd.Flags().StringArrayVar(&opts.Exclude, "exclude", nil, "leave out what matches `GLOB`; may be repeated")
	cmd.Flags().BoolVar(&opts.GitIgnore, "gitignore", false, "leave out untracked files that git ignores")
}

func importVerb(inv *invocation) *cobra.Command {
	var opts source.Options
	cmd := inv.verb("import WS FILE|DIR [PATH]", "Copy a host file, or a directory's contents, into a workspace", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		from, err := inv.hostPath(args[1])
		if err != nil {
			return err
		}
		p := inv.progress("importing", unknownTotal)
		err = w.Import(inv.ctx, from, optionalPath(args, 2), p.options(opts))
		p.clear()
		return inv.noteScratch(w, optionalPath(args, 2), err)
	})
	importFlags(cmd, &opts)
	return cmd
}

func exportVerb(inv *invocation) *cobra.Command {
	path := "/"
	cmd := inv.verb("export REF DIR|ARCHIVE", "Write files to a host directory, or a .tar, .tar.gz, .tar.zst or .zip", func(args []string) error {
		if args[1] == "" || args[1] == "-" {
			return errors.New("name a directory or an archive to export to")
		}
		t, err := inv.tree(args[0], inside(path))
		if errors.Is(err, errors.ErrUnsupported) {
			return hinted{errors.New(inside(path) + " is in a route, which is not the workspace's own"), "export or copy its source"}
		} else if err != nil {
			return err
		}
		to, err := inv.hostPath(args[1])
		if err != nil {
			return err
		}
		p := inv.progress("exporting", t.Usage().Bytes)
		defer p.clear()
		return source.Export(inv.ctx, t, to, p.options(source.Options{}))
	})
	cmd.Flags().StringVar(&path, "path", path, "export only the file `PATH`, or the contents of that directory")
	return cmd
}
