package textfile

import (
	"strings"
	"testing"
)

// This takes minutes if the spaces are looked at again for each line.
func TestTheNearestTextIsFoundInOnePass(t *testing.T) {
	got := nearest(strings.Repeat("abc\n", 100_000), "abc\n"+strings.Repeat(" ", 1<<20)+"abc")
	if !strings.Contains(got, "only in its white space") {
		t.Errorf("%.200q", got)
	}
}
