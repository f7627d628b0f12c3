package pattern

import (
	"errors"
	"path"
	"strings"
	"testing"
)

func TestGlobsPastALimitAreRefused(t *testing.T) {
	many := strings.Repeat("{a,a}", 9)
	for _, glob := range []string{strings.Repeat("a", maxLength+1), many, "[]{]" + many, "[!]{]" + many, "[^]{]" + many} {
		if _, err := Parse([]string{glob}); !errors.Is(err, path.ErrBadPattern) {
			t.Errorf("%.20s: %v", glob, err)
		}
	}
}

func TestRulesPastALimitAreLeftOut(t *testing.T) {
	for name, ig := range map[string]*Ignore{
		"rules": {spent: spent{rules: maxRules - 2}},
		"bytes": {spent: spent{bytes: maxRuleBytes - 2}},
	} {
		ig = ig.With("", []byte("# no rule\na\n"))
		for _, below := range []*Ignore{ig, ig.Afresh()} {
			below = below.With("d/", []byte("b\nc\n"))
			if !below.Ignores("d/b", false) || below.Ignores("d/c", false) {
				t.Errorf("%s: it has spent %+v", name, below.spent)
			}
		}
	}
}
