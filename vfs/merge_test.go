package vfs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/vfs"
)

const poem = "one\ntwo\nthree\nfour\nfive\nsix\n"

// script changes files by commands such as "w PATH TEXT; rm PATH; mv FROM TO; s PATH OLD NEW; x PATH; ln TARGET PATH".
func script(f *vfs.Files, commands string) {
	for command := range strings.SplitSeq(commands, ";") {
		switch a := append(strings.Fields(command), "", "", ""); a[0] {
		case "w":
			check(f.WithParents(a[1], func() error { return f.WriteFile(a[1], []byte(a[2]), 0o644) }))
		case "rm":
			check(f.RemoveAll(a[1]))
		case "mv":
			check(f.WithParents(a[2], func() error { return f.Rename(a[1], a[2]) }))
		case "s":
			check(f.WriteFile(a[1], []byte(strings.Replace(string(must(f.ReadFile(a[1]))), a[2], a[3], 1)), 0))
		case "x":
			check(f.Chmod(a[1], 0o755))
		case "ln":
			check(f.Symlink(a[1], a[2]))
		}
	}
}

// listing is each file with its bytes, where commas stand for line ends and a star for the right to run.
func listing(f *vfs.Files) string {
	var all []string
	check(fs.WalkDir(f.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if data, _ := f.ReadFile(name); d.Type().IsRegular() {
			all = append(all, name+strings.Repeat("*", int(must(d.Info()).Mode()&1))+"="+strings.ReplaceAll(string(data), "\n", ","))
		} else if !d.IsDir() {
			all = append(all, name+">"+must(f.Readlink(name)))
		}
		return err
	}))
	return strings.Join(all, " ")
}

func (f *fixture) fork(name, commands string) *vfs.Workspace {
	w := must(f.Fork("", name, nil))
	script(w.Files, commands)
	return w
}

func (f *fixture) has(want string) {
	f.t.Helper()
	if got := listing(f.Files); got != want {
		f.t.Errorf("got  %s\nwant %s", got, want)
	}
}

func conflictsOf(err error) (paths string) {
	if e, ok := errors.AsType[*vfs.ConflictError](err); ok {
		for _, c := range e.Conflicts {
			paths += c.Path + " "
		}
	} else if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(paths)
}

func TestMerge(t *testing.T) {
	const p = "one,two,three,four,five,six,"
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(p) }
	for _, c := range []struct{ ours, theirs, conflicts, forOurs, forTheirs string }{
		{"s d/p one 1", "s d/p six 6; x d/p", "", "d/p*=" + edit("one", "1", "six", "6"), ""},
		{"s d/p one 1; w n x", "s d/p one 1; w n x", "", "d/p=" + edit("one", "1") + " n=x", ""},
		{"mv d/p q", "s d/p six 6", "", "q=" + edit("six", "6"), ""},
		{"s d/p six 6", "mv d e; s e/p one 1", "", "e/p=" + edit("one", "1", "six", "6"), ""},
		{"mv d/p q; s q one 1", "mv d/p q; s q six 6", "", "q=" + edit("one", "1", "six", "6"), ""},
		{"rm d", "w d/n x", "", "d/n=x", ""},
		{"w d/n x", "rm d", "", "d/n=x", ""},
		{"rm d", "rm d/p", "", "", ""},
		{"s d/p one A", "s d/p one B; s d/p six 6", "/d/p", "d/p=" + edit("one", "A", "six", "6"), "d/p=" + edit("one", "B", "six", "6")},
		{"rm d", "s d/p one 1", "/d/p", "", "d/p=" + edit("one", "1")},
		{"x d/p", "rm d", "/d/p", "d/p*=" + p, ""},
		{"mv d/p a", "mv d/p b", "/d/p", "a=" + p, "b=" + p},
		{"mv d/p a", "rm d/p", "/d/p", "a=" + p, ""},
		{"rm d/p", "mv d/p a", "/d/p", "", "a=" + p},
		{"rm d; w n a; w m/x a", "rm d; w n b; w m b", "/m /n", "m/x=a n=a", "m=b n=b"},
		{"rm d; ln a l", "rm d; ln b l", "/l", "l>a", "l>b"},
		{"w d/p a\x00", "w d/p b\x00", "/d/p", "d/p=a\x00", "d/p=b\x00"},
		{"rm d; w d file", "w d/n x", "/d", "d=file", "d/n=x d/p=" + p},
	} {
		for settle, want := range map[vfs.Settle]string{vfs.Ours: c.forOurs, vfs.Theirs: c.forTheirs} {
			t.Run(c.ours+" and "+c.theirs, func(t *testing.T) {
				f := newFixture(t, "d/p", poem)
				theirs := f.fork("theirs", c.theirs)
				script(f.Files, c.ours)
				before := listing(f.Files)
				_, err := f.Merge(t.Context(), theirs, "", vfs.Report)
				if got := conflictsOf(err); got != c.conflicts {
					t.Fatalf("conflicts: %q", got)
				} else if got == "" {
					f.has(c.forOurs)
					return
				}
				f.has(before)
				if settled := must(f.Merge(t.Context(), theirs, "", settle)); len(settled) != len(strings.Fields(c.conflicts)) {
					t.Errorf("it settled %v", settled)
				}
				f.has(want)
			})
		}
	}
}

