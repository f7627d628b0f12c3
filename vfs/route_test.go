package vfs_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
)

// routed has a route of each kind, some inside others.
func routed(t *testing.T) (f *fixture, team *vfs.Workspace, dir string) {
	f, dir = newFixture(t, "/own", "own", "/a/own", "own", "/a/team/hidden", "own"), t.TempDir()
	team = must(f.all.Create("team", vfs.Tree{}, nil))
	check(errors.Join(team.WriteFile("f", []byte("then"), 0o644), second(team.Snapshot("s", "")), team.WriteFile("f", []byte("team"), 0o644)))
	check(os.WriteFile(filepath.Join(dir, "f"), []byte("host"), 0o644))
	for _, r := range []vfs.Route{
		{Path: "/a/team", Source: "ws:team", Write: true}, {Path: "ro", Source: "ws:team"}, {Path: "/b/c/old", Source: "ws:team@s"},
		{Path: "/host", Source: "dir:" + dir, Write: true}, {Path: "/host/deep/mem", Source: "mem:1MiB"},
	} {
		check(f.Attach(r))
	}
	f.put("/host/deep/mem/f", "mem")
	return f, team, dir
}

func TestRoutesAreListedSearchedAndKept(t *testing.T) {
	f, _, _ := routed(t)
	files := []string{"a/own", "a/team/f", "b/c/old/f", "host/deep/mem/f", "host/f", "own", "ro/f"}
	check(fstest.TestFS(f.FS(), files...))
	var found []string
	for line, err := range search.Grep(t.Context(), f.Files, search.GrepQuery{Pattern: "."}) {
		check(err)
		found = append(found, line.Path[1:])
	}
	if !slices.Equal(found, files) {
		t.Errorf("grep found %q", found)
	}
	check(f.Copy("/a", "/copy"))
	f.want("/copy/team/f", "team", "/copy/team/hidden", "-", "/a/team/../own", "own")
	if own := must(f.Tree("/")).Usage().Files; own != 5 {
		t.Errorf("its own tree has %d files", own)
	}

	f.put("/a/team/new", "new", "/b/c/own", "own")
	check(errors.Join(f.Sync(), must(f.all.Open("team")).DropSnapshot("s")))
	must(f.all.Collect(t.Context()))
	f.crash()
	f.want("/ro/new", "new", "/b/c/old/f", "then", "/b/c/own", "own", "/host/f", "host", "/host/deep/mem/f", "-")
	check(f.Restore("base"))
	check(f.Detach("a/team"))
	f.want("/ro/new", "new", "/a/team/f", "-")
}

