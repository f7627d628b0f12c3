package textfile

import (
	"strings"
)

// A view is text with newlines for all its line ends.
type view struct {
	raw, seen string
	end       string // "\r" if that is all the text has, "\r\n" if it has any, and otherwise empty

	rawAt, seenAt int // where inRaw has got to
	endUntil      int // endAt's last answer holds before here
	lastEnd       string
}

func newView(text string) view {
	v := view{raw: text, seen: text}
	if strings.Contains(text, "\r\n") {
		v.end = "\r\n"
	} else if strings.Contains(text, "\r") && !strings.Contains(text, "\n") {
		v.end = "\r"
	}
	v.seen = v.plain(text)
	return v
}

func (v *view) plain(s string) string {
	if s = strings.ReplaceAll(s, "\r\n", "\n"); v.end == "\r" {
		s = strings.ReplaceAll(s, "\r", "\n")
	}
	return s
}

// inRaw takes offsets that do not decrease.
func (v *view) inRaw(at int) int {
	if v.end != "\r\n" {
		return at
	}
	for ; v.seenAt < at; v.seenAt, v.rawAt = v.seenAt+1, v.rawAt+1 {
		if strings.HasPrefix(v.raw[v.rawAt:], "\r\n") {
			v.rawAt++
		}
	}
	return v.rawAt
}

// endAt returns the end of the line at an offset in raw, or for the last line, of the one before.
func (v *view) endAt(at int) string {
	switch {
	case v.end == "":
		return "\n"
	case v.end == "\r":
		return v.end
	case at < v.endUntil:
		return v.lastEnd
	}
	newline := at + strings.IndexByte(v.raw[at:], '\n')
	if v.endUntil = newline + 1; newline < at {
		newline, v.endUntil = strings.LastIndexByte(v.raw, '\n'), len(v.raw)+1
	}
	if v.lastEnd = "\n"; strings.HasSuffix(v.raw[:newline], "\r") {
		v.lastEnd = "\r\n"
	}
	return v.lastEnd
}
