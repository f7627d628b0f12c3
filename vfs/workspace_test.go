package vfs_test

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

func TestWhatCommits(t *testing.T) {
	for name, commit := range map[string]func(*fixture) error{
		"Sync":      func(f *fixture) error { return f.Sync() },
		"File.Sync": func(f *fixture) error { return must(f.Open("a")).Sync() },
		"O_SYNC": func(f *fixture) error {
			return second(must(f.OpenFile("a", os.O_WRONLY|os.O_SYNC, 0)).Write([]byte("x")))
		},
		"Snapshot": func(f *fixture) error { return second(f.Snapshot("", "")) },
		"Fork":     func(f *fixture) error { return second(f.Fork("", "other", nil)) },
		"Close":    func(f *fixture) error { return f.all.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "a", "x")
			check(commit(f))
			_ = f.WriteFile("b", nil, 0o644)
			f.crash()
			f.want("a", "x", "b", "-")
		})
	}
}

func TestSnapshotNames(t *testing.T) {
	f := newFixture(t, "a", "1")
	one := must(f.Snapshot("one", "the first"))
	f.put("a", "2")
	two := must(f.Snapshot("", ""))
	for _, label := range []string{"one", "base", "fork", two.ID} {
		wantErr(t, second(f.Snapshot(label, "")), fs.ErrExist)
	}
	for _, label := range []string{"a b", "a/b", "a@b", "-a", ".a", "\xff", strings.Repeat("a", 129)} {
		wantErr(t, second(f.Snapshot(label, "")), fs.ErrInvalid)
	}
	for _, c := range [][2]string{{"one", "1"}, {two.ID, "2"}, {one.ID[:6], "1"}, {"base", "-"}, {two.ID[:4], "2"}} {
		check(f.Restore(c[0]))
		f.crash()
		f.want("a", c[1])
	}
	for _, name := range []string{"", "nope", one.ID[:3], "fork", one.ID + "0"} {
		wantErr(t, f.Restore(name), fs.ErrNotExist)
	}
	if log := must(f.Snapshots()); len(log) != 2 || log[0].ID != two.ID || log[1].Label != "one" || log[1].Message != "the first" {
		t.Errorf("%+v", log)
	}
	wantErr(t, one.Tree.Files().WriteFile("a", nil, 0o644), syscall.EROFS)
	wantErr(t, one.Tree.Files().Mkdir("d", 0o755), syscall.EROFS)
	wantErr(t, one.Tree.Files().Remove("a"), syscall.EROFS)
	wantErr(t, f.DropSnapshot("base"), fs.ErrPermission)
	check(f.DropSnapshot("one"))
	wantErr(t, f.Restore(one.ID), fs.ErrNotExist)
	must(f.Snapshot("one", ""))
}

func TestRestoreOnePath(t *testing.T) {
	f := newFixture(t, "a/b/c", "old", "a/b/d", "old", "other", "old")
	check(f.Chmod("a", 0o700))
	must(f.Snapshot("s", ""))
	check(f.Rename("a", "moved"))
	f.put("other", "new", "a", "in the way")
	wantErr(t, f.RestorePath("s", "a/b/c"), syscall.ENOTDIR)
	wantErr(t, f.RestorePath("s", "moved"), syscall.ENOENT)
	check(f.Remove("a"))
	check(f.RestorePath("s", "a/b/c"))
	f.crash()
	f.want("a/b/c", "old", "a/b/d", "-", "other", "new")
	if must(f.Stat("a")).Mode.Perm() != 0o700 || must(f.Stat("a/b/c")).Inode == must(f.Stat("moved/b/c")).Inode {
		t.Error("the parent should have its old mode, and the file a number of its own")
	}
}

func TestHandlesAcrossARestore(t *testing.T) {
	for _, path := range []string{"/", "/d"} {
		f := newFixture(t, "d/same", "same", "d/changed", "old")
		must(f.Snapshot("s", ""))
		f.put("d/changed", "new", "d/added", "added")
		check(f.Link("d/added", "d/added2"))
		open := func(name string) *vfs.File { return must(f.OpenFile(name, os.O_RDWR, 0)) }
		dir, same := must(f.Open("d")), open("d/same")
		stale := map[string]*vfs.File{"new": open("d/changed"), "added": open("d/added")}
		check(f.RestorePath("s", path))

		for want, file := range stale {
			if got := string(must(io.ReadAll(file))); got != want {
				t.Errorf("restore %s: read %q, want %q", path, got, want)
			}
			wantErr(t, second(file.Write([]byte("x"))), syscall.ESTALE)
		}
		must(same.Write([]byte("S")))
		check(f.In(dir).WriteFile("later", []byte("later"), 0o644))
		f.reopen()
		f.want("d/same", "Same", "d/changed", "old", "d/added", "-", "d/later", "later")
	}
}

