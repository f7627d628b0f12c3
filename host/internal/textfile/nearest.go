package textfile

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	maxSearched   = 8 << 20
	maxShownLines = 20
	maxShownLine  = 300
)

// linesOf lists the first few lines on which s starts.
func linesOf(text, s string) string {
	var numbers []string
	for line := 1; ; {
		before, after, found := strings.Cut(text, s)
		if found && len(numbers) == 5 {
			numbers = append(numbers, "...")
		}
		if !found || len(numbers) > 5 {
			return strings.Join(numbers, ", ")
		}
		line += strings.Count(before, "\n")
		numbers, text, line = append(numbers, strconv.Itoa(line)), after, line+strings.Count(s, "\n")
	}
}

// nearest returns the rest of a message that shows the lines most like s, or "" if none is.
func nearest(text, s string) string {
	for _, form := range []norm.Form{norm.NFD, norm.NFC} {
		if other := form.String(s); strings.Contains(text, other) {
			return fmt.Sprintf("; it has the same with its accents spelt another way: %+.*q", maxShownLine, other)
		}
	}
	wanted := strings.SplitN(strings.TrimSuffix(s, "\n"), "\n", maxShownLines+1)
	wanted = wanted[:min(len(wanted), maxShownLines)]
	anchor := 0
	for i, line := range wanted {
		if wanted[i] = strings.TrimSpace(line); len(wanted[i]) > len(wanted[anchor]) {
			anchor = i
		}
	}
	target := pairsOf(wanted[anchor])
	lines := strings.SplitN(text[:min(len(text), maxSearched)], "\n", 1<<18)
	best, bestScore := -1, 0.5
	for i, line := range lines {
		score := target.likeness(line)
		for j := 0; score > 0.5 && j < len(wanted); j++ { // its neighbours settle a tie
			if k := i - anchor + j; j != anchor && k >= 0 && k < len(lines) && strings.TrimSpace(lines[k]) == wanted[j] {
				score += 0.1
			}
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	if best < 0 {
		return ""
	}
	start := max(0, best-anchor)
	shown := lines[start:min(len(lines), start+len(wanted))]
	var out strings.Builder
	out.WriteString("; the nearest text")
	if squeeze := func(lines []string) string { return strings.Join(strings.Fields(strings.Join(lines, " ")), "") }; squeeze(shown) == squeeze(wanted) {
		out.WriteString(", which differs only in its white space,")
	}
	out.WriteString(" is:")
	for i, line := range shown {
		fmt.Fprintf(&out, "\n%6d\t%.*s", start+i+1, maxShownLine, strings.ToValidUTF8(line, "\ufffd"))
	}
	return out.String()
}

// pairs is the set of two-byte runs in a line.
type pairs struct {
	has   [1 << 16]bool
	count int
}

func pairsOf(line string) *pairs {
	p := &pairs{count: max(1, len(line)-1)}
	for i := 0; i+1 < len(line); i++ {
		p.has[int(line[i])<<8|int(line[i+1])] = true
	}
	return p
}

// likeness is near 1 for a line that is much the same, and a little less for one that has more besides.
func (p *pairs) likeness(line string) float64 {
	line = strings.TrimSpace(line)
	shared := 0
	for i := 0; i+1 < len(line); i++ {
		if p.has[int(line[i])<<8|int(line[i+1])] {
			shared++
		}
	}
	return float64(min(shared, p.count)) / (float64(p.count) + 0.2*float64(max(0, len(line)-1-p.count)))
}
