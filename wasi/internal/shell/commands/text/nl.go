package text

import (
	"math"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/commands/regex"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func nl(p *proc.Proc) {
	opts, names := p.Parse("b,body-numbering= d,section-delimiter= f,footer-numbering= h,header-numbering= i,line-increment= " +
		"l,join-blank-lines= n,number-format= p,no-renumber s,number-separator= v,starting-line-number= w,number-width=")
	first := int64(number(p, opts, "v", "starting line number", math.MinInt, 1))
	step := int64(number(p, opts, "i", "line number increment", math.MinInt, 1))
	width, blanks := number(p, opts, "w", "line number field width", 1, 6), number(p, opts, "l", "line number of blank lines", 1, 1)
	format, separator, mark := opts.Value("n", "rn"), opts.Value("s", "\t"), opts.Value("d", `\:`)
	if format != "ln" && format != "rn" && format != "rz" {
		meta.Usagef(p, "invalid line numbering format: %s", meta.Curly(format))
	}
	if len(mark) == 1 {
		mark += ":"
	}
	sections := []struct {
		mark    string
		numbers func([]byte) bool
	}{
		{mark + mark, numberingStyle(p, opts.Value("b", "t"), "body", blanks)},
		{mark + mark + mark, numberingStyle(p, opts.Value("h", "n"), "header", blanks)},
		{mark, numberingStyle(p, opts.Value("f", "n"), "footer", blanks)},
	}
	n, numbers, out := first, sections[0].numbers, p.Stdout
	eachLine(p, names, '\n', func(line []byte, _ bool) {
		for _, section := range sections {
			if mark != "" && string(line) == section.mark {
				if numbers = section.numbers; !opts.Has("p") {
					n = first
				}
				out.Byte('\n')
				return
			}
		}
		if numbers(line) {
			writeLineNumber(out, n, width, format)
			out.Print(separator)
			n += step
		} else {
			out.Repeat(' ', width+len(separator))
		}
		writeLine(out, line, '\n')
	})
}

func writeLineNumber(w *proc.Writer, n int64, width int, format string) {
	switch format {
	case "ln":
		writeNumber(w, n, 0, ' ')
		w.Repeat(' ', width-len(strconv.AppendInt(make([]byte, 0, 20), n, 10)))
	case "rn":
		writeNumber(w, n, width, ' ')
	default:
		writeNumber(w, n, width, '0')
	}
}

// numberingStyle returns what says whether a line gets a number. In style "a", one of so many blank lines does.
func numberingStyle(p *proc.Proc, style, section string, blanks int) func(line []byte) bool {
	switch {
	case strings.HasPrefix(style, "a"):
		seen := 0
		return func(line []byte) bool {
			if seen++; len(line) > 0 || seen == blanks {
				seen = 0
			}
			return seen == 0
		}
	case strings.HasPrefix(style, "t"):
		return func(line []byte) bool { return len(line) > 0 }
	case strings.HasPrefix(style, "n"):
		return func([]byte) bool { return false }
	case !strings.HasPrefix(style, "p"):
		meta.Usagef(p, "invalid %s numbering style: %s", section, meta.Curly(style))
	}
	re, err := regex.Compile(style[1:], regex.Options{Syntax: regex.Basic, Owner: p})
	if err != nil {
		p.Fatalf("%v", err)
	}
	return re.Match
}
