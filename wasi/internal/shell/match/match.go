// Package match matches text against bash's patterns, the extended ones included.
package match

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/wasi/internal/shell/commands/glob"
)

// Escape returns a pattern that matches only text.
func Escape(text string) string {
	const special = `\*?[]()|!+@^-`
	if !strings.ContainsAny(text, special) {
		return text
	}
	var b strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte(special, c) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String()
}

// WithoutGroups returns a pattern that means what source does to a bash without extglob.
func WithoutGroups(source string) string {
	if !strings.Contains(source, "(") {
		return source
	}
	return strings.NewReplacer(`\\`, `\\`, `\(`, `\(`, "(", `\(`).Replace(source)
}

// Literal returns the text that a pattern matches, if there is just one.
func Literal(source string) (string, bool) {
	var b strings.Builder
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\' && i+1 < len(source):
			i++
		case c == '*' || c == '?' || c == '[' && strings.Contains(source[i+1:], "]") || startsGroup(source[i:]):
			return "", false
		}
		b.WriteByte(source[i])
	}
	return b.String(), true
}

func startsGroup(source string) bool {
	return len(source) > 1 && source[1] == '(' && strings.IndexByte("?*+@!", source[0]) >= 0
}

// Pattern is safe for concurrent use.
type Pattern struct {
	source    string
	fold      bool
	literal   string
	isLiteral bool
}

// Compile takes any text: what is malformed stands for itself.
func Compile(source string, fold bool) *Pattern {
	p := &Pattern{source: source, fold: fold}
	if !fold {
		p.literal, p.isLiteral = Literal(source)
	}
	return p
}

// IsEmpty reports whether p has no characters.
func (p *Pattern) IsEmpty() bool { return p.source == "" }

// Match reports whether p matches all of text.
func (p *Pattern) Match(text string) bool {
	switch {
	case p.isLiteral:
		return text == p.literal
	case !strings.Contains(p.source, "("):
		return glob.Match(p.source, text, p.fold)
	}
	if re := p.regexp(`^(?:`, `)$`); re != nil {
		return re.MatchString(text)
	}
	if _, _, _, found := cutNegation(p.source); found {
		return p.matchAround(text, map[[2]int]bool{})
	}
	return glob.Match(p.source, text, p.fold)
}

// matchAround tries every part of text for p's first !(...). Known has the answers for the ends of the pattern and of the
// text, by their lengths: without it each further !(...) would multiply the time.
func (p *Pattern) matchAround(text string, known map[[2]int]bool) (matches bool) {
	before, group, after, found := cutNegation(p.source)
	if !found {
		return p.Match(text)
	}
	ends := [2]int{len(p.source), len(text)}
	if matches, ok := known[ends]; ok {
		return matches
	}
	defer func() { known[ends] = matches }()
	head, excluded, tail := Compile(before, p.fold), Compile("@("+group+")", p.fold), Compile(after, p.fold)
	for i := range boundaries(text, false) {
		if !head.Match(text[:i]) {
			continue
		}
		for j := range boundaries(text[i:], true) {
			if tail.matchAround(text[i+j:], known) && !excluded.Match(text[i:i+j]) {
				return true
			}
		}
	}
	return false
}

// cutNegation finds the first !(...) that is within no other group. No regular expression can stand for one.
func cutNegation(source string) (before, group, after string, found bool) {
	start, depth := -1, 0
	for i := 0; i < len(source); i++ {
		switch source[i] {
		case '\\':
			i++
		case '(':
			if depth++; depth == 1 && i > 0 && source[i-1] == '!' {
				start = i
			}
		case ')':
			if depth--; depth == 0 && start >= 0 {
				return source[:start-1], source[start+1 : i], source[i+1:], true
			}
		}
	}
	return "", "", "", false
}

// boundaries yields each offset between characters, and both ends.
func boundaries(text string, backward bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := 0; n <= len(text); n++ {
			i := n
			if backward {
				i = len(text) - n
			}
			if (i == 0 || i == len(text) || utf8.RuneStart(text[i])) && !yield(i) {
				return
			}
		}
	}
}

// Prefix returns the length of the shortest or longest start of text that p matches, or -1.
func (p *Pattern) Prefix(text string, longest bool) int {
	if p.isLiteral {
		if strings.HasPrefix(text, p.literal) {
			return len(p.literal)
		}
		return -1
	}
	if re := p.regexpIfLong(text, `^(?:`, `)`, !longest); re != nil {
		return end(re.FindStringIndex(text))
	}
	return first(boundaries(text, longest), func(i int) bool { return p.Match(text[:i]) })
}

// Suffix returns where the shortest or longest end of text that p matches starts, or -1.
func (p *Pattern) Suffix(text string, longest bool) int {
	if p.isLiteral {
		if strings.HasSuffix(text, p.literal) {
			return len(text) - len(p.literal)
		}
		return -1
	}
	before := `^((?s).*)(?:`
	if longest {
		before = `^((?s).*?)(?:`
	}
	if re := p.regexpIfLong(text, before, `)$`, true); re != nil {
		if found := re.FindStringSubmatchIndex(text); found != nil {
			return found[3]
		}
		return -1
	}
	return first(boundaries(text, !longest), func(i int) bool { return p.Match(text[i:]) })
}

// Find returns the first and longest part of text that p matches. Start is -1 if there is none.
func (p *Pattern) Find(text string) (start, end int) {
	if p.isLiteral {
		start = strings.Index(text, p.literal)
		return start, start + len(p.literal)
	}
	if re := p.regexpIfLong(text, `(?:`, `)`, false); re != nil {
		if found := re.FindStringIndex(text); found != nil {
			return found[0], found[1]
		}
		return -1, -1
	}
	start = first(boundaries(text, false), func(i int) bool {
		end = i + p.Prefix(text[i:], true)
		return end >= i
	})
	return start, end
}

func end(found []int) int {
	if found == nil {
		return -1
	}
	return found[1]
}

func first(offsets iter.Seq[int], ok func(int) bool) int {
	for i := range offsets {
		if ok(i) {
			return i
		}
	}
	return -1
}
