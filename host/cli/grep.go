package cli

import (
	"cmp"
	"io/fs"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/vfs/search"
)

// grepper holds grep's flags, and where its output has got to.
type grepper struct {
	*invocation
	query              search.GrepQuery
	list, onlyMatching bool
	around             int
	last               search.Line
}

func grepVerb(inv *invocation) *cobra.Command {
	g := &grepper{invocation: inv}
	q := &g.query
	var cmd *cobra.Command
	cmd = inv.reports("grep REF PATTERN [PATH]", "Print the lines that match a regular expression (RE2)", func(args []string) error {
		changed := cmd.Flags().Changed
		if !changed("after-context") {
			q.After = g.around
		}
		if !changed("before-context") {
			q.Before = g.around
		}
		q.Pattern, q.Path = args[1], optionalPath(args, 2)
		return g.run(args[0], changed("max-count") && q.MaxCount == 0)
	})
	flags := cmd.Flags()
	flags.BoolVarP(&q.IgnoreCase, "ignore-case", "i", false, "ignore case")
	flags.BoolVarP(&q.Literal, "fixed-strings", "F", false, "take PATTERN as plain text")
	flags.BoolVarP(&q.Word, "word-regexp", "w", false, "match only whole words")
	flags.BoolVarP(&q.Invert, "invert-match", "v", false, "select the lines that do not match")
	flags.BoolVarP(&g.list, "files-with-matches", "l", false, "print only the paths of files")
	flags.BoolVarP(&q.Count, "count", "c", false, "print PATH:COUNT for each file that has a match")
	flags.BoolVarP(&g.onlyMatching, "only-matching", "o", false, "print each match, and not its line")
	flags.IntVarP(&q.MaxCount, "max-count", "m", 0, "stop after `N` lines of each file")
	flags.IntVarP(&q.After, "after-context", "A", 0, "print `N` lines after each match")
	flags.IntVarP(&q.Before, "before-context", "B", 0, "print `N` lines before each match")
	flags.IntVarP(&g.around, "context", "C", 0, "print `N` lines before and after")
	flags.StringArrayVarP(&q.Globs, "glob", "g", nil, "search only what matches `GLOB`, or with a leading !, all else; may be repeated")
	flags.BoolVar(&q.GitIgnore, "gitignore", false, "pass over .git and what .gitignore files ignore")
	flags.BoolVar(&q.CRLF, "crlf", false, "let $ match before a carriage return and newline")
	flags.BoolP("line-number", "n", true, "")
	flags.Lookup("line-number").Hidden = true // they are always printed, but people type it
	cmd.Example = "  cairn grep task-1 -i 'todo|fixme' src --glob '*.go'"
	return cmd
}

func (g *grepper) run(ref string, wantNone bool) error {
	files, err := g.files(ref)
	if err != nil {
		return err
	}
	if wantNone {
		return errNoMatch
	}
	if g.list {
		g.query.Count, g.query.MaxCount = true, 1
	}
	g.query.Spans = g.onlyMatching || g.json || g.stdoutIsTerminal
	var result error = errNoMatch
	var missed error
	g.query.Unavailable = func(path string, err error) {
		missed = cmp.Or(missed, error(&fs.PathError{Op: "search", Path: path, Err: err}))
	}
	for line, err := range search.Grep(g.ctx, files, g.query) {
		if err == nil {
			err = g.print(line)
		}
		if err == nil && g.stdoutIsTerminal {
			err = g.out.Flush()
		}
		if result, g.last = nil, line; err != nil {
			return err
		}
	}
	return cmp.Or(missed, result)
}

type lineRow struct {
	jsonPath
	Line      int64    `json:"line,omitempty"`
	Text      *string  `json:"text,omitempty"`
	TextBytes []byte   `json:"text_bytes,omitempty"`
	Spans     [][2]int `json:"spans,omitempty"`
	Context   bool     `json:"context,omitempty"`
	Cut       bool     `json:"cut,omitempty"`
	Binary    bool     `json:"binary,omitempty"`
	Count     int64    `json:"count,omitempty"`
}

func (g *grepper) print(line search.Line) error {
	if g.list {
		line.Count = 0
	}
	if line.Cut && !g.json {
		if line.Binary {
			g.say("%s: the rest is binary, and was not searched", g.quote(line.Path))
			return nil
		}
		g.say("%s:%d: only the first %s of this line are shown", g.quote(line.Path), line.Number, showSize(search.MaxLine))
	}
	if !g.json && g.query.Before+g.query.After > 0 && line.Number > 0 && g.last.Number > 0 &&
		(line.Path != g.last.Path || line.Number != g.last.Number+1) {
		if err := g.printf("--\n"); err != nil {
			return err
		}
	}
	if !g.onlyMatching || line.Number == 0 || line.Context || g.query.Invert {
		return g.printLine(line)
	}
	if line.Cut && g.json { // there may be matches past these
		if err := g.printLine(search.Line{Path: line.Path, Number: line.Number, Cut: true}); err != nil {
			return err
		}
	}
	for _, span := range line.Spans {
		text := line.Text[span[0]:span[1]]
		if err := g.printLine(search.Line{Path: line.Path, Number: line.Number, Text: text, Spans: [][2]int{{0, len(text)}}}); err != nil {
			return err
		}
	}
	return nil
}

func (g *grepper) printLine(line search.Line) error {
	if g.json {
		row := lineRow{newJSONPath(line.Path), line.Number, nil, unlessUTF8(line.Text), line.Spans, line.Context, line.Cut, line.Binary, line.Count}
		if line.Number > 0 {
			row.Text = &line.Text
		}
		return g.printJSON(row)
	}
	path, mark := g.paint(magenta, g.quote(line.Path)), ":"
	switch {
	case g.list:
		return g.printf("%s\n", path)
	case g.query.Count:
		return g.printf("%s:%d\n", path, line.Count)
	case line.Binary:
		return g.printf("%s: binary file matches\n", path)
	case line.Context:
		mark = "-"
	}
	return g.printf("%s%s%s%s%s\n", path, mark, g.paint(green, strconv.FormatInt(line.Number, 10)), mark, g.text(line))
}

// text is a line's bytes, or for a terminal, its characters with the matches in colour.
func (g *grepper) text(line search.Line) string {
	if !g.stdoutIsTerminal {
		return line.Text
	}
	var b strings.Builder
	at := 0
	for _, span := range line.Spans {
		b.WriteString(escape(line.Text[at:span[0]]) + g.paint(red, escape(line.Text[span[0]:span[1]])))
		at = span[1]
	}
	return b.String() + escape(strings.TrimSuffix(line.Text[at:], "\r"))
}
