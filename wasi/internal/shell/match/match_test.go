package match

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func pick(r *rand.Rand, n int, from ...string) string {
	var b strings.Builder
	for range n {
		b.WriteString(from[r.IntN(len(from))])
	}
	return b.String()
}

// A long text takes the way of regular expressions, which must agree with trying Match at every split.
func TestLongTextsAgreeWithEverySplit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		source := pick(r, 1+r.IntN(4), "a", "B", "/", ".", "é", "\n", "*", "*", "?", "[ab]", "[!a]", "[^/]", "[a-c]", "[]a]", "[a-]",
			"[[:alpha:]]", "[![:space:]]", "[[:upper:]]", "[[:punct:]]", "[^[:alnum:]]",
			`\*`, `\(`, `[\]]`, "[", "]", "+(a|ab)", "?(b)", "*(a/)", "@(a|é)")
		text := pick(r, 32+r.IntN(8), "a", "a", "b", "B", "/", ".", "é", "\n", " ", "*", "(", "]", "[", "-")
		if r.IntN(8) == 0 {
			text += "\xff" + text[:1]
		}
		p := Compile(source, r.IntN(4) == 0 && !strings.Contains(source, "upper"))
		agreeWithEverySplit(t, p, text)
	}
}

func agreeWithEverySplit(t *testing.T, p *Pattern, text string) {
	prefix := func(text string, longest bool) int {
		return first(boundaries(text, longest), func(i int) bool { return p.Match(text[:i]) })
	}
	for _, longest := range []bool{false, true} {
		if got, want := p.Prefix(text, longest), prefix(text, longest); got != want {
			t.Fatalf("%+v: Prefix(%q, %v) = %d, want %d", p, text, longest, got, want)
		}
		want := first(boundaries(text, !longest), func(i int) bool { return p.Match(text[i:]) })
		if got := p.Suffix(text, longest); got != want {
			t.Fatalf("%+v: Suffix(%q, %v) = %d, want %d", p, text, longest, got, want)
		}
	}
	want := first(boundaries(text, false), func(i int) bool { return prefix(text[i:], false) >= 0 })
	if start, end := p.Find(text); start != want || want >= 0 && end != want+prefix(text[want:], true) {
		t.Fatalf("%+v: Find(%q) = %d, %d, want the longest from %d", p, text, start, end, want)
	}
}

func TestEscapedTextMatchesOnlyItself(t *testing.T) {
	for _, text := range []string{"*", "[a]", `a\b`, "!(a)", "@(a|b)", "a?"} {
		if p := Compile("*"+Escape(text), false); !p.Match("x"+text) || p.Match("xa") || p.Match("xab") {
			t.Errorf("%q is escaped as %q", text, Escape(text))
		}
	}
}

// Trying every split afresh would not finish.
func TestManyNegations(t *testing.T) {
	p, text := Compile(strings.Repeat("!(b)", 20)+"c", false), strings.Repeat("a", 30)
	if p.Match(text) || !p.Match(text+"c") {
		t.Error("the last letter does not decide")
	}
}
