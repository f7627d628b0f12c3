package search_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"pgregory.net/rapid"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/tree"
	"github.com/cairn/cairn/vfs/search"
)

// inChunks returns files in which "/f" is cut at the sizes that next gives.
func inChunks(s *store.Store, text string, next func() int) *vfs.Files {
	w := tree.NewWriter(s)
	for text != "" {
		n := min(next(), len(text))
		must(w.ReadFrom(strings.NewReader(text[:n])))
		check(w.EndChunk())
		text = text[n:]
	}
	file := tree.Change{Entry: tree.Entry{Name: "f", Mode: 0o644, Content: must(w.Finish())}}
	dir := tree.Entry{Mode: fs.ModeDir | 0o755}
	return vfs.Tree(tree.New(s, must(tree.Edit(s, dir, []tree.Change{file})))).Files()
}

// unfiltered hides what is known of the files, so that all of each is read.
func unfiltered(files *vfs.Files) *vfs.Files { return vfs.NewFiles(newSpy(files)) }

func TestFiltersLoseNoMatch(t *testing.T) {
	s := must(store.OpenMemory(nil))
	defer s.Close()
	words := []string{"abc", "ABC", "ab", "AB", "c", "C", "kiss", "\u212aiſs", "KISS", "é", "Éc", "дом", "ДОМ", "日本", "x1", "x2", " ", "-"}
	pieces := rapid.SampledFrom(append([]string{"\n", "\n", "\n", "\r\n", strings.Repeat("long ", 40)}, words...))
	oddities := rapid.SampledFrom([]string{"", "", "", "", "\xff", "\xe9", "\xe6\x97", "\x00", "\ufeff", "\xff\xfe"})
	var patterns *rapid.Generator[string]
	patterns = rapid.Custom(func(t *rapid.T) string {
		shape := rapid.SampledFrom([]string{"W", "W", "WW", "WW", "W[12]", "W[a-c]W", "A[BC]C", "[Aa]B[Cx]", "W.*W", "W.W", "^W", "W$", `\bW`, `W\x{fffd}`, "(?i:W)W", "(P|P)", "W(P|)W", "(P)+", "W(W){2}", "(W){1,4}W", "(P)?W", "(P)*W"}).Draw(t, "shape")
		return regexp.MustCompile("[WP]").ReplaceAllStringFunc(shape, func(part string) string {
			if part == "P" {
				return patterns.Draw(t, "inner")
			}
			return rapid.SampledFrom(words).Draw(t, "word")
		})
	})
	rapid.Check(t, func(t *rapid.T) {
		parts, odd := rapid.SliceOfN(pieces, 20, 120).Draw(t, "text"), oddities.Draw(t, "odd")
		parts = slices.Insert(parts, rapid.SampledFrom([]int{0, 7, len(parts)}).Draw(t, "at"), odd)
		text, sizes := strings.Join(parts, ""), rapid.IntRange(1, rapid.SampledFrom([]int{3, 12, 100}).Draw(t, "most"))
		files := inChunks(s, text, func() int { return sizes.Draw(t, "size") })
		grep(files, search.GrepQuery{Pattern: "to learn them"})
		for range 30 {
			rare := rapid.SampledFrom([]int{0, 0, 0, 0, 0, 1, 2})
			q := search.GrepQuery{
				Pattern: patterns.Draw(t, "pattern"), IgnoreCase: rapid.Bool().Draw(t, "i"), CRLF: rapid.Bool().Draw(t, "crlf"),
				Before: rare.Draw(t, "B"), After: rare.Draw(t, "A"), MaxCount: rare.Draw(t, "m"),
			}
			if odd == "" || odd == "\xe9" {
				if got, want := grep(files, q), plainGrep(text, q); !slices.Equal(got, want) {
					t.Fatalf("%+v: got %q, want %q", q, got, want)
				}
			}
			q.Word, q.Count, q.Path = rare.Draw(t, "w") == 1, rare.Draw(t, "c") == 1, []string{"/", "/f", "/"}[rare.Draw(t, "path")]
			if rare.Draw(t, "decoder") > 0 && odd != "" {
				q.Decoder = func(start []byte) transform.Transformer {
					if strings.ToValidUTF8(string(start), "") == string(start) {
						return nil
					}
					return charmap.ISO8859_1.NewDecoder()
				}
			}
			if got, want := grep(files, q), grep(unfiltered(files), q); !slices.Equal(got, want) {
				t.Fatalf("%+v: got %q, and without filters %q", q, got, want)
			}
		}
	})
}

func TestADecoderSeesAFileWhoseFirstNewlineIsLate(t *testing.T) {
	s := must(store.OpenMemory(nil))
	defer s.Close()
	files := inChunks(s, "first\r"+strings.Repeat("50%\r", 2000)+"done\n", func() int { return 1 << 20 })
	q := search.GrepQuery{Pattern: "^first$", Decoder: func([]byte) transform.Transformer {
		return runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		})
	}}
	for _, pass := range []string{"without filters", "with them"} {
		if got := grep(files, q); !slices.Equal(got, []string{"/f:1:first"}) {
			t.Errorf("%s: %q", pass, got)
		}
	}
}

