package delta

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/tree"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func FuzzLines(f *testing.F) {
	f.Add("a\nb\nc\nd\n", "A\nb\nc\nd\n", "a\nb\nc\nD")
	f.Add("x\r\nx\r\n", "\ufeffx\r\nx\r\nx\r\n", "y\r\n")
	f.Add("\xff\xfea\x00\n\x00", "\xff\xfeb\x00\n\x00", "\xff\xfea\x00\n\x00c\x00")
	f.Add("0123456789abcdefghijklmnopqrstuvwxyz"+strings.Repeat("-+", 40), strings.Repeat("=", 70)+"a0b1c2d3efghijklmnopqrstuvwxyz", "")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		checkDiff(t, lines.Split(base), lines.Split(ours))
		checkDiff(t, strings.Split(base, ""), strings.Split(ours, "")) // a short input is then many lines
		merge := func(base, ours, theirs string, settle lines.Settle) (string, int) {
			text, clashes, ok := lines.Merge(base, ours, theirs, settle)
			if !ok {
				t.SkipNow()
			}
			return text, clashes
		}
		marked, clashes := merge(base, ours, theirs, lines.Markers)
		forOurs, _ := merge(base, ours, theirs, lines.Ours)
		if clashes == 0 && marked != forOurs {
			t.Fatalf("without a clash, %q and %q", marked, forOurs)
		}
		if limit := len(base) + len(ours) + len(theirs) + 100*clashes; len(marked) > limit {
			t.Fatalf("%d bytes, with %d clashes", len(marked), clashes)
		}
		if swapped, n := merge(base, theirs, ours, lines.Theirs); swapped != forOurs || n != clashes {
			t.Fatalf("%q with %d clashes, and with the sides swapped, %q with %d", forOurs, clashes, swapped, n)
		}
		for _, sides := range [][2]string{{ours, base}, {base, ours}, {ours, ours}} {
			if got, n := merge(base, sides[0], sides[1], lines.Markers); got != ours || n != 0 {
				t.Fatalf("one change to %q gave %q, with %d clashes", ours, got, n)
			}
		}
	})
}

func checkDiff(t *testing.T, a, b []string) {
	var got []string
	done := 0
	for i, h := range lines.Diff(a, b) {
		if i > 0 && h.Start <= done || h.Start == h.End && h.ReplStart == h.ReplEnd {
			t.Fatalf("hunk %d is empty or touches the last: %v", i, h)
		}
		got, done = append(append(got, a[done:h.Start]...), b[h.ReplStart:h.ReplEnd]...), h.End
	}
	if got = append(got, a[done:]...); !slices.Equal(got, b) {
		t.Fatalf("%q to %q gave %q", a, b, got)
	}
}

// files has the text at each path. A symlink's starts with ">".
type files map[string]string

// edited takes words such as "a/b=TEXT", where each byte is a line; "a/b>c/d", for a move; and "a/b", for a removal.
func (all files) edited(script string) files {
	now := maps.Clone(all)
	words := strings.Fields(strings.ReplaceAll(script, "\ufeff", " ")) // a merge moves that mark to the first line
	for _, word := range words[:min(len(words), 12)] {
		at, text, writes := strings.Cut(word, "=")
		if from, to, moves := strings.Cut(at, ">"); moves {
			at, from = to, path.Clean("/"+from)
			text, writes = now[from]
			delete(now, from)
		} else if !strings.HasPrefix(text, ">") {
			text = strings.Join(strings.Split(text, ""), "\n")
		}
		if at = path.Clean("/" + at); at == "/" || len(at) > 20 || len(text) > 200 || strings.ContainsAny(at, "\x00.~") {
			continue
		}
		maps.DeleteFunc(now, func(other, _ string) bool {
			return strings.HasPrefix(other+"/", at+"/") || strings.HasPrefix(at, other+"/")
		})
		if writes {
			now[at] = text
		}
	}
	return now
}

