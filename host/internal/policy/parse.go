// Package policy holds an agent to a workspace's rules, and masks secrets in what it reads. docs/policy.md
// describes the file.
package policy

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/host/internal/textfile"
)

// Limits on a policy.
const (
	MaxSize     = 64 << 10
	maxGlobs    = 1000
	maxPatterns = 100

	maxExpanded     = 4 * MaxSize
	maxAlternatives = 256     // that the braces in one name of a glob stand for
	maxPatternSize  = 100_000 // of all together: see patternSize
)

// Policy is a parsed file. It is safe for concurrent use, and nil allows everything.
type Policy struct {
	rules    []rule
	root     position
	denies   bool
	patterns []pattern
	refuses  bool   // some pattern does
	maskID   uint64 // the same for policies that mask alike
	verdicts verdicts

	// These are for parsing.
	hostDir     string
	patternSize int
}

// Text returns a policy file as UTF-8.
func Text(file []byte) string {
	e := textfile.Detect(file)
	return e.Decode(file[e.BOM:])
}

// Parse reads a policy. An error gives its line.
func Parse(text string) (*Policy, error) { return ParseFor(text, "") }

// ParseFor also takes a glob in a directory of the host for a mistake, since it would protect nothing.
func ParseFor(text, hostDir string) (*Policy, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("it is over %d KiB", MaxSize>>10)
	}
	var doc, more yaml.Node
	d := yaml.NewDecoder(strings.NewReader(text))
	err := d.Decode(&doc)
	if err == nil {
		if err = d.Decode(&more); err == nil && len(more.Content) > 0 && !isNull(more.Content[0]) {
			return nil, mistake(&more, "a second document starts here, and a policy is one")
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, syntaxError(text, err)
	}
	if err := checkAliases(&doc); err != nil {
		return nil, err
	}
	p := &Policy{hostDir: hostDir}
	if len(doc.Content) > 0 {
		err := fields(doc.Content[0], "a policy", map[string]func(*yaml.Node) error{
			"rules":  func(n *yaml.Node) error { return each(n, "rules", p.parseRule) },
			"redact": p.parseRedaction,
		})
		if err != nil {
			return nil, err
		}
	}
	p.root, p.maskID = p.start(), identify(p.patterns)
	return p, nil
}

func (p *Policy) parseRule(n *yaml.Node) error {
	var r rule
	var globs [][]string
	verbs := 0
	verb := func(allow bool) func(*yaml.Node) error {
		return func(n *yaml.Node) error {
			r.allow, verbs = allow, verbs+1
			return texts(n, "what a rule allows or denies", func(n *yaml.Node) error {
				for word := range strings.FieldsFuncSeq(n.Value, func(r rune) bool { return r == ',' || r == ' ' }) {
					op := slices.Index([]string{"read", "write"}, strings.ToLower(word))
					if op < 0 {
						return mistake(n, `%.60q is neither read nor write; globs go under "paths"`, word)
					}
					r.covers[op] = true
				}
				return nil
			})
		}
	}
	err := fields(n, "a rule", map[string]func(*yaml.Node) error{"allow": verb(true), "deny": verb(false), "paths": func(n *yaml.Node) error {
		return texts(n, "paths", func(n *yaml.Node) error {
			segments, err := parseGlob(n.Value)
			if n.Style == 0 && n.Value[0] == '-' {
				err = errors.New("a dash needs a space after it to start an item of a list; quote a glob that starts with one")
			} else if rest, ok := strings.CutPrefix(n.Value+"/", p.hostDir+"/"); ok && p.hostDir != "" {
				err = fmt.Errorf("%.200q is a path on the host; in the workspace that is %.200q", n.Value, "/"+strings.TrimSuffix(rest, "/"))
			}
			if globs = append(globs, segments); err == nil && len(p.rules)+len(globs) > maxGlobs {
				err = fmt.Errorf("a policy may have %d globs", maxGlobs)
			}
			if err != nil {
				return mistake(n, "%v", err)
			}
			return nil
		})
	}})
	switch {
	case err != nil:
		return err
	case verbs != 1 || r.covers == [2]bool{}:
		return mistake(n, `a rule needs one of "allow" and "deny", with read, write or both`)
	case globs == nil:
		return mistake(n, `a rule needs "paths"`)
	}
	for _, r.segments = range globs {
		p.rules, p.denies = append(p.rules, r), p.denies || !r.allow
	}
	return nil
}

func (p *Policy) parseRedaction(n *yaml.Node) (err error) {
	common := true
	if n.Kind == yaml.ScalarNode {
		err = truth(&common)(n)
	} else {
		err = fields(n, "redact", map[string]func(*yaml.Node) error{
			"common":   truth(&common),
			"patterns": func(n *yaml.Node) error { return each(n, "patterns", p.parsePattern) },
		})
	}
	if common {
		p.patterns = append(p.patterns, commonPatterns()...)
	}
	return err
}

func (p *Policy) parsePattern(n *yaml.Node) (err error) {
	var own pattern
	compile := func(n *yaml.Node) error {
		if n.Kind != yaml.ScalarNode || isNull(n) {
			return mistake(n, "a regexp must be text; put it in single quotes")
		}
		if parsed, err := syntax.Parse(n.Value, syntax.Perl); err == nil {
			if p.patternSize += patternSize(parsed); p.patternSize > maxPatternSize {
				return mistake(n, "with their repeats written out, a policy's patterns may have %d parts in all", maxPatternSize)
			}
		}
		re, err := regexp.Compile(n.Value)
		if err == nil {
			own.re, err = regexp.Compile("(?m)" + n.Value)
		}
		if err != nil {
			return mistake(n, "%v", err)
		} else if re.MatchString("") {
			return mistake(n, "this regexp matches everywhere, since it matches the empty text")
		}
		return nil
	}
	if n.Kind == yaml.MappingNode {
		err = fields(n, "a pattern", map[string]func(*yaml.Node) error{"regexp": compile, "refuse": truth(&own.refuse)})
	} else {
		err = compile(n)
	}
	switch {
	case err != nil:
		return err
	case own.re == nil:
		return mistake(n, `a pattern needs "regexp"`)
	case len(p.patterns) == maxPatterns:
		return mistake(n, "a policy may have %d patterns", maxPatterns)
	}
	own.own = true
	p.patterns, p.refuses = append(p.patterns, own), p.refuses || own.refuse
	return nil
}

// patternSize is about how many instructions re compiles to. The parser has bounded that, and its depth.
func patternSize(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += patternSize(sub) * max(1, re.Min, re.Max)
	}
	return size
}
