package search

import (
	"fmt"
	"io/fs"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Limits on a pattern. Nothing can stop it from being compiled, and package regexp's own limits allow that minutes
// and gigabytes.
const (
	maxPattern     = 64 << 10
	maxWideClasses = 256
	maxUnrolled    = 250_000
)

// parsePattern also returns the pattern as an expression that needs no flags, and can stand within a larger one.
func parsePattern(q *GrepQuery) (expr string, parsed *syntax.Regexp, err error) {
	if len(q.Pattern) > maxPattern {
		return "", nil, fmt.Errorf("%w: a pattern may be up to %d KiB", fs.ErrInvalid, maxPattern>>10)
	}
	if expr = q.Pattern; q.Literal {
		expr = regexp.QuoteMeta(expr)
	}
	if wideClasses(expr) > maxWideClasses {
		return "", nil, fmt.Errorf("%w: a pattern may have up to %d Unicode classes and ranges", fs.ErrInvalid, maxWideClasses)
	}
	flags, prefix := syntax.Perl, ""
	if q.IgnoreCase {
		flags, prefix = flags|syntax.FoldCase, "(?i)"
	}
	switch parsed, err = syntax.Parse(expr, flags); {
	case err != nil:
		return "", nil, err
	case needsNewline(parsed):
		return "", nil, fmt.Errorf("%w: the pattern has a newline, and a match lies within one line", fs.ErrInvalid)
	case unrolled(parsed) > maxUnrolled:
		return "", nil, fmt.Errorf("%w: with its repeats written out, a pattern may have up to %d parts", fs.ErrInvalid, maxUnrolled)
	}
	// Printing parsed would close a \Q too, but takes milliseconds for each class such as \S.
	if strings.Contains(expr, `\Q`) {
		if _, err := syntax.Parse(expr+`\E`, flags); err == nil {
			expr += `\E`
		}
	}
	return prefix + expr, parsed, nil
}

// wideClasses counts, or overcounts, what is costly even to parse: a named class has up to thousands of ranges, and
// a range is folded a character at a time.
func wideClasses(expr string) (n int) {
	hasClass := false
	for i := 0; i+1 < len(expr); i++ {
		switch c, next := expr[i], expr[i+1]; {
		case c == '\\':
			if i++; next == 'p' || next == 'P' {
				n++
			}
		case c == '[':
			hasClass = true
		case c == '-' && hasClass && (next >= 0xe0 || strings.HasPrefix(expr[i+1:], `\x{`)):
			n++
		}
	}
	return n
}

// unrolled is about how many instructions re compiles to.
func unrolled(re *syntax.Regexp) int {
	if re.Op == syntax.OpLiteral {
		return len(re.Rune)
	}
	n := 1
	for _, sub := range re.Sub {
		n += unrolled(sub)
	}
	switch {
	case re.Op != syntax.OpRepeat:
		return n
	case re.Max == 0:
		return 1
	}
	return min(n*max(re.Min, re.Max, 1), maxUnrolled+1)
}

func needsNewline(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n') || slices.ContainsFunc(re.Sub, needsNewline)
}
