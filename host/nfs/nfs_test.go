package nfs

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	wire "github.com/willscott/go-nfs-client/nfs"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/nfstest"
	"github.com/cairn/cairn/vfs"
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

func errOf[T any](_ T, err error) error { return err }

func wantErr(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// newWorkspace has files that hold their own paths.
func newWorkspace(t *testing.T, paths ...string) *host.Workspace {
	h := must(host.OpenMemory(nil))
	t.Cleanup(func() { check(h.Close()) })
	w := must(h.Create(t.Context(), "w", "", nil))
	for _, path := range paths {
		check(w.WithParents(path, func() error { return w.WriteFile(path, []byte(path), 0o644) }))
	}
	return w
}

type mounted struct {
	*nfstest.Client
	files   *vfs.Files
	server  *server
	address string
	stop    func()
}

func mount(t *testing.T, w *host.Workspace, opts Options, adjust ...func(*server)) *mounted {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	m := &mounted{server: must(newServer(w, opts)), address: l.Addr().String()}
	for _, fn := range adjust {
		fn(m.server)
	}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- m.server.serve(ctx, l) }()
	m.Client = must(nfstest.Dial(m.address))
	m.files, m.stop = vfs.NewFiles(m.FS()), sync.OnceFunc(func() { m.RPC.Close(); stop(); check(<-served) })
	t.Cleanup(m.stop)
	return m
}

func (m *mounted) handle(path string) []byte {
	handle := m.Top
	for name := range strings.SplitSeq(path[1:], "/") {
		var err error
		handle, _, err = m.Find(handle, name)
		check(err)
	}
	return handle
}

