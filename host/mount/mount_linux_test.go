package mount

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func failure[T any](_ T, err error) error { return err }

// A fixture has workspace "w", with the file /d/f, mounted at dir.
type fixture struct {
	*testing.T
	h   *host.Host
	w   *host.Workspace
	m   *Mount
	dir string
}

func unavailable(t *testing.T, err error) {
	if os.Getenv("CI") != "" {
		t.Fatal(err)
	}
	t.Skip(err)
}

func setUp(t *testing.T) *fixture {
	f := &fixture{T: t, h: must(host.OpenMemory(&host.Options{Connectors: drivers}))}
	t.Cleanup(func() { check(f.h.Close()) })
	f.w = must(f.h.Create(t.Context(), "w", "", nil))
	f.put("/d/f", "old")
	var err error
	if f.m, err = New(t.Context(), f.h, "w", t.TempDir(), nil); err != nil {
		unavailable(t, err)
	}
	t.Cleanup(func() { check(f.m.Close()) })
	f.dir = f.m.Dir()
	return f
}

func (f *fixture) mount(ref string, opts *Options) *Mount {
	m := must(New(f.Context(), f.h, ref, f.TempDir(), opts))
	f.Cleanup(func() { check(m.Close()) })
	return m
}

func (f *fixture) put(path, text string) { check(f.w.Put(f.Context(), path, strings.NewReader(text))) }

func (f *fixture) has(path, want string) {
	f.Helper()
	if got, err := os.ReadFile(f.dir + path); err != nil || string(got) != want {
		f.Errorf("%s has %q, %v; want %q", path, got, err, want)
	}
}

func (f *fixture) fails(err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Errorf("got %v, want %v", err, want)
	}
}

func (f *fixture) open(path string, flag int) *os.File {
	file := must(os.OpenFile(f.dir+path, flag, 0o644))
	f.Cleanup(func() { _ = file.Close() })
	return file
}

func contents(file *os.File) string {
	buf := make([]byte, 100)
	n, _ := file.ReadAt(buf, 0)
	return string(buf[:n])
}

// mapped is a shared mapping. It is touched only by system calls, since a goroutine that waits in a page fault
// can hold up the garbage collector, and with it the mount.
type mapped []byte

func (f *fixture) mmap(file *os.File, size int) mapped {
	m := must(unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED))
	f.Cleanup(func() { check(unix.Munmap(m)) })
	return m
}

func pipeCopy(to, from []byte) {
	var fds [2]int
	check(unix.Pipe2(fds[:], unix.O_CLOEXEC))
	must(unix.Write(fds[1], from))
	must(unix.Read(fds[0], to))
	check(errors.Join(unix.Close(fds[0]), unix.Close(fds[1])))
}

func (m mapped) String() string {
	text := make([]byte, len(m))
	pipeCopy(text, m)
	return string(text)
}

func TestClosingABusyMountKeepsWhatWasWritten(t *testing.T) {
	f := setUp(t)
	file := f.open("/d/f", os.O_RDWR)
	pipeCopy(f.mmap(file, 3), []byte("new"))
	check(f.m.Close())
	if got := must(f.w.ReadFile("/d/f")); string(got) != "new" || topMount(f.dir).id != "" {
		t.Errorf("it has %q, and left %v", got, topMount(f.dir))
	}
	f.fails(failure(file.WriteString("late")), syscall.ESTALE)
	must(f.w.Snapshot("", "")) // nothing waits for it
}

func TestAMountEnds(t *testing.T) {
	f := setUp(t)
	other := f.mount("w", nil)
	check(detach(other.Dir(), false))
	next := must(New(t.Context(), f.h, "w", other.Dir(), nil))
	if <-other.Done(); other.Err() != nil || other.Close() != nil || topMount(next.Dir()).id == "" {
		t.Errorf("after an unmount from outside: %v, and %v in its place", other.Err(), topMount(next.Dir()))
	}
	check(next.Close())

	f.has("/d/f", "old")
	check(f.h.Drop("w", &host.DropOptions{Force: true}))
	f.fails(failure(os.Stat(f.dir+"/d/f")), syscall.ESTALE)
	if <-f.m.Done(); !strings.Contains(fmt.Sprint(f.m.Err()), "dropped") {
		t.Error(f.m.Err())
	}
}

