package search

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"regexp/syntax"

	"github.com/cairn/cairn/vfs/internal/dfa"
)

const notWord = `[^\pL\pM\p{Nd}\p{Pc}]`

// A matcher finds the lines that match a pattern: by its literals, then by an automaton, and by a regexp only
// where that gives up. It is safe for concurrent use.
type matcher struct {
	parsed   *syntax.Regexp
	re       *regexp.Regexp
	nextWord *regexp.Regexp // for whole words: re, but never at the start of the text
	dfa      *dfa.DFA
	literals literals
	exact    bool // holding a literal is enough
	crlf     bool
	quick    int // a line up to this long takes little time, however the pattern fares on it
}

func newMatcher(q *GrepQuery) (*matcher, error) {
	expr, parsed, err := parsePattern(q)
	if err != nil {
		return nil, err
	}
	m := &matcher{parsed: parsed, crlf: q.CRLF}
	m.literals, m.exact = required(parsed)
	m.exact = m.exact && !q.Word
	whole := parsed
	if q.Word {
		rest := "(" + expr + ")(?:$|" + notWord + ")"
		if m.nextWord, err = regexp.Compile(notWord + rest); err != nil {
			return nil, err
		}
		expr = "(?:^|" + notWord + ")" + rest
		if whole, err = syntax.Parse(expr, syntax.Perl); err != nil {
			return nil, err
		}
	}
	if m.re, err = regexp.Compile(expr); err != nil {
		return nil, err
	}
	program, err := syntax.Compile(whole.Simplify())
	if err != nil {
		return nil, err
	}
	m.quick, m.dfa = quickSteps/len(program.Inst), dfa.New(program, q.CRLF, m.matches)
	return m, nil
}

const quickSteps = 4 << 20

// runes end early with their context, which is the only way to stop a regexp.
type runes struct {
	io.RuneReader
	ctx context.Context
}

func (r runes) ReadRune() (c rune, size int, err error) {
	if err := r.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return r.RuneReader.ReadRune()
}

func (m *matcher) matches(ctx context.Context, line []byte) bool {
	if len(line) <= m.quick {
		return m.re.Match(line)
	}
	return m.re.MatchReader(runes{bytes.NewReader(line), ctx})
}

// lineEnd returns where the line that holds i ends, before its newline.
func lineEnd(data []byte, i int) int {
	if n := bytes.IndexByte(data[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(data)
}

func (m *matcher) trim(line []byte) []byte {
	if m.crlf {
		return bytes.TrimSuffix(line, []byte{'\r'})
	}
	return line
}

func (m *matcher) finder(data []byte) finder {
	return finder{literals: m.literals, in: data}
}

// match sets b.hits to the starts of the lines that match.
func (m *matcher) match(ctx context.Context, b *block) {
	f := m.finder(b.data)
	start, spent := 0, 0
	for len(f.texts) > 0 && spent <= start+candidateCredit {
		if start >= len(b.data) || ctx.Err() != nil {
			return
		}
		at := f.find(start)
		if at == len(b.data) {
			return
		}
		start += bytes.LastIndexByte(b.data[start:at], '\n') + 1
		next := min(lineEnd(b.data, at)+1, len(b.data))
		if m.exact {
			b.hits = append(b.hits, int32(start))
		} else {
			b.hits = m.dfa.Lines(ctx, b.hits, b.data[:next], start)
			spent += candidateBytes + 3*(next-start)
		}
		start = next
	}
	b.hits = m.dfa.Lines(ctx, b.hits, b.data, start)
}

// A candidate line costs what the automaton spends on three times its length of a whole block, and candidateBytes
// more. Once candidates have cost candidateCredit more than the text gone past, the literals are too common to pay.
const (
	candidateBytes  = 100
	candidateCredit = 4 << 10
)

func (m *matcher) firstSpan(ctx context.Context, line []byte) [][2]int {
	var at []int
	if _, plain := m.re.LiteralPrefix(); plain && m.exact || len(line) <= m.quick {
		at = m.re.FindIndex(line)
	} else {
		at = m.re.FindReaderIndex(runes{bytes.NewReader(line), ctx})
	}
	if at == nil { // it lies past the cut
		return nil
	}
	return [][2]int{[2]int(at)}
}

// spans returns the matches in a line that are not empty.
func (m *matcher) spans(line []byte) (spans [][2]int) {
	if m.nextWord == nil {
		for _, at := range m.re.FindAllIndex(line, -1) {
			if at[0] < at[1] {
				spans = append(spans, [2]int(at))
			}
		}
		return spans
	}
	// What ends one word may start the next, so each search begins where the last word ended.
	for re, from := m.re, 0; ; re = m.nextWord {
		at := re.FindSubmatchIndex(line[from:])
		if at == nil {
			return spans
		}
		if at[2] < at[3] {
			spans = append(spans, [2]int{from + at[2], from + at[3]})
		}
		from += at[3]
	}
}