// text returns what a handle reads as, or its error.
func (m *mounted) text(handle []byte) string {
	data, _, err := m.Read(handle, 0, 1000)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

func (m *mounted) write(handle []byte, offset uint64, text string, stable uint32) error {
	_, _, err := m.Write(handle, offset, []byte(text), stable)
	return err
}

func TestAttributes(t *testing.T) {
	w := newWorkspace(t, "/d/f")
	m := mount(t, w, Options{})
	f := m.handle("/d/f")
	set := func(attr wire.Sattr3, guard ...any) error {
		return m.Call(wire.NFSProc3SetAttr, append([]any{f, attr, guard != nil}, guard...), new(wire.WccData))
	}
	when := wire.NFS3Time{Seconds: 1e9, Nseconds: 7}
	check(set(wire.Sattr3{
		Mode: wire.SetMode{SetIt: true, Mode: 0o4750}, UID: wire.SetUID{SetIt: true}, Size: wire.SetSize{SetIt: true, Size: 2},
		Mtime: wire.SetTime{SetIt: wire.SetToClientTime, Time: when},
	}))
	check(m.files.Link("/d/f", "/g"))
	info, a := must(w.Stat("/g")), must(m.Attr(f))
	if info.Mode != os.ModeSetuid|0o750 || !info.ModTime.Equal(time.Unix(1e9, 7)) || a.FileMode != 0o4750 || a.Mtime != when ||
		a.Filesize != 2 || a.Nlink != 2 || a.Fileid != info.Inode || a.UID != nfstest.UID || a.GID != nfstest.UID {
		t.Errorf("%+v is shown as %+v", info, a)
	}
	check(set(wire.Sattr3{}, when))
	wantErr(t, "a guard", set(wire.Sattr3{}, wire.NFS3Time{}), nfstest.Status(10002))
	if check(w.Chtimes("/g", time.Unix(-5, 0), time.Unix(-5, 0))); must(m.Attr(f)).Mtime.Seconds != 0 {
		t.Error("a time before 1970 has wrapped round")
	}
	check(w.WriteFile("/plain", nil, 0o444))
	for _, c := range []struct {
		m    *mounted
		path string
		want uint32
	}{{m, "/g", 0x2d}, {m, "/plain", 0x0d}, {m, "/d", 0x1f}, {mount(t, w, Options{ReadOnly: true}), "/d", 0x03}} {
		var may uint32
		if check(c.m.Call(wire.NFSProc3Access, []any{c.m.handle(c.path), uint32(0x3f)}, new(wire.PostOpAttr), &may)); may != c.want {
			t.Errorf("access to %s is %#x, not %#x", c.path, may, c.want)
		}
	}
}

func TestCreate(t *testing.T) {
	w := newWorkspace(t, "/old", "/d/f")
	check(w.Symlink("/old", "/link"))
	m := mount(t, w, Options{})
	create := func(name string, how uint32, with any) ([]byte, error) {
		return m.Make(wire.NFSProc3Create, m.Top, name, how, with)
	}
	if first, again := must(create("lock", exclusive, uint64(1))), must(create("lock", exclusive, uint64(1))); string(first) != string(again) {
		t.Error("the same exclusive call made two files")
	}
	empty := wire.Sattr3{Size: wire.SetSize{SetIt: true}}
	wantErr(t, "another verifier", errOf(create("lock", exclusive, uint64(2))), syscall.EEXIST)
	wantErr(t, "exclusive", errOf(create("old", exclusive, uint64(0))), syscall.EEXIST)
	for _, name := range []string{"link", "d", ".", ".."} {
		wantErr(t, name, errOf(create(name, unchecked, empty)), syscall.EEXIST)
	}
	wantErr(t, "guarded", errOf(create("old", guarded, empty)), syscall.EEXIST)
	if got := m.text(must(create("old", unchecked, wire.Sattr3{}))); got != "/old" {
		t.Errorf("without a size, it left %q", got)
	}
	if got := m.text(must(create("old", unchecked, empty))); got != "" {
		t.Errorf("with a size, it left %q", got)
	}
}

func TestStatuses(t *testing.T) {
	w := newWorkspace(t, "/d/f", "/e/f")
	check(w.Symlink("/d", "/link"))
	check(w.Attach(vfs.Route{Path: "/mem", Source: "mem:1KiB"}))
	check(w.SetQuota(vfs.Quota{Bytes: 1000, Files: 100}))
	must(w.Snapshot("s", ""))
	m, old := mount(t, w, Options{}), mount(t, w, Options{Snapshot: "s"})
	f, link := m.handle("/d/f"), m.handle("/link")
	find := func(dir []byte, name string) error { _, _, err := m.Find(dir, name); return err }
	for _, c := range []struct {
		what      string
		got, want error
	}{
		{"rmdir", m.FS().Rmdir(m.FS().Root(), "d"), syscall.ENOTEMPTY},
		{"rmdir of a symlink", m.FS().Rmdir(m.FS().Root(), "link"), syscall.ENOTDIR},
		{"unlink of a directory", m.FS().Unlink(m.FS().Root(), "d"), syscall.EISDIR},
		{"unlink of nothing", m.FS().Unlink(m.FS().Root(), "none"), syscall.ENOENT},
		{"unlink of ..", m.FS().Unlink(m.FS().Root(), ".."), syscall.EINVAL},
		{"rename over a full directory", m.files.Rename("/d", "/e"), syscall.ENOTEMPTY},
		{"rename into a route", m.files.Rename("/d/f", "/mem/f"), syscall.EXDEV},
		{"a slash", find(m.Top, "d/f"), syscall.EACCES},
		{"a slash to make", m.FS().Mkdir(m.FS().Root(), "d/../x", 0o755), syscall.EACCES},
		{"no name", find(m.Top, ""), syscall.EACCES},
		{"a long name", find(m.Top, strings.Repeat("x", 256)), syscall.ENAMETOOLONG},
		{"lookup through a symlink", find(link, "f"), syscall.ENOTDIR},
		{"mount through a symlink", errOf(m.Mount("/link")), syscall.ENOTDIR},
		{"mount of ..", errOf(m.Mount("/..")), syscall.EINVAL},
		{"write to a symlink", m.write(link, 0, "x", unstable), syscall.EINVAL},
		{"write to a directory", m.write(m.Top, 0, "x", unstable), syscall.EISDIR},
		{"quota", m.write(f, 1000, "x", unstable), syscall.EDQUOT},
		{"a huge offset", m.write(f, 1<<63, "x", unstable), syscall.EFBIG},
		{"a count without data", m.Call(wire.NFSProc3Write, []any{f, uint64(0), uint32(1 << 31), uint32(0), "x"}), syscall.EINVAL},
		{"mknod", m.Call(11, []any{m.Top, "fifo", uint32(7), wire.Sattr3{}}), syscall.ENOTSUP},
		{"a short handle", errOf(m.Attr(f[:8])), nfstest.Status(10001)},
		{"another export's handle", errOf(old.Attr(f)), syscall.ESTALE},
		{"write to a snapshot", old.write(old.handle("/d/f"), 0, "x", fileSync), syscall.EROFS},
		{"mkdir in a snapshot", old.files.Mkdir("/x", 0o755), syscall.EROFS},
	} {
		wantErr(t, c.what, c.got, c.want)
	}
	if string(m.handle("/d/../../..")) != string(m.Top) || string(must(m.Mount("/d/"))) != string(m.handle("/e/../d/.")) {
		t.Error(`".." or a mount leads elsewhere`)
	}
	if data, eof, err := m.Read(f, 1<<63, 1<<31); len(data) != 0 || !eof || err != nil {
		t.Errorf("far past the end: %q, %v, %v", data, eof, err)
	}
	var room [6]uint64
	check(m.Call(nfstest.ProcFSStat, []any{m.Top}, new(wire.PostOpAttr), &room, new(uint32)))
	if used := must(w.QuotaUsed()); room != [6]uint64{1000, uint64(1000 - used.Bytes), uint64(1000 - used.Bytes), 100, 95, 95} {
		t.Errorf("FSSTAT says %v with %v used", room, used)
	}
	check(m.Call(nfstest.ProcPathConf, []any{m.Top}, new(wire.PostOpAttr), new([6]uint32)))
	check(m.Call(wire.NFSProc3FSInfo, []any{m.Top}, new(wire.FSInfo)))
}

func TestANewPolicyBindsHandlesThatAreHeld(t *testing.T) {
	w := newWorkspace(t, "/d/f")
	m := mount(t, w, Options{})
	f := m.handle("/d/f")
	check(m.write(f, 0, "x", unstable))
	m.text(f)
	check(w.SetPolicy("rules: [{deny: read, paths: /d}]"))
	_, _, err := m.Read(f, 1, 1)
	wantErr(t, "read", err, syscall.EACCES)
	wantErr(t, "write", m.write(f, 0, "y", unstable), syscall.EACCES)
}

func TestServeEndsWithItsWorkspace(t *testing.T) {
	h := must(host.OpenMemory(nil))
	defer h.Close()
	w, l := must(h.Create(t.Context(), "w", "", nil)), must(net.Listen("tcp", "127.0.0.1:0"))
	served := make(chan error)
	go func() { served <- Serve(t.Context(), w, l, nil) }()
	must(nfstest.Dial(l.Addr().String())).RPC.Close()
	check(h.Drop("w", &host.DropOptions{Force: true}))
	wantErr(t, "Serve", <-served, syscall.ESTALE)
}
