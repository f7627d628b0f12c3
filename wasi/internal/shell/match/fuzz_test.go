package match

import (
	"strings"
	"testing"
)

// FuzzPatterns checks that a long text, which takes the way of regular expressions, is matched as a short one is.
func FuzzPatterns(f *testing.F) {
	f.Add(`*[!a-c][[:digit:]]?\*`, "x/é1a*.", false)
	f.Add(`+(a|ab)?(.)@(B|[]x])`, "aab.b", true)
	f.Add(`a!(*.go|b)c`, "a.goc", false)
	f.Fuzz(func(t *testing.T, source, text string, fold bool) {
		if len(source) > 32 || len(text) > 16 || text == "" {
			t.Skip()
		}
		if !Compile("*"+Escape(text), fold).Match("x" + text) {
			t.Fatalf("%q is escaped as %q", text, Escape(text))
		}
		if p := Compile(source, fold); strings.Contains(source, "!(") { // which has only the one way
			p.Find(text)
		} else {
			agreeWithEverySplit(t, p, strings.Repeat(text, 1+31/len(text)))
		}
	})
}
