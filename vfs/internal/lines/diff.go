// Package lines compares and merges texts by lines. It never decodes them, so any encoding works in which
// a line ends with the byte 10, and merging also knows UTF-16.
package lines

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A larger text is treated as binary.
const (
	MaxSize  = 64 << 20
	MaxLines = 2 << 20
)

// Split returns a text's lines, with their ends.
func Split(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// A Hunk replaces a[Start:End] with b[ReplStart:ReplEnd].
type Hunk = lcs.Diff

// Diff returns the hunks that turn a into b, in order and with a line between any two.
func Diff(a, b []string) (hunks []Hunk) {
	d := differ{a: a, b: b}
	d.compare(Hunk{End: len(a), ReplEnd: len(b)}, 0)
	// Among repeated lines a hunk could stand in several places. Always taking the last lets a merge see
	// that two sides made the same change.
	for i := 0; i < len(d.hunks); i++ {
		h := d.hunks[i]
		for moved := true; moved; {
			switch {
			case i+1 < len(d.hunks) && d.hunks[i+1].Start == h.End:
				i++
				h.End, h.ReplEnd = d.hunks[i].End, d.hunks[i].ReplEnd
			case h.End < len(a) && (h.Start == h.End && b[h.ReplStart] == b[h.ReplEnd] || h.ReplStart == h.ReplEnd && a[h.Start] == a[h.End]):
				h = Hunk{Start: h.Start + 1, End: h.End + 1, ReplStart: h.ReplStart + 1, ReplEnd: h.ReplEnd + 1}
			default:
				moved = false
			}
		}
		hunks = append(hunks, h)
	}
	return hunks
}

type differ struct {
	a, b  []string
	hunks []Hunk
}

const (
	exactEdits = 100 // up to this many, package lcs finds the fewest; past it, it gives up on the middle
	maxDepth   = 8
)

// compare adds the hunks within a region. One with many is cut at lines that each side has just once.
func (d *differ) compare(in Hunk, depth int) {
	a, b := d.a[in.Start:in.End], d.b[in.ReplStart:in.ReplEnd]
	if slices.Equal(a, b) {
		return
	}
	found, edits := lcs.DiffLines(a, b), 0
	for _, h := range found {
		edits += h.End - h.Start + h.ReplEnd - h.ReplStart
	}
	if edits > exactEdits && depth < maxDepth {
		if cuts := anchors(a, b); len(cuts) > 0 {
			from := anchor{}
			for _, to := range append(cuts, anchor{len(a), len(b)}) {
				d.compare(Hunk{Start: in.Start + from.a, End: in.Start + to.a, ReplStart: in.ReplStart + from.b, ReplEnd: in.ReplStart + to.b}, depth+1)
				from = anchor{to.a + 1, to.b + 1}
			}
			return
		}
	}
	for _, h := range found {
		d.hunks = append(d.hunks, Hunk{Start: in.Start + h.Start, End: in.Start + h.End, ReplStart: in.ReplStart + h.ReplStart, ReplEnd: in.ReplStart + h.ReplEnd})
	}
}

type anchor struct{ a, b int }

// anchors returns the longest run of lines that each side has once, and in the same order.
func anchors(a, b []string) (run []anchor) {
	const repeated = -1
	where := make(map[string]anchor, len(a)) // each from 1
	for i, line := range a {
		if _, ok := where[line]; ok {
			where[line] = anchor{a: repeated}
		} else {
			where[line] = anchor{a: i + 1}
		}
	}
	for i, line := range b {
		if at := where[line]; at.b != 0 {
			where[line] = anchor{a: repeated}
		} else if at.a > 0 {
			where[line] = anchor{at.a, i + 1}
		}
	}
	var unique []anchor
	var before, ends []int // ends[n] is the last of the best run of n+1 so far
	for _, line := range a {
		if at := where[line]; at.a > 0 && at.b > 0 {
			n := sort.Search(len(ends), func(n int) bool { return unique[ends[n]].b >= at.b })
			if before = append(before, -1); n > 0 {
				before[len(unique)] = ends[n-1]
			}
			if n == len(ends) {
				ends = append(ends, 0)
			}
			ends[n], unique = len(unique), append(unique, anchor{at.a - 1, at.b - 1})
		}
	}
	if len(ends) == 0 {
		return nil
	}
	for i := ends[len(ends)-1]; i >= 0; i = before[i] {
		run = append(run, unique[i])
	}
	slices.Reverse(run)
	return run
}
