package policy

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/cairn/cairn/host/internal/textfile"
)

// A file is masked a block at a time, each with a margin at both ends, so a read gets the same bytes wherever it
// starts, and costs the same in a file of any size.
const (
	blockSize = 128 << 10
	maxSecret = 32 << 10
	maskByte  = '*'
)

// Span is a run of bytes.
type Span struct{ Start, End int }

// A block is a part of a file, and the secrets in it.
type block struct {
	data    []byte
	secrets []Span // sorted and apart
	refused bool
	wide    textfile.Encoding // zero unless the file is in UTF-16 or UTF-32
}

// readBlock returns a short block at the end of the file.
func (p *Policy) readBlock(r io.ReaderAt, size, index int64) (b block, err error) {
	from := max(0, index*blockSize-maxSecret)
	window := make([]byte, max(0, min(size, (index+1)*blockSize+maxSecret)-from))
	n, err := r.ReadAt(window, from)
	if window = window[:n]; err != nil && !errors.Is(err, io.EOF) {
		return b, err
	}
	head := window
	if from > 0 {
		head = make([]byte, textfile.HeadSize)
		if _, err := r.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
			return b, err
		}
	}
	start := min(int(index*blockSize-from), n)
	end := min(start+blockSize, n)
	e := textfile.Detect(head[:min(len(head), textfile.HeadSize)])
	if b.data = window[start:end]; e.Wide {
		b.wide = e
	}
	found := func(s Span, refuse bool) {
		if s = (Span{max(s.Start, start) - start, min(s.End, end) - start}); s.Start < s.End {
			b.secrets, b.refused = append(b.secrets, s), b.refused || refuse
		}
	}
	p.search(window, found)
	switch {
	case e.Wide:
		p.searchAs(e, window, found)
	case hasWideText(window): // UTF-16 may have been added to a file, as PowerShell's >> does
		for shift := range min(2, len(window)) {
			p.searchAs(textfile.UTF16(false), window[shift:], func(s Span, refuse bool) { found(Span{s.Start + shift, s.End + shift}, refuse) })
		}
	case slices.ContainsFunc(p.patterns, func(p pattern) bool { return p.own }) && !utf8.Valid(window):
		if legacy := textfile.Guess(window); !legacy.IsUTF8() {
			p.searchAs(legacy, window, found)
		}
	}
	b.secrets = joined(b.secrets)
	return b, nil
}

// hasWideText looks for a few ASCII characters with a NUL between each.
func hasWideText(data []byte) bool {
	for run := 0; ; {
		i := bytes.IndexByte(data, 0)
		if i < 0 {
			return false
		}
		if run++; i != 1 || data[0] >= utf8.RuneSelf {
			run = 0
		} else if run == 3 {
			return true
		}
		data = data[i+1:]
	}
}

func joined(spans []Span) (out []Span) {
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	for _, s := range spans {
		if last := len(out) - 1; last >= 0 && s.Start <= out[last].End {
			out[last].End = max(out[last].End, s.End)
		} else {
			out = append(out, s)
		}
	}
	return out
}

func (p *Policy) searchAs(e textfile.Encoding, data []byte, found func(Span, bool)) {
	var spans [2][]Span
	p.search([]byte(e.Decode(data)), func(s Span, refuse bool) {
		if refuse {
			spans[1] = append(spans[1], s)
		} else {
			spans[0] = append(spans[0], s)
		}
	})
	for kind := range spans {
		offset := e.Offsets(data)
		for _, s := range joined(spans[kind]) {
			found(Span{offset(s.Start), offset(s.End)}, kind == 1)
		}
	}
}

func (p *Policy) search(text []byte, found func(s Span, refuse bool)) {
	var lower, plain []byte
	for i := range p.patterns {
		pat, subject := &p.patterns[i], text
		if pat.lower {
			if lower == nil {
				lower = lowerASCII(text)
			}
			subject = lower
		}
		pat.search(subject, text, found)
		// So that ^ and $ hold in a file from Windows too.
		if pat.own && plain == nil {
			plain = bytes.ReplaceAll(bytes.Replace(text, []byte("\ufeff"), []byte("\n\n\n"), 1), []byte{'\r'}, []byte{'\n'})
		}
		if pat.own && !bytes.Equal(plain, text) {
			pat.search(plain, text, found)
		}
	}
}

func lowerASCII(text []byte) []byte {
	lower := make([]byte, len(text))
	for i, c := range text {
		if lower[i] = c; c-'A' < 26 {
			lower[i] = c | 0x20
		}
	}
	return lower
}

// search matches subject, which is text or stands in for it byte by byte.
func (p *pattern) search(subject, text []byte, found func(Span, bool)) {
	if prefix, _ := p.re.LiteralPrefix(); !bytes.Contains(subject, []byte(prefix)) {
		return
	}
	for _, m := range p.re.FindAllSubmatchIndex(subject, -1) {
		if p.starts != nil && !p.starts(subject[:m[0]]) {
			continue
		}
		var spans []Span
		for i := 2; i < len(m); i += 2 {
			if m[i] >= 0 && (!p.own || p.re.SubexpNames()[i/2] == "secret") {
				spans = append(spans, Span{m[i], m[i+1]})
			}
		}
		if spans == nil || p.refuse {
			spans = []Span{{m[0], m[1]}}
		}
		if p.secret != nil {
			spans = p.secret(text, spans[0])
		}
		for _, s := range spans {
			found(s, p.refuse)
		}
	}
}

// mask keeps line ends, and leaves wide text in its encoding.
func (b *block) mask() {
	if len(b.secrets) == 0 {
		return
	}
	star, newline, carriage := b.wide.Unit(maskByte), b.wide.Unit('\n'), b.wide.Unit('\r')
	for _, s := range b.secrets {
		for i := s.Start; i < s.End; {
			rest, unit := b.data[i:s.End], star
			if i%len(unit) != 0 || len(rest) < len(unit) {
				unit = []byte{maskByte}
			}
			if c := rest[:len(unit)]; !bytes.Equal(c, newline) && !bytes.Equal(c, carriage) && string(c) != "\n" && string(c) != "\x00" {
				copy(c, unit)
			}
			i += len(unit)
		}
	}
}

// Secrets is a whole file as an agent sees it.
type Secrets struct {
	Masked  []byte
	Spans   []Span // sorted and apart
	Refused bool
}

// Mask leaves data as it is.
func (p *Policy) Mask(data []byte) Secrets {
	if !p.Redacts() {
		return Secrets{Masked: data}
	}
	s := Secrets{Masked: make([]byte, 0, len(data))}
	for start := 0; start < len(data); start += blockSize {
		b, _ := p.readBlock(bytes.NewReader(data), int64(len(data)), int64(start/blockSize)) // memory does not fail
		b.mask()
		for _, span := range b.secrets {
			s.Spans = append(s.Spans, Span{start + span.Start, start + span.End})
		}
		s.Masked, s.Refused = append(s.Masked, b.data...), s.Refused || b.refused
	}
	s.Spans = joined(s.Spans)
	return s
}
