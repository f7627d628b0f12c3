package search_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf16"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newFiles(t *testing.T, files ...string) *vfs.Files {
	s := must(store.OpenMemory(nil))
	t.Cleanup(func() { check(s.Close()) })
	w := must(vfs.NewWorkspaces(s, nil).Create("w", vfs.Tree{}, nil))
	for i := 0; i < len(files); i += 2 {
		check(w.MkdirAll(path.Dir(files[i]), 0o755))
		check(w.WriteFile(files[i], []byte(files[i+1]), 0o644))
	}
	check(w.Sync())
	return w.Files
}

func glob(files *vfs.Files, pattern string) (paths []string) {
	for path, err := range search.Glob(context.Background(), files, pattern) {
		paths = append(paths, must(path, err))
	}
	return paths
}

func grep(files *vfs.Files, q search.GrepQuery) (lines []string) {
	for l, err := range search.Grep(context.Background(), files, q) {
		check(err)
		switch {
		case l.Binary:
			lines = append(lines, l.Path+" binary")
		case q.Count:
			lines = append(lines, fmt.Sprint(l.Path, ":", l.Count))
		case l.Cut:
			lines = append(lines, fmt.Sprint(l.Path, ":", l.Number, " cut at ", len(l.Text)))
		case l.Context:
			lines = append(lines, fmt.Sprintf("%s-%d-%s", l.Path, l.Number, l.Text))
		case q.Spans:
			lines = append(lines, fmt.Sprint(l.Spans))
		default:
			lines = append(lines, fmt.Sprintf("%s:%d:%s", l.Path, l.Number, l.Text))
		}
	}
	return lines
}

// spy counts what a search asks of a filesystem.
type spy struct {
	vfs.FS
	opened, open *atomic.Int32
}

type spied struct {
	vfs.Handle
	open *atomic.Int32
}

func newSpy(files *vfs.Files) spy { return spy{files.Unwrap(), new(atomic.Int32), new(atomic.Int32)} }

func inner(dir vfs.Handle) vfs.Handle {
	if s, ok := dir.(spied); ok {
		return s.Handle
	}
	return dir
}

func (s spy) Lookup(dir vfs.Handle, name string) (vfs.Info, error) {
	return s.FS.Lookup(inner(dir), name)
}

func (s spy) Open(dir vfs.Handle, name string, flag int, perm fs.FileMode) (vfs.Handle, error) {
	h, err := s.FS.Open(inner(dir), name, flag, perm)
	if err != nil {
		return nil, err
	}
	s.opened.Add(1)
	s.open.Add(1)
	return spied{h, s.open}, nil
}

func (s spied) Close() error {
	s.open.Add(-1)
	return s.Handle.Close()
}

func TestGlobAgreesWithDoublestar(t *testing.T) {
	var tree []string
	for name := range strings.FieldsSeq("a/a/a/x.go a/a/b a/b/x.go a/x.go a-b/x.go a.go b/a/.h b/b/a/b/y.c .d/a/x.go x.go") {
		tree = append(tree, name, "")
	}
	files := newFiles(t, tree...)
	segments := rapid.SampledFrom([]string{"a", "b", "*", "**", "*.go", "?", "a*", "[ab]", "[!a]*", "{a,b/a}", "{*.c,x.go}"})
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			pattern := strings.ReplaceAll(strings.Join(rapid.SliceOfN(segments, 1, 5).Draw(t, "glob"), "/"), "**/**", "**/*")
			var want []string
			for _, name := range must(doublestar.Glob(files.FS(), pattern)) {
				// doublestar takes "file/**" to match the file when a wildcard found it.
				if info, err := files.Stat(name); name != "." && err == nil && (info.IsDir() || !strings.HasSuffix(pattern, "**") ||
					doublestar.MatchUnvalidated(pattern+"/*", name)) {
					want = append(want, "/"+name)
				}
			}
			slices.Sort(want)
			if got := glob(files, pattern); !slices.Equal(got, slices.Compact(want)) {
				t.Fatalf("%s: got %q, want %q", pattern, got, want)
			}
		}
	})
	if got := glob(files, "/a/*/"); !slices.Equal(got, []string{"/a/a", "/a/b"}) {
		t.Errorf("directories: %q", got)
	}
}

