package text

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func comm(p *proc.Proc) {
	opts, names := p.Parse("1 2 3 check-order nocheck-order output-delimiter= total z,zero-terminated")
	meta.WantOperands(p, names, 2, 2)
	end, separator, check := meta.LineEnd(opts), cmp.Or(opts.Value("output-delimiter", "\t"), "\x00"), newOrderCheck(p, opts)
	var columns [3]struct {
		shown  bool
		indent string
		count  int
	}
	for i, indent := 0, ""; i < len(columns); i++ {
		if columns[i].shown, columns[i].indent = !opts.Has(strconv.Itoa(i+1)), indent; columns[i].shown {
			indent += separator
		}
	}
	var in [2]sortedInput
	advance := func(i int) {
		if in[i].advance(); check.watches(&in[i]) && bytes.Compare(in[i].previous, in[i].line) > 0 {
			check.complain(&in[i], "file %d is not in sorted order", i+1)
		}
	}
	for i, name := range names {
		in[i].read = lineReader(p, name, end)
		advance(i)
	}
	for !in[0].ended || !in[1].ended {
		which := 2
		if order := bytes.Compare(in[0].line, in[1].line); in[1].ended || !in[0].ended && order < 0 {
			which, check.unpaired = 0, true
		} else if in[0].ended || order > 0 {
			which, check.unpaired = 1, true
		}
		if columns[which].count++; columns[which].shown {
			p.Stdout.Print(columns[which].indent)
			writeLine(p.Stdout, in[which%2].line, end)
		}
		for i := range in {
			if which == i || which == 2 {
				advance(i)
			}
		}
	}
	if opts.Has("total") {
		for _, c := range columns {
			p.Stdout.Print(strconv.Itoa(c.count), separator)
		}
		writeLine(p.Stdout, []byte("total"), end)
	}
	check.finish()
}