func TestAnOpenHardLinkAcrossARestore(t *testing.T) {
	f := newFixture(t, "a/x", "one", "b/keep", "")
	check(f.Link("a/x", "b/x"))
	must(f.Snapshot("s", ""))
	check(f.Link("a/x", "third"))
	check(f.Remove("b/x"))
	file := must(f.OpenFile("third", os.O_RDWR, 0))
	defer must(f.Open("a/x")).Close()
	check(f.Restore("s"))
	must(file.Write([]byte("two")))
	f.reopen()
	f.want("a/x", "two", "b/x", "two", "third", "-")
	if links := must(f.Stat("b/x")).Links; links != 2 {
		t.Errorf("%d links", links)
	}
}

func TestForksAreIsolatedAndOutliveTheirParent(t *testing.T) {
	f := newFixture(t, "a", "1")
	parent := must(f.all.Create("parent", must(f.Tree("/")), &vfs.CreateOptions{Source: vfs.Source{Dir: "/src/\xff"}}))
	check(parent.WriteFile("a", []byte("2"), 0o644))
	file := must(parent.Create("open"))
	fork, fromBase := must(parent.Fork("", "fork", nil)), must(parent.Fork("base", "from-base", nil))
	check(parent.WriteFile("a", []byte("3"), 0o644))
	wantErr(t, second(parent.Fork("", "fork", nil)), fs.ErrExist)
	wantErr(t, second(parent.Fork("nope", "x", nil)), fs.ErrNotExist)

	check(f.all.Drop("parent"))
	wantErr(t, second(parent.Stat("a")), syscall.ESTALE)
	wantErr(t, second(file.Write([]byte("x"))), syscall.ESTALE)
	wantErr(t, parent.Sync(), syscall.ESTALE)
	wantErr(t, f.all.Drop("parent"), fs.ErrNotExist)
	if names := must(f.all.List()); !slices.Equal(names, []string{"fork", "from-base", "w"}) || must(fromBase.Modified()) {
		t.Errorf("%v", names)
	}

	f.Workspace = fork
	f.reopen()
	f.want("a", "2")
	check(f.Restore("base"))
	f.want("a", "1")
	check(f.Restore("fork"))
	if f.want("a", "2"); f.Source().Dir != "/src/\xff" {
		t.Errorf("source %q", f.Source().Dir)
	}
	check(f.all.Close())
	wantErr(t, f.Mkdir("late", 0o755), store.ErrClosed)
	wantErr(t, second(f.all.Create("late", vfs.Tree{}, nil)), store.ErrClosed)
	check(f.all.CheckNew("late"))
}

func TestModifiedIgnoresTimes(t *testing.T) {
	data := string(noise(100_000))
	f := newFixture(t, "d/a", data)
	check(f.Truncate("d/a", 1<<40))
	f.Workspace = must(f.all.Create("copy", must(f.Tree("/")), nil))
	file := must(f.OpenFile("d/a", os.O_WRONLY, 0))
	must(file.WriteAt(make([]byte, 10), 1<<39))
	must(file.WriteAt([]byte(data[:10]), 0))
	check(f.Chtimes("d", time.Time{}, time.Unix(1, 0)))
	if must(f.Modified()) {
		t.Error("the same bytes count as a change")
	}
	if must(file.WriteAt([]byte{1}, 1<<39)); !must(f.Modified()) {
		t.Error("a changed byte does not")
	}
}

// The cost is counted in bytes written, which unlike time is the same on every run.
func TestHistoryCostsTheSameAtAnySize(t *testing.T) {
	cost := func(files int) int64 {
		f := newFixture(t)
		for i := range files {
			f.put(fmt.Sprint(i%10, "/", i), "x")
		}
		must(f.Snapshot("start", ""))
		before := must(f.store.Stats()).UniqueBytes
		must(f.Snapshot("", ""))
		must(f.Fork("", "fork", nil))
		check(f.Copy("1", "copy"))
		check(f.RemoveAll("2"))
		check(f.RestorePath("start", "2"))
		check(f.Restore("start"))
		return must(f.store.Stats()).UniqueBytes - before
	}
	if small, large := cost(100), cost(20_000); large > small*11/10 {
		t.Errorf("%d bytes at 100 files, and %d at 20,000", small, large)
	}
}