func TestGlobEntersOnlyWhatCanMatch(t *testing.T) {
	files := newFiles(t, "src/a/x.go", "", "src/a/deep/x.go", "", "src/b/x.go", "", "vendor/a/x.go", "")
	check(files.Symlink("/", "src/a/loop"))
	s := newSpy(files)
	if got := glob(vfs.NewFiles(s), "s*/a/*.go"); len(got) != 1 || s.opened.Load() != 2 {
		t.Errorf("found %q in %d directories", got, s.opened.Load())
	}
	if got := glob(files, "**/x.go"); len(got) != 4 {
		t.Errorf("found %q", got)
	}
}

func TestBadPatterns(t *testing.T) {
	files := newFiles(t)
	var errs []error
	for _, pattern := range []string{"", "[a", "{a", strings.Repeat("{a,b}", 30), strings.Repeat("a", 5000)} {
		for _, err := range search.Glob(t.Context(), files, pattern) {
			errs = append(errs, err)
		}
	}
	for _, q := range []search.GrepQuery{{Pattern: "("}, {Pattern: `a\nb`}, {Before: -1}, {Path: "missing"}, {Globs: []string{"["}}} {
		for _, err := range search.Grep(t.Context(), files, q) {
			errs = append(errs, err)
		}
	}
	if len(errs) != 10 || slices.Contains(errs, nil) {
		t.Errorf("%v", errs)
	}
}

// plainGrep is the obvious way.
func plainGrep(text string, q search.GrepQuery) (out []string) {
	if q.IgnoreCase {
		q.Pattern = "(?i)" + q.Pattern
	}
	re := regexp.MustCompile(q.Pattern)
	lines := slices.Collect(strings.Lines(text))
	selected, near, count := make([]bool, len(lines)), make([]bool, len(lines)), 0
	for i := range lines {
		if lines[i] = strings.TrimSuffix(lines[i], "\n"); q.CRLF {
			lines[i] = strings.TrimSuffix(lines[i], "\r")
		}
		if (q.MaxCount == 0 || count < q.MaxCount) && re.MatchString(lines[i]) != q.Invert {
			selected[i], count = true, count+1
			for j := max(0, i-q.Before); j < min(len(lines), i+q.After+1); j++ {
				near[j] = true
			}
		}
	}
	for i, line := range lines {
		if selected[i] {
			out = append(out, fmt.Sprintf("/f:%d:%s", i+1, line))
		} else if near[i] {
			out = append(out, fmt.Sprintf("/f-%d-%s", i+1, line))
		}
	}
	return out
}

func TestGrepAgreesWithAPlainScan(t *testing.T) {
	files := newFiles(t)
	pieces := rapid.SampledFrom([]string{"ab", "AB", "k", "\u212a", "ſ", "s", "é", "É", "\xff", " ", "\r\n", "\n", "\n", "x"})
	atoms := rapid.SampledFrom([]string{"ab", "k", "s", "é", "x", `\x{fffd}`, ".", "^", "$", "(ab|ks)", "(x|)", "(?i:ab)|é", "x*", "b+", `\r`, `\b`, "(ab){0,2}"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 80).Draw(t, "text"), "")
		if rapid.IntRange(0, 3).Draw(t, "long") == 2 { // so that the end of a block falls inside it
			lead := rapid.SampledFrom([]int{64 << 10, 320 << 10, 1088 << 10}).Draw(t, "lead") - len(text)/2
			text = strings.Repeat(strings.Repeat("-", 1023)+"\n", 1100)[:lead] + text
		}
		check(files.WriteFile("f", []byte(text), 0o644))
		for range 5 {
			small := rapid.IntRange(0, 3)
			q := search.GrepQuery{
				Pattern:    strings.Join(rapid.SliceOfN(atoms, 0, 3).Draw(t, "pattern"), ""),
				IgnoreCase: rapid.Bool().Draw(t, "i"), Invert: small.Draw(t, "v") == 2, CRLF: rapid.Bool().Draw(t, "crlf"),
				Before: small.Draw(t, "B"), After: small.Draw(t, "A"), MaxCount: small.Draw(t, "m"),
			}
			if got, want := grep(files, q), plainGrep(text, q); !slices.Equal(got, want) {
				t.Fatalf("%+v: got %.40q, want %.40q", q, got[max(0, len(got)-9):], want[max(0, len(want)-9):])
			}
		}
	})
}

