package system

import (
	"strings"
	"time"

	"github.com/cairn/cairn/wasi/internal/shell/commands/dates"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func date(p *proc.Proc) {
	opts, operands := p.Parse("d,date= f,file= r,reference= u,utc,universal I,iso-8601? R,rfc-email,rfc-2822,rfc-822 rfc-3339=")
	format := dateFormat(p, opts, operands)
	now := time.Now().In(p.Location())
	if opts.Has("u") {
		now = now.UTC()
	}
	show := func(text string) {
		if t, err := dates.Parse(text, now); err != nil {
			p.Errorf("invalid date %s", meta.Curly(text))
		} else {
			p.Stdout.Print(dates.Format(format, t), "\n")
		}
	}
	source := opts.Last("d", "f", "r")
	for _, other := range []string{"d", "f", "r"} {
		if other != source && opts.Has(other) {
			meta.Usagef(p, "the options to specify dates for printing are mutually exclusive")
		}
	}
	switch value := opts.Value(source, ""); source {
	case "d":
		show(value)
	case "f":
		f, err := p.Open(value)
		if err != nil {
			p.Fatalf("%s: %v", proc.QuoteIfNeeded(value), err)
		}
		lines := f.Lines('\n')
		for line, _, ok := lines.Next(); ok; line, _, ok = lines.Next() {
			show(string(line))
		}
		if err := lines.Err(); err != nil {
			p.Fatalf("%s: read error: %v", proc.QuoteIfNeeded(value), err)
		}
	case "r":
		info, err := p.Stat(value)
		if err != nil {
			p.Fatalf("%s: %v", proc.QuoteIfNeeded(value), err)
		}
		p.Stdout.Print(dates.Format(format, info.ModTime.In(now.Location())), "\n")
	default:
		p.Stdout.Print(dates.Format(format, now), "\n")
	}
}

func dateFormat(p *proc.Proc, opts proc.Options, operands []string) string {
	var formats []string
	for _, opt := range opts {
		switch opt.Name {
		case "R":
			formats = append(formats, "%a, %d %b %Y %T %z")
		case "I":
			formats = append(formats, precision(p, "--iso-8601", opt.Value,
				"date", "%F", "hours", "%FT%H%:z", "minutes", "%FT%R%:z", "seconds", "%FT%T%:z", "ns", "%FT%T,%N%:z"))
		case "rfc-3339":
			formats = append(formats, precision(p, "--rfc-3339", opt.Value, "date", "%F", "seconds", "%F %T%:z", "ns", "%F %T.%N%:z"))
		}
	}
	switch meta.WantOperands(p, operands, 0, 1); {
	case len(operands) == 0:
	case strings.HasPrefix(operands[0], "+"):
		formats = append(formats, operands[0][1:])
	case opts.Has("d", "f", "r"):
		meta.Usagef(p, "the argument %s lacks a leading '+';\nwhen using an option to specify date(s), any non-option\n"+
			"argument must be a format string beginning with '+'", meta.Curly(operands[0]))
	default:
		p.Fatalf("invalid date %s", meta.Curly(operands[0]))
	}
	if len(formats) > 1 {
		p.Fatalf("multiple output formats specified")
	}
	return append(formats, "%a %b %e %T %Z %Y")[0]
}

// precision returns the format that follows the first name that starts with given.
func precision(p *proc.Proc, option, given string, namesAndFormats ...string) string {
	valid := ""
	for i := 0; i < len(namesAndFormats); i += 2 {
		if strings.HasPrefix(namesAndFormats[i], given) {
			return namesAndFormats[i+1]
		}
		valid += "\n  - " + meta.Curly(namesAndFormats[i])
	}
	meta.Usagef(p, "invalid argument %s for %s\nValid arguments are:%s", meta.Curly(given), meta.Curly(option), valid)
	return ""
}
