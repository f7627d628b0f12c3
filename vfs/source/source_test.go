//go:build unix

package source_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newStore(t *testing.T) *store.Store {
	s := must(store.Open(t.TempDir(), nil))
	t.Cleanup(func() { check(s.Close()) })
	return s
}

func makeDir(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(dir, files[i])
		check(os.MkdirAll(filepath.Dir(name), 0o755))
		check(os.WriteFile(name, []byte(files[i+1]), 0o644))
	}
	return dir
}

// describe gives a line for each name below a host directory: its mode, time, content and links.
func describe(dir string, exact bool) (lines []string) {
	first := map[uint64]string{}
	check(filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		rel := strings.TrimPrefix(name, dir)
		if err != nil || rel == "" {
			return err
		}
		line := fmt.Sprintf("%q %v %d", rel, info.Mode(), info.ModTime().Unix())
		if inode := info.Sys().(*syscall.Stat_t).Ino; exact {
			if first[inode] == "" {
				first[inode] = rel
			}
			line += fmt.Sprintf(".%09d is %q", info.ModTime().Nanosecond(), first[inode])
		}
		if info.Mode().IsRegular() {
			line += " " + store.Object{Data: must(os.ReadFile(name))}.Digest().String()
		} else if !info.IsDir() {
			line += " to " + must(os.Readlink(name))
		}
		lines = append(lines, line)
		return nil
	}))
	return lines
}

func wantSame(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("got  %s\nwant %s", got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d lines, want %d: %.20q", len(got), len(want), got)
	}
}

func paths(t vfs.Tree) (names []string) {
	check(fs.WalkDir(t.Files().FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	slices.Sort(names)
	return names
}

func export(t *testing.T, tree vfs.Tree) string {
	out := filepath.Join(t.TempDir(), "out")
	check(source.Export(t.Context(), tree, out, nil))
	t.Cleanup(func() { check(exec.Command("chmod", "-R", "u+w", out).Run()) })
	return out
}

func TestTheGoTreeComesOutAsItWentIn(t *testing.T) {
	if testing.Short() {
		t.Skip("reads the whole Go tree")
	}
	src := must(filepath.EvalSymlinks(strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output()))) + "/src"))
	tree := must(source.Import(t.Context(), newStore(t), src, nil))
	wantSame(t, describe(export(t, tree), true), describe(src, true))
}