func TestMountPoints(t *testing.T) {
	f, top := setUp(t), t.TempDir()
	h := must(host.Open(top+"/store", nil))
	defer h.Close()
	for _, dir := range []string{"source", "attached", "full/x"} {
		check(os.MkdirAll(filepath.Join(top, dir), 0o755))
	}
	check(errors.Join(os.WriteFile(top+"/file", nil, 0o644), os.Symlink("loop/x", top+"/loop"), os.Symlink("a, b\\\n/c", top+"/link")))
	check(must(h.Create(t.Context(), "w", top+"/source", nil)).Attach(vfs.Route{Path: "/r", Source: "dir:" + top + "/attached"}))
	for dir, want := range map[string]error{
		"": fs.ErrInvalid, f.dir: syscall.EBUSY, top + "/full": syscall.ENOTEMPTY, top + "/file": syscall.ENOTDIR, top + "/loop": syscall.ELOOP,
		top + "/store/m": fs.ErrInvalid, top + "/source/m/n": fs.ErrInvalid, top + "/attached/m": fs.ErrInvalid,
	} {
		f.fails(failure(New(t.Context(), h, "w", dir, nil)), want)
	}
	if left := must(os.ReadDir(top + "/source")); len(left) > 0 {
		t.Error("a refusal left", left)
	}
	f.fails(failure(New(t.Context(), h, "w@none", top+"/m", nil)), fs.ErrNotExist)

	m := must(New(t.Context(), h, "w", top+"/link", nil))
	must(os.Stat(top + "/link/r"))
	check(m.Close())
	f.fails(failure(os.Stat(top+"/link")), fs.ErrNotExist)
}

func TestMountingWithoutPrivileges(t *testing.T) {
	f := setUp(t)
	defer func(d string, h []string) { device, helpers, privileged = d, h, true }(device, helpers)
	privileged = false
	m, err := New(t.Context(), f.h, "w@base", t.TempDir(), nil)
	if errors.Is(err, errors.ErrUnsupported) {
		unavailable(t, err)
	}
	check(err)
	busy := must(os.Open(m.Dir()))
	defer busy.Close()
	f.fails(os.Mkdir(m.Dir()+"/x", 0o755), syscall.EROFS)
	if row := topMount(m.Dir()); row.source != "w@base" || row.fsType != fsType || m.Close() != nil || topMount(m.Dir()).id != "" {
		t.Errorf("it was %v, and left %v", row, topMount(m.Dir()))
	}
	for _, takeAway := range []func(){func() { helpers = nil }, func() { device = "/dev/no-fuse" }} {
		takeAway()
		if _, err := New(t.Context(), f.h, "w", t.TempDir(), nil); !strings.Contains(fmt.Sprint(err), "apt install fuse3") {
			t.Error(err)
		}
	}
}

func TestReadOnlyMounts(t *testing.T) {
	f := setUp(t)
	must(f.w.Snapshot("s", ""))
	snapshot, live := f.mount("w@s", nil), f.mount("w", &Options{ReadOnly: true})
	for _, text := range []string{"old", "new"} {
		f.put("/d/f", text)
		for m, want := range map[*Mount]string{snapshot: "old", live: text} {
			f.dir = m.Dir()
			f.has("/d/f", want)
			f.fails(os.Remove(f.dir+"/d/f"), syscall.EROFS)
		}
	}
	check(f.w.SetPolicy("rules: [{deny: read, paths: f}]"))
	f.fails(failure(os.Stat(snapshot.Dir()+"/d/f")), fs.ErrPermission)
}

func TestTheQuotaHoldsAndShows(t *testing.T) {
	f := setUp(t)
	check(f.w.SetQuota(vfs.Quota{Bytes: 1 << 20, Files: 4}))
	check(os.WriteFile(f.dir+"/half", make([]byte, 1<<19-3), 0o644))
	var stat unix.Statfs_t
	check(unix.Statfs(f.dir, &stat))
	if got := fmt.Sprint(stat.Blocks, stat.Bavail, stat.Files, stat.Ffree); got != "256 128 4 1" {
		t.Error(got)
	}
	f.fails(os.WriteFile(f.dir+"/more", make([]byte, 1<<20), 0o644), syscall.ENOSPC)
	f.fails(os.Mkdir(f.dir+"/fifth", 0o755), syscall.ENOSPC)
	if want := int64(unix.ST_NOSUID | unix.ST_NODEV); int64(stat.Flags)&want != want { //nolint:unconvert // it is not on every processor
		t.Errorf("its flags are %x", stat.Flags)
	}
}

func TestOpenFilesHaveALimit(t *testing.T) {
	defer func(n int) { maxOpen = n }(maxOpen)
	maxOpen = 2
	f := setUp(t)
	f.open("/d/f", os.O_RDONLY)
	f.open("/d", os.O_RDONLY)
	for path, flag := range map[string]int{"/d": os.O_RDONLY, "/d/f": os.O_WRONLY | os.O_TRUNC, "/new": os.O_WRONLY | os.O_CREATE} {
		f.fails(failure(os.OpenFile(f.dir+path, flag, 0o644)), syscall.ENFILE)
	}
	f.fails(failure(f.w.Stat("/new")), fs.ErrNotExist)
	if text := must(f.w.ReadFile("/d/f")); string(text) != "old" {
		t.Errorf("the file holds %q", text)
	}
}
