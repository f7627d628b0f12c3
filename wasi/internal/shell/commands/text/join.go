package text

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

type joiner struct {
	out       *proc.Writer
	sides     [2]joinSide
	check     orderCheck
	compare   func(a, b []byte) int
	separator []byte // nil for blanks
	end       byte
	empty     []byte
	format    []joinField
	row       [][]byte
}

type joinSide struct {
	sortedInput
	name          string
	field         int
	key           []byte // of line
	showsUnpaired bool
	width         int      // fields to show, or -1 for as many as there are
	fields        [][]byte // of the line last split
}

// joinField is one of -o. The side of the key is -1.
type joinField struct{ side, field int }

func join(p *proc.Proc) {
	opts, names := p.Parse("a= e= i,ignore-case j= o= t= v= 1= 2= check-order nocheck-order header z,zero-terminated")
	j := newJoiner(p, opts)
	meta.WantOperands(p, names, 2, 2)
	if names[0] == "-" && names[1] == "-" {
		p.Fatalf("both files cannot be standard input")
	}
	left, right := &j.sides[0], &j.sides[1]
	for i, name := range names {
		s := &j.sides[i]
		s.name, s.read = name, lineReader(p, name, j.end)
		if j.advance(s); opts.Value("o", "") == "auto" {
			s.width = len(j.split(s, s.line))
		}
	}
	if opts.Has("header") && (!left.ended || !right.ended) {
		j.write(left.line, right.line, !left.ended)
		left.previous, left.line, right.previous, right.line = nil, nil, nil, nil
		left.key, right.key = nil, nil
		j.advance(left)
		j.advance(right)
	}
	j.run(!opts.Has("v"))
	j.check.finish()
}

func newJoiner(p *proc.Proc, opts proc.Options) *joiner {
	j := &joiner{out: p.Stdout, check: newOrderCheck(p, opts), compare: bytes.Compare, end: meta.LineEnd(opts), empty: []byte(opts.Value("e", ""))}
	if opts.Has("i") {
		j.compare = compareFolded
	}
	if opts.Has("t") {
		arg := cmp.Or(opts.Value("t", ""), "\n")
		if j.separator = []byte(strings.Replace(arg, `\0`, "\x00", 1)); len(j.separator) > 1 {
			p.Fatalf("multi-character tab %s", meta.Curly(arg))
		}
	}
	field := func(arg string, most int) int {
		n, err := strconv.Atoi(arg)
		if err != nil || n < 1 || n > most {
			p.Fatalf("invalid field number: %s", meta.Curly(arg))
		}
		return n - 1
	}
	for i := range j.sides {
		j.sides[i].field, j.sides[i].width = field(opts.Value(strconv.Itoa(i+1), opts.Value("j", "1")), math.MaxInt), -1
	}
	for _, arg := range append(opts.Values("a"), opts.Values("v")...) {
		j.sides[field(arg, 2)].showsUnpaired = true
	}
	for item := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(opts.Values("o"), " "), ",", " ")) {
		switch side, number, _ := strings.Cut(item, "."); {
		case item == "auto":
		case item == "0":
			j.format = append(j.format, joinField{side: -1})
		case side == "1" || side == "2":
			j.format = append(j.format, joinField{field(side, 2), field(number, math.MaxInt)})
		default:
			p.Fatalf("invalid file number in field spec: %s", meta.Curly(item))
		}
	}
	return j
}

func (j *joiner) run(showsPairs bool) {
	left, right := &j.sides[0], &j.sides[1]
	var key []byte
	var groups [2]lineList
	for !left.ended && !right.ended {
		if order := j.compare(left.key, right.key); order != 0 {
			j.pass(max(0, min(order, 1)))
			j.check.unpaired = true
			continue
		}
		key = append(key[:0], left.key...)
		for i := range groups {
			groups[i].reset()
			for s := &j.sides[i]; !s.ended && j.compare(s.key, key) == 0; j.advance(s) {
				groups[i].add(s.line)
			}
		}
		for a := 0; showsPairs && a < groups[0].len(); a++ {
			for b := range groups[1].len() {
				j.write(groups[0].at(a), groups[1].at(b), true)
			}
		}
	}
	for i := range j.sides {
		for !j.sides[i].ended {
			j.pass(i)
		}
	}
}

// pass goes by a line that has no partner.
func (j *joiner) pass(side int) {
	s := &j.sides[side]
	if s.showsUnpaired {
		var lines [2][]byte
		lines[side] = s.line
		j.write(lines[0], lines[1], side == 0)
	}
	j.advance(s)
}

func (j *joiner) advance(s *joinSide) {
	if s.advance(); s.ended {
		return
	}
	before := s.key // within the previous line
	if s.key = fieldAt(j.split(s, s.line), s.field); j.check.watches(&s.sortedInput) && j.compare(before, s.key) > 0 {
		j.check.complain(&s.sortedInput, "%s:%d: is not sorted: %s", s.name, s.number, s.line)
	}
}

func fieldAt(fields [][]byte, i int) []byte {
	if i < len(fields) {
		return fields[i]
	}
	return nil
}

func (j *joiner) split(s *joinSide, line []byte) [][]byte {
	s.fields = s.fields[:0]
	for more := len(line) > 0; more; {
		var field []byte
		if j.separator != nil {
			field, line, more = bytes.Cut(line, j.separator)
		} else if field, line = cutWord(line); len(field)+len(s.fields) == 0 {
			break
		} else {
			more = len(line) > 0
		}
		s.fields = append(s.fields, field)
	}
	return s.fields
}

// write joins two lines, of which one may be missing.
func (j *joiner) write(left, right []byte, hasLeft bool) {
	fields := [2][][]byte{j.split(&j.sides[0], left), j.split(&j.sides[1], right)}
	key := fieldAt(fields[1], j.sides[1].field)
	if hasLeft {
		key = fieldAt(fields[0], j.sides[0].field)
	}
	j.row = j.row[:0]
	for _, f := range j.format {
		if f.side < 0 {
			j.row = append(j.row, key)
		} else {
			j.row = append(j.row, fieldAt(fields[f.side], f.field))
		}
	}
	if j.format == nil {
		j.row = append(j.row, key)
		for i, own := range fields {
			for n, s := 0, &j.sides[i]; n < s.width || s.width < 0 && n < len(own); n++ {
				if n != s.field {
					j.row = append(j.row, fieldAt(own, n))
				}
			}
		}
	}
	for i, field := range j.row {
		if i > 0 && j.separator == nil {
			j.out.Byte(' ')
		} else if i > 0 {
			j.out.Bytes(j.separator)
		}
		if len(field) == 0 {
			field = j.empty
		}
		j.out.Bytes(field)
	}
	j.out.Byte(j.end)
}
