package text

import (
	"cmp"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func paste(p *proc.Proc) {
	opts, names := p.Parse("d,delimiters= s,serial z,zero-terminated")
	separators, end := parseSeparators(p, cmp.Or(opts.Value("d", "\t"), `\0`)), meta.LineEnd(opts)
	if !opts.Has("s") {
		pasteAcross(p, meta.OrStdin(names), separators, end)
		return
	}
	eachFile(p, names, func(f *proc.File) error {
		lines := f.Lines(end)
		for n := 0; ; n++ {
			line, _, ok := lines.Next()
			if !ok {
				p.Stdout.Byte(end)
				return lines.Err()
			}
			if n > 0 {
				p.Stdout.Print(separators[(n-1)%len(separators)])
			}
			p.Stdout.Bytes(line)
		}
	})
}

func pasteAcross(p *proc.Proc, names, separators []string, end byte) {
	stdin := lineReader(p, "-", end) // every "-" takes its turn at this
	readers := make([]func() ([]byte, bool), len(names))
	for i, name := range names {
		if readers[i] = stdin; name != "-" {
			readers[i] = lineReader(p, name, end)
		}
	}
	for row := []byte(nil); ; {
		row = row[:0]
		found := false
		for i, next := range readers {
			if i > 0 {
				row = append(row, separators[(i-1)%len(separators)]...)
			}
			line, ok := next()
			row, found = append(row, line...), found || ok
		}
		if !found {
			return
		}
		writeLine(p.Stdout, row, end)
	}
}

func parseSeparators(p *proc.Proc, list string) (separators []string) {
	for i := 0; i < len(list); i++ {
		separator := list[i : i+1]
		if separator == `\` {
			if i++; i == len(list) {
				p.Fatalf("delimiter list ends with an unescaped backslash: %s", list)
			}
			separator = list[i : i+1]
			if k := strings.Index("bfnrtv", separator); k >= 0 {
				separator = "\b\f\n\r\t\v"[k : k+1]
			} else if separator == "0" {
				separator = ""
			}
		}
		separators = append(separators, separator)
	}
	return separators
}
