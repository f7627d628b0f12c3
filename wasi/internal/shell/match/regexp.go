package match

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/wasi/internal/shell/commands/glob"
)

// regexpIfLong is nil where trying every split is quick, or where laziness would not give the shortest match.
func (p *Pattern) regexpIfLong(text, before, after string, lazy bool) *regexp.Regexp {
	if len(text) < 32 || lazy && strings.Contains(p.source, "(") {
		return nil
	}
	return compile(form{p.source, before, after, p.fold, lazy})
}

func (p *Pattern) regexp(before, after string) *regexp.Regexp {
	return compile(form{p.source, before, after, p.fold, false})
}

type form struct {
	source, before, after string
	fold, lazy            bool
}

type compiled struct {
	form
	re *regexp.Regexp
}

// recent spares a loop from compiling again.
var recent struct {
	sync.Mutex
	all []compiled
}

// compile returns nil for what package regexp cannot express.
func compile(f form) (re *regexp.Regexp) {
	const kept, longestKept = 32, 1 << 10
	recent.Lock()
	defer recent.Unlock()
	if i := slices.IndexFunc(recent.all, func(c compiled) bool { return c.form == f }); i >= 0 {
		return recent.all[i].re
	}
	flags := "s"
	if f.fold {
		flags += "i"
	}
	if f.lazy {
		flags += "U"
	}
	if expr, ok := translate(f.source); ok {
		if re, _ = regexp.Compile(f.before + "(?" + flags + ")" + expr + f.after); re != nil && !f.lazy {
			re.Longest()
		}
	}
	if len(f.source) <= longestKept {
		recent.all = append(recent.all[max(0, len(recent.all)-kept+1):], compiled{f, re})
	}
	return re
}

// translate returns a pattern in the syntax of package regexp, which has nothing for !(...).
func translate(source string) (expr string, ok bool) {
	type group struct {
		op    byte
		marks []int // where in parts it opens, and its bars are
	}
	var parts []string
	var open []group // each is literal until it is closed
	for rest := source; rest != ""; {
		c, part, last := rest[0], rest[:1], len(open)-1
		switch rest = rest[1:]; {
		case c == '\\' && rest == "":
			return "", false
		case c == '\\':
			part, rest = regexp.QuoteMeta(rest[:1]), rest[1:]
		case c == '[':
			if part, rest = glob.SetRegexp(rest); part == "" {
				return "", false
			}
		case c == ')' && last >= 0:
			g := open[last]
			if g.op == '!' {
				return "", false
			}
			for _, at := range g.marks[1:] {
				parts[at] = "|"
			}
			parts[g.marks[0]], part, open = "(?:", strings.TrimSuffix(")"+string(g.op), "@"), open[:last]
		default:
			if startsGroup(source[len(source)-len(rest)-1:]) {
				open = append(open, group{c, []int{len(parts)}})
				part, rest = part+"(", rest[1:]
			} else if c == '|' && last >= 0 {
				open[last].marks = append(open[last].marks, len(parts))
			}
			part = wildcard(c) + regexp.QuoteMeta(strings.TrimLeft(part, "*?"))
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ""), true
}

func wildcard(c byte) string {
	switch c {
	case '*':
		return ".*"
	case '?':
		return "."
	}
	return ""
}