func TestMarkersLoseNothing(t *testing.T) {
	f := newFixture(t, "text", "a\n", "gone", "a", "bin", "\x00")
	theirs := f.fork("theirs", "s text a T; w gone T; w bin \x00T")
	script(f.Files, "s text a O; rm gone; w bin \x00O")
	must(f.Merge(t.Context(), theirs, "", vfs.Markers))
	f.has("bin=\x00O bin~theirs-" + must(theirs.Tree("bin")).Version()[:8] + "=\x00T gone=T text=<<<<<<< ours,O,=======,T,>>>>>>> theirs,")
}

func TestMergesRememberEachOther(t *testing.T) {
	f := newFixture(t, "n", "0")
	merge := func(into, from *vfs.Workspace) { must(into.Merge(t.Context(), from, "", vfs.Report)) }
	a := f.fork("a", "w n 1; w a 1")
	sibling := f.fork("b", "w b 1")
	merge(f.Workspace, a)
	script(f.Files, "rm a") // and no later merge brings it back
	script(a.Files, "w n 2")
	merge(f.Workspace, a)
	script(f.Files, "w n 3")
	merge(a, f.Workspace)
	merge(sibling, a)
	script(sibling.Files, "w n 4")
	merge(f.Workspace, sibling)
	f.has("b=1 n=4")

	g := newFixture(t, "n", "0")
	child := g.fork("child", "w n 1")
	grandchild := must(child.Fork("", "grandchild", nil))
	check(g.all.Drop("child"))
	must(g.all.Collect(t.Context()))
	script(g.Files, "w other x")
	merge(g.Workspace, grandchild)
	g.has("n=1 other=x")
	undo(g.Workspace, "")
	g.has("n=0 other=x")
	merge(g.Workspace, grandchild)
	g.has("n=1 other=x")
}

func TestHandlesAcrossAMerge(t *testing.T) {
	f := newFixture(t, "d/kept", "old", "d/replaced", "old")
	theirs := f.fork("theirs", "w d/replaced new")
	kept, replaced := must(f.Create("d/kept")), must(f.OpenFile("d/replaced", syscall.O_RDWR, 0))
	must(f.Merge(t.Context(), theirs, "", vfs.Report))
	must(kept.Write([]byte("on")))
	wantErr(t, second(replaced.Write([]byte("x"))), syscall.ESTALE)
	f.has("d/kept=on d/replaced=new")
}

