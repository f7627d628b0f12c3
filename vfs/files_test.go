package vfs_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/cairn/cairn/vfs"
)

func TestIOFS(t *testing.T) {
	f := newFixture(t, "a/b/c.txt", "hello", "a/empty", "", "a.go", string(noise(40_000)), "tmp/x", "ours")
	check(f.Symlink("b/c.txt", "a/link"))
	check(f.Link("a.go", "a/b/hard"))
	expected := []string{"a/b/c.txt", "a/empty", "a.go", "a/link", "a/b/hard", "tmp/x"}
	if err := fstest.TestFS(f.FS(), expected...); err != nil {
		t.Errorf("before a commit: %v", err)
	}
	if err := fstest.TestFS(must(f.Snapshot("", "")).Tree.Files().FS(), expected...); err != nil {
		t.Errorf("a snapshot: %v", err)
	}
	got := make([]byte, 3)
	if must(must(f.FS().Open("a/link")).(io.ReaderAt).ReadAt(got, 1)); string(got) != "ell" {
		t.Errorf("ReadAt gave %q", got)
	}
}

func TestNoPathLeadsOutside(t *testing.T) {
	f := newFixture(t, "etc/passwd", "ours", "d/e/f", "deep")
	check(f.Symlink("/etc", "d/abs"))
	check(f.Symlink("../../../../etc/passwd", "d/up"))
	check(f.Symlink("d/e", "short"))
	f.want("d/abs/passwd", "ours", "d/up", "ours", "/../../etc/passwd", "ours", "short/../e/f", "deep", "short/../etc/passwd", "-")
}

func TestLimits(t *testing.T) {
	f := newFixture(t, "l0", "end")
	check(f.WriteFile(strings.Repeat("n", vfs.MaxName), nil, 0o644))
	wantErr(t, f.WriteFile(strings.Repeat("n", vfs.MaxName+1), nil, 0o644), syscall.ENAMETOOLONG)
	wantErr(t, f.WriteFile("nul\x00", nil, 0o644), syscall.EINVAL)
	wantErr(t, f.Symlink(strings.Repeat("t", vfs.MaxTarget+1), "long"), syscall.ENAMETOOLONG)

	for i := 1; i <= vfs.MaxHops+1; i++ {
		check(f.Symlink(fmt.Sprint("l", i-1), fmt.Sprint("l", i)))
	}
	f.want(fmt.Sprint("l", vfs.MaxHops), "end")
	wantErr(t, second(f.Stat(fmt.Sprint("l", vfs.MaxHops+1))), syscall.ELOOP)

	check(f.MkdirAll(strings.Repeat("d/", vfs.MaxDepth), 0o755))
	wantErr(t, f.MkdirAll(strings.Repeat("e/", vfs.MaxDepth+1), 0o755), syscall.ENAMETOOLONG)
	wantErr(t, second(f.Stat("e")), syscall.ENOENT)
	check(f.Mkdir("e", 0o755))
	wantErr(t, f.Rename("d", "e/d"), syscall.ENAMETOOLONG)
	wantErr(t, f.Copy("d", "e/d"), syscall.ENAMETOOLONG)
	check(f.Rename("d/d", "e/d"))

	file := must(f.Create("huge"))
	must(file.WriteAt([]byte("x"), vfs.MaxFileSize-1))
	wantErr(t, second(file.WriteAt([]byte("xx"), vfs.MaxFileSize-1)), syscall.EFBIG)
	wantErr(t, second(file.WriteAt([]byte("xx"), 1<<63-1)), syscall.EFBIG)
	wantErr(t, file.Truncate(vfs.MaxFileSize+1), syscall.EFBIG)
	wantErr(t, second(f.ReadFile("huge")), syscall.EFBIG)
	f.reopen()
	got := make([]byte, 3)
	if must(must(f.Open("huge")).ReadAt(got, vfs.MaxFileSize-3)); string(got) != "\x00\x00x" || must(f.store.Stats()).UniqueBytes > 1<<20 {
		t.Errorf("a sparse file ends in %q, in a store of %+v", got, must(f.store.Stats()))
	}
}