// log returns lines that do not compress to nothing.
func log(seed uint64, lines int) string {
	var text strings.Builder
	random := rand.New(rand.NewPCG(seed, 0))
	for range lines {
		fmt.Fprintln(&text, "request", random.Uint64(), "took", random.IntN(1000))
	}
	return text.String()
}

// opens counts the files that are opened, and hides nothing.
type opens struct {
	vfs.FS
	files *int
}

func (o opens) Open(dir vfs.Handle, name string, flag int, perm fs.FileMode) (vfs.Handle, error) {
	if flag&vfs.OpenDirectory == 0 && name != "." {
		*o.files++
	}
	return o.FS.Open(dir, name, flag, perm)
}

func TestFiltersLastAndAreNeverStale(t *testing.T) {
	dir := t.TempDir()
	s := must(store.Open(dir, nil))
	w := must(vfs.NewWorkspaces(s, nil).Create("w", vfs.Tree{}, nil))
	for i := range 20 {
		check(w.WriteFile(fmt.Sprint(i), []byte(log(uint64(i), 3000)), 0o644))
	}
	check(w.WriteFile("needle", []byte(log(50, 5000)+"a Needle\n"+log(51, 5000)), 0o644))
	check(w.Sync())
	expect := func(w *vfs.Workspace, opened int, want ...string) {
		t.Helper()
		n := 0
		if got := grep(vfs.NewFiles(opens{w.Unwrap(), &n}), search.GrepQuery{Pattern: "needle|thimble", IgnoreCase: true}); !slices.Equal(got, want) || n != opened {
			t.Errorf("it opened %d files, and found %q", n, got)
		}
	}
	const found = "/needle:5001:a Needle"
	expect(w, 21, found)
	expect(w, 1, found)

	check(s.Close())
	s = must(store.Open(dir, nil))
	defer s.Close()
	fork := must(must(vfs.NewWorkspaces(s, nil).Open("w")).Fork("", "fork", nil))
	expect(fork, 1, found)
	f := must(fork.OpenFile("7", os.O_WRONLY, 0))
	must(f.WriteAt([]byte("thimble\n"), 0))
	expect(fork, 2, "/7:1:thimble", found)
	check(fork.Sync())
	expect(fork, 2, "/7:1:thimble", found)
	check(errors.Join(f.Truncate(3), f.Close(), fork.Link("needle", "other"), fork.WriteFile("other", []byte("a thimble\n"), 0o644)))
	expect(fork, 3, "/needle:1:a thimble", "/other:1:a thimble")
}

func TestEachNULOfANamedFileEndsALine(t *testing.T) {
	for n := 1; n < 30; n++ {
		files := newFiles(t, "/f", "a"+strings.Repeat("\x00", n)+"bc\x00d")
		for pattern, want := range map[string]int{"^": n + 2, "^(a|bc|d)$": 3} {
			if got := grep(files, search.GrepQuery{Pattern: pattern, Path: "/f", Count: true}); !slices.Equal(got, []string{fmt.Sprint("/f:", want)}) {
				t.Errorf("%s with %d: %q", pattern, n, got)
			}
		}
	}
}

func TestFiltersThatDoNotFitInMemoryServeAsWell(t *testing.T) {
	s := must(store.Open(t.TempDir(), &store.Options{CacheSize: 96 << 10}))
	defer s.Close()
	w := must(vfs.NewWorkspaces(s, nil).Create("w", vfs.Tree{}, nil))
	check(errors.Join(w.WriteFile("f", []byte(log(1, 200_000)), 0o644), w.Sync())) // filters may take a share of the disk
	text, random := log(2, 2000), rand.New(rand.NewPCG(3, 0))
	files := inChunks(s, text, func() int { return 20 + random.IntN(300) })
	grep(files, search.GrepQuery{Pattern: "to learn them"})
	lines := strings.Split(text, "\n")
	for i := range 100 {
		var some []string // so that there are from a few trigrams to the most
		for range 1 + i%8 {
			some = append(some, lines[random.IntN(2000)][8:8+4+random.IntN(20)])
		}
		q := search.GrepQuery{Pattern: strings.Join(some, "|")}
		if got, want := grep(files, q), plainGrep(text, q); !slices.Equal(got, want) {
			t.Fatalf("%+v: got %q, want %q", q, got, want)
		}
	}
	opened := 0
	if grep(vfs.NewFiles(opens{files.Unwrap(), &opened}), search.GrepQuery{Pattern: "a needle in there"}); opened != 0 {
		t.Error("the file was not ruled out")
	}
}
