package regex

import (
	"regexp"
	"slices"
	"testing"
	"unicode/utf8"
)

// A budget lets a search be asked about so many times, and then ends it by a panic with itself.
type budget struct{ checks int }

func (b *budget) Check() {
	if b.checks--; b.checks < 0 {
		panic(b)
	}
}

func (b *budget) Fatalf(string, ...any) { panic(b) }

// FuzzRegex checks that a match lies within its text, and is that of package regexp wherever that can express the pattern.
func FuzzRegex(f *testing.F) {
	f.Add(`\(a\|é\)*\{1,2\}\1[^[:upper:][.-.]x-z]\>$`, "aéé1", uint8(Basic))
	f.Add(`(a|ab)(c|bcd)?(\w+|[]\-]){2,}^`, "abcd_]\n", uint8(Extended)|16)
	f.Add(`\y[\t\101-\x5a]+\/.{,2}`, "A\t/\xff", uint8(Awk)|64)
	f.Add(`É.`, "é.", uint8(Fixed)|8)
	f.Add(`(?i)(?<n>\d+?)\h\K\Q.\E[[:^alpha:]]\R|\bx`, "12 .1\r\n", uint8(Perl))
	f.Fuzz(func(t *testing.T, pattern, text string, how uint8) {
		if len(pattern) > 64 || len(text) > 256 {
			t.Skip()
		}
		owner := &budget{checks: 8}
		defer func() {
			if r := recover(); r != nil && r != owner {
				panic(r)
			}
		}()
		o := Options{Syntax: Syntax(how & 7 % 5), IgnoreCase: how&8 != 0, Multiline: how&16 != 0, Strict: how&32 != 0, Bytes: how&64 != 0, Owner: owner}
		re, err := Compile(pattern, o)
		if err != nil || re.perl != nil && len(text) > 12 || re.program != nil && len(re.program.code) > 5000 { // no budget reaches these
			return
		}
		from := int(how>>7) * min(len(text), 1)
		got := re.Find([]byte(text), from)
		if got != nil && (len(got) != 2+2*re.Groups() || got[0] < from && re.perl == nil || got[0] > got[1] || slices.Max(got) > len(text)) {
			t.Fatalf("%q %+v in %q from %d: %v", pattern, o, text, from, got)
		}
		if from > 0 {
			return
		}
		if re.Match([]byte(text)) != (got != nil) {
			t.Fatalf("%q %+v in %q: Match and Find disagree", pattern, o, text)
		}
		source, ok, _ := Translate(pattern, o)
		if !ok || o.Bytes || !utf8.ValidString(text) {
			return
		}
		reference := regexp.MustCompile(source)
		if o.Syntax != Perl {
			reference.Longest()
		}
		if want := reference.FindStringIndex(text); !slices.Equal(got[:min(len(got), 2)], want) {
			t.Fatalf("%q %+v in %q: got %v, want %v", pattern, o, text, got, want)
		}
	})
}