func inUTF16(text string) string {
	var b []byte
	for _, u := range utf16.Encode([]rune("\ufeff" + text)) {
		b = append(b, byte(u), byte(u>>8))
	}
	return string(b)
}

func TestGrep(t *testing.T) {
	long := strings.Repeat("-", search.MaxLine+700_000)
	files := newFiles(t,
		"a/x.go", "needle\n", "a.go", "\ufeffneedle", "a/y.txt", inUTF16("é\r\nneedle\r\n"), "latin1", "caf\xe9 needle\n",
		"bin/early", "needle\n\x00", "bin/late", "needle\n"+strings.Repeat("-\n", 50_000)+"needle\n\x00needle\n",
		"long/f", "x\n"+long+"pin\r\npin\n"+long, "wide", long[:5000]+"pin", "words", "a a_ a éa a-a ab\n",
		"git/.gitignore", "out/\n*.log\n", "git/out/f", "needle", "git/sub/a.log", "needle", "git/sub/f", "needle", "git/.git/f", "needle")
	check(files.Symlink("a", "link"))
	cut := fmt.Sprint("/long/f:2 cut at ", search.MaxLine)
	for _, c := range []struct {
		q    search.GrepQuery
		want []string
	}{
		{search.GrepQuery{Pattern: "needle", Globs: []string{"!git", "!long"}}, []string{
			"/a.go:1:needle", "/a/x.go:1:needle", "/a/y.txt:2:needle\r", "/bin/late:1:needle", "/bin/late binary", "/latin1:1:caf\xe9 needle",
		}},
		{search.GrepQuery{Pattern: "^needle$", Path: "link", CRLF: true, Count: true}, []string{"/a/x.go:1", "/a/y.txt:1"}},
		{search.GrepQuery{Pattern: "needle", Globs: []string{"*.go", "!/a.go"}}, []string{"/a/x.go:1:needle"}},
		{search.GrepQuery{Pattern: "needle", Path: "bin/early"}, []string{"/bin/early binary"}},
		{search.GrepQuery{Pattern: "needle", Path: "bin", Count: true}, nil},
		{search.GrepQuery{Pattern: "absent", Path: "bin/early"}, nil},
		{search.GrepQuery{Pattern: "needle", Path: "git", GitIgnore: true}, []string{"/git/sub/f:1:needle"}},
		{search.GrepQuery{Pattern: "needle", Path: "git/sub", GitIgnore: true}, []string{"/git/sub/f:1:needle"}},
		{search.GrepQuery{Pattern: "PIN", Path: "long", IgnoreCase: true}, []string{cut, "/long/f:3:pin"}},
		{search.GrepQuery{Pattern: "-p.n$", Path: "long", CRLF: true}, []string{cut}},
		{search.GrepQuery{Pattern: "pin", Path: "long", Invert: true, Count: true}, []string{"/long/f:2"}},
		{search.GrepQuery{Pattern: "a", Path: "words", Word: true, Spans: true}, []string{"[[0 1] [5 6] [11 12] [13 14]]"}},
		{search.GrepQuery{Pattern: "a|ab", Path: "words", Word: true, Spans: true}, []string{"[[0 1] [5 6] [11 12] [13 14] [15 17]]"}},
		{search.GrepQuery{Pattern: "pin", Path: "wide", Spans: true}, []string{"[[5000 5003]]"}},
		{search.GrepQuery{Pattern: "a.a", Path: "words", Literal: true}, nil},
	} {
		if got := grep(files, c.q); !slices.Equal(got, c.want) {
			t.Errorf("%+v:\ngot  %.60q\nwant %q", c.q, got, c.want)
		}
	}
}

func TestGrepStopsWithItsReader(t *testing.T) {
	var tree []string
	for i := range 20_000 {
		tree = append(tree, fmt.Sprint(i), "needle")
	}
	s := newSpy(newFiles(t, tree...))
	for _, err := range search.Grep(t.Context(), vfs.NewFiles(s), search.GrepQuery{Pattern: "needle"}) {
		check(err)
		break
	}
	if s.opened.Load() > 10_000 || s.open.Load() != 0 {
		t.Errorf("it opened %d files, and left %d open", s.opened.Load(), s.open.Load())
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range search.Grep(ctx, vfs.NewFiles(s), search.GrepQuery{Pattern: "needle"}) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) || s.open.Load() != 0 {
		t.Errorf("it ended with %v, and left %d open", last, s.open.Load())
	}
}
