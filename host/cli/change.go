package cli

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

const dirPerm = 0o755

// changes is verb for one that changes the workspace that it is given first. That is a checkpoint,
// and is committed before it reports success.
func (inv *invocation) changes(use, short string, change func(files *vfs.Files, paths []string) error) *cobra.Command {
	return inv.takesPaths(use, short, func(w *host.Workspace, paths []string) error {
		action := strings.Fields(use)[0] + " " + strings.Join(paths, " ")
		return w.Record(action, func(files *vfs.Files) error { return change(files, paths) })
	})
}

func (inv *invocation) takesPaths(use, short string, change func(w *host.Workspace, paths []string) error) *cobra.Command {
	return inv.verb(use, short, func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		paths := args[1:]
		for i := range paths {
			if paths[i] = inside(paths[i]); paths[i] == "" {
				return errors.New("the path is empty")
			}
		}
		return inv.noteScratch(w, paths[len(paths)-1], change(w, paths))
	})
}

// noteScratch says so if what was meant for the workspace's own tmp has gone to scratch space.
func (inv *invocation) noteScratch(w *host.Workspace, at string, err error) error {
	if err != nil || !strings.HasPrefix(at, "/tmp") {
		return err
	}
	if f, err := w.Open(at); err == nil {
		defer f.Close()
		if strings.HasPrefix(f.Handle().Path(), vfs.ScratchDir+"/") {
			inv.say(`%s is in scratch space, which snapshots and exports leave out; "cairn mkdir %s /tmp" makes a tmp of its own`,
				inv.quote(at), w.Name())
		}
	}
	return nil
}

func writeVerb(inv *invocation) *cobra.Command {
	var offset int64
	var appending bool
	var cmd *cobra.Command
	var input io.Reader
	cmd = inv.takesPaths("write WS PATH", "Write standard input to a file, making its directories", func(w *host.Workspace, paths []string) error {
		p := inv.progress("writing", unknownTotal)
		defer p.clear()
		p.hidden = p.hidden || inv.stdinIsTerminal
		switch in := p.reader(input); {
		case appending:
			return w.Append(inv.ctx, paths[0], in)
		case cmd.Flags().Changed("offset"):
			return w.PutAt(inv.ctx, paths[0], in, offset)
		default:
			return w.Put(inv.ctx, paths[0], in)
		}
	})
	write := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var cleanup func()
		input, cleanup, err = inv.input()
		defer cleanup()
		if err != nil {
			return err
		}
		return write(cmd, args)
	}
	cmd.Flags().Var(amount{&offset, sizes}, "offset", "write over the file from this many bytes in, and keep the rest of it")
	cmd.Flags().BoolVar(&appending, "append", false, "add to the end of the file")
	cmd.MarkFlagsMutuallyExclusive("offset", "append")
	return cmd
}

func mkdirVerb(inv *invocation) *cobra.Command {
	var existOK bool
	cmd := inv.changes("mkdir WS PATH", "Make a directory, and any missing above it", func(w *vfs.Files, paths []string) error {
		if existOK {
			return w.MkdirAll(paths[0], dirPerm)
		}
		return w.WithParents(paths[0], func() error { return w.Mkdir(paths[0], dirPerm) })
	})
	cmd.Flags().BoolVarP(&existOK, "parents", "p", false, "succeed if it is there already")
	return cmd
}

func rmVerb(inv *invocation) *cobra.Command {
	var recursive bool
	cmd := inv.changes("rm WS PATH", "Remove a file, a symlink or a directory", func(w *vfs.Files, paths []string) error {
		err := w.Remove(paths[0])
		switch {
		case !errors.Is(err, syscall.ENOTEMPTY):
			return err
		case recursive:
			return w.RemoveAll(paths[0])
		}
		return hinted{err, "-r removes it and all that is in it"}
	})
	cmd.Flags().BoolVarP(&recursive, "recursive", "r", false, "remove a directory and all that is in it")
	return cmd
}

// destination is to, or if that is a directory, the place in it that has from's name.
func destination(w *vfs.Files, from, to string) string {
	if info, _ := w.Stat(to); info.IsDir() {
		return strings.TrimRight(to, "/") + "/" + path.Base(from)
	}
	return to
}

func mvVerb(inv *invocation) *cobra.Command {
	return inv.changes("mv WS FROM TO", "Move or rename, as mv does", func(w *vfs.Files, paths []string) error {
		return w.Move(paths[0], destination(w, paths[0], paths[1]))
	})
}

func cpVerb(inv *invocation) *cobra.Command {
	var recursive bool
	cmd := inv.changes("cp WS FROM TO", "Copy at no cost, keeping modes and times", func(w *vfs.Files, paths []string) error {
		from, to := paths[0], destination(w, paths[0], paths[1])
		if recursive {
			return w.Copy(from, to)
		}
		f, err := w.Open(from) // without -r, cp follows a symlink
		if err != nil {
			return err
		}
		defer f.Close()
		if info, err := f.Stat(); err != nil || info.IsDir() {
			return cmp.Or[error](err, hinted{&fs.PathError{Op: "copy", Path: from, Err: syscall.EISDIR}, "-r copies it"})
		}
		return w.Copy(f.Handle().Path(), to)
	})
	cmd.Flags().BoolVarP(&recursive, "recursive", "r", false, "copy a directory and all that is in it, with symlinks as symlinks")
	return cmd
}
