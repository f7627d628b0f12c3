package text

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// interval counts from 0, and does not include its end.
type interval struct{ start, end int }

// cut counts bytes for -c too, as GNU's does.
func cut(p *proc.Proc) {
	opts, names := p.Parse("b,bytes= c,characters= d,delimiter= f,fields= n s,only-delimited complement output-delimiter= z,zero-terminated")
	lists := slices.Concat(opts.Values("b"), opts.Values("c"), opts.Values("f"))
	separator, byField, end := cmp.Or(opts.Value("d", "\t"), "\x00"), opts.Has("f"), meta.LineEnd(opts)
	switch {
	case len(separator) > 1:
		meta.Usagef(p, "the delimiter must be a single character")
	case len(lists) == 0:
		meta.Usagef(p, "you must specify a list of bytes, characters, or fields")
	case len(lists) > 1:
		meta.Usagef(p, "only one list may be specified")
	case !byField && opts.Has("d"):
		meta.Usagef(p, "an input delimiter may be specified only when operating on fields")
	case !byField && opts.Has("s"):
		meta.Usagef(p, "suppressing non-delimited lines makes sense\n\tonly when operating on fields")
	}
	c := cutter{
		out: p.Stdout, list: parseList(p, lists[0], byField), separator: separator[0], end: end,
		joiner: cmp.Or(opts.Value("output-delimiter", separator), "\x00"), onlyDelimited: opts.Has("s"),
	}
	if opts.Has("complement") {
		c.list = complement(c.list)
	}
	switch {
	case byField && c.separator == end:
		eachFile(p, names, c.lines)
	case byField:
		eachLine(p, names, end, c.fields)
	default:
		if !opts.Has("output-delimiter") {
			c.joiner = ""
		}
		eachLine(p, names, end, c.bytes)
	}
}

type cutter struct {
	out            *proc.Writer
	list           []interval // in order, and apart
	separator, end byte
	joiner         string
	onlyDelimited  bool
}

func (c *cutter) bytes(line []byte, _ bool) {
	for i, in := range c.list {
		if in.start >= len(line) {
			break
		}
		if i > 0 {
			c.out.Print(c.joiner)
		}
		c.out.Bytes(line[in.start:min(in.end, len(line))])
	}
	c.out.Byte(c.end)
}

func (c *cutter) fields(line []byte, _ bool) {
	if bytes.IndexByte(line, c.separator) >= 0 {
		c.pick(line)
	} else if !c.onlyDelimited {
		writeLine(c.out, line, c.end)
	}
}

// lines takes a file as one line, whose fields are its lines.
func (c *cutter) lines(f *proc.File) error {
	all, err := io.ReadAll(f)
	if text, ended := bytes.CutSuffix(all, []byte{c.end}); ended {
		c.pick(text)
	} else if len(all) > 0 {
		c.fields(all, false)
	}
	return err
}

func (c *cutter) pick(line []byte) {
	list := c.list
	for n, more := 0, true; more && len(list) > 0; n++ {
		field, i := line, bytes.IndexByte(line, c.separator)
		if more = i >= 0; more {
			field, line = line[:i], line[i+1:]
		}
		if n < list[0].start {
			continue
		}
		if n > c.list[0].start {
			c.out.Print(c.joiner)
		}
		if c.out.Bytes(field); n+1 == list[0].end {
			list = list[1:]
		}
	}
	c.out.Byte(c.end)
}

// parseList reads the likes of "1,3-5,8-".
func parseList(p *proc.Proc, text string, byField bool) (list []interval) {
	fail := func(ofFields, ofBytes string, args ...any) {
		if byField {
			meta.Usagef(p, ofFields, args...)
		}
		meta.Usagef(p, ofBytes, args...)
	}
	if rest := strings.TrimLeft(text, digits+"-, \t"); rest != "" {
		fail("invalid field value %s", "invalid byte/character position %s", meta.Curly(rest))
	}
	position := func(text string, otherwise int) int {
		n, err := strconv.Atoi(text)
		if errors.Is(err, strconv.ErrRange) {
			fail("field number %s is too large", "byte/character offset %s is too large", meta.Curly(text))
		} else if text == "" {
			return otherwise
		}
		return n
	}
	for item := range strings.SplitSeq(strings.NewReplacer(" ", ",", "\t", ",").Replace(text), ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, last := position(from, 1), position(to, math.MaxInt)
		switch {
		case first == 0 || item == "":
			fail("fields are numbered from 1", "byte/character positions are numbered from 1")
		case strings.Contains(to, "-"):
			fail("invalid field range", "invalid byte or character range")
		case item == "-":
			meta.Usagef(p, "invalid range with no endpoint: -")
		case last < first:
			meta.Usagef(p, "invalid decreasing range")
		}
		list = append(list, interval{first - 1, last})
	}
	slices.SortFunc(list, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	merged := list[:1]
	for _, in := range list[1:] {
		if last := &merged[len(merged)-1]; in.start < last.end {
			last.end = max(last.end, in.end)
		} else {
			merged = append(merged, in)
		}
	}
	return merged
}

func complement(list []interval) (rest []interval) {
	at := 0
	for _, in := range append(list, interval{start: math.MaxInt}) {
		if in.start > at {
			rest = append(rest, interval{at, in.start})
		}
		at = in.end
	}
	return rest
}
