package match

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzPatterns checks that a long text, which takes the way of regular expressions, is matched as a short one is.
func FuzzPatterns(f *testing.F) {
	f.Add(`*[!a-c][[:digit:]]?\*`, "x/é1a*.", false)
	f.Add(`+(a|ab)?(.)@(B|x)`, "aab.b", true)
	f.Add(`[![:ascii:]][[:word:]][:alpha:]`, "é_:", false)
	f.Add("\x00", "a", true)
	f.Add(`a!(*.go|b)c`, "a.goc", false)
	f.Fuzz(func(t *testing.T, source, text string, fold bool) {
		if len(source) > 32 || len(text) > 16 || text == "" {
			t.Skip()
		}
		if !Compile("*"+Escape(text), fold).Match("x" + text) {
			t.Fatalf("%q is escaped as %q", text, Escape(text))
		}
		// There is only one way for !(...). The two differ on bytes that are not UTF-8, and on the case of a set or of ſ.
		isASCII := utf8.RuneCountInString(source+text) == len(source+text)
		if p := Compile(source, fold); strings.Contains(source, "!(") || !utf8.ValidString(source+" "+text) ||
			fold && (!isASCII || strings.Contains(source, "[")) {
			p.Find(text)
		} else {
			agreeWithEverySplit(t, p, strings.Repeat(text, 1+31/len(text)))
		}
	})
}
