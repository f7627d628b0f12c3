package text

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// maxRow bounds the bytes on a line of od or xxd.
const maxRow = 1 << 20

type dumper struct {
	out          *proc.Writer
	types        []odType
	radix        byte
	width        int // bytes on a line
	columns      int // that they take, for the widest type
	bigEndian    bool
	showsRepeats bool

	offset        int64
	row, previous []byte
	starred       bool
	text          []byte
}

func od(p *proc.Proc) {
	opts, names := p.Parse("A,address-radix= endian= j,skip-bytes= N,read-bytes= t,format= v,output-duplicates w,width? a b c d f h i l o s x")
	d := newDumper(p, opts)
	skip, left := odCount(p, opts, "j", 0), odCount(p, opts, "N", math.MaxInt64)
	d.offset = skip
	opened := false
	eachFile(p, names, func(f *proc.File) error {
		opened = true
		n, err := skipBytes(f, skip)
		if skip -= n; err != nil {
			return err
		}
		return chunks(io.LimitReader(f, left), func(chunk []byte) bool {
			left -= int64(len(chunk))
			for len(chunk) > 0 {
				n := min(len(chunk), d.width-len(d.row))
				if d.row, chunk = append(d.row, chunk[:n]...), chunk[n:]; len(d.row) == d.width {
					d.writeRow()
				}
			}
			return true
		})
	})
	if !opened {
		return
	} else if skip > 0 {
		p.Fatalf("cannot skip past end of combined input")
	}
	if len(d.row) > 0 {
		d.writeRow()
	}
	if d.radix != 'n' {
		writeLine(d.out, d.appendOffset(nil), '\n')
	}
}

func odCount(p *proc.Proc, opts proc.Options, name string, otherwise int64) int64 {
	if !opts.Has(name) {
		return otherwise
	}
	arg := opts.Value(name, "")
	n, err := strconv.ParseInt(arg, 0, 64)
	if err != nil || n < 0 {
		var ok bool
		if n, ok = parseSize(arg); !ok {
			p.Fatalf("invalid -%s argument '%s'", name, arg)
		}
	}
	return n
}

func newDumper(p *proc.Proc, opts proc.Options) *dumper {
	d := &dumper{
		out: p.Stdout, types: parseOdTypes(p, opts), radix: (opts.Value("A", "o") + " ")[0], width: 16,
		bigEndian: choice(p, opts, "endian", "little", "big") == "big", showsRepeats: opts.Has("v"),
	}
	if strings.IndexByte("doxn", d.radix) < 0 {
		p.Fatalf("invalid output address radix '%c'; it must be one character from [doxn]", d.radix)
	}
	if opts.Value("w", "16") == "" {
		d.width = 32
	} else if d.width = p.Int(opts, "w", 16); d.width > maxRow {
		p.Fatalf("a width of %d is more than %d", d.width, maxRow)
	}
	largest := slices.MaxFunc(d.types, func(a, b odType) int { return a.size - b.size }).size
	if d.width == 0 || d.width%largest != 0 {
		p.Warnf("warning: invalid width %d; using %d instead", d.width, largest)
		d.width = largest
	}
	for _, t := range d.types {
		d.columns = max(d.columns, (t.width+1)*(d.width/t.size))
	}
	return d
}

func (d *dumper) appendOffset(b []byte) []byte {
	switch d.radix {
	case 'o':
		return appendDigits(b, uint64(d.offset), 8, 7)
	case 'd':
		return appendDigits(b, uint64(d.offset), 10, 7)
	case 'x':
		return appendDigits(b, uint64(d.offset), 16, 6)
	}
	return b
}

func (d *dumper) writeRow() {
	same := !d.showsRepeats && bytes.Equal(d.row, d.previous)
	if same && !d.starred {
		d.out.Print("*\n")
	}
	if d.starred = same; !same {
		d.text = d.appendOffset(d.text[:0])
		d.out.Bytes(d.text)
		indent := len(d.text)
		for i, t := range d.types {
			d.out.Repeat(' ', min(i, 1)*indent)
			d.writeAs(t)
		}
	}
	d.offset += int64(len(d.row))
	d.row, d.previous = d.previous[:0], d.row
}

// writeAs spreads a type's fields evenly over the columns, so that the types line up.
func (d *dumper) writeAs(t odType) {
	fields, n := d.width/t.size, 0
	room := func(fromEnd int) int { return d.columns * fromEnd / fields }
	for field := range slices.Chunk(d.row, t.size) {
		var value uint64
		for i, c := range field {
			if d.bigEndian {
				i = t.size - 1 - i
			}
			value |= uint64(c) << (8 * i)
		}
		d.text = t.appendTo(d.text[:0], value)
		d.out.Repeat(' ', room(fields-n)-room(fields-n-1)-len(d.text))
		d.out.Bytes(d.text)
		n++
	}
	if t.withText {
		d.out.Repeat(' ', room((d.width-len(d.row))/t.size))
		d.out.Print("  >")
		d.text = appendVisible(d.text[:0], d.row)
		writeLine(d.out, d.text, '<')
	}
	d.out.Byte('\n')
}

// appendDigits adds zeros to make up a width.
func appendDigits(b []byte, n uint64, base, width int) []byte {
	text := strconv.AppendUint(make([]byte, 0, 64), n, base)
	for range width - len(text) {
		b = append(b, '0')
	}
	return append(b, text...)
}

// appendVisible puts a dot for each byte that is not printable ASCII.
func appendVisible(b, text []byte) []byte {
	for _, c := range text {
		if c < ' ' || c > '~' {
			c = '.'
		}
		b = append(b, c)
	}
	return b
}
