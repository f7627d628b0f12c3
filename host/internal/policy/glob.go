package policy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

func parseGlob(glob string) (segments []string, err error) {
	switch {
	case glob[0] == '!':
		return nil, errors.New(`a glob cannot start with "!"; put an allow rule before this one`)
	case strings.HasPrefix(glob, "~/"):
		return nil, errors.New("a workspace has no home directory; its paths start at /")
	case glob != strings.TrimSpace(glob) || strings.Contains(glob, ", "):
		return nil, fmt.Errorf("%.100q has a space at an end or after a comma; a list of globs goes in [brackets], and ? matches a space", glob)
	case strings.ContainsFunc(glob, func(r rune) bool { return strings.ContainsRune("“”‘’", r) }) && !strings.ContainsAny(glob[:1], "/*"):
		return nil, fmt.Errorf("%.100q has curly quotes; use straight ones", glob)
	}
	if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") && glob != "/" && glob != "." && glob != "./" {
		segments = []string{anyDepth}
	}
	for part := range strings.SplitSeq(norm.NFC.String(glob), "/") {
		switch {
		case part == "" || part == ".":
		case part == "..":
			return nil, fmt.Errorf(`%.100q has "..", which no path does`, glob)
		case !doublestar.ValidatePattern(part):
			return nil, fmt.Errorf("%.100q has a [ or a { that is not closed within one name", glob)
		case hasWindowsSeparator(part):
			return nil, fmt.Errorf("%.100q has a backslash; paths use slashes", glob)
		case alternatives(part) > maxAlternatives:
			return nil, fmt.Errorf("%.100q has braces that stand for over %d names", glob, maxAlternatives)
		default:
			segments = append(segments, part)
		}
	}
	for len(segments) > 0 && segments[len(segments)-1] == anyDepth {
		segments = segments[:len(segments)-1]
	}
	return segments, nil
}

// hasWindowsSeparator tells "dir\file" and "dir\*" from the escape in "\[id\]".
func hasWindowsSeparator(part string) bool {
	return strings.Contains(strings.NewReplacer(`\[`, "", `\]`, "", `\{`, "", `\}`, "", `\?`, "", `\,`, "").Replace(part), `\`)
}

// alternatives returns how many patterns the braces in one stand for, up to a few more than the limit. Matching a
// name can try each.
func alternatives(part string) int {
	type group struct{ before, current int } // those before its last comma, and those since
	open, inClass := []group{{0, 1}}, false
	for i := 0; i < len(part); i++ {
		switch c, last := part[i], len(open)-1; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			open = append(open, group{0, 1})
		case c == ',' && last > 0:
			open[last] = group{open[last].before + open[last].current, 1}
		case c == '}' && last > 0:
			open[last-1].current = min(open[last-1].current*(open[last].before+open[last].current), maxAlternatives+1)
			open = open[:last]
		}
	}
	return open[0].current
}
