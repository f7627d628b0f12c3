package meta

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// FullTime is how a time is shown to the nanosecond, for [dates.Format].
const FullTime = "%Y-%m-%d %H:%M:%S.%N %z"

// A Field is what comes between "%" and the letter in a format of stat or find.
type Field struct {
	Flags     string
	Width     int
	Precision int // -1 if there is none, and 9 for a dot alone
}

// CutField reads one from the start of text.
func CutField(text string) (f Field, rest string) {
	number := func(otherwise int) int {
		after := strings.TrimLeft(rest, "0123456789")
		if after != rest {
			otherwise, _ = strconv.Atoi(rest[:len(rest)-len(after)]) // one too large becomes the largest
		}
		rest = after
		return otherwise
	}
	rest = strings.TrimLeft(text, "-+ #0'")
	f.Flags = text[:len(text)-len(rest)]
	if f.Width, f.Precision = number(0), -1; strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		f.Precision = number(9)
	}
	return f, rest
}

// Text writes text, cut to the precision and padded to the width.
func (f Field) Text(out *proc.Writer, text string) {
	if f.Precision >= 0 {
		text = text[:min(len(text), f.Precision)]
	}
	f.pad(out, text, ' ')
}

// Number is Text for digits, which are never cut and may be padded with zeros. The flag "#" puts prefix before them.
func (f Field) Number(out *proc.Writer, prefix, digits string) {
	if strings.Contains(f.Flags, "#") && digits != "0" {
		digits = prefix + digits
	}
	if strings.Contains(f.Flags, "0") {
		f.pad(out, digits, '0')
	} else {
		f.pad(out, digits, ' ')
	}
}

func (f Field) pad(out *proc.Writer, text string, with byte) {
	room := f.Width - len(text)
	if strings.Contains(f.Flags, "-") {
		out.Print(text)
		text, with = "", ' '
	}
	out.Repeat(with, room)
	out.Print(text)
}

// CutEscape reads what follows a backslash, if that is an octal number or one of C's letters.
func CutEscape(text string) (char byte, rest string, ok bool) {
	n := 0
	for ; n < min(3, len(text)) && '0' <= text[n] && text[n] <= '7'; n++ {
		char = char<<3 | (text[n] - '0')
	}
	if n == 0 && text != "" {
		if i := strings.IndexByte(`abfnrtv\`, text[0]); i >= 0 {
			char, n = "\a\b\f\n\r\t\v\\"[i], 1
		}
	}
	return char, text[n:], n > 0
}

// IsRecent reports whether a listing shows the time of day for t, in place of its year.
func IsRecent(t time.Time) bool {
	const halfYear = 31556952 * time.Second / 2
	age := time.Since(t)
	return age >= 0 && age < halfYear
}

// ShortTime returns t as a long listing shows it.
func ShortTime(t time.Time) string {
	if IsRecent(t) {
		return t.Format("Jan _2 15:04")
	}
	return t.Format("Jan _2  2006")
}

// Cells returns how much of a terminal's line text takes.
func Cells(text string) (n int) {
	for _, r := range text {
		n += RuneCells(r)
	}
	return n
}

// RuneCells is Cells for one character.
func RuneCells(c rune) int {
	switch {
	case unicode.IsControl(c):
		return 0
	case c < 0x300:
		return 1
	case unicode.In(c, unicode.Mn, unicode.Me, unicode.Cf), 0x1160 <= c && c <= 0x11ff: // the last are parts of Hangul syllables
		return 0
	}
	if kind := width.LookupRune(c).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
