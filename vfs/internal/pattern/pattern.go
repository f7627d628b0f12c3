// Package pattern matches paths against lists of globs: a user's filters, and git's ignore files.
// Paths are relative and use slashes.
package pattern

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Limits on a glob, which bound the time to match it.
const (
	maxLength       = 4096
	maxAlternatives = 256
)

// A rule without a slash matches a name at any depth, and one that ends in a slash only directories.
type rule struct {
	glob     string
	anchored bool
	dirOnly  bool
	negated  bool
}

func parseRule(text string) (r rule) {
	text, r.negated = strings.CutPrefix(text, "!")
	text, r.dirOnly = strings.CutSuffix(text, "/")
	r.anchored = strings.Contains(text, "/")
	r.glob = strings.TrimPrefix(text, "/")
	return r
}

// List is a list of rules, of which the last to match a path decides.
type List []listRule

type listRule struct {
	rule
	alternatives []string // so that doublestar meets no braces, which it would expand again for each path
}

// Parse reads doublestar globs. One that starts with "!" is negated.
func Parse(globs []string) (list List, err error) {
	for _, glob := range globs {
		r := parseRule(glob)
		alternatives, err := Expand(strings.TrimPrefix(r.glob, "./"))
		if err != nil {
			return nil, err
		}
		list = append(list, listRule{r, alternatives})
	}
	return list, nil
}

// Match reports whether any rule matches, and if so, whether the last that does is negated.
func (l List) Match(name string, isDir bool) (matched, negated bool) {
	for _, r := range slices.Backward(l) {
		subject := name
		if !r.anchored {
			subject = path.Base(name)
		}
		if (isDir || !r.dirOnly) && slices.ContainsFunc(r.alternatives, func(glob string) bool { return doublestar.MatchUnvalidated(glob, subject) }) {
			return true, r.negated
		}
	}
	return false, false
}

// Selects reports whether any rule is not negated.
func (l List) Selects() bool {
	return slices.ContainsFunc(l, func(r listRule) bool { return !r.negated })
}

// Expand checks a glob and spells out its {a,b} alternatives. Its errors wrap [path.ErrBadPattern].
func Expand(glob string) ([]string, error) {
	if len(glob) > maxLength {
		return nil, fmt.Errorf("%w: a glob may be up to %d bytes", doublestar.ErrBadPattern, maxLength)
	}
	if glob == "" || !doublestar.ValidatePattern(glob) {
		return nil, fmt.Errorf("%w %q: it is empty, or has an unclosed [ or {, or ends in a backslash", doublestar.ErrBadPattern, glob)
	}
	var done []string
	for todo := []string{glob}; len(todo) > 0; {
		next := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		marks := firstGroup(next)
		if marks == nil {
			done = append(done, next)
		}
		for i := 1; i < len(marks); i++ {
			todo = append(todo, next[:marks[0]]+next[marks[i-1]+1:marks[i]]+next[marks[len(marks)-1]+1:])
		}
		if len(done)+len(todo) > maxAlternatives {
			return nil, fmt.Errorf("%w %q: a glob may have up to %d alternatives", doublestar.ErrBadPattern, glob, maxAlternatives)
		}
	}
	return done, nil
}

// firstGroup returns where the first group's braces and commas are.
func firstGroup(glob string) (marks []int) {
	depth, inClass := 0, false
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case inClass:
			inClass = c != ']'
		case c == '[':
			inClass = true
			for _, start := range []string{"[]", "[!]", "[^]"} { // there a bracket is a member
				if strings.HasPrefix(glob[i:], start) {
					i += len(start) - 1
					break
				}
			}
		case c == '{':
			if depth++; depth == 1 {
				marks = append(marks, i)
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth > 0:
			if depth--; depth == 0 {
				return append(marks, i)
			}
		}
	}
	return nil
}
