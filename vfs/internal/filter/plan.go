package filter

import (
	"slices"
	"unicode/utf8"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Kind is that of filters among a store's derived values. Other bytes would need another.
const Kind = 1

// Form is what a file's filters show of its bytes.
type Form int

// Forms. Only the first two have ranges.
const (
	Plain   Form = iota // UTF-8 with no byte-order mark, and a newline in its first chunk and within firstLine bytes
	Other               // any other bytes but these:
	Binary              // a NUL in its first 64 KiB
	Unusual             // a later NUL, or the mark of UTF-16
	Unknown             // it lacks filters
)

const (
	binaryWindow = 64 << 10
	// A decoder may take a file with no newline in this much for one whose lines end in carriage returns.
	firstLine = 8000
)

// Range is some whole lines of a file.
type Range struct {
	Start, End int64
	Line       int64 // newlines before it
}

// A planner goes through a file's chunks. A seam is a line that is not within one: it may span any number.
type planner struct {
	*Query
	form     Form
	ranges   []Range
	reach    int64 // where the last chunk that ranges touch ends
	at, line int64

	seam    Range
	present set     // in the seam so far
	last    trigram // its last bytes
	cut     []byte  // the start of a character
	start   trigram // the file's first bytes
}

// Plan returns the ranges of a file in which a line may match. C must not be inline or empty.
func (v *Sieve) Plan(s *store.Store, c *tree.Content) (Form, []Range) {
	p := planner{Query: v.query}
	for chunk, err := range c.Chunks(s) {
		if err != nil { // reading will meet it
			return Unusual, nil
		}
		var f filter
		var found findings
		if !chunk.Digest.IsZero() {
			if f, found = v.lookUp(chunk.Digest); f == nil || !f.fits(chunk.Size) {
				return Unknown, nil
			}
		}
		if p.observe(chunk, f); p.form >= Binary {
			return p.form, nil
		}
		p.add(chunk, f, found)
	}
	if len(p.cut) > 0 {
		p.form = Other
	}
	p.consider(Range{p.seam.Start, p.at, p.seam.Line}, p.present, p.at)
	return p.form, p.ranges
}

// observe takes a nil filter for a hole.
func (p *planner) observe(chunk store.Chunk, f filter) {
	for i := int64(0); f != nil && i < chunk.Size && p.at+i < 3; i++ {
		p.start |= trigram(f[atFirst+i]) << (16 - 8*(p.at+i))
	}
	switch mark := p.start >> 8; {
	case mark == 0xfffe || mark == 0xfeff:
		p.form = Unusual
	case f == nil && p.at < binaryWindow || f != nil && f[atFlags]&hasNUL != 0 && p.at+chunk.Size <= binaryWindow:
		p.form = Binary
	case f == nil || f[atFlags]&hasNUL != 0:
		p.form = Unusual
	default:
		isCut := len(p.cut)+len(f.cutStart()) > 0
		startsLong := p.at == 0 && (chunk.Newlines == 0 || f.afterLine(atFirstLine) > firstLine)
		if f[atFlags]&notUTF8 != 0 || p.start == 0xefbbbf || startsLong || isCut && !utf8.Valid(slices.Concat(p.cut, f.cutStart())) {
			p.form = Other
		}
		p.cut = f.cutEnd()
	}
}

func (p *planner) add(chunk store.Chunk, f filter, found findings) {
	end := p.at + chunk.Size
	for _, c := range f[atFirst : atFirst+min(chunk.Size, 2)] {
		if p.last = p.last.roll(c); p.at > 0 {
			p.present |= p.find(p.last) | p.find(p.last.capitals())
		}
	}
	if chunk.Size > 2 {
		p.last = p.last.roll(f[atHead-2]).roll(f[atHead-1])
	}
	if chunk.Newlines == 0 {
		p.present |= found.all
	} else {
		first, last := p.at+f.afterLine(atFirstLine), p.at+f.afterLine(atLastLine)
		p.consider(Range{p.seam.Start, first, p.seam.Line}, p.present|found.head, end)
		p.consider(Range{first, last, p.line + 1}, found.all, end)
		p.seam, p.present = Range{Start: last, Line: p.line + chunk.Newlines}, found.tail
	}
	p.at, p.line = end, p.line+chunk.Newlines
}

// consider joins ranges that share a chunk, so that it is decoded once.
func (p *planner) consider(r Range, present set, chunkEnd int64) {
	if r.Start >= r.End || !p.root.isMetBy(present) {
		return
	}
	if len(p.ranges) > 0 && r.Start <= p.reach {
		p.ranges[len(p.ranges)-1].End = r.End
	} else {
		p.ranges = append(p.ranges, r)
	}
	p.reach = chunkEnd
}