func awkwardDir(t *testing.T) string {
	noise := make([]byte, 700_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	dir := makeDir(t, "empty", "", "crlf.txt", "\ufeffa\r\nb\r\n", "sub/noise", string(noise), "sub/deep/run.sh", "#!/bin/sh",
		"no\u00a0break", "1", "new\nline", "2", strings.Repeat("long/", 40)+strings.Repeat("n", 255), "3", "tmp/own", "4", "dev/null", "5")
	root := must(os.OpenRoot(dir))
	defer root.Close()
	check(errors.Join(
		root.Mkdir("hollow", 0o700), root.Chmod("sub/deep/run.sh", 0o751), root.Chmod("empty", 0o400),
		root.Symlink("sub/noise", "link"), root.Symlink("/etc/passwd", "absolute"), root.Symlink("../../nowhere", "sub/dangling"),
		root.Link("sub/noise", "hard"), root.Link("crlf.txt", "sub/deep/hard"), root.Link("crlf.txt", "z"),
		root.Chtimes("sub", time.Time{}, time.Unix(1e9, 123_456_789)), root.Chtimes("empty", time.Time{}, time.Unix(4e8, 0)),
	))
	return dir
}

func TestAwkwardTreesRoundTrip(t *testing.T) {
	s, dir := newStore(t), awkwardDir(t)
	_ = os.WriteFile(dir+"/latin1-caf\xe9", nil, 0o644) // not every filesystem allows it
	tree := must(source.Import(t.Context(), s, dir, nil))
	wantSame(t, describe(export(t, tree), true), describe(dir, true))
	for _, name := range []string{"a.tar", "a.tar.gz", "a.tar.zst", "a.zip"} {
		archive, exact := filepath.Join(t.TempDir(), name), name != "a.zip"
		check(source.Export(t.Context(), tree, archive, nil))
		wantSame(t, describe(export(t, must(source.Unpack(t.Context(), s, archive, nil))), exact), describe(dir, exact))
	}
}

func TestArchivesAgreeWithTar(t *testing.T) {
	s, dir, scratch := newStore(t), awkwardDir(t), t.TempDir()
	check(exec.Command("tar", "-czf", scratch+"/theirs.tgz", "-C", dir, ".").Run())
	tree := must(source.Unpack(t.Context(), s, scratch+"/theirs.tgz", nil))
	wantSame(t, describe(export(t, tree), false), describe(dir, false))

	out := t.TempDir()
	check(source.Export(t.Context(), tree, scratch+"/ours.tar", nil))
	check(exec.Command("tar", "-xpf", scratch+"/ours.tar", "-C", out).Run())
	wantSame(t, describe(out, false), describe(dir, false))
}

func TestHolesStayHoles(t *testing.T) {
	const size = 1 << 38
	dir := t.TempDir()
	f := must(os.Create(dir + "/sparse"))
	must(f.WriteAt([]byte("middle"), size/2))
	check(errors.Join(f.Truncate(size), f.Close()))
	out := export(t, must(source.Import(t.Context(), newStore(t), dir+"/sparse", nil)))
	f = must(os.Open(out + "/sparse"))
	defer f.Close()
	got := make([]byte, 8)
	must(f.ReadAt(got, size/2-1))
	if info := must(f.Stat()); string(got) != "\x00middle\x00" || info.Size() != size || info.Sys().(*syscall.Stat_t).Blocks > 10_000 {
		t.Errorf("%q in %+v", got, info)
	}
}

func TestALargeDirectory(t *testing.T) {
	dir := t.TempDir()
	for i := range 9000 {
		check(os.WriteFile(fmt.Sprint(dir, "/", i), fmt.Append(nil, i), 0o644))
	}
	tree := must(source.Import(t.Context(), newStore(t), dir, nil))
	if got := string(must(tree.Files().ReadFile("8999"))); got != "8999" || tree.Usage().Files != 9000 {
		t.Errorf("%q, %+v", got, tree.Usage())
	}
}

func TestWhatIsSkippedIsReported(t *testing.T) {
	dir := makeDir(t, "keep", "", "a.log", "", "sub/b.log", "", "sub/keep.log", "", "build/x", "", "sub/build", "", ".cairn/x", "", "secret", "", "shut/x", "")
	check(syscall.Mkfifo(dir+"/pipe", 0o644))
	t.Chdir(dir) // a socket's path must be short
	defer must(net.Listen("unix", "socket")).Close()
	s := must(store.Open(dir+"/store", nil))
	defer s.Close()
	want := []string{".cairn: skipped: a workspace keeps", "pipe: skipped: it is a named pipe", "socket: skipped: it is a socket", "store: skipped: it is the store"}
	wantPaths := []string{"keep", "secret", "shut/x", "sub/build", "sub/keep.log"}
	if os.Geteuid() != 0 {
		check(errors.Join(os.Chmod("secret", 0), os.Chmod("shut", 0)))
		defer func() { check(os.Chmod(dir+"/shut", 0o700)) }()
		want = append(want, "secret: skipped: permission denied", "shut: skipped: permission denied")
		wantPaths = slices.Delete(wantPaths, 1, 3)
	}
	var got []string
	tree := must(source.Import(t.Context(), s, dir, &source.Options{
		Exclude: []string{"*.log", "!keep.log", "build/"},
		Warn:    func(path string, cause error) { got = append(got, path+": "+cause.Error()) },
	}))
	wantSame(t, paths(tree), wantPaths)
	if slices.Sort(got); !slices.EqualFunc(got, slices.Sorted(slices.Values(want)), strings.HasPrefix) {
		t.Errorf("warned of %q", got)
	}
}

func TestGitIgnoreAgreesWithGit(t *testing.T) {
	files := []string{
		".gitignore", "\ufeff# comment\r\n*.log\r\n!keep.log\n/top\nbuild/\ndocs/**\n!docs/a.md\n**/gen/*.go\n{x,y}\n\\#hash\ntrail  \n[[:digit:]].tmp\n[\n",
		"sub/.gitignore", "!*.log\n/local\n",
	}
	for name := range strings.FieldsSeq(`a.log keep.log forced.log top sub/top sub/b.log sub/local sub/deep/local build/out build/tracked
		sub/build docs/a.md docs/b.md docs/c/a.md p/gen/a.go p/gen/q/a.go {x,y} x #hash trail 1.tmp a.tmp excluded sub/excluded`) {
		files = append(files, name, "")
	}
	dir, s := makeDir(t, files...), newStore(t)
	git := func(in string, args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = filepath.Join(dir, in), []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + t.TempDir()}
		return string(must(cmd.Output()))
	}
	git("", "init", "-q")
	git("", "add", "-f", "forced.log", "build/tracked", "sub/top")
	git("", "add", "-N", "x")
	check(os.MkdirAll(dir+"/.git/info", 0o755))
	check(os.WriteFile(dir+"/.git/info/exclude", []byte("excluded\n"), 0o644))
	for _, c := range [][2]string{{"--index-version=3", ""}, {"--index-version=4", ""}, {"--index-version=4", "sub"}, {"--split-index", ""}} {
		git("", "update-index", c[0])
		tree := must(source.Import(t.Context(), s, filepath.Join(dir, c[1]), &source.Options{GitIgnore: true, Exclude: []string{".git"}}))
		wantSame(t, paths(tree), slices.Sorted(strings.FieldsSeq(git(c[1], "ls-files", "--cached", "--others", "--exclude-standard"))))
	}
}

