package lines

import (
	"slices"
	"strings"
)

// Settle says what becomes of lines that both sides changed.
type Settle int

// With Markers, both versions stay, between lines as git writes them.
const (
	Ours Settle = iota
	Theirs
	Markers
)

// IsText reports whether a patch can show data by lines. Like git, it looks for a NUL near the start.
func IsText(data string) bool { return !strings.Contains(data[:min(len(data), 8000)], "\x00") }

// Merge makes the changes from base to theirs in ours, and counts the places where they clash: where both
// changed the same or neighbouring lines, and not alike. It fails unless all three are text of one kind.
func Merge(base, ours, theirs string, settle Settle) (merged string, clashes int, ok bool) {
	enc := encodingOf(ours)
	for _, text := range []string{base, ours, theirs} {
		if text != "" && encodingOf(text) != enc || enc == bytewise && !IsText(text) {
			return "", 0, false
		}
	}
	// A mark stays first, whatever happens to the first line.
	mark := enc.mark(ours)
	if mark == enc.mark(base) {
		mark = enc.mark(theirs)
	}
	split := func(text string) []string { return enc.split(text[len(enc.mark(text)):]) }
	m := merger{encoding: enc, base: split(base), settle: settle, eol: "\n"}
	if first, _, _ := strings.Cut(ours+theirs[:min(len(theirs), 8000)], enc.encode("\n")); strings.HasSuffix(first, enc.encode("\r")) {
		m.eol = "\r\n"
	}
	m.out.WriteString(mark)
	m.run(m.newSide(split(ours)), m.newSide(split(theirs)))
	return m.out.String(), m.clashes, true
}

type merger struct {
	encoding
	base    []string
	settle  Settle
	eol     string
	out     strings.Builder
	clashes int
}

// A side is a text and those of its hunks that are still to come.
type side struct {
	lines []string
	hunks []Hunk
	shift int // how many more lines than the base it has before those
}

func (m *merger) newSide(lines []string) *side {
	return &side{lines: lines, hunks: Diff(m.base, lines)}
}

// take passes the next hunk if it starts by end, and moves end past it.
func (s *side) take(end *int) bool {
	if len(s.hunks) == 0 || s.hunks[0].Start > *end {
		return false
	}
	h := s.hunks[0]
	*end, s.shift, s.hunks = max(*end, h.End), h.ReplEnd-h.End, s.hunks[1:]
	return true
}

func (m *merger) run(ours, theirs *side) {
	done := 0
	for len(ours.hunks)+len(theirs.hunks) > 0 {
		start := len(m.base)
		for _, s := range []*side{ours, theirs} {
			if len(s.hunks) > 0 {
				start = min(start, s.hunks[0].Start)
			}
		}
		end, ourStart, theirStart := start, start+ours.shift, start+theirs.shift
		for more := true; more; {
			more = ours.take(&end) || theirs.take(&end)
		}
		m.write(m.base[done:start])
		m.choose(m.base[start:end], ours.lines[ourStart:end+ours.shift], theirs.lines[theirStart:end+theirs.shift])
		done = end
	}
	m.write(m.base[done:])
}

func (m *merger) choose(base, ours, theirs []string) {
	settle := m.settle
	switch {
	case slices.Equal(base, ours):
		settle = Theirs
	case slices.Equal(base, theirs), slices.Equal(ours, theirs):
		settle = Ours
	default:
		m.clashes++
	}
	switch settle {
	case Ours:
		m.write(ours)
	case Theirs:
		m.write(theirs)
	case Markers:
		for len(ours) > 0 && len(theirs) > 0 && ours[0] == theirs[0] {
			m.write(ours[:1])
			ours, theirs = ours[1:], theirs[1:]
		}
		m.section("<<<<<<< ours", ours)
		m.section("=======", theirs)
		m.section(">>>>>>> theirs", nil)
	}
}

func (m *merger) section(marker string, lines []string) {
	m.out.WriteString(m.encode(marker + m.eol))
	if m.write(lines); len(lines) > 0 && !strings.HasSuffix(lines[len(lines)-1], m.encode("\n")) {
		m.out.WriteString(m.encode(m.eol))
	}
}

func (m *merger) write(lines []string) {
	for _, line := range lines {
		m.out.WriteString(line)
	}
}

// An encoding is named by its byte-order mark.
type encoding string

const (
	bytewise encoding = "\xef\xbb\xbf"
	utf16LE  encoding = "\xff\xfe"
	utf16BE  encoding = "\xfe\xff"
)

func encodingOf(text string) encoding {
	if enc := encoding(text[:min(len(text), 2)]); len(text)%2 == 0 && (enc == utf16LE || enc == utf16BE) {
		return enc
	}
	return bytewise
}

func (enc encoding) mark(text string) string {
	if strings.HasPrefix(text, string(enc)) {
		return string(enc)
	}
	return ""
}

func (enc encoding) encode(ascii string) string {
	switch enc {
	case utf16LE:
		return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
	case utf16BE:
		return "\x00" + strings.Join(strings.Split(ascii, ""), "\x00")
	}
	return ascii
}

func (enc encoding) split(text string) (lines []string) {
	if enc == bytewise {
		return Split(text)
	}
	newline, start := enc.encode("\n"), 0
	for end := 2; end <= len(text); end += 2 {
		if text[end-2:end] == newline || end == len(text) {
			lines, start = append(lines, text[start:end]), end
		}
	}
	return lines
}