func TestWhatRoutesRefuse(t *testing.T) {
	f, team, dir := routed(t)
	check(errors.Join(team.WriteFile("/tmp/x", nil, 0o644), os.Symlink("/etc/passwd", filepath.Join(dir, "out")), os.Symlink("../..", filepath.Join(dir, "up"))))
	f.want("/ro/tmp/x", "-", "/ro/.cairn/tmp/x", "-", "/host/out", "-", "/host/up/own", "own")
	readOnly := must(f.Open("/ro/f"))
	defer readOnly.Close()
	for i, c := range []struct{ err, want error }{
		{f.WriteFile("/ro/f", nil, 0o644), syscall.EROFS},
		{f.Remove("/b/c/old/f"), syscall.EROFS},
		{readOnly.Handle().SetAttr(vfs.Attr{Perm: new(fs.FileMode(0))}), syscall.EROFS},
		{f.Move("/ro/f", "/taken"), syscall.EROFS},
		{f.Rename("/own", "/host/own"), syscall.EXDEV},
		{f.Link("/own", "/a/team/own"), syscall.EXDEV},
		{f.RemoveAll("/a"), syscall.EBUSY},
		{f.Move("/b", "/z"), syscall.EBUSY},
		{f.Mkdir("/a/team/.cairn", 0o755), syscall.ENOENT},
		{f.WriteFile("/host/deep/mem/big", noise(2<<20), 0o644), syscall.ENOSPC},
		{f.Attach(vfs.Route{Path: "/", Source: "mem:"}), fs.ErrInvalid},
		{f.Attach(vfs.Route{Path: "/ro", Source: "mem:"}), fs.ErrExist},
		{f.Attach(vfs.Route{Path: "/own/x", Source: "mem:"}), syscall.ENOTDIR},
		{f.Attach(vfs.Route{Path: "/x", Source: "ws:w"}), fs.ErrInvalid},
		{f.Attach(vfs.Route{Path: "/x", Source: "ws:team@s", Write: true}), fs.ErrInvalid},
		{f.Attach(vfs.Route{Path: "/x", Source: dir}), fs.ErrInvalid},
		{f.Detach("/a"), fs.ErrNotExist},
	} {
		if !errors.Is(c.err, c.want) {
			t.Errorf("%d: got %v, want %v", i, c.err, c.want)
		}
	}
	for _, path := range []string{"/a/team/f", "/host/f", "/host/deep/mem/f"} {
		err := f.Update("", func(files *vfs.Files) error {
			return errors.Join(files.WriteFile("/own", must(files.ReadFile(path)), 0o644), files.WriteFile(path, nil, 0o644))
		})
		if _, ok := errors.AsType[*vfs.LiveRouteError](err); !ok {
			t.Errorf("%s: %v", path, err)
		}
	}
	f.want("/own", "own", "/host/f", "host", "/taken", "-")

	check(f.Detach("/ro"))
	wantErr(t, second(readOnly.ReadAt(make([]byte, 1), 0)), syscall.ESTALE)
	check(f.all.Drop("team"))
	check(must(f.all.Create("team", vfs.Tree{}, nil)).WriteFile("f", []byte("another's"), 0o644))
	f.want("/a/team/f", "-", "/b/c/old/f", "then")

	check(errors.Join(os.Rename(dir, dir+"-moved"), os.Symlink(dir+"-moved", dir)))
	if _, err := f.ReadFile("/host/f"); err == nil || strings.Contains(err.Error(), dir) {
		t.Errorf("a symlink in the source's place: %v", err)
	}
}

func TestARouteNeverReachesTheStore(t *testing.T) {
	dir := t.TempDir()
	s := must(store.Open(filepath.Join(dir, "store"), nil))
	defer s.Close()
	w := must(vfs.NewWorkspaces(s, nil).Create("w", vfs.Tree{}, nil))
	wantErr(t, w.Attach(vfs.Route{Path: "/x", Source: "dir:" + filepath.Join(dir, "store", "cairn.db")}), fs.ErrPermission)
	wantErr(t, w.Attach(vfs.Route{Path: "/x", Source: "dir:" + dir, Write: true}), fs.ErrPermission)
	check(w.Attach(vfs.Route{Path: "/x", Source: "dir:" + dir}))
	wantErr(t, second(w.ReadFile("/x/store/FORMAT")), fs.ErrPermission)
	if infos := must(w.ReadDir("/x")); len(infos) > 0 {
		t.Error(infos)
	}
}

func TestAMoveCrossesRoutesAndAForkKeepsThem(t *testing.T) {
	f, _, _ := routed(t)
	f.put("/d/sub/run", "x", "/a/team/d", "in the way")
	check(errors.Join(f.Chmod("/d/sub/run", 0o755), f.Symlink("sub/run", "/d/link")))
	wantErr(t, f.Move("/d", "/a/team/d"), syscall.ENOTDIR)
	f.put("/d/big", string(noise(2<<20)))
	wantErr(t, f.Move("/d", "/host/deep/mem/d"), syscall.ENOSPC)
	wantErr(t, second(f.Lstat("/host/deep/mem/d")), syscall.ENOENT)
	check(f.Remove("/d/big"))
	from := "/d"
	for _, to := range []string{"/host/deep/mem/d", "/host/d", "/a/team/e", "/tmp/d", "/back"} {
		check(f.Move(from, to))
		if f.want(to+"/link", "x", from+"/link", "-"); must(f.Stat(to+"/link")).Mode != 0o755 {
			t.Errorf("%s has lost its mode", to)
		}
		from = to
	}

	f.put("/.cairn/tmp/scratch", "s")
	check(f.SetSettings("kept"))
	fork := &fixture{Workspace: must(f.Fork("", "fork", nil)), t: t}
	fork.want("/host/f", "host", "/host/deep/mem/f", "-", "/tmp/scratch", "-")
	wantErr(t, fork.WriteFile("/host/f", nil, 0o644), syscall.EROFS)
	if fork.put("/a/team/f", "shared", "/host/deep/mem/f", "its own"); fork.Settings() != "kept" {
		t.Errorf("its settings are %q", fork.Settings())
	}
	f.want("/a/team/f", "shared", "/host/deep/mem/f", "mem")
}