func tarOf(headers ...tar.Header) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, h := range headers {
		check(w.WriteHeader(&h))
		must(w.Write(bytes.Repeat([]byte("x"), int(h.Size))))
	}
	check(w.Close())
	return b.Bytes()
}

func zipOf(name string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	must(w.Create(name))
	check(w.Close())
	return b.Bytes()
}

func unpack(t *testing.T, s *store.Store, data []byte) (vfs.Tree, error) {
	return source.Unpack(t.Context(), s, makeDir(t, "archive", string(data))+"/archive", nil)
}

func TestBadArchivesAreRefused(t *testing.T) {
	s := newStore(t)
	good := tarOf(tar.Header{Name: "a", Size: 5})
	for _, c := range []struct {
		data []byte
		says string
	}{
		{nil, "not a directory, nor"},
		{bytes.Repeat([]byte("just text\n"), 200), "not a directory, nor"},
		{tarOf(tar.Header{Name: "a/../../evil"}), "outside"},
		{tarOf(tar.Header{Name: "/etc/evil"}), "outside"},
		{tarOf(tar.Header{Name: "l", Typeflag: tar.TypeLink, Linkname: "../secret"}), "outside"},
		{tarOf(tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: "/etc"}, tar.Header{Name: "l/evil"}), "below"},
		{tarOf(tar.Header{Name: "d/f"}, tar.Header{Name: "d"}), "directory"},
		{tarOf(tar.Header{Name: strings.Repeat("n", 256)}), "255"},
		{tarOf(tar.Header{Name: strings.Repeat("d/", 256) + "f"}), "256 levels"},
		{slices.Concat(good, good), "after the end"},
		{zipOf("../evil"), "outside"},
		{zipOf(`..\evil`), "outside"},
	} {
		if _, err := unpack(t, s, c.data); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %q", err, c.says)
		}
	}
	if tree, err := unpack(t, s, zipOf(`win\file`)); err != nil || !slices.Equal(paths(tree), []string{"win/file"}) {
		t.Errorf("a zip from Windows: %v", err)
	}
}

func TestAnArchiveCutAnywhereIsRefused(t *testing.T) {
	s := newStore(t)
	tree := must(unpack(t, s, tarOf(tar.Header{Name: "a", Size: 1024}, tar.Header{Name: "b", Size: 700})))
	for _, name := range []string{"a.tar", "a.tar.gz", "a.tar.zst", "a.zip"} {
		archive := filepath.Join(t.TempDir(), name)
		check(source.Export(t.Context(), tree, archive, nil))
		size, step, least := must(os.Stat(archive)).Size(), int64(1), int64(4)
		if name == "a.tar" {
			step, least = 256, 512
		}
		for size -= step; size >= least; size -= step {
			check(os.Truncate(archive, size))
			if _, err := source.Unpack(t.Context(), s, archive, nil); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Fatalf("%s at %d bytes: %v", name, size, err)
			}
		}
	}
}

func TestExportReplacesNothing(t *testing.T) {
	s := newStore(t)
	tree := must(source.Import(t.Context(), s, makeDir(t, "a", "new", "sub/b", "new"), nil))
	outside, dest := makeDir(t, "mine.tar", "mine"), makeDir(t, "other", "mine")
	check(os.Symlink(outside, dest+"/sub"))
	before := slices.Concat(describe(dest, true), describe(outside, true))
	for _, to := range []string{dest, outside + "/mine.tar"} {
		if err := source.Export(t.Context(), tree, to, nil); !errors.Is(err, fs.ErrExist) {
			t.Errorf("%s: %v", to, err)
		}
	}
	wantSame(t, slices.Concat(describe(dest, true), describe(outside, true)), before)
}

