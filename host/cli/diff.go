package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/patch"
	"github.com/cairn/cairn/vfs/source"
)

func diffVerb(inv *invocation) *cobra.Command {
	var nameStatus, stat bool
	var opts source.ApplyOptions
	cmd := inv.reports("diff REF [REF]", "Show what apply would write, or what differs between two refs", func(args []string) error {
		changes, held, err := inv.changesOf(args, &opts)
		if err != nil {
			return err
		}
		defer inv.sayHeldBack(held)
		switch {
		case stat:
			return inv.printStat(changes)
		case nameStatus || inv.json:
			return inv.printChanges(changes)
		case inv.stdoutIsTerminal:
			return patch.Write(inv.ctx, &patchPainter{inv: inv}, changes, &patch.Options{OmitBinary: true})
		}
		return patch.Write(inv.ctx, inv.out, changes, nil)
	})
	cmd.Flags().BoolVar(&nameStatus, "name-status", false, "print only A, M, D or R, and the path")
	cmd.Flags().BoolVar(&stat, "stat", false, "print only how many lines were added and removed")
	cmd.Flags().BoolVar(&opts.IncludeGit, "include-git", false, "with one REF, show the changes under .git too")
	cmd.MarkFlagsMutuallyExclusive("name-status", "stat")
	cmd.Example = "  cairn diff task-1 --stat\n  cairn diff task-1@before task-1 > change.patch"
	return cmd
}

func (inv *invocation) changesOf(refs []string, opts *source.ApplyOptions) ([]vfs.Change, []source.HeldBack, error) {
	var trees [2]vfs.Tree
	for i, ref := range refs {
		w, snapshot, err := inv.ref(ref)
		if err == nil && len(refs) == 1 {
			if err = inv.reachesSource(w); err == nil {
				return source.Unapplied(inv.ctx, w.Workspace, snapshot, opts)
			}
		} else if err == nil {
			_, trees[i], err = w.SinceBase(snapshot)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	changes, err := vfs.Diff(inv.ctx, trees[0], trees[1])
	return changes, nil, err
}

type changeRow struct {
	Status string `json:"status"`
	jsonPath
	From      string `json:"from,omitempty"`
	FromBytes []byte `json:"from_bytes,omitempty"`
	Type      string `json:"type"`
	OldMode   string `json:"old_mode,omitempty"`
	NewMode   string `json:"new_mode,omitempty"`
	Added     *int   `json:"added,omitempty"`
	Removed   *int   `json:"removed,omitempty"`
	Binary    bool   `json:"binary,omitempty"`
}

func newChangeRow(c vfs.Change) changeRow {
	row := changeRow{Status: string(c.Status()), jsonPath: newJSONPath(c.Path), From: c.From, FromBytes: unlessUTF8(c.From), Type: typeName(c.Mode())}
	if c.Old != nil {
		row.OldMode = octal(c.Old.Mode())
	}
	if c.New != nil {
		row.NewMode = octal(c.New.Mode())
	}
	return row
}

// showPaths puts sep between the two paths of a move, and a slash after a directory's.
func (inv *invocation) showPaths(c vfs.Change, sep string) string {
	switch {
	case c.From != "":
		return inv.quote(c.From) + sep + inv.quote(c.Path)
	case c.Mode().IsDir():
		return inv.quote(strings.TrimSuffix(c.Path, "/") + "/")
	}
	return inv.quote(c.Path)
}

func (inv *invocation) printChanges(changes []vfs.Change) (err error) {
	for i := 0; i < len(changes) && err == nil; i++ {
		if c := changes[i]; inv.json {
			err = inv.printJSON(newChangeRow(c))
		} else {
			colour := map[byte]string{'A': green, 'D': red, 'M': cyan, 'R': magenta}[c.Status()]
			err = inv.printf("%s\t%s\n", inv.paint(colour, string(c.Status())), inv.showPaths(c, "\t"))
		}
	}
	return err
}

func (inv *invocation) printStat(changes []vfs.Change) error {
	const barWidth = 40
	counts := make([]patch.Count, len(changes))
	var total patch.Count
	most := barWidth
	for i, c := range changes {
		n, err := patch.Measure(inv.ctx, c)
		if row := newChangeRow(c); err == nil && inv.json {
			row.Added, row.Removed, row.Binary = &n.Added, &n.Removed, n.Binary
			err = inv.printJSON(row)
		}
		if err = cmp.Or(err, context.Cause(inv.ctx)); err != nil {
			return err
		}
		counts[i], most = n, max(most, n.Added+n.Removed)
		total.Added, total.Removed = total.Added+n.Added, total.Removed+n.Removed
	}
	if inv.json || len(changes) == 0 {
		return nil
	}
	bar := func(colour, mark string, n int) string {
		return inv.paint(colour, strings.Repeat(mark, (n*barWidth+most-1)/most))
	}
	var rows [][]string
	for i, n := range counts {
		amount := fmt.Sprintf("%*d %s%s", len(strconv.Itoa(most)), n.Added+n.Removed, bar(green, "+", n.Added), bar(red, "-", n.Removed))
		if n.Binary {
			amount = fmt.Sprintf("Bin %d -> %d bytes", cmp.Or(changes[i].Old, &vfs.Tree{}).Usage().Bytes, cmp.Or(changes[i].New, &vfs.Tree{}).Usage().Bytes)
		}
		rows = append(rows, []string{" " + inv.showPaths(changes[i], " => "), "| " + strings.TrimRight(amount, " ")})
	}
	return cmp.Or(inv.table(nil, rows), inv.printf(" %s changed, %s(+), %s(-)\n",
		english.Plural(len(changes), "file", ""), english.Plural(total.Added, "insertion", ""), english.Plural(total.Removed, "deletion", "")))
}

// A patchPainter colours a patch for a terminal, and spells out what in it the terminal would obey.
type patchPainter struct {
	inv    *invocation
	line   []byte
	inHunk bool
}

func (p *patchPainter) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if p.line = append(p.line, part...); part[len(part)-1] != '\n' {
			continue
		}
		line := escape(strings.TrimSuffix(string(p.line), "\n"))
		p.inHunk = p.line[0] == '@' || p.inHunk && p.line[0] != 'd'
		if colour := map[byte]string{'+': green, '-': red, '@': cyan}[p.line[0]]; !p.inHunk {
			line = p.inv.paint(bold, line)
		} else if colour != "" {
			line = p.inv.paint(colour, line)
		}
		if err := p.inv.printf("%s\n", line); err != nil {
			return 0, err
		}
		p.line = p.line[:0]
	}
	return len(data), nil
}
