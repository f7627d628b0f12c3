package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
)

type fileRow struct {
	jsonPath
	Name    string `json:"name"`
	Type    string `json:"type"`
	Size    int64  `json:"size"`
	Mode    string `json:"mode"`
	ModTime string `json:"modified"`
	Links   int    `json:"links"`
	Inode   uint64 `json:"inode,string"` // too large for a JSON number
	Target  string `json:"target,omitempty"`
	Version string `json:"version,omitempty"`
	Title   string `json:"title,omitempty"`
	Summary string `json:"summary,omitempty"`
}

func (inv *invocation) newFileRow(files *vfs.Files, at string, info vfs.Info) (row fileRow, err error) {
	row = fileRow{
		jsonPath: newJSONPath(at), Name: path.Base(at), Type: typeName(info.Mode), Size: info.Size, Mode: octal(info.Mode),
		ModTime: inv.local(info.ModTime).Format(time.RFC3339Nano), Links: info.Links, Inode: info.Inode,
	}
	if info.Mode&fs.ModeSymlink != 0 {
		row.Target, err = files.Readlink(at)
	}
	return row, err
}

func typeName(mode fs.FileMode) string {
	return cmp.Or(map[fs.FileMode]string{0: "file", fs.ModeDir: "directory", fs.ModeSymlink: "symlink"}[mode.Type()], "other")
}

func octal(mode fs.FileMode) string { return fmt.Sprintf("%04o", posix.Bits(mode)) }

// showMode writes a mode as ls does.
func showMode(mode fs.FileMode) string {
	text := []byte(mode.Perm().String())
	text[0] = map[fs.FileMode]byte{0: '-', fs.ModeDir: 'd', fs.ModeSymlink: 'l', fs.ModeDevice | fs.ModeCharDevice: 'c'}[mode.Type()]
	for i, bit := range []fs.FileMode{fs.ModeSetuid, fs.ModeSetgid, fs.ModeSticky} {
		if at := &text[3+3*i]; mode&bit != 0 && *at == 'x' {
			*at = "sst"[i]
		} else if mode&bit != 0 {
			*at = "SST"[i]
		}
	}
	return string(text)
}

type lister struct {
	*invocation
	files           *vfs.Files
	long, recursive bool
	warned          int
}

func lsVerb(inv *invocation) *cobra.Command {
	l := &lister{invocation: inv}
	cmd := inv.reports("ls REF [PATH]", "List a directory", func(args []string) (err error) {
		if l.files, err = inv.files(args[0]); err != nil {
			return err
		}
		at := optionalPath(args, 1)
		info, err := l.files.Lstat(at)
		if err != nil {
			return err
		}
		if target, _ := l.files.Stat(at); info.IsDir() || target.IsDir() && !l.long {
			return l.list(at)
		}
		return l.print(at, at, info)
	})
	cmd.Flags().BoolVarP(&l.long, "long", "l", false, "show modes, sizes, times, symlinks' targets, and Markdown files' titles and summaries")
	cmd.Flags().BoolVarP(&l.recursive, "recursive", "R", false, "list all that is below, by path")
	return cmd
}

func (l *lister) list(at string) error {
	dir, err := l.files.Open(at)
	if err != nil {
		return err
	}
	defer dir.Close()
	at = dir.Handle().Path()
	for info, err := range vfs.Entries(dir.Handle()) {
		if err = cmp.Or(err, context.Cause(l.ctx)); err != nil {
			return err
		}
		below, shown := path.Join(at, info.Name), info.Name
		if l.recursive {
			shown = below
		}
		if err = l.print(below, shown, info); err == nil && l.recursive && info.IsDir() {
			err = l.list(below)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) print(at, shown string, info vfs.Info) error {
	if shown = l.quote(shown); info.IsDir() {
		shown = l.paint(blue, shown)
	} else if info.Mode&fs.ModeSymlink != 0 {
		shown = l.paint(cyan, shown)
	}
	if !l.long && !l.json {
		return l.printf("%s\n", shown)
	}
	row, err := l.newFileRow(l.files, at, info)
	row.Title, row.Summary = l.describe(at)
	switch {
	case err != nil:
		return err
	case l.json:
		return l.printJSON(row)
	case row.Target != "":
		shown += " -> " + l.quote(row.Target)
	case row.Title != "" || row.Summary != "":
		shown += "  # " + overview(row.Title, row.Summary)
	}
	return l.printf("%s %2d %11d %s %s\n", showMode(info.Mode), info.Links, info.Size, showTime(l.local(info.ModTime)), shown)
}

func (l *lister) describe(at string) (title, summary string) {
	const maxWarnings = 10
	o := search.Describe(l.files, at, host.Decoding())
	if o.Warning != "" {
		if l.warned++; l.warned <= maxWarnings {
			l.say("%s: %s", l.quote(at), o.Warning)
		} else if l.warned == maxWarnings+1 {
			l.say("there are warnings about more files; list fewer to see them")
		}
	}
	return o.Title, o.Summary
}

func statVerb(inv *invocation) *cobra.Command {
	return inv.reports("stat REF PATH", "Describe a file, a directory or a symlink", func(args []string) error {
		files, err := inv.files(args[0])
		if err != nil {
			return err
		}
		at := inside(args[1])
		info, err := files.Lstat(at)
		if err != nil {
			return err
		}
		if !strings.Contains(at, "..") && info.Mode&fs.ModeSymlink == 0 {
			at = path.Clean(at)
		}
		row, err := inv.newFileRow(files, at, info)
		if err != nil {
			return err
		}
		row.Version, _ = host.Version(files, at) // a device or a loop of symlinks has none
		if inv.json {
			return inv.printJSON(row)
		}
		rows := [][]string{
			{"path", inv.quote(at)}, {"type", row.Type}, {"size", strconv.FormatInt(row.Size, 10)},
			{"mode", row.Mode + " " + showMode(info.Mode)}, {"modified", row.ModTime},
			{"links", strconv.Itoa(row.Links)}, {"inode", strconv.FormatUint(row.Inode, 10)},
		}
		if row.Version != "" {
			rows = append(rows, []string{"version", row.Version})
		}
		if row.Target != "" {
			rows = append(rows, []string{"target", inv.quote(row.Target)})
		}
		return inv.table(nil, rows)
	})
}

func catVerb(inv *invocation) *cobra.Command {
	var offset, length int64
	var cmd *cobra.Command
	cmd = inv.verb("cat REF PATH", "Print a file, or a range of it", func(args []string) error {
		files, err := inv.files(args[0])
		if err != nil {
			return err
		}
		f, err := files.Open(inside(args[1]))
		if err != nil {
			return err
		}
		defer f.Close()
		info, err := f.Stat()
		if err != nil {
			return err
		} else if info.IsDir() {
			return &fs.PathError{Op: "read", Path: inside(args[1]), Err: syscall.EISDIR}
		}
		if !cmd.Flags().Changed("length") {
			length = math.MaxInt64
		}
		n := min(length, max(0, info.Size-offset))
		p := inv.progress("reading", n)
		defer p.clear()
		p.hidden = p.hidden || !inv.stdoutIsFile // or it would run into the output, or the next program's
		_, err = io.CopyBuffer(output{inv}, p.reader(io.NewSectionReader(f, offset, n)), make([]byte, 256<<10))
		return err
	})
	cmd.Flags().Var(amount{&offset, sizes}, "offset", "start this many bytes in")
	cmd.Flags().Var(amount{&length, sizes}, "length", "print at most this many bytes")
	return cmd
}