// A name that appears meanwhile is what a filesystem that folds case makes of "A" and "a".
func TestExportUndoesItselfOnACollision(t *testing.T) {
	src, outside, dest := makeDir(t, "sub/z/file", "x"), t.TempDir(), t.TempDir()+"/new/out"
	check(os.Symlink(outside, src+"/sub/a"))
	tree := must(source.Import(t.Context(), newStore(t), src, nil))
	err := source.Export(t.Context(), tree, dest, &source.Options{Progress: func(_, _ int64) { _ = os.Symlink(outside, dest+"/sub/z") }})
	if _, gone := os.Stat(filepath.Dir(dest)); !errors.Is(err, fs.ErrExist) || gone == nil || len(must(os.ReadDir(outside))) > 0 {
		t.Errorf("got %v, and then %v", err, gone)
	}
}

func TestExportDropsSetuid(t *testing.T) {
	tree := must(unpack(t, newStore(t), tarOf(tar.Header{Name: "su", Mode: 0o6755})))
	dest, warned := t.TempDir(), ""
	check(source.Export(t.Context(), tree, dest, &source.Options{Warn: func(path string, _ error) { warned = path }}))
	if mode := must(os.Stat(dest + "/su")).Mode(); mode != 0o755 || warned != "su" {
		t.Errorf("mode %v, warned of %q", mode, warned)
	}
}

func TestCancelling(t *testing.T) {
	s, dir, dest := newStore(t), awkwardDir(t), t.TempDir()
	tree := must(source.Import(t.Context(), s, dir, nil))
	archive := t.TempDir() + "/a.tar"
	check(source.Export(t.Context(), tree, archive, nil))
	for name, run := range map[string]func(context.Context, *source.Options) error{
		"import": func(ctx context.Context, o *source.Options) error {
			_, err := source.Import(ctx, s, dir, o)
			return err
		},
		"unpack": func(ctx context.Context, o *source.Options) error {
			_, err := source.Unpack(ctx, s, archive, o)
			return err
		},
		"export":  func(ctx context.Context, o *source.Options) error { return source.Export(ctx, tree, dest, o) },
		"archive": func(ctx context.Context, o *source.Options) error { return source.Export(ctx, tree, dest+"/a.zip", o) },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		err := run(ctx, &source.Options{Progress: func(_, _ int64) { cancel() }})
		if cancel(); !errors.Is(err, context.Canceled) || len(must(os.ReadDir(dest))) > 0 {
			t.Errorf("%s: got %v, and left %v", name, err, must(os.ReadDir(dest)))
		}
	}
}

func TestRunningOutOfDescriptorsFailsAnImport(t *testing.T) {
	s, dir := newStore(t), makeDir(t, strings.Repeat("d/", 200)+"f", "")
	var limit syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	check(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 100, Max: limit.Max}))
	_, err := source.Import(t.Context(), s, dir, nil)
	if check(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)); !errors.Is(err, syscall.EMFILE) {
		t.Errorf("got %v", err)
	}
}

func TestOddArchives(t *testing.T) {
	s := newStore(t)
	tree := must(unpack(t, s, tarOf(
		tar.Header{Name: "incremental/", Typeflag: 'D', Mode: 0o700, Size: 3, Format: tar.FormatGNU},
		tar.Header{Name: "old", ModTime: time.Unix(-1e8, 0), Format: tar.FormatPAX})))
	archive := t.TempDir() + "/a.zip"
	check(source.Export(t.Context(), tree, archive, nil))
	files := must(source.Unpack(t.Context(), s, archive, nil)).Files()
	if dir, old := must(files.Stat("incremental")), must(files.Stat("old")); dir.Mode != fs.ModeDir|0o700 || old.ModTime.Year() != 1980 {
		t.Errorf("%+v, %+v", dir, old)
	}
}

func TestExportLeavesDotDotToTheSystem(t *testing.T) {
	dir := makeDir(t, "real/sub/f", "")
	check(os.Symlink("real/sub", dir+"/link"))
	check(source.Export(t.Context(), must(source.Import(t.Context(), newStore(t), dir+"/link", nil)), dir+"/link/../new/out", nil))
	if _, err := os.Stat(dir + "/real/new/out/f"); err != nil {
		t.Error(err)
	}
}
