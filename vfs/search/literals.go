package search

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const maxLiterals = 32

// literals is a set of strings, one of which every match holds. Looking for them first is many times
// faster than running a regexp. An empty set says nothing.
type literals struct {
	texts  [][]byte
	folded bool // they are to be found in text whose ASCII letters were lowered
}

// worth is high for a set that few lines will hold.
func (l literals) worth() int {
	if len(l.texts) == 0 {
		return 0
	}
	shortest := slices.MinFunc(l.texts, func(a, b []byte) int { return len(a) - len(b) })
	return min(len(shortest), 8)*2*maxLiterals - len(l.texts)
}

func required(re *syntax.Regexp) (best literals) {
	switch re.Op {
	case syntax.OpLiteral:
		return literalRun(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if l := required(sub); l.worth() > best.worth() {
				best = l
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			l := required(sub)
			best = literals{append(best.texts, l.texts...), best.folded || l.folded}
			if len(l.texts) == 0 || len(best.texts) > maxLiterals {
				return literals{}
			}
		}
		if best.folded {
			for i, text := range best.texts {
				best.texts[i] = lower(nil, text)
			}
		}
	default:
	}
	return best
}

// literalRun returns the longest stretch of a literal that can be found by its bytes.
func literalRun(runes []rune, fold bool) literals {
	var best, run []byte
	for _, r := range runes {
		// A regexp's U+FFFD also matches any invalid byte. "k" and "s" fold to letters outside ASCII.
		plain := r != utf8.RuneError
		for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
			plain = plain && max(r, other) < utf8.RuneSelf
		}
		if !plain {
			run = nil
		} else if run = utf8.AppendRune(run, r); len(run) > len(best) {
			best = run
		}
	}
	if len(best) == 0 {
		return literals{}
	}
	if fold {
		best = lower(nil, best)
	}
	return literals{[][]byte{best}, fold}
}

// lower returns src with its ASCII letters lowered, in dst's memory.
func lower(dst, src []byte) []byte {
	dst = slices.Grow(dst[:0], len(src))[:len(src)]
	const each = 0x0101010101010101
	i := 0
	for ; i+8 <= len(src); i += 8 {
		word := binary.LittleEndian.Uint64(src[i:])
		low := word & (0x7f * each)
		upper := (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) &^ word & (0x80 * each)
		binary.LittleEndian.PutUint64(dst[i:], word|upper>>2)
	}
	for ; i < len(src); i++ {
		if dst[i] = src[i]; 'A' <= src[i] && src[i] <= 'Z' {
			dst[i] += 'a' - 'A'
		}
	}
	return dst
}

// A finder looks for literals in one text, passing over it once for each.
type finder struct {
	texts [][]byte
	in    []byte
	next  [maxLiterals]int // one more than where each was last found
}

// find returns where the first literal at or after from starts, or the text's length.
// From may not go down between calls.
func (f *finder) find(from int) int {
	first := len(f.in)
	for i, text := range f.texts {
		if f.next[i] <= from {
			f.next[i] = len(f.in) + 1
			if n := bytes.Index(f.in[from:], text); n >= 0 {
				f.next[i] = from + n + 1
			}
		}
		first = min(first, f.next[i]-1)
	}
	return first
}
