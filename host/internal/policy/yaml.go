package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// checkAliases bounds what a document would be with each alias written out, since that is what is parsed.
func checkAliases(doc *yaml.Node) error {
	left := maxExpanded
	for next := []*yaml.Node{doc}; len(next) > 0; {
		n := next[len(next)-1]
		whole := resolved(n)
		if left -= len(whole.Value) + len(whole.Content); left < 0 {
			return mistake(n, "with its aliases written out, a policy may be %d KiB", maxExpanded>>10)
		}
		next = append(next[:len(next)-1], whole.Content...)
	}
	return nil
}

// syntaxError finds the line of a mistake for which the library gives none, or that of the block around it.
func syntaxError(text string, err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	cause = regexp.MustCompile(`^line \d+: `).ReplaceAllString(cause, "")
	lines := strings.SplitAfter(text, "\n")
	failsAlike := func(n int) bool {
		err := yaml.Unmarshal([]byte(strings.Join(lines[:n], "")), new(yaml.Node))
		return err != nil && strings.HasSuffix(err.Error(), cause)
	}
	low, high := 0, len(lines)
	for high-low > 1 {
		if middle := (low + high) / 2; failsAlike(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	if line := lines[high-1]; strings.Contains(line, "\t") {
		cause += "; YAML is indented with spaces, not tabs"
	} else if regexp.MustCompile(`[ \[,]\*`).MatchString(line) {
		cause += `; a glob that starts with * needs quotes, as in "*.pem"`
	}
	return fmt.Errorf("line %d: %s", high, cause)
}

func mistake(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", n.Line, fmt.Sprintf(format, args...))
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// fields refuses keys that it does not know, since one that is misspelt would otherwise deny nothing.
func fields(n *yaml.Node, what string, parsers map[string]func(*yaml.Node) error) error {
	var known []string
	for key := range parsers {
		known = append(known, key)
	}
	slices.Sort(known)
	if n = resolved(n); n.Kind != yaml.MappingNode && !isNull(n) {
		return mistake(n, "%s must be a mapping, with keys from: %s", what, strings.Join(known, ", "))
	}
	seen := map[string]bool{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i]
		switch parse := parsers[key.Value]; {
		case parse == nil:
			return mistake(key, "%s has no key %.60q, only: %s", what, key.Value, strings.Join(known, ", "))
		case seen[key.Value]:
			return mistake(key, "%s has %q twice; each item of a list starts with a dash", what, key.Value)
		default:
			if err := parse(resolved(n.Content[i+1])); err != nil {
				return err
			}
		}
		seen[key.Value] = true
	}
	return nil
}

func each(n *yaml.Node, what string, parse func(*yaml.Node) error) error {
	if n.Kind != yaml.SequenceNode && !isNull(n) {
		return mistake(n, "%s must be a list", what)
	}
	for _, item := range n.Content {
		if err := parse(resolved(item)); err != nil {
			return err
		}
	}
	return nil
}

// texts takes one text, or a list of them.
func texts(n *yaml.Node, what string, parse func(*yaml.Node) error) error {
	one := func(n *yaml.Node) error {
		if n.Kind != yaml.ScalarNode || isNull(n) || n.Value == "" || !strings.HasPrefix(n.Tag, "!!") {
			return mistake(n, `%s must be text, or a list of texts; quote one that starts with any of * ! # { [`, what)
		}
		return parse(n)
	}
	if n.Kind != yaml.SequenceNode {
		return one(n)
	}
	return each(n, what, one)
}

func truth(to *bool) func(*yaml.Node) error {
	return func(n *yaml.Node) error {
		if n.Kind != yaml.ScalarNode || isNull(n) || n.Decode(to) != nil {
			return mistake(n, "this must be true or false")
		}
		return nil
	}
}