func TestNothingIsLostOnTheWayToARoute(t *testing.T) {
	f, _, dir := routed(t)
	f.put("/a/team/d/sub/f", "kept", "/host/d/sub/f", "kept", "/big", string(noise(2<<20)))
	check(f.Attach(vfs.Route{Path: "/again", Source: "ws:team", Write: true}))
	check(f.Attach(vfs.Route{Path: "/inner", Source: "dir:" + filepath.Join(dir, "d/sub"), Write: true}))
	for from, to := range map[string]string{"/a/team/d": "/again/d/sub/new", "/a/team/d/sub/f": "/again/d/sub/f", "/host/d": "/inner/new", "/inner/f": "/host/d/sub/f"} {
		wantErr(t, f.Move(from, to), syscall.EINVAL)
		wantErr(t, f.Copy(from, to), syscall.EINVAL)
	}
	wantErr(t, f.Copy("/big", "/host/deep/mem/f"), syscall.ENOSPC)
	wantErr(t, f.Copy("/big", "/host/deep/mem/new"), syscall.ENOSPC)
	f.want("/again/d/sub/f", "kept", "/inner/f", "kept", "/host/deep/mem/f", "mem", "/host/deep/mem/new", "-")
}

// meddler calls a function whenever a file is made.
type meddler struct {
	vfs.FS
	meddle func()
}

func (m meddler) Open(dir vfs.Handle, name string, flag int, perm fs.FileMode) (vfs.Handle, error) {
	if flag&os.O_CREATE != 0 {
		m.meddle()
	}
	return m.FS.Open(dir, name, flag, perm)
}

func TestAMoveKeepsWhatIsWrittenMeanwhile(t *testing.T) {
	f, _, dir := routed(t)
	f.put("/host/d/a/f", "old", "/host/d/z", "z")
	made := 0
	f.all.Options().Guard = func(fsys vfs.FS, _ string) (vfs.FS, error) {
		return meddler{fsys, func() {
			if made++; made == 2 {
				check(os.WriteFile(filepath.Join(dir, "d/a/f"), []byte("newer"), 0o644))
			}
		}}, nil
	}
	wantErr(t, f.Move("/host/d", "/a/team/d"), syscall.EAGAIN)
	f.want("/host/d/a/f", "newer", "/a/team/d/z", "z")
}

// The model test holds a workspace to a real directory, so this holds a real directory to a workspace.
func TestAHostRouteActsAsAWorkspaceDoes(t *testing.T) {
	f := newFixture(t)
	rapid.Check(t, func(r *rapid.T) {
		check(errors.Join(f.RemoveAll("/own"), f.Mkdir("/own", 0o755), f.Attach(vfs.Route{Path: "/host", Source: "dir:" + t.TempDir(), Write: true})))
		defer func() { check(f.Detach("/host")) }()
		name := rapid.SampledFrom([]string{"a", "b", "a/a", "a/b", "b/a", "a/a/b"})
		for range 25 {
			op, a, b := rapid.IntRange(0, 8).Draw(r, "op"), name.Draw(r, "a"), name.Draw(r, "b")
			var seen [2][]byte
			var failed [2]error
			for side, top := range []string{"/own/", "/host/"} {
				failed[side] = []func() error{
					func() error { return f.WriteFile(top+a, []byte(b), 0o644) }, func() error { return f.Mkdir(top+a, 0o755) },
					func() error { return f.Remove(top + a) }, func() error { return f.RemoveAll(top + a) },
					func() error { return f.Rename(top+a, top+b) }, func() error { return f.Symlink(b, top+a) },
					func() error { return f.Link(top+a, top+b) }, func() error { return f.Truncate(top+a, 2) },
					func() error { return f.MkdirAll(top+a, 0o755) },
				}[op]()
				for path, err := range search.Glob(t.Context(), f.Files, top+"**/*") {
					check(err)
					data, _ := f.ReadFile(path)
					seen[side] = append(append(seen[side], path[len(top):]+must(f.Lstat(path)).Mode.Type().String()...), data...)
				}
			}
			if (failed[0] == nil) != (failed[1] == nil) || !bytes.Equal(seen[0], seen[1]) {
				r.Fatalf("%v and %v; %q and %q", failed[0], failed[1], seen[0], seen[1])
			}
		}
	})
}