func TestTotalsDoNotOverflow(t *testing.T) {
	f := newFixture(t, "d0/f", "x")
	for i := 1; i <= 80; i++ {
		dir := fmt.Sprint("d", i)
		check(f.Mkdir(dir, 0o755))
		check(f.Copy(fmt.Sprint("d", i-1), dir+"/a"))
		check(f.Copy(fmt.Sprint("d", i-1), dir+"/b"))
	}
	f.reopen()
	if usage := must(f.Tree("/")).Usage(); usage.Files != 1<<63-1 {
		t.Errorf("%+v", usage)
	}
}

func TestHandlesFollowRenames(t *testing.T) {
	f := newFixture(t, "a/b/file", "one", "other/sibling", "two")
	dir, file := must(f.Open("a/b")), must(f.OpenFile("a/b/file", os.O_RDWR, 0))
	inode := must(file.Stat()).Inode
	check(f.Sync())
	check(f.Rename("a/b", "other/moved"))
	f.put("a/b/file", "new")
	if got := string(must(f.In(dir).ReadFile("../sibling"))); got != "two" || file.Handle().Path() != "/other/moved/file" {
		t.Errorf("read %q; the file is at %s", got, file.Handle().Path())
	}
	f.reopen()
	if must(f.Stat("other/moved/file")).Inode != inode || must(f.Stat("a/b/file")).Inode == inode {
		t.Error("the inode number did not go with the file")
	}
}

func TestARemovedDirectoryTakesNothing(t *testing.T) {
	f := newFixture(t, "d/f", "x")
	dir, file := must(f.Open("d")), must(f.Open("d/f"))
	check(f.RemoveAll("d"))
	wantErr(t, f.In(dir).Mkdir("new", 0o755), syscall.ENOENT)
	if got := must(io.ReadAll(file)); string(got) != "x" || file.Handle().Path() != "" || len(must(dir.ReadDir(-1))) > 0 {
		t.Errorf("read %q at %q", got, file.Handle().Path())
	}
	check(file.Close())
	wantErr(t, file.Close(), fs.ErrClosed)
	wantErr(t, second(file.Read(make([]byte, 1))), fs.ErrClosed)
}

// There are more files here than may have nodes, and more bytes than may wait in memory.
func TestALargeChangeIsStillOneCommit(t *testing.T) {
	f := newFixture(t)
	const n = 40_000
	for i := range n {
		check(f.WriteFile(fmt.Sprint(i), []byte(fmt.Sprint(i)), 0o644))
	}
	big := noise(20 << 20)
	for i := range 3 {
		check(f.WriteFile(fmt.Sprint("big", i), big, 0o644))
	}
	f.want("0", "0", "39999", "39999", "big1", string(big))
	removed := 0
	for info, err := range vfs.Entries(f.Unwrap().Root()) {
		check(f.Remove(must(info, err).Name))
		removed++
	}
	f.put("left", "x")
	if f.crash(); removed != n+3 || len(must(f.ReadDir("/"))) != 0 {
		t.Errorf("removed %d; after a crash there is %v", removed, must(f.ReadDir("/")))
	}
}

func TestGraftIsAllOrNothing(t *testing.T) {
	f := newFixture(t, "new/a", "new", "new/sub/b", "new", "new/z", "a file", "old/a", "old", "old/keep", "old", "old/z/x", "old")
	tree := must(f.Tree("new"))
	wantErr(t, f.Graft("old", tree), syscall.EISDIR)
	f.want("old/a", "old", "old/sub/b", "-")
	check(f.RemoveAll("old/z"))
	check(f.Graft("old", tree))
	f.want("old/a", "new", "old/sub/b", "new", "old/keep", "old")
	wantErr(t, f.Copy("old", "old/sub/inside"), syscall.EINVAL)

	other := newFixture(t, "keep", "theirs")
	check(other.Graft("/", tree))
	other.reopen()
	other.want("sub/b", "new", "keep", "theirs")
	slow := vfs.NewFiles(struct{ vfs.FS }{other.Unwrap()})
	check(slow.RemoveAll("sub"))
	other.want("sub/b", "-")
}

