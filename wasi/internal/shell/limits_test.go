package shell_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cairn/cairn/wasi"
)

func TestEveryKindOfNestingIsBounded(t *testing.T) {
	w := newWorkspace(t)
	for _, script := range []string{
		`declare -n a='b[$a]'; echo $a`,
		`declare -A m; x='m[${!x}]'; echo ${!x}`,
		`x='a[$[$x=1]]'; (( $x=1 ))`,
		`test ` + strings.Repeat("! ", 2000) + `a`,
		strings.Repeat("command builtin ", 1000) + `:`,
	} {
		if o := run(w, script); !errors.Is(o.err, wasi.ErrScript) {
			t.Errorf("%.60s: %+v", script, o)
		}
	}
}

func TestTheShellRefuses(t *testing.T) {
	wantMessages(t, map[string]string{
		`() true`:                          "a function needs a name",
		`a[9223372036854775807]=1; a+=(x)`: "a: bad array subscript",
	})
}

// To read as far as the limit would take more than a job's memory.
func TestDiffRefusesALargeFileUnread(t *testing.T) {
	o := run(newWorkspace(t), `truncate -s 2G large; diff -a README.md large`)
	if o.status != 2 || !strings.Contains(o.stderr, "large: too large to compare by lines") {
		t.Errorf("%+v", o)
	}
}

func TestAMatchThatGivesUpIsAnError(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes millions of steps")
	}
	wantMessages(t, map[string]string{`[[ $(printf %300000s)x =~ ^((((((((.))))))))*[yz] ]]`: "too much backtracking"})
}