func TestAWatcherSeesCommitsHereAndThroughRoutes(t *testing.T) {
	f, team, _ := routed(t)
	check(errors.Join(f.Detach("/ro"), f.Sync()))
	check(team.Sync())
	w := must(f.Watch())
	defer w.Close()
	next := func(want ...vfs.Event) {
		t.Helper()
		if got := must(w.Next(t.Context())); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	f.put("/d/new", "1", "/own", "2", "/.cairn/tmp/scratch", "3")
	check(f.Sync())
	check(errors.Join(f.Remove("/a/own"), f.Sync()))
	next(vfs.Event{Path: "/a/own", Status: 'D'}, vfs.Event{Path: "/d", Status: 'A', IsDir: true}, vfs.Event{Path: "/d/new", Status: 'A'}, vfs.Event{Path: "/own", Status: 'M'})
	go func() { check(errors.Join(team.WriteFile("done", nil, 0o644), team.Sync())) }()
	next(vfs.Event{Path: "/a/team/done", Status: 'A'})
	check(f.all.Drop("w"))
	wantErr(t, second(w.Next(context.Background())), syscall.ESTALE)
}

func TestLocateFindsLinesAndOffsets(t *testing.T) {
	f := newFixture(t)
	rapid.Check(t, func(r *rapid.T) {
		var data []byte
		for i := range rapid.IntRange(0, 6).Draw(r, "parts") {
			part := [][]byte{noise(300_000)[i:], make([]byte, 200_000), []byte("a\n\nb"), bytes.Repeat([]byte("x"), 70_000)}
			data = append(data, rapid.SampledFrom(part).Draw(r, "part")...)
		}
		check(f.WriteFile("f", data, 0o644))
		file := must(f.OpenFile("f", rapid.SampledFrom([]int{0, vfs.OpenFrozen}).Draw(r, "flag"), 0))
		defer file.Close()
		limit := vfs.Position{Offset: math.MaxInt64, Line: math.MaxInt64}
		if rapid.Bool().Draw(r, "by offset") {
			limit.Offset = int64(rapid.IntRange(0, len(data)+1).Draw(r, "offset"))
		}
		if rapid.Bool().Draw(r, "by line") {
			limit.Line = int64(rapid.IntRange(0, bytes.Count(data, []byte("\n"))+1).Draw(r, "line"))
		}
		var want vfs.Position
		for ; want.Offset < min(limit.Offset, int64(len(data))) && want.Line < limit.Line; want.Offset++ {
			if data[want.Offset] == '\n' {
				want.Line++
			}
		}
		if got := must(file.Locate(t.Context(), limit)); got != want {
			r.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAFrozenFileStaysAsItWas(t *testing.T) {
	old := string(noise(100_000))
	f := newFixture(t, "f", old)
	version, file := must(f.Tree("f")).Version(), must(f.OpenFile("f", vfs.OpenFrozen, 0))
	defer file.Close()
	check(errors.Join(f.WriteFile("f", []byte("new"), 0o644), f.Sync(), second(f.all.Collect(t.Context()))))
	data := make([]byte, must(file.Stat()).Size)
	if must(file.ReadAt(data, 0)); string(data) != old || must(vfs.Version(file.Handle())) != version {
		t.Error("it changed")
	}
}
