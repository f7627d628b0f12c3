package pattern

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

// FuzzPatterns takes a text both as a glob and as an ignore file.
func FuzzPatterns(f *testing.F) {
	for _, text := range []string{
		"*.{go,md}", "src/**/{a,b{c,d}}/", "!{a,b}/?.go", `[!]{]{a,b}\{`, "[a-c,]{[,}],x}",
		"\ufeff# comment\r\n*.go\r\n!/src/a/x.go\n", "**/a/**\n!x.*/\n", "[[:alpha:]-z].g[!a-\\]]  \nsrc\\/**\\/x.go\\ ",
	} {
		f.Add(text, "src/a/x.go", false)
	}
	f.Fuzz(func(t *testing.T, text, name string, isDir bool) {
		if len(text) > 1<<10 || len(name) > 100 || strings.Contains(name, "\x00") || slices.Contains(strings.Split(name, "/"), "") {
			return
		}
		checkGlob(t, text, name)
		ig := (*Ignore)(nil).With("top/", []byte(text))
		if got := ig.Ignores("top/"+name, isDir); got != plainIgnores(ig, name, isDir) {
			t.Errorf("as an ignore file: %v", got)
		}
	})
}

// Doublestar has quirks of its own where braces meet stars, or a class that starts with a bracket.
var quirky = regexp.MustCompile(`(?s)\{.*(\*|\[[!^]?\])|\*.*\{`)

func checkGlob(t *testing.T, glob, name string) {
	alternatives, err := Expand(glob)
	if err != nil {
		return
	}
	if len(alternatives) == 0 || len(alternatives) > maxAlternatives {
		t.Fatalf("%d alternatives", len(alternatives))
	}
	for _, a := range alternatives {
		for i := range len(a) {
			if a[i] == '{' && doublestar.ValidatePattern(a[:i]) {
				t.Fatalf("%q still has a group", a)
			}
		}
	}
	got, _ := List{{rule{anchored: true}, alternatives}}.Match(name, false)
	if fs.ValidPath(name) && strings.ToValidUTF8(glob, "") == glob && !quirky.MatchString(glob) && got != doublestar.MatchUnvalidated(glob, name) {
		t.Errorf("as a glob: %v, by %q", got, alternatives)
	}
}

// plainIgnores tries every rule, in every way.
func plainIgnores(ig *Ignore, name string, isDir bool) (ignored bool) {
	if ig == nil {
		return false
	}
	matchesName := func(segment, name string) bool {
		var elements []string
		for segment != "" {
			width, _ := matchElement(segment, 0)
			elements, segment = append(elements, segment[:width]), segment[width:]
		}
		return matchesAll(elements, "*", []byte(name), func(element string, c byte) bool {
			_, ok := matchElement(element, c)
			return ok
		})
	}
	for _, g := range ig.groups {
		for _, r := range g.rules {
			segments := r.segments
			if !r.anchored {
				segments = append([]string{anyDirs}, segments...)
			}
			if (isDir || !r.dirOnly) && matchesAll(segments, anyDirs, strings.Split(name, "/"), matchesName) {
				ignored = !r.negated
			}
		}
	}
	return ignored
}

// matchesAll lets a star stand for any number of items, and each other part for one.
func matchesAll[T any](parts []string, star string, items []T, matches func(string, T) bool) bool {
	reached := make([]bool, len(items)+1)
	reached[0] = true
	for _, part := range parts {
		next := make([]bool, len(reached))
		for i := range next {
			if part == star {
				next[i] = reached[i] || i > 0 && next[i-1]
			} else {
				next[i] = i > 0 && reached[i-1] && matches(part, items[i-1])
			}
		}
		reached = next
	}
	return reached[len(items)]
}
