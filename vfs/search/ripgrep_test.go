package search_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
	"github.com/cairn/cairn/vfs/source"
)

func TestGrepAgreesWithRipgrepOnTheGoTree(t *testing.T) {
	if testing.Short() {
		t.Skip("reads the whole Go tree")
	}
	if _, err := exec.LookPath("rg"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs ripgrep: apt-get install ripgrep")
	}
	src := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output()))) + "/src"
	s := must(store.Open(t.TempDir(), nil))
	defer s.Close()
	files := must(source.Import(t.Context(), s, src, nil)).Files()

	type comparison struct {
		flags string
		q     search.GrepQuery
	}
	cases := []comparison{
		{"", search.GrepQuery{Pattern: "ErrDeadlineExceeded"}},
		{"", search.GrepQuery{Pattern: "TODO|FIXME|XXX"}},
		{"", search.GrepQuery{Pattern: `^func \(.*\) Close\(\) error \{$`}},
		{"", search.GrepQuery{Pattern: `[A-Z]{4,}_[0-9]{3}`}},
		{"-i", search.GrepQuery{Pattern: "deadline|ÉCOLE|σ", IgnoreCase: true}},
		{"-w", search.GrepQuery{Pattern: "ELF|go", Word: true}},
		{"-F -B2 -A3", search.GrepQuery{Pattern: "[]byte(nil)", Literal: true, Before: 2, After: 3}},
		{"-c", search.GrepQuery{Pattern: "", Count: true}},
		{"-v -m2", search.GrepQuery{Pattern: "^//", Invert: true, MaxCount: 2}},
	}
	// Each of these is 40 bytes of a line, with the end of a chunk in the middle.
	var straddling []string
	for _, name := range []string{"net/http/server.go", "runtime/proc.go", "cmd/compile/internal/ssa/rewriteAMD64.go"} {
		for _, text := range aroundBoundaries(s, files, name) {
			straddling = append(straddling, regexp.QuoteMeta(text))
		}
	}
	if len(straddling) < 10 {
		t.Fatalf("only %d matches straddle chunks", len(straddling))
	}
	cases = append(cases, comparison{"", search.GrepQuery{Pattern: strings.Join(straddling[:10], "|")}})

	for _, c := range cases {
		rg := exec.Command("rg", append(strings.Fields("--no-config -uu -n --no-context-separator "+c.flags), "-e", c.q.Pattern, ".")...)
		rg.Dir = src
		var want []string
		for line := range strings.Lines(string(must(rg.Output()))) {
			if !strings.Contains(line, ": WARNING: stopped searching binary file") {
				want = append(want, strings.TrimSuffix(line[1:], "\n"))
			}
		}
		got := slices.DeleteFunc(grep(files, c.q), func(line string) bool {
			return !strings.Contains(line, ":") && strings.HasSuffix(line, " binary") && c.q.Before == 0
		})
		if !slices.IsSortedFunc(got, byPath) && c.q.Before == 0 {
			t.Errorf("%+v: not in path order", c.q)
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%+v: only here: %.200q\nonly in ripgrep: %.200q", c.q, without(got, want), without(want, got))
		}
	}
}

func byPath(a, b string) int {
	return strings.Compare(a[:strings.IndexByte(a+":", ':')], b[:strings.IndexByte(b+":", ':')])
}

func without(lines, sorted []string) (rest []string) {
	for _, line := range lines {
		if _, found := slices.BinarySearch(sorted, line); !found && len(rest) < 5 {
			rest = append(rest, line)
		}
	}
	return rest
}

func aroundBoundaries(s *store.Store, files *vfs.Files, name string) (texts []string) {
	data, end := must(files.ReadFile(name)), 0
	c := s.NewChunker(func(c store.Chunk) error {
		if end += int(c.Size); end+20 < len(data) && !slices.Contains(data[end-20:end+20], '\n') {
			texts = append(texts, string(data[end-20:end+20]))
		}
		return nil
	})
	must(c.Write(data))
	check(c.End())
	return texts
}
