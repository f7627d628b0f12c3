package text

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// counts are of one file, or of all.
type counts struct {
	lines, words, chars, bytes, widest int64

	name   string
	opened bool
	err    error
	inWord bool
	column int64
}

func wc(p *proc.Proc) {
	opts, names := p.Parse("c,bytes m,chars l,lines L,max-line-length w,words files0-from=")
	if !opts.Has("c", "m", "l", "L", "w") {
		opts = append(opts, proc.Option{Name: "l"}, proc.Option{Name: "w"}, proc.Option{Name: "c"})
	}
	named, aligned := len(names) > 0, true
	if list := opts.Value("files0-from", ""); list != "" {
		meta.WantOperands(p, names, 0, 0)
		eachLine(p, []string{list}, 0, func(name []byte, _ bool) { names = append(names, string(name)) })
		info, err := p.Stat(list)
		named, aligned = true, err == nil && info.Mode.IsRegular()
	} else {
		names = meta.OrStdin(names)
	}
	rows, width := countFiles(p, opts, names)
	if !aligned || len(names) == 1 && len(new(counts).chosen(opts)) == 1 {
		width = 1
	}
	for _, row := range rows {
		if row.err != nil && !named {
			p.Errorf("'standard input': %v", row.err)
		} else if row.err != nil {
			p.Errorf("%s: %v", proc.QuoteIfNeeded(row.name), row.err)
		}
		if row.opened {
			row.write(p.Stdout, opts, width, named)
		}
	}
}

// countFiles returns a row for each, one for their total if there are several, and a width that any count fits in.
func countFiles(p *proc.Proc, opts proc.Options, names []string) (rows []counts, width int) {
	total, size := counts{name: "total", opened: true}, int64(0)
	for _, name := range names {
		c := counts{name: name}
		c.err = withFile(p, name, func(f *proc.File) error {
			if info, err := f.Stat(); err == nil && info.Mode.IsRegular() {
				size += info.Size
			} else {
				width = 7
			}
			c.opened = true
			return c.count(f, opts)
		})
		total.lines, total.words, total.chars = total.lines+c.lines, total.words+c.words, total.chars+c.chars
		total.bytes, total.widest = total.bytes+c.bytes, max(total.widest, c.widest)
		rows = append(rows, c)
	}
	if len(rows) > 1 {
		rows = append(rows, total)
	}
	return rows, max(width, len(strconv.FormatInt(size, 10)))
}

func (c *counts) chosen(opts proc.Options) (chosen []int64) {
	for i, n := range [...]int64{c.lines, c.words, c.chars, c.bytes, c.widest} {
		if opts.Has("lwmcL"[i : i+1]) {
			chosen = append(chosen, n)
		}
	}
	return chosen
}

func (c *counts) write(w *proc.Writer, opts proc.Options, width int, named bool) {
	for i, n := range c.chosen(opts) {
		w.Repeat(' ', min(i, 1))
		writeNumber(w, n, width, ' ')
	}
	if strings.Contains(c.name, "\n") {
		w.Print(" ", proc.Quote(c.name))
	} else if named {
		w.Print(" ", c.name)
	}
	w.Byte('\n')
}

func (c *counts) count(f *proc.File, opts proc.Options) (err error) {
	decodes := opts.Has("w", "m", "L")
	if !decodes && !opts.Has("l") {
		c.bytes, err = skipBytes(f, math.MaxInt64)
		return err
	}
	var begun []byte // a character that the last chunk ended within
	err = chunks(f, func(chunk []byte) bool {
		c.bytes += int64(len(chunk))
		c.lines += int64(bytes.Count(chunk, []byte{'\n'}))
		if len(begun) > 0 {
			chunk = append(begun, chunk...)
		}
		if decodes {
			begun = append(begun[:0], c.scan(chunk)...)
		}
		return true
	})
	c.widest = max(c.widest, c.column)
	return err
}

// scan counts words, characters and columns, and returns a last character that is not whole. What cannot be printed
// neither starts a word nor ends one.
func (c *counts) scan(text []byte) []byte {
	for len(text) > 0 {
		text = c.scanPlain(text)
		if !utf8.FullRune(text) {
			break
		}
		char, size := utf8.DecodeRune(text)
		if text = text[size:]; char == utf8.RuneError && size == 1 {
			continue
		}
		switch c.chars++; {
		case char == '\n' || char == '\r' || char == '\f':
			c.widest, c.column, c.inWord = max(c.widest, c.column), 0, false
		case char == '\t':
			c.column, c.inWord = c.column+8-c.column%8, false
		case char == '\v':
			c.inWord = false
		case isPrintable(char):
			inWord := !unicode.IsSpace(char) && char != '\u2060'
			if inWord && !c.inWord {
				c.words++
			}
			c.column, c.inWord = c.column+int64(meta.RuneCells(char)), inWord
		}
	}
	return text
}

// scanPlain is scan, without a branch for each word, for the printable ASCII that text starts with.
func (c *counts) scanPlain(text []byte) []byte {
	var n int
	var words, after int64
	if !c.inWord {
		after = 1
	}
	for ; n < len(text) && text[n]-' ' < 0x7f-' '; n++ {
		space := (int64(text[n]) - '!') >> 63 & 1
		words, after = words+after&^space, space
	}
	c.words, c.chars, c.column, c.inWord = c.words+words, c.chars+int64(n), c.column+int64(n), after == 0
	return text[n:]
}

// isPrintable is the C library's iswprint.
func isPrintable(c rune) bool { return unicode.IsGraphic(c) || unicode.In(c, unicode.Cf, unicode.Co) }
