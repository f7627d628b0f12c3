package text

import (
	"bytes"
	"math"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func uniq(p *proc.Proc) {
	opts, names := p.Parse("c,count d,repeated D all-repeated? f,skip-fields= group? i,ignore-case s,skip-chars= u,unique " +
		"z,zero-terminated w,check-chars=")
	meta.WantOperands(p, names, 0, 2)
	groups, all, counted := opts.Has("group"), opts.Has("D", "all-repeated"), opts.Has("c")
	if groups && (all || opts.Has("c", "d", "u")) {
		meta.Usagef(p, "--group is mutually exclusive with -c/-d/-D/-u")
	} else if all && counted {
		meta.Usagef(p, "printing all duplicated lines and repeat counts is meaningless")
	}
	gaps := choice(p, opts, "all-repeated", "none", "prepend", "separate")
	if groups {
		gaps = choice(p, opts, "group", "separate", "prepend", "append", "both")
	}
	singles, repeats := !all && !opts.Has("d"), !opts.Has("u")
	delim, same := meta.LineEnd(opts), sameLines(p, opts)
	names = append(names, "-", "-")
	next, out := lineReader(p, names[0], delim), outputTo(p, names[1])

	var held []byte // the first line of a group, or the latest if all are shown
	var count int64
	begun := false
	write := func(startsGroup bool) {
		if startsGroup && gaps != "none" && (begun || gaps == "prepend" || gaps == "both") {
			out.Byte(delim)
		}
		if begun = true; counted {
			writeNumber(out, count, 7, ' ')
			out.Byte(' ')
		}
		writeLine(out, held, delim)
	}
	for more := true; more; {
		var line []byte
		if line, more = next(); more && count > 0 && same(line, held) {
			if count++; all || groups {
				write(count == 2)
				held = append(held[:0], line...)
			}
			continue
		}
		if count == 1 && singles || count > 1 && repeats {
			write(count == 1)
		}
		held, count = append(held[:0], line...), 1
	}
	if begun && (gaps == "append" || gaps == "both") {
		out.Byte(delim)
	}
	out.Flush()
}

func sameLines(p *proc.Proc, opts proc.Options) func(a, b []byte) bool {
	if !opts.Has("f", "s", "w", "i") {
		return bytes.Equal
	}
	fields, chars, width, folds := p.Int(opts, "f", 0), p.Int(opts, "s", 0), p.Int(opts, "w", math.MaxInt), opts.Has("i")
	key := func(line []byte) []byte {
		for i := 0; i < fields && len(line) > 0; i++ {
			_, line = cutWord(line)
		}
		line = line[min(chars, len(line)):]
		return line[:min(width, len(line))]
	}
	return func(a, b []byte) bool {
		a, b = key(a), key(b)
		return bytes.Equal(a, b) || folds && compareFolded(a, b) == 0
	}
}