func (all files) put(s *store.Store) tree.Entry {
	var draft tree.Draft
	top := &tree.Entry{Mode: fs.ModeDir | 0o755}
	for at, text := range all {
		e := tree.Entry{Mode: 0o644, Content: must(tree.ReadContent(s, strings.NewReader(text)))}
		if strings.HasPrefix(text, ">") {
			e.Mode = fs.ModeSymlink | 0o777
		}
		for draft.At(at).Set(&e); at != "/"; {
			at = path.Dir(at)
			draft.At(at).MakeLike(top)
		}
	}
	return *must(draft.Apply(s, top))
}

// FuzzTrees compares diffs and merges with what maps of paths say.
func FuzzTrees(f *testing.F) {
	f.Add("d/p=123456 q=x", "d/p=A23456 n=1", "d/p=12345B q")
	f.Add("d/p=123456", "d/p>e/q", "d/p=12345B d/n=x")
	f.Add("d/p=123456 l=>a", "d=file l=>b", "d/p>r l=>c d/n=x")
	f.Add("a=123 b=456", "a>c b>a", "a>d b=457")
	var s *store.Store
	f.Cleanup(func() { _ = s.Close() })
	s, runs := must(store.OpenMemory(nil)), 0
	f.Fuzz(func(t *testing.T, start, ourEdits, theirEdits string) {
		if runs++; runs%5000 == 0 { // or it would keep every tree
			_ = s.Close()
			s = must(store.OpenMemory(nil))
		}
		w, base := NewWalk(t.Context(), s), files{}.edited(start)
		ours, theirs := base.edited(ourEdits), base.edited(theirEdits)
		baseTop, ourTop, theirTop := base.put(s), ours.put(s), theirs.put(s)
		patched := func(all files, from, to *tree.Entry) files {
			all = maps.Clone(all)
			changes := must(w.FindMoves(must(w.Diff(from, to))))
			for _, c := range changes {
				if c.Old != nil {
					delete(all, cmp.Or(c.From, c.Path))
				}
			}
			for _, c := range changes {
				if c.New != nil && !c.New.IsDir() {
					all[c.Path] = must(c.New.Text(s))
				}
			}
			return all
		}
		if got := patched(base, &baseTop, &ourTop); !maps.Equal(got, ours) || must(w.Equal(&baseTop, &ourTop)) != maps.Equal(base, ours) {
			t.Fatalf("the diff from %q to %q gave %q", base, ours, got)
		}
		for settle := lines.Ours; settle <= lines.Markers; settle++ {
			top, conflicts, err := w.Merge(baseTop, ourTop, theirTop, Rules{Settle: settle})
			if err != nil {
				t.Fatal(err)
			}
			got := patched(ours, &ourTop, &top)
			if maps.Equal(base, theirs) && !maps.Equal(got, ours) || maps.Equal(ours, theirs) && (!maps.Equal(got, ours) || conflicts != nil) {
				t.Fatalf("with nothing to bring, %q became %q, with %v", ours, got, conflicts)
			}
			if len(conflicts) == 0 || settle == lines.Markers {
				checkNothingLost(t, base, got, ours, theirs)
			}
		}
	})
}

// checkNothingLost looks for each line that a side has and the base had nowhere.
func checkNothingLost(t *testing.T, base, merged files, sides ...files) {
	linesOf := func(all files) []string {
		return strings.Split(strings.Join(slices.Collect(maps.Values(all)), "\n"), "\n")
	}
	old, kept := linesOf(base), linesOf(merged)
	for _, side := range sides {
		for _, line := range linesOf(side) {
			if line != "" && !slices.Contains(old, line) && !slices.Contains(kept, line) {
				t.Fatalf("%q is lost: from %q, the sides %q gave %q", line, base, sides, merged)
			}
		}
	}
}

func TestAWalkGoesOnlySoDeep(t *testing.T) {
	s := must(store.OpenMemory(nil))
	defer s.Close()
	tops := [2]tree.Entry{{}, {Mode: 0o644}}
	for range maxNesting + 1 {
		for i, e := range tops {
			e.Name, e.Totals = "d", tree.Totals{} // it says that nothing is below
			tops[i] = must(tree.Edit(s, tree.Entry{Mode: fs.ModeDir}, []tree.Change{{Entry: e}}))
		}
	}
	if _, err := NewWalk(t.Context(), s).Equal(&tops[0], &tops[1]); !errors.Is(err, tree.ErrTooDeep) {
		t.Errorf("got %v", err)
	}
}