func TestScratchAndDevices(t *testing.T) {
	f := newFixture(t)
	check(f.WriteFile("/tmp/t", []byte("scratch"), 0o644))
	check(f.WriteFile("/dev/null", []byte("gone"), 0o644))
	wantErr(t, f.WriteFile("/dev/other", nil, 0o644), syscall.ENOENT)
	wantErr(t, f.Remove("/dev/null"), syscall.EPERM)
	wantErr(t, f.RemoveAll("/.cairn/tmp"), syscall.EINVAL)
	wantErr(t, f.Rename("/.cairn", "/x"), syscall.EBUSY)
	wantErr(t, f.Link("/tmp/t", "/x"), syscall.EXDEV)
	snap := must(f.Snapshot("empty", ""))
	if len(must(f.ReadDir("/"))) > 0 || snap.Tree.Usage() != (vfs.Usage{}) {
		t.Error("scratch space shows in the tree")
	}
	check(f.Restore("empty"))
	f.reopen()
	f.want("/.cairn/tmp/t", "scratch", "/tmp/t", "scratch", "/dev/null", "")
	wantErr(t, second(must(f.Fork("", "fork", nil)).Stat("/tmp/t")), syscall.ENOENT)

	check(f.WriteFile("/tmp/draft", []byte("done"), 0o644))
	check(f.Rename("/tmp/draft", "/result"))
	f.put("tmp/own", "ours", "dev/own", "ours")
	f.reopen()
	f.want("/tmp/t", "-", "/.cairn/tmp/t", "scratch", "/result", "done", "/dev/null", "")
	if usage := must(f.Tree("/")).Usage(); usage.Files != 3 {
		t.Errorf("%+v", usage)
	}
	f.put("x/.cairn/y", "")
	wantErr(t, f.Graft("/", must(f.Tree("x"))), syscall.EEXIST)
}

func TestConcurrentUse(t *testing.T) {
	big := noise(4 << 20)
	f := newFixture(t, "big", string(big), "current", "0000")
	check(f.Sync())
	shared := must(f.Open("big"))
	const workers, rounds = 4, 60
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			log := must(f.OpenFile("log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644))
			defer log.Close()
			for i := range rounds {
				must(fmt.Fprintf(log, "%d %d\n", w, i))
				draft := fmt.Sprint("d", w, "/draft")
				f.put(draft, strings.Repeat(fmt.Sprint(w), 4))
				check(f.Link(draft, draft+".link"))
				check(f.Rename(draft, "current"))
				check(f.RemoveAll(fmt.Sprint("d", w)))
				if got := must(f.ReadFile("current")); len(got) != 4 {
					t.Errorf("a rename was not atomic: %q", got)
				}
			}
		})
		wg.Go(func() {
			if got := must(io.ReadAll(io.NewSectionReader(shared, 0, int64(len(big))))); !bytes.Equal(got, big) {
				t.Error("read wrong bytes")
			}
		})
		wg.Go(func() {
			for i := range 10 {
				must(f.Snapshot(fmt.Sprint("s", w, "-", i), ""))
				check(f.RestorePath(fmt.Sprint("s", w, "-", i), "big"))
			}
		})
	}
	wg.Wait()
	f.reopen()
	lines := slices.Sorted(strings.Lines(string(must(f.ReadFile("log")))))
	if len(slices.Compact(lines)) != workers*rounds || must(f.Stat("current")).Links != 1 {
		t.Errorf("%d lines; %+v", len(lines), must(f.Stat("current")))
	}
}

func TestReadingAheadFollowsAWalk(t *testing.T) {
	f := newFixture(t)
	content := func(i int) []byte { return fmt.Append(noise(1000*i), i) }
	for i := range 60 {
		check(f.WriteFile(fmt.Sprintf("%02d", i), content(i), 0o644))
	}
	f.reopen()
	ahead := f.Unwrap().Root().(interface{ ReadAhead() bool })
	steps := func(order ...int) (n int) {
		for _, i := range order {
			if !bytes.Equal(must(f.ReadFile(fmt.Sprintf("%02d", i))), content(i)) {
				t.Errorf("file %d differs", i)
			}
			for ; ahead.ReadAhead(); n++ {
				if n > 1000 {
					t.Fatal("it does not stop")
				}
			}
		}
		return n
	}
	if scattered, inOrder := steps(50, 3, 40, 20), steps(21, 22, 23, 24, 25, 30, 59); scattered != 0 || inOrder < 8 {
		t.Errorf("%d steps for scattered reads, and %d for those in order", scattered, inOrder)
	}
}
