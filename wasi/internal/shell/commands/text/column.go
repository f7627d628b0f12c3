package text

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func column(p *proc.Proc) {
	opts, names := p.Parse("t,table s,separator= o,output-separator= N,table-columns= R,table-right= L,keep-empty-lines " +
		"c,output-width= x,fillrows")
	if name := opts.Last("N", "R"); name != "" && !opts.Has("t") {
		p.Fatalf("option --table required for all --table-*")
	}
	var lines []string
	keepsEmpty := opts.Has("L")
	eachLine(p, names, '\n', func(line []byte, _ bool) {
		if len(bytes.Trim(line, " \t\r\v\f")) > 0 {
			lines = append(lines, escapeInvalid(line))
		} else if keepsEmpty {
			lines = append(lines, "")
		}
	})
	switch width, err := strconv.Atoi(p.Getenv("COLUMNS")); {
	case len(lines) == 0:
	case opts.Has("t"):
		writeTable(p, opts, lines)
	case err != nil || width <= 0:
		width = 80
		fallthrough
	default:
		writeGrid(p.Stdout, lines, p.Int(opts, "c", width), opts.Has("x"))
	}
}

func escapeInvalid(line []byte) string {
	if utf8.Valid(line) {
		return string(line)
	}
	var b []byte
	for len(line) > 0 {
		c, size := utf8.DecodeRune(line)
		if c == utf8.RuneError && size == 1 {
			b = fmt.Appendf(b, `\x%02x`, line[0])
		} else {
			b = append(b, line[:size]...)
		}
		line = line[size:]
	}
	return string(b)
}

func textWidth(text string) (width int) {
	for _, c := range text {
		if ' ' <= c && c <= '~' || isPrintable(c) {
			width += meta.RuneCells(c)
		}
	}
	return width
}

// cells parts a line at runs of blanks, or else at each of the separators.
func cells(line, separators string, given bool) (row []string) {
	if !given {
		return strings.FieldsFunc(line, func(c rune) bool { return c == ' ' || c == '\t' })
	}
	for {
		i := strings.IndexAny(line, separators)
		if i < 0 {
			return append(row, line)
		}
		_, size := utf8.DecodeRuneInString(line[i:])
		row, line = append(row, line[:i]), line[i+size:]
	}
}

func writeTable(p *proc.Proc, opts proc.Options, lines []string) {
	var rows [][]string
	var headings []string
	if opts.Has("N") {
		headings = strings.Split(opts.Value("N", ""), ",")
		rows = append(rows, headings)
	}
	separators, given, gap := opts.Value("s", ""), opts.Has("s"), opts.Value("o", "  ")
	for _, line := range lines {
		rows = append(rows, cells(line, separators, given))
	}
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], textWidth(cell))
		}
	}
	right := make([]bool, len(widths))
	for _, name := range strings.FieldsFunc(opts.Value("R", ""), func(c rune) bool { return c == ',' }) {
		n, err := strconv.Atoi(name)
		if err != nil {
			n = slices.Index(headings, name) + 1
		}
		if n < 1 {
			p.Fatalf("undefined column name '%s'", name)
		} else if n <= len(right) {
			right[n-1] = true
		}
	}
	for _, row := range rows {
		for i, width := range widths {
			cell, isLast := "", i == len(widths)-1
			if i < len(row) {
				cell = row[i]
			}
			pad := width - textWidth(cell)
			if right[i] && cell != "" {
				p.Stdout.Repeat(' ', pad)
				pad = 0
			}
			if p.Stdout.Print(cell); !isLast {
				p.Stdout.Repeat(' ', pad)
				p.Stdout.Print(gap)
			}
		}
		p.Stdout.Byte('\n')
	}
}

// writeGrid lays items out in as many columns as fit, with tabs between.
func writeGrid(w *proc.Writer, items []string, width int, byRow bool) {
	cell := 0
	for _, item := range items {
		cell = max(cell, textWidth(item)/8*8+8)
	}
	columns := max(width/cell, 1)
	rows := 1 + (len(items)-1)/columns
	for row := range rows {
		first, end, step := row, len(items), rows
		if byRow {
			first, end, step = row*columns, min((row+1)*columns, len(items)), 1
		}
		for i := first; i < end; i += step {
			if w.Print(items[i]); i+step < end {
				w.Repeat('\t', cell/8-textWidth(items[i])/8)
			}
		}
		w.Byte('\n')
	}
}
