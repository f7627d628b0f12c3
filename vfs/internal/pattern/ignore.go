package pattern

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// MaxIgnoreSize is how much of an ignore file is worth reading. One of that size is taken to have been cut.
const MaxIgnoreSize = 1 << 20

// Limits on the rules of a directory and all those above it, which are in memory at once.
const (
	maxRules     = 100_000
	maxRuleBytes = 2 << 20
)

// Ignore is the gitignore rules in force in a directory. Nil has none.
type Ignore struct {
	outer  *Ignore
	dir    string // "", or ends in a slash
	groups []ruleGroup
	spent  spent // here and above
}

type spent struct {
	rules, bytes int
	lost         bool // some were past a limit
}

// Check fails if rules were left out, for a caller that must not take what they would ignore.
func (ig *Ignore) Check() error {
	if ig == nil || !ig.spent.lost {
		return nil
	}
	return fmt.Errorf("too many ignore rules: a file must be under %d MiB, and with those above it may have %d rules and %d MiB", MaxIgnoreSize>>20, maxRules, maxRuleBytes>>20)
}

// A ruleGroup is up to 64 rules. Most names are ruled out for all of them by their first and last bytes.
type ruleGroup struct {
	rules       []gitRule
	first, last [64]uint64 // by the low bits of a byte, a bit for each rule that allows it there
}

type gitRule struct {
	rule
	segments []string // one, unless it is anchored
	pairs    uint64   // those that a name must have
}

// With returns ig and, overriding it, the rules of an ignore file in dir, which is "" or ends in a slash.
// As in git, a line that makes no sense matches nothing. The rules past a limit are left out.
func (ig *Ignore) With(dir string, file []byte) *Ignore {
	var rules []gitRule
	var total spent
	if ig != nil {
		total = ig.spent
	}
	total.lost = total.lost || len(file) >= MaxIgnoreSize
	for line := range strings.Lines(strings.TrimPrefix(string(file), "\ufeff")) {
		line, _, _ = strings.Cut(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), "\x00")
		if line = trimSpaces(line); line == "" || line[0] == '#' || len(line) > maxLength {
			continue
		}
		if total.rules == maxRules || total.bytes+len(line) > maxRuleBytes {
			total.lost = true
			break
		}
		total.rules, total.bytes = total.rules+1, total.bytes+len(line)
		r := parseRule(strings.Clone(line)) // or it would keep the whole file
		if segments := splitSegments(r.glob); segments != nil {
			rules = append(rules, gitRule{rule: r, segments: segments})
		}
	}
	if len(rules) == 0 && !total.lost {
		return ig
	}
	ig = &Ignore{outer: ig, dir: dir, spent: total}
	for some := range slices.Chunk(rules, 64) {
		ig.groups = append(ig.groups, newRuleGroup(some))
	}
	return ig
}

// Afresh is for the top of a nested repository. It returns no rules, and only the room that ig has left.
func (ig *Ignore) Afresh() *Ignore {
	if ig == nil {
		return nil
	}
	return &Ignore{spent: ig.spent}
}

// trimSpaces drops the spaces at the end, but for one that is escaped.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

func newRuleGroup(rules []gitRule) ruleGroup {
	g := ruleGroup{rules: rules}
	for i := range rules {
		r := &rules[i]
		plain := plainBytes(r.segments[len(r.segments)-1])
		allow(&g.first, plain[0], 1<<i)
		allow(&g.last, plain[len(plain)-1], 1<<i)
		r.pairs = pairs(plain)
	}
	return g
}

func allow(table *[64]uint64, c byte, bit uint64) {
	if c != wild {
		table[c%64] |= bit
		return
	}
	for i := range table {
		table[i] |= bit
	}
}

// pairs has a bit for each two neighbouring bytes.
func pairs(text string) (set uint64) {
	for i := 1; i < len(text); i++ {
		if text[i-1] != wild && text[i] != wild {
			set |= 1 << ((text[i-1]*11 + text[i]) % 64)
		}
	}
	return set
}

// Ignores reports whether a path, all of whose directories' files have been added, is ignored.
// It does not ask the same about those directories.
func (ig *Ignore) Ignores(path string, isDir bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	if ig == nil || name == "" {
		return false
	}
	for has := pairs(name); ig != nil; ig = ig.outer {
		for i := len(ig.groups) - 1; i >= 0; i-- {
			g := &ig.groups[i]
			for left := g.first[name[0]%64] & g.last[name[len(name)-1]%64]; left != 0; {
				at := bits.Len64(left) - 1
				left &^= 1 << at
				r := &g.rules[at]
				if r.pairs&^has == 0 && (isDir || !r.dirOnly) && matchName(r.segments[len(r.segments)-1], name) &&
					(!r.anchored || matchPath(r.segments, strings.TrimPrefix(path, ig.dir))) {
					return !r.negated
				}
			}
		}
	}
	return false
}
