package vfs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/vfs"
)

// survey lists a workspace's tree and scratch space, and checks that the names that share an inode number
// are one file, and as many as it counts.
func survey(t *testing.T, files *vfs.Files) (paths, lines []string) {
	t.Helper()
	content, missing := map[uint64]string{}, map[uint64]int{}
	var walk func(dir string)
	walk = func(dir string) {
		for _, info := range must(files.ReadDir(dir)) {
			name := path.Join(dir, info.Name)
			data, _ := files.ReadFile(name)
			line := fmt.Sprint(info.Inode, info.Mode, info.Links, string(data))
			if first, seen := content[info.Inode]; !seen {
				content[info.Inode], missing[info.Inode] = line, info.Links
			} else if first != line {
				t.Fatalf("%s is %s, and another name of it %s", name, line, first)
			}
			missing[info.Inode]--
			if paths, lines = append(paths, name), append(lines, name+" "+line); info.IsDir() {
				walk(name)
			}
		}
	}
	walk("/")
	walk("/.cairn/tmp")
	for inode, n := range missing {
		if n != 0 {
			t.Fatalf("the count of %s is off by %d in %q", content[inode], n, lines)
		}
	}
	return paths, lines
}

// A real directory has no restore, merge or scratch space to compare with, so this holds random
// operations to what must always be true.
func TestIdentityHoldsUnderAnyOperations(t *testing.T) {
	base := newFixture(t)
	for seed := range uint64(300) {
		f := &fixture{t: t, store: base.store, all: vfs.NewWorkspaces(base.store, nil)}
		f.Workspace = must(f.all.Create(fmt.Sprint("w", seed), vfs.Tree{}, nil))
		r := rand.New(rand.NewPCG(seed, 0))
		var known []string
		var open []*vfs.File
		snapshots := []string{"base"}
		pick := func() string {
			dirs := append([]string{"", "/.cairn/tmp"}, known...)
			if name := dirs[r.IntN(len(dirs))]; name != "" && r.IntN(2) == 0 {
				return name
			}
			return dirs[r.IntN(1+r.IntN(len(dirs)))] + "/" + string(rune('a'+r.IntN(3)))
		}
		for step := 0; step < 80 && len(known) < 100; step++ {
			data := fmt.Append(nil, step)
			switch r.IntN(15) { // many of these fail, which must be harmless too
			case 0, 1:
				_ = f.WriteFile(pick(), data, 0o644)
			case 2:
				_ = f.Mkdir(pick(), 0o755)
			case 3, 4:
				_ = f.Link(pick(), pick())
			case 5, 6:
				_ = f.Rename(pick(), pick())
			case 7, 8:
				_ = f.Copy(pick(), pick())
			case 9:
				_ = f.RemoveAll(pick())
			case 10:
				snapshots = append(snapshots, must(f.Snapshot("", "")).ID)
			case 11:
				_ = f.RestorePath(snapshots[r.IntN(len(snapshots))], []string{"/", pick()}[r.IntN(2)])
			case 12:
				if file, err := f.OpenFile(pick(), os.O_RDWR, 0); err == nil {
					open = append(open, file)
				}
			default:
				if len(open) > 0 {
					_, _ = open[r.IntN(len(open))].WriteAt(data, 0)
				}
			}
			var live []string
			if known, live = survey(t, f.Files); step%8 == 7 {
				check(f.Sync())
				if _, stored := survey(t, must(vfs.NewWorkspaces(f.store, nil).Open(f.Name())).Files); !slices.Equal(live, stored) {
					t.Fatalf("seed %d, step %d: live %q, stored %q", seed, step, live, stored)
				}
			}
		}
	}
}

func TestNoTwoFilesShareANumber(t *testing.T) {
	f := newFixture(t, "d/f", "one", "e/f", "two")
	must(f.Snapshot("s", ""))
	check(errors.Join(f.Copy("d", "saved"), f.Rename("d/f", "g"), f.Sync(), f.Copy("saved", "d")))
	survey(t, f.Files)
	defer must(f.Open("e/f")).Close()
	check(errors.Join(f.Rename("e", "/tmp/e"), f.Restore("s")))
	survey(t, f.Files)
}

func TestAWriteByANameThatARestoreRemoved(t *testing.T) {
	f := newFixture(t, "a", "old")
	must(f.Snapshot("s", ""))
	check(f.Link("a", "b"))
	file := must(f.OpenFile("b", os.O_RDWR, 0))
	check(f.Restore("s"))
	must(file.Write([]byte("new")))
	check(file.Sync())
	f.crash()
	f.want("a", "new", "b", "-")
}

func TestASnapshotNeverPartsTheNamesOfAFile(t *testing.T) {
	f := newFixture(t, "a/x", "", "z/keep", "")
	check(f.Link("a/x", "z/x"))
	var wg sync.WaitGroup
	defer wg.Wait()
	for w := range 4 {
		file := must(f.OpenFile("a/x", os.O_WRONLY, 0))
		wg.Go(func() {
			var err error
			for i := 0; err == nil; i++ {
				_, err = file.WriteAt(fmt.Append(noise(20_000), w, i), 0)
			}
		})
		defer file.Close() // which ends the writer
	}
	for range 100 {
		files := must(f.Snapshot("", "")).Tree.Files()
		if !slices.Equal(must(files.ReadFile("a/x")), must(files.ReadFile("z/x"))) {
			t.Fatal("two names of one file differ")
		}
	}
}

func TestAWriteThatRacesCloseIsKeptOrRefused(t *testing.T) {
	f, data := newFixture(t), noise(2<<20)
	for i := range 30 {
		file := must(f.Create(fmt.Sprint(i)))
		check(f.Sync())
		started, done := make(chan struct{}), make(chan error)
		go func() {
			close(started)
			done <- second(file.WriteAt(data, 0))
		}()
		<-started
		check(errors.Join(file.Close(), f.Sync()))
		if err := <-done; !errors.Is(err, fs.ErrClosed) && must(f.Stat(fmt.Sprint(i))).Size == 0 {
			t.Fatalf("the write returned %v, and was lost", err)
		}
	}
}

func TestFindingAFilesNamesKeepsNoOtherDirectoryInMemory(t *testing.T) {
	deep := strings.Repeat("d/", 100)
	f := newFixture(t, "one", "old", "a/keep", "", deep+"f", "")
	check(errors.Join(f.Link("one", "a/two"), f.Link(deep+"f", deep+"g"), f.Sync(), f.WriteFile("one", []byte("new"), 0o644)))
	if must(f.Tree("/")); f.Nodes() > 5 {
		t.Errorf("%d nodes are in memory", f.Nodes())
	}
	f.want("a/two", "new")
}
