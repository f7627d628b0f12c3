package filter

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	maxTrigrams = 64 // in a query, so that a set of them is one word
	maxStrings  = 16 // that a part of a pattern may stand for
	maxWindows  = 8  // taken from one run of such parts
)

// Query is what every line that matches a pattern must hold. It is safe for concurrent use.
type Query struct {
	trigrams []trigram
	hashes   []uint32
	root     need
}

// A set has a bit for each of a query's trigrams.
type set uint64

// A need is all of some trigrams, and one need of each choice. The zero need is always met.
type need struct {
	all     set
	choices [][]need
}

func (n *need) isEmpty() bool { return n.all == 0 && len(n.choices) == 0 }

func (n *need) isMetBy(present set) bool {
	if n.all&^present != 0 {
		return false
	}
	for _, choice := range n.choices {
		if !slices.ContainsFunc(choice, func(n need) bool { return n.isMetBy(present) }) {
			return false
		}
	}
	return true
}

func (n *need) addChoice(choice []need) {
	switch {
	case len(choice) == 1:
		n.all, n.choices = n.all|choice[0].all, append(n.choices, choice[0].choices...)
	case len(choice) > 1 && !slices.ContainsFunc(choice, func(n need) bool { return n.isEmpty() }):
		n.choices = append(n.choices, choice)
	}
}

// NewQuery works out the trigrams of a pattern.
func NewQuery(re *syntax.Regexp) *Query {
	q := &Query{}
	q.root = q.needOf(steps(nil, re), maxWindows)
	return q
}

// A step is a part of a pattern. It matches one of some strings, or one of some longer patterns, or if both are
// nil, who knows what.
type step struct {
	strings  []string
	branches [][]step
}

// steps appends those that re matches in turn.
func steps(before []step, re *syntax.Regexp) []step {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return before
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			ranges := []rune{r, r}
			for other := unicode.SimpleFold(r); re.Flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
				ranges = append(ranges, other, other)
			}
			before = append(before, classStep(ranges))
		}
		return before
	case syntax.OpCharClass:
		return append(before, classStep(re.Rune))
	case syntax.OpCapture, syntax.OpConcat:
		for _, sub := range re.Sub {
			before = steps(before, sub)
		}
		return before
	case syntax.OpQuest:
		return append(before, branchStep([][]step{steps(nil, re.Sub[0]), nil}))
	case syntax.OpAlternate:
		var branches [][]step
		for _, sub := range re.Sub {
			branches = append(branches, steps(nil, sub))
		}
		return append(before, branchStep(branches))
	case syntax.OpPlus:
		return repeat(before, steps(nil, re.Sub[0]), 1, -1)
	case syntax.OpRepeat:
		return repeat(before, steps(nil, re.Sub[0]), re.Min, re.Max)
	default:
		return append(before, step{})
	}
}

// repeat says that a match starts with some copies of one, and ends with some, which may be the same.
func repeat(before, one []step, least, most int) []step {
	if len(one) > maxWindows || slices.ContainsFunc(one, func(s step) bool { return s.branches != nil }) { // or nesting would multiply them
		return append(before, slices.Concat([]step{{}}, slices.Repeat(one, min(least, 1)), []step{{}})...)
	}
	copies := slices.Repeat(one, min(least, 3))
	if least == most && least <= 3 {
		return append(before, copies...)
	}
	return append(before, slices.Concat(copies, []step{{}}, copies)...)
}

func classStep(ranges []rune) (s step) {
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= pair[1]; r++ {
			if r == utf8.RuneError || !utf8.ValidRune(r) || len(s.strings) == maxStrings { // the first matches any invalid byte too
				return step{}
			}
			s.strings = append(s.strings, string(r))
		}
	}
	all := slices.Clone(s.strings) // a small letter stands for its capital too
	s.strings = slices.DeleteFunc(s.strings, func(text string) bool {
		return fold(text[0]) != text[0] && slices.Contains(all, string(rune(fold(text[0]))))
	})
	return s
}

// branchStep spells short branches out, so that they join with their neighbours.
func branchStep(branches [][]step) (s step) {
	for _, branch := range branches {
		texts := []string{""}
		for _, part := range branch {
			if texts = product(texts, part.strings); len(texts) == 0 || len(texts[0]) > 2 {
				return step{branches: branches}
			}
		}
		if s.strings = append(s.strings, texts...); len(s.strings) > maxStrings {
			return step{branches: branches}
		}
	}
	return s
}

// product is nil if it would be too large.
func product(firsts, seconds []string) (all []string) {
	if len(firsts)*len(seconds) > maxStrings {
		return nil
	}
	for _, first := range firsts {
		for _, second := range seconds {
			all = append(all, first+second)
		}
	}
	return all
}

// needOf takes up to so many windows, spread over the steps.
func (q *Query) needOf(all []step, most int) (n need) {
	var windows [][]string
	for i, s := range all {
		if texts := window(all[i:]); texts != nil {
			windows = append(windows, texts)
		} else if s.branches != nil {
			n.addChoice(q.choiceOf(len(s.branches), func(i int) need { return q.needOf(s.branches[i], max(1, min(most, maxTrigrams/2/len(s.branches)))) }))
		}
	}
	slices.SortStableFunc(windows, func(a, b []string) int { return len(a) - len(b) })
	for len(windows) > most && len(windows[len(windows)-1]) > len(windows[most-1]) {
		windows = windows[:len(windows)-1]
	}
	for i := range min(most, len(windows)) {
		texts := windows[i*len(windows)/min(most, len(windows))]
		n.addChoice(q.choiceOf(len(texts), func(i int) need { return need{all: q.setOf(texts[i])} }))
	}
	return n
}

// choiceOf gives back the trigrams of a choice that turns out to rule out nothing.
func (q *Query) choiceOf(n int, option func(int) need) (choice []need) {
	before := len(q.trigrams)
	for i := range n {
		if choice = append(choice, option(i)); choice[i].isEmpty() {
			q.trigrams, q.hashes = q.trigrams[:before], q.hashes[:before]
			return nil
		}
	}
	return choice
}

// window returns the strings of the fewest steps that come to three bytes, or nil.
func window(from []step) []string {
	texts := []string{""}
	for _, s := range from[:min(len(from), maxWindows)] {
		if texts = product(texts, s.strings); !slices.ContainsFunc(texts, func(text string) bool { return len(text) < 3 }) {
			return texts
		}
	}
	return nil
}

// setOf leaves out the trigrams that there is no room for.
func (q *Query) setOf(text string) (s set) {
	eachTrigram([]byte(text), func(t trigram) {
		if !slices.Contains(q.trigrams, t) && len(q.trigrams) < maxTrigrams {
			q.trigrams, q.hashes = append(q.trigrams, t), append(q.hashes, t.hash())
		}
		s |= q.find(t)
	})
	return s
}

func (q *Query) find(t trigram) set {
	if i := slices.Index(q.trigrams, t); i >= 0 {
		return 1 << i
	}
	return 0
}

// in returns the trigrams that a bitmap may have. It does not branch on them, so that its reads from memory overlap.
func (q *Query) in(bitmap []byte) (s set) {
	if len(bitmap) == 0 {
		return 1<<len(q.hashes) - 1
	}
	for i, hash := range q.hashes {
		lacking := lacks(bitmap, hash)
		s |= set(^(lacking|-lacking)>>63) << (i & 63)
	}
	return s
}
