package pattern

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// MaxIgnoreSize is how much of an ignore file is worth reading.
const MaxIgnoreSize = 1 << 20

// Ignore is the gitignore rules in force in a directory. Nil has none.
type Ignore struct {
	outer *Ignore
	dir   string // "", or ends in a slash
	rules List
}

// gitToDoublestar mends what the two spell differently.
var gitToDoublestar = strings.NewReplacer(
	`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`, `[]`, `[\]`, `[!]`, `[!\]`, `[^]`, `[^\]`,
	"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:blank:]", " \t", "[:digit:]", "0-9", "[:lower:]", "a-z",
	"[:space:]", " \t-\r", "[:upper:]", "A-Z", "[:xdigit:]", "0-9a-fA-F",
)

// With returns ig and, overriding it, the rules of an ignore file in dir, which is "" or ends in a slash.
// As in git, a line that makes no sense matches nothing.
func (ig *Ignore) With(dir string, file []byte) *Ignore {
	var rules List
	for line := range strings.Lines(strings.TrimPrefix(string(file), "\ufeff")) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' || len(line) > maxLength {
			continue
		}
		r := parseRule(line)
		if r.glob = gitToDoublestar.Replace(r.glob); strings.HasSuffix(r.glob, "/**") {
			r.glob += "/*" // in git it does not match the directory itself
		}
		if doublestar.ValidatePattern(r.glob) {
			rules = append(rules, r)
		}
	}
	if len(rules) == 0 {
		return ig
	}
	return &Ignore{ig, dir, rules}
}

// Ignores reports whether a path, all of whose directories' files have been added, is ignored.
// It does not ask the same about those directories.
func (ig *Ignore) Ignores(name string, isDir bool) bool {
	for ; ig != nil; ig = ig.outer {
		if matched, negated := ig.rules.Match(strings.TrimPrefix(name, ig.dir), isDir); matched {
			return !negated
		}
	}
	return false
}
