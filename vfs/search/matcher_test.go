package search

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMatcherAgreesWithRegexp(t *testing.T) {
	pieces := []string{
		"ab", "AB", "aB", "XQ", "xq", "X", "k", "K", "\u212a", "s", "ſ", "é", "É", "σ", "ς", "世", "\xff", "\ufffd", "@", "`", "_", " ",
		"\r", "\r\n", "\n", "\n", strings.Repeat("-", 40),
	}
	atoms := rapid.SampledFrom([]string{
		"ab", "XQ", "X", "k", "s", "é", "σ", "世", "@", "|", "|", "(ab|XQ)", "(abk|abs|)", "(?i:ab)", "(?i:ks)", "(?-i:X)", "[Xk]", "[Kk]", `[X\n]`,
		"X?", "(ab)+", "(XQ){0,2}", "(XQ){2}", `\x{fffd}`, `\r`, ".", "^", "$", `\b`, strings.Repeat("-", 70),
	})
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "text"), 0))
		var text []byte
		for range rapid.SampledFrom([]int{2000, 200, 5}).Draw(t, "pieces") {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		for range 10 {
			q := GrepQuery{
				Pattern:    strings.Join(rapid.SliceOfN(atoms, 1, 5).Draw(t, "pattern"), ""),
				IgnoreCase: rapid.Bool().Draw(t, "i"), CRLF: rapid.Bool().Draw(t, "crlf"), Word: rapid.IntRange(0, 4).Draw(t, "w") == 2,
			}
			m, err := newMatcher(&q)
			if err != nil {
				t.Fatal(err)
			}
			expr := q.Pattern
			if q.IgnoreCase {
				expr = "(?i)" + expr
			}
			if q.Word {
				expr = "(^|" + notWord + ")(" + expr + ")($|" + notWord + ")"
			}
			var want []int32
			re, at := regexp.MustCompile(expr), 0
			for line := range bytes.Lines(text) {
				if re.Match(m.trim(bytes.TrimSuffix(line, []byte("\n")))) {
					want = append(want, int32(at))
				}
				at += len(line)
			}
			b := &block{data: text}
			if m.match(t.Context(), b); !slices.Equal(b.hits, want) {
				t.Fatalf("%+v in %.400q: got %d, want %d", q, text, b.hits, want)
			}
		}
	})
}

func TestMatcherStages(t *testing.T) {
	for pattern, want := range map[string]struct {
		literals int
		exact    bool
	}{
		"TODO|FIXME|XXX": {3, true}, "(?i)deadline": {1, true}, "(?i)session": {2, false}, "销售报表": {1, true},
		`^func \(.*\) Close`: {1, false}, `\w+ \w+`: {0, false},
	} {
		m, err := newMatcher(&GrepQuery{Pattern: pattern})
		if err != nil {
			t.Fatal(err)
		}
		if len(m.literals.texts) != want.literals || m.exact != want.exact {
			t.Errorf("%s: %d literals, exact %v", pattern, len(m.literals.texts), m.exact)
		}
	}
}

func TestPatternsPastALimitAreRefused(t *testing.T) {
	for pattern, says := range map[string]string{
		strings.Repeat("a", maxPattern+1):                      "64 KiB",
		strings.Repeat(`\pL`, maxWideClasses+1):                "classes",
		strings.Repeat(`(?i:[B-\x{1e900}])`, maxWideClasses+1): "classes",
		strings.Repeat("[B-\U0001e900]", maxWideClasses+1):     "classes",
		strings.Repeat("a{1000}", 3000):                        "repeats",
	} {
		if _, err := newGrep(nil, GrepQuery{Pattern: pattern}); !errors.Is(err, fs.ErrInvalid) || !strings.Contains(err.Error(), says) {
			t.Errorf("%.20s: %v", pattern, err)
		}
	}
	if _, err := newGrep(nil, GrepQuery{Pattern: strings.Repeat(`[\p-世`, maxWideClasses+1), Literal: true}); err != nil {
		t.Errorf("plain text: %v", err)
	}
}

func TestALongPatternCostsWhatItsPartsDo(t *testing.T) {
	allocated := func(parts int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, err := newGrep(nil, GrepQuery{Pattern: strings.Repeat("a+", parts)}); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if short, long := allocated(100), allocated(2000); long > 60*short {
		t.Errorf("%d bytes, and for 20 times the parts %d", short, long)
	}
}

// BenchmarkMatcher matches the text files of the Go tree, from memory and on one core.
func BenchmarkMatcher(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	var texts [][]byte
	var size int64
	err = filepath.WalkDir(strings.TrimSpace(string(root))+"/src/", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		for len(text) > 0 && bytes.IndexByte(text, 0) < 0 {
			n := lineEnd(text, min(blockSize, len(text)))
			texts, text, size = append(texts, text[:n]), text[n:], size+int64(n)
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	for _, pattern := range []string{
		"ErrDeadlineExceeded", "(?i)deadline", "(?i)session", "TODO|FIXME|XXX", `[A-Z]{4,}_[0-9]{3}`, `^func \(.*\) Close`,
		`[a-z]{12}\d`, `\w+\s+\w+\s+\w+`, `\pL{20}`, `\berr\b`, `^\s*$`,
	} {
		b.Run(pattern, func(b *testing.B) {
			m, err := newMatcher(&GrepQuery{Pattern: pattern})
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(size)
			var part block
			for b.Loop() {
				for _, text := range texts {
					part.data, part.hits = text, part.hits[:0]
					m.match(b.Context(), &part)
				}
			}
		})
	}
}