func TestDiff(t *testing.T) {
	f := newFixture(t, "d/p", poem, "same", "x", "mode", "m", "kind", "k", "a/init", "i", "b/init", "i")
	before := must(f.Tree("/"))
	script(f.Files, "mv d/p q; s q one 1; w same x; x mode; rm kind; w kind/f z; mv a c; mv b e")
	check(f.Mkdir("empty", 0o755))
	var got []string
	for _, c := range must(vfs.Diff(t.Context(), before, must(f.Tree("/")))) {
		got = append(got, fmt.Sprintf("%c%s%s", c.Status(), c.From, c.Path))
	}
	if want := "[R/a/init/c/init R/b/init/e/init A/empty D/kind A/kind/f M/mode R/d/p/q]"; fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

func TestADiffOfCopiesWithoutEndIsRefused(t *testing.T) {
	f := newFixture(t, "d/f", "x")
	for range 40 {
		check(errors.Join(f.Mkdir("e", 0o755), f.Copy("d", "e/a"), f.Rename("d", "e/b"), f.Rename("e", "d")))
	}
	wantErr(t, second(vfs.Diff(t.Context(), vfs.Tree{}, must(f.Tree("/")))), syscall.E2BIG)
}

// history does steps such as "fork a b", "merge a b", "undo a", "drop a", "gc" and "a: COMMANDS".
func history(f *fixture, steps string) {
	ctx := f.t.Context()
	open := func(name string) *vfs.Workspace { return must(f.all.Open(name)) }
	for step := range strings.SplitSeq(steps, ",") {
		a := append(strings.Fields(step), "")
		name, snapshot, _ := strings.Cut(a[1], "@")
		switch a[0] {
		case "fork":
			must(open(name).Fork(snapshot, a[2], nil))
		case "merge":
			must(open(a[2]).Merge(ctx, open(name), snapshot, vfs.Report))
		case "snapshot":
			must(open(name).Snapshot("", ""))
		case "restore":
			check(open(name).Restore(snapshot))
		case "undo":
			undo(open(name), "")
		case "redo":
			undo(open(name), must(open(name).Log(ctx, "x"))[0].ID)
		case "drop":
			check(f.all.Drop(name))
		case "gc":
			must(f.all.Collect(ctx))
		default:
			name, commands, _ := strings.Cut(strings.TrimSpace(step), ":")
			script(open(name).Files, commands)
		}
	}
}

func TestMergesOverTangledHistory(t *testing.T) {
	for steps, want := range map[string]string{
		"fork w a, fork w b, a: w x 1, merge a w, merge a b, b: rm x, merge b w":                                                 "n=0",
		"fork w a, w: w m 1, fork w b, a: w x 1, merge a w, merge a b, drop a, gc, b: rm x; rm m, merge b w":                     "n=0",
		"fork w a, fork w b, fork w c, a: w x 1, b: w y 1, merge a w, merge b w, merge b c, merge a c, c: rm x; rm y, merge c w": "n=0",
		"fork w a, a: w x 1, merge a w, snapshot w, undo w, gc, merge a w":                                                       "n=0 x=1",
		"fork w a, a: w x 1, merge a w, snapshot w, undo w, merge w a, merge a w":                                                "n=0 x=1",
		"fork w a, a: w x 1, merge a w, undo w, fork w c, merge a c, merge c w":                                                  "n=0 x=1",
		"fork w a, a: w x 1, merge a w, undo w, snapshot w, redo w, w: rm x, merge a w":                                          "n=0",
		"w: w m 1, fork w a, a: w x 1, restore w@base, merge a w":                                                                "m=1 n=0 x=1",
		"w: w m 1, fork w@base a, a: w x 1; rm n, merge a w":                                                                     "m=1 x=1",
	} {
		t.Run(steps, func(t *testing.T) {
			f := newFixture(t, "n", "0")
			start := must(f.Tree("/"))
			check(f.all.Drop("w"))
			f.Workspace = must(f.all.Create("w", start, nil))
			history(f, steps)
			f.has(want)
		})
	}
}
