// Package glob matches names against the patterns of fnmatch.
package glob

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Match reports whether all of name matches pattern. A slash or a leading dot is like any other character, and so is
// a byte that is not UTF-8. With fold, case does not matter. It takes at most len(pattern) * len(name) steps.
func Match(pattern, name string, fold bool) bool {
	// Only the last star is ever tried again: whatever an earlier one could take, it can.
	var afterStar, atStar string
	starred := false
	for {
		if pattern != "" && pattern[0] == '*' {
			if pattern = pattern[1:]; !fold && !strings.ContainsAny(pattern, `*?[\`) && utf8.ValidString(pattern) {
				return strings.HasSuffix(name, pattern)
			}
			afterStar, atStar, starred = pattern, name, true
			continue
		}
		if name == "" {
			return pattern == ""
		}
		if pattern != "" {
			char, rest := next(name)
			if after, ok := matchOne(pattern, char, fold); ok {
				pattern, name = after, rest
				continue
			}
		}
		if !starred {
			return false
		}
		_, atStar = next(atStar)
		pattern, name = afterStar, atStar
	}
}

// next cuts a character off text. A byte that is not UTF-8 gets a value that no character has.
func next(text string) (char rune, rest string) {
	char, size := utf8.DecodeRuneInString(text)
	if char == utf8.RuneError && size == 1 {
		char = unicode.MaxRune + rune(text[0])
	}
	return char, text[size:]
}

// matchOne matches a character against the start of pattern, which is not a star.
func matchOne(pattern string, char rune, fold bool) (rest string, ok bool) {
	want, rest := next(pattern)
	switch want {
	case '?':
		return rest, true
	case '[':
		if after, ok, closed := matchSet(rest, char, fold); closed {
			return after, ok
		}
	case '\\':
		if rest == "" {
			return "", false
		}
		want, rest = next(rest)
	}
	return rest, want == char || fold && unicode.ToLower(want) == unicode.ToLower(char)
}

// matchSet matches a character against what follows a "[". One that is not closed stands for itself.
func matchSet(set string, char rune, fold bool) (rest string, ok, closed bool) {
	negated := set != "" && (set[0] == '!' || set[0] == '^')
	if negated {
		set = set[1:]
	}
	for first := true; set != ""; first = false {
		if set[0] == ']' && !first {
			return set[1:], ok != negated, true
		}
		if class, after, found := cutClass(set); found {
			in, known := inClass(class, char)
			if !known {
				return "", false, true
			}
			ok, set = ok || in, after
			continue
		}
		var low, high rune
		low, high, set = cutRange(set)
		own := char
		if fold {
			low, high, own = unicode.ToLower(low), unicode.ToLower(high), unicode.ToLower(char)
		}
		ok = ok || low <= own && own <= high
	}
	return "", false, false
}

// cutRange takes one character as a range too.
func cutRange(set string) (low, high rune, rest string) {
	low, set = member(set)
	if high = low; len(set) > 1 && set[0] == '-' && set[1] != ']' {
		high, set = member(set[1:])
	}
	return low, high, set
}

func member(set string) (char rune, rest string) {
	if len(set) > 1 && set[0] == '\\' {
		set = set[1:]
	}
	return next(set)
}

func cutClass(set string) (class, rest string, found bool) {
	if set, found = strings.CutPrefix(set, "[:"); !found {
		return "", "", false
	}
	after := strings.TrimLeft(set, "abcdefghijklmnopqrstuvwxyz")
	rest, found = strings.CutPrefix(after, ":]")
	return set[:len(set)-len(after)], rest, found
}

func inClass(class string, char rune) (in, known bool) {
	digit := '0' <= char && char <= '9'
	switch class {
	case "alpha":
		return unicode.IsLetter(char), true
	case "alnum":
		return unicode.IsLetter(char) || digit, true
	case "word":
		return unicode.IsLetter(char) || digit || char == '_', true
	case "ascii":
		return char <= unicode.MaxASCII, true
	case "digit":
		return digit, true
	case "xdigit":
		return strings.ContainsRune("0123456789abcdefABCDEF", char), true
	case "lower":
		return unicode.IsLower(char), true
	case "upper":
		return unicode.IsUpper(char), true
	case "space":
		return unicode.IsSpace(char), true
	case "blank":
		return char == '\t' || unicode.Is(unicode.Zs, char), true
	case "punct":
		return unicode.IsPunct(char) || unicode.IsSymbol(char), true
	case "cntrl":
		return unicode.IsControl(char), true
	case "print":
		return unicode.IsGraphic(char), true
	case "graph":
		return unicode.IsGraphic(char) && !unicode.IsSpace(char), true
	}
	return false, false
}
