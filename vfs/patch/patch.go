// Package patch writes the changes that [vfs.Diff] finds in git's format, which git apply accepts.
// [Write] writes the patch, and [Measure] only counts its lines.
package patch

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// maxBinary is the most that git apply reads. A file of holes can have any size at no cost.
const maxBinary = 1 << 30

// Options are for [Write]. A nil *Options is the zero value.
type Options struct {
	OmitBinary bool // only say that binary files differ, for a reader; git apply then refuses the patch
}

// Write writes a patch of changes that [vfs.Diff] returned. After an error, a part of it may have been written.
//
// A file is binary if it has a NUL in its first 8,000 bytes, or is over 64 MiB or 2,097,152 lines; past 1 GiB it is only
// named. What git cannot express comes first, in lines that start with "#" and that git passes over: empty
// directories, and permissions other than a file's right to be run.
func Write(ctx context.Context, to io.Writer, changes []vfs.Change, opts *Options) error {
	w := &writer{bufio.NewWriter(to), ctx, *cmp.Or(opts, &Options{})}
	for _, c := range changes {
		w.remark(c)
	}
	for _, c := range changes {
		parts := []vfs.Change{c}
		// Git has no change of kind, and does not see that a symlink that moves is out of the way.
		if c.Old != nil && c.New != nil && (c.Old.Mode().Type() != c.New.Mode().Type() || c.From != "" && !c.Old.Mode().IsRegular()) {
			parts = []vfs.Change{{Path: cmp.Or(c.From, c.Path), Old: c.Old}, {Path: c.Path, New: c.New}}
		}
		for _, part := range parts {
			if err := cmp.Or(context.Cause(ctx), w.file(part)); err != nil {
				return err
			}
		}
	}
	return w.Flush()
}

// A writer's errors stay with it, and come out when it is flushed.
type writer struct {
	*bufio.Writer
	ctx context.Context
	Options
}

func (w *writer) printf(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

func gitMode(t *vfs.Tree) uint64 {
	switch mode := t.Mode(); {
	case mode&fs.ModeSymlink != 0:
		return 0o120000
	case mode&0o100 != 0:
		return 0o100755
	}
	return 0o100644
}

func (w *writer) remark(c vfs.Change) {
	perm := func(t *vfs.Tree) uint64 { return tree.UnixPerm(t.Mode()) }
	plain := func(t *vfs.Tree) bool {
		return !t.Mode().IsDir() && (!t.Mode().IsRegular() || perm(t) == gitMode(t)&0o7777)
	}
	switch name := quote("", c.Path); {
	case c.New == nil && c.Old.Mode().IsDir():
		w.printf("# removed directory %s\n", name)
	case c.New == nil:
	case c.Old == nil && c.New.Mode().IsDir():
		w.printf("# new directory %s\n", name)
	case c.Old == nil && !plain(c.New):
		w.printf("# new mode %04o %s\n", perm(c.New), name)
	case c.Old != nil && perm(c.Old) != perm(c.New) && (!plain(c.Old) || !plain(c.New)):
		w.printf("# mode change %04o => %04o %s\n", perm(c.Old), perm(c.New), cmp.Or(name, "."))
	}
}

func (w *writer) file(c vfs.Change) error {
	if c.Mode().IsDir() {
		return nil
	}
	p, err := read(c)
	if err != nil {
		return err
	}
	oldName, newName := quote("a/", cmp.Or(c.From, c.Path)), quote("b/", c.Path)
	header := ""
	switch {
	case c.Old == nil:
		header = fmt.Sprintf("new file mode %o\n", gitMode(c.New))
	case c.New == nil:
		header = fmt.Sprintf("deleted file mode %o\n", gitMode(c.Old))
	case gitMode(c.Old) != gitMode(c.New):
		header = fmt.Sprintf("old mode %o\nnew mode %o\n", gitMode(c.Old), gitMode(c.New))
	}
	if c.From != "" {
		header += fmt.Sprintf("rename from %s\nrename to %s\n", quote("", c.From), quote("", c.Path))
	}
	if header == "" && p.same {
		return nil
	}
	w.printf("diff --git %s %s\n%s", oldName, newName, header)
	if c.Old == nil {
		oldName = "/dev/null"
	} else if c.New == nil {
		newName = "/dev/null"
	}
	switch {
	case p.same:
	case p.binary && (w.OmitBinary || max(size(c.Old), size(c.New)) > maxBinary):
		w.printf("Binary files %s and %s differ\n", oldName, newName)
	case p.binary:
		return w.binary(c, header)
	default:
		w.printf("--- %s\n+++ %s\n", tabbed(oldName), tabbed(newName))
		w.hunks(p.old, p.new)
	}
	return w.Flush()
}

// tabbed ends a name that has a space, so that what follows the space is not taken for a date.
func tabbed(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// quote drops a path's first slash, and quotes it as git does.
func quote(prefix, path string) string {
	name := prefix + strings.TrimPrefix(path, "/")
	var b strings.Builder
	for _, c := range []byte(name) {
		if i := strings.IndexByte("\a\b\t\n\v\f\r\"\\", c); i >= 0 {
			b.WriteString(`\` + `abtnvfr"\`[i:i+1])
		} else if c < ' ' || c >= 0x7f {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	if b.Len() == len(name) {
		return name
	}
	return `"` + b.String() + `"`
}

// A pair is the two sides of a change, by lines.
type pair struct {
	old, new     []string
	same, binary bool
}

func read(c vfs.Change) (p pair, err error) {
	var contents [2]tree.Entry
	s, _ := tree.Tree(*cmp.Or(c.New, c.Old)).Parts()
	for i, t := range []*vfs.Tree{c.Old, c.New} {
		if t != nil {
			_, contents[i] = tree.Tree(*t).Parts()
		}
	}
	if p.same, err = tree.SameBytes(s, contents[0].Content, contents[1].Content); p.same || err != nil {
		return p, err
	}
	for i, into := range []*[]string{&p.old, &p.new} {
		text, ok, err := delta.Text(s, &contents[i])
		if !ok || !lines.IsText(text) {
			return pair{binary: true}, err
		}
		*into = lines.Split(text)
	}
	return p, nil
}

// Count is the size of a change in lines.
type Count struct {
	Added, Removed int
	Binary         bool // then no lines are counted
}

// Measure returns the lines that a patch would add and remove for c.
func Measure(ctx context.Context, c vfs.Change) (n Count, err error) {
	if err = context.Cause(ctx); err != nil || c.Mode().IsDir() {
		return n, err
	}
	p, err := read(c)
	n.Binary = p.binary
	for _, h := range lines.Diff(p.old, p.new) {
		n.Added, n.Removed = n.Added+h.ReplEnd-h.ReplStart, n.Removed+h.End-h.Start
	}
	return n, err
}
