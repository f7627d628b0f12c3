package lines

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func edited(r *rand.Rand, lines []string, edits int, line func() string) []string {
	lines = slices.Clone(lines)
	for range edits {
		at := r.IntN(len(lines) + 1)
		lines = slices.Delete(lines, at, min(len(lines), at+r.IntN(3)))
		for range r.IntN(3) {
			lines = slices.Insert(lines, at, line())
		}
	}
	return lines
}

func TestHunksTurnOneTextIntoTheOther(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		kinds := 1 << r.IntN(12)
		line := func() string { return fmt.Sprintln(r.IntN(kinds)) }
		a := make([]string, r.IntN(1<<r.IntN(10)))
		for i := range a {
			a[i] = line()
		}
		b := edited(r, a, r.IntN(1<<r.IntN(9)), line)
		var got []string
		done := 0
		for i, h := range Diff(a, b) {
			if i > 0 && h.Start <= done {
				t.Fatalf("hunks touch in %q to %q", a, b)
			}
			got, done = slices.Concat(got, a[done:h.Start], b[h.ReplStart:h.ReplEnd]), h.End
		}
		if got = append(got, a[done:]...); !slices.Equal(got, b) {
			t.Fatalf("%q to %q gave %q", a, b, got)
		}
	}
}

func TestManyScatteredEditsStaySmall(t *testing.T) {
	var a, b []string
	for i := range 20_000 {
		if a, b = append(a, fmt.Sprintln(i)), append(b, fmt.Sprintln(i)); i%10 == 5 {
			b[i] = "changed\n"
		}
	}
	if hunks := Diff(a, b); len(hunks) != 2000 {
		t.Errorf("%d hunks", len(hunks))
	}
}

func TestMergeAgreesWithGit(t *testing.T) {
	r, dir, serial, clean := rand.New(rand.NewPCG(2, 0)), t.TempDir(), 0, 0
	line := func() string { serial++; return fmt.Sprintln("line", serial) }
	for range 200 {
		base := edited(r, nil, 100, line)
		for range 20 {
			base = append(base, line())
		}
		shared := edited(r, base, r.IntN(2), line)
		texts := []string{strings.Join(edited(r, shared, 2, line), ""), strings.Join(base, ""), strings.Join(edited(r, shared, 2, line), "")}
		for i, text := range texts {
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		git := exec.Command("git", "merge-file", "-p", "0", "1", "2")
		git.Dir = dir
		want, err := git.Output()
		got, clashes, _ := Merge(texts[1], texts[0], texts[2], Markers)
		if (clashes == 0) != (err == nil) || err == nil && got != string(want) {
			t.Fatalf("git (%v):\n%s\nhere:\n%s", err, want, got)
		} else if err == nil {
			clean++
		}
	}
	if clean < 50 || clean > 190 {
		t.Errorf("%d merges were clean", clean)
	}
}

func TestMergeKeepsFilesAsTheyWereSaved(t *testing.T) {
	le := func(s string) string { return string(utf16LE) + utf16LE.encode(s) }
	be := func(s string) string { return string(utf16BE) + utf16BE.encode(s) }
	for _, c := range []struct {
		base, ours, theirs string
		settle             Settle
		want               string
	}{
		{"a\r\nb\r\nc", "A\r\nb\r\nc", "a\r\nb\r\nC", Ours, "A\r\nb\r\nC"},
		{"caf\xe9\nb\nc\n", "caf\xe9!\nb\nc\n", "caf\xe9\nb\n\xe7\n", Ours, "caf\xe9!\nb\n\xe7\n"},
		{"a\nb\n", "\ufeffa\nb\n", "0\na\nb\n", Ours, "\ufeff0\na\nb\n"},
		{le("a\nb\nc\n"), le("A\nb\nc\n"), le("a\nb\nC\n"), Ours, le("A\nb\nC\n")},
		{be("a\r\n"), be("b\r\n"), be("c\r\n"), Markers, be("<<<<<<< ours\r\nb\r\n=======\r\nc\r\n>>>>>>> theirs\r\n")},
		{"a", "b", "c", Markers, "<<<<<<< ours\nb\n=======\nc\n>>>>>>> theirs\n"},
		{"a\n-\nb\n", "1\n-\nb\n", "2\n-\nB\n", Ours, "1\n-\nB\n"},
		{"a\n-\nb\n", "1\n-\nB\n", "2\n-\nb\n", Theirs, "2\n-\nB\n"},
		{"x\nx\nx\n-\na\n", "x\nx\nx\nx\n-\na\n", "x\nx\nx\nx\n-\nb\n", Markers, "x\nx\nx\nx\n-\nb\n"},
		{"a\x00", "b\x00", "c\x00", Ours, ""},
		{"a\n", le("a\n"), "b\n", Ours, ""},
	} {
		if got, _, ok := Merge(c.base, c.ours, c.theirs, c.settle); got != c.want || ok != (c.want != "") {
			t.Errorf("%q, %q and %q gave %q", c.base, c.ours, c.theirs, got)
		}
	}
}
