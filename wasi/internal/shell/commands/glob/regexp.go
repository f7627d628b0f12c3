package glob

import (
	"fmt"
	"strings"
)

// SetRegexp returns for package regexp what follows a "[", read as [Match] reads it. Expr is "" if there can be none.
func SetRegexp(set string) (expr, rest string) {
	var b strings.Builder
	after := set
	if b.WriteByte('['); set != "" && (set[0] == '!' || set[0] == '^') {
		b.WriteByte('^')
		set = set[1:]
	}
	for first := true; set != ""; first = false {
		if set[0] == ']' && !first {
			return b.String() + "]", set[1:]
		}
		if class, after, found := cutClass(set); found {
			if classRegexp(class) == "" {
				return "", ""
			}
			b.WriteString(classRegexp(class))
			set = after
			continue
		}
		var low, high rune
		low, high, set = cutRange(set)
		fmt.Fprintf(&b, `\x{%x}-\x{%x}`, low, high)
	}
	return `\[`, after
}

// classRegexp agrees with inClass.
func classRegexp(class string) string {
	switch class {
	case "alpha":
		return `\pL`
	case "alnum":
		return `\pL\d`
	case "word":
		return `\pL\d_`
	case "digit", "xdigit", "ascii":
		return "[:" + class + ":]"
	case "lower":
		return `\p{Ll}`
	case "upper":
		return `\p{Lu}`
	case "space":
		return `\t-\r\x85\pZ`
	case "blank":
		return `\t\p{Zs}`
	case "punct":
		return `\pP\pS`
	case "cntrl":
		return `\p{Cc}`
	case "print":
		return `\pL\pM\pN\pP\pS\p{Zs}`
	case "graph":
		return `\pL\pM\pN\pP\pS`
	}
	return ""
}
