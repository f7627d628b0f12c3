package vfs_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/search"
	"github.com/cairn/cairn/vfs/source"
)

var someTime = time.Unix(1e9, 0)

type (
	immobile interface {
		connector.Connector
		connector.Stater
		connector.Writer
		connector.Remover
		connector.DirMaker
		connector.Linker
		io.Closer
	}
	able interface {
		immobile
		connector.Mover
	}
)

// A spy notes what a real connector is asked, and can refuse it.
type spy struct {
	able
	*requests
}

type requests struct {
	mu     sync.Mutex
	asked  []string
	refuse func(request string) error
}

func (r *requests) note(words ...string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.asked = append(r.asked, strings.Join(words, " ")); r.refuse != nil {
		return r.refuse(strings.Join(words, " "))
	}
	return nil
}

func (r *requests) want(t *testing.T, want ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Sort(r.asked); !slices.Equal(r.asked, want) {
		t.Errorf("the source was asked %q, want %q", r.asked, want)
	}
	r.asked = nil
}

func (s spy) Read(ctx context.Context, path, version string, p []byte, offset int64) error {
	if err := s.note("read", path, fmt.Sprint(offset>>20)); err != nil {
		return err
	}
	return s.able.Read(ctx, path, version, p, offset)
}

func (s spy) Write(ctx context.Context, path, version string, perm fs.FileMode, data *io.SectionReader) (connector.Entry, error) {
	if err := s.note("write", path); err != nil {
		return connector.Entry{}, err
	}
	return s.able.Write(ctx, path, version, perm, data)
}

func (s spy) Move(ctx context.Context, from, fromVersion, to, toVersion string) error {
	if err := s.note("move", from, to); err != nil {
		return err
	}
	return s.able.Move(ctx, from, fromVersion, to, toVersion)
}

func (s spy) Remove(ctx context.Context, path, version string) error {
	if err := s.note("remove", path); err != nil {
		return err
	}
	return s.able.Remove(ctx, path, version)
}

// connected has host directories under other schemes.
func connected(t *testing.T) *fixture {
	f := newFixture(t)
	driver := func(wrap func(able) connector.Connector) connector.Driver {
		return connector.Driver{Open: func(_ context.Context, source string, credentials []byte) (connector.Connector, error) {
			if len(credentials) > 0 && string(credentials) != "sesame" {
				return nil, fs.ErrPermission
			}
			_, dir, _ := strings.Cut(source, ":")
			c, err := vfs.DirConnector(must(filepath.EvalSymlinks(dir)))
			return wrap(c.(able)), err
		}}
	}
	f.all.Options().Connectors = map[string]connector.Driver{
		"test":   driver(func(c able) connector.Connector { return spy{c, &f.requests} }),
		"nomove": driver(func(c able) connector.Connector { return struct{ immobile }{c} }),
		"plain":  driver(func(c able) connector.Connector { return struct{ connector.Connector }{c} }),
	}
	t.Cleanup(func() { check(f.all.Close()) })
	return f
}

// layered has a source at /src, and the truth of it at /truth.
func layered(t *testing.T, route vfs.Route, files ...string) *fixture {
	f, dir := connected(t), t.TempDir()
	check(f.Attach(vfs.Route{Path: "/truth", Source: "dir:" + dir, Write: true}))
	for i := 0; i < len(files); i += 2 {
		f.put("/truth/"+files[i], files[i+1])
	}
	route.Path, route.Source = "/src", "test:"+dir
	check(f.Attach(route))
	return f
}

var privately = vfs.Route{Private: true}

func (f *fixture) wantDiff(want ...string) {
	f.t.Helper()
	if got := f.unapplied("/"); !slices.Equal(got, want) {
		f.t.Errorf("the diff is %q, want %q", got, want)
	}
}

func (f *fixture) apply(opts source.ApplyOptions) error {
	return second(source.Apply(f.t.Context(), f.Workspace, "", &opts))
}

func wantConflicts(t *testing.T, err error, paths ...string) {
	t.Helper()
	var got []string
	if e, ok := errors.AsType[*vfs.ConflictError](err); ok {
		for _, c := range e.Conflicts {
			got = append(got, c.Path)
		}
	}
	if !slices.Equal(got, paths) {
		t.Errorf("got %v, want conflicts at %q", err, paths)
	}
}

func TestOnlyWhatIsReadIsFetchedAndOnlyOnce(t *testing.T) {
	big := noise(3<<20 + 5)
	f := layered(t, vfs.Route{}, "big", string(big), "d/small", "small")
	must(f.ReadDir("/src/d"))
	file, part := must(f.Open("/src/big")), make([]byte, 100)
	f.requests.want(t)
	if must(file.ReadAt(part, 2<<20-50)); !bytes.Equal(part, big[2<<20-50:][:100]) {
		t.Error("the wrong bytes")
	}
	f.requests.want(t, "read big 1", "read big 2")
	f.reopen()
	must(f.all.Collect(t.Context()))
	f.want("/src/big", string(big))
	f.requests.want(t, "read big 0", "read big 3")
	wantErr(t, f.WriteFile("/src/new", nil, 0o644), syscall.EROFS)

	file = must(f.Open("/src/d/small"))
	f.put("/truth/d/small", "changed")
	wantErr(t, second(file.Read(part)), syscall.ESTALE)
	f.want("/src/d/small", "changed")

	check(f.Detach("/src"))
	if freed := must(f.all.Collect(t.Context())); freed.UniqueBytes < 3<<20 {
		t.Errorf("with no route left, %+v was freed", freed)
	}
}

func TestTheCacheHasALimit(t *testing.T) {
	big := string(noise(6 << 20))
	f := layered(t, vfs.Route{}, "big", big)
	f.all.Options().ConnectorCache = 5 << 20
	f.want("/src/big", big)
	f.requests.asked = nil
	file := must(f.Open("/src/big"))
	must(file.ReadAt(make([]byte, 1), 5<<20))
	must(file.ReadAt(make([]byte, 1), 0))
	f.requests.want(t, "read big 0")
}

func TestAMoveIsSentAsAMove(t *testing.T) {
	f := layered(t, privately, "d/a", "a\n", "d/b", "b\nb\nb\n", "gone", "x", "touched", "t")
	check(errors.Join(f.Rename("/src/d", "/src/e"), f.Remove("/src/gone"), f.Chtimes("/src/touched", someTime, someTime)))
	f.requests.want(t)
	f.put("/src/e/b", "b\nb\nb\nmore\n")
	f.wantDiff("R /src/d/a /src/e/a", "R /src/d/b /src/e/b", "D /src/gone")
	check(f.apply(source.ApplyOptions{DryRun: true}))
	f.requests.want(t, "read d/b 0")
	check(f.apply(source.ApplyOptions{}))
	f.requests.want(t, "move d/a e/a", "move d/b e/b", "remove d", "remove gone", "write e/b")
	f.want("/truth/e/a", "a\n", "/truth/e/b", "b\nb\nb\nmore\n", "/truth/gone", "-")
	if used := must(f.QuotaUsed()); used.Bytes != 0 || must(f.Modified()) {
		t.Errorf("the layer still holds %+v", used)
	}
}

func TestWhatChangedAtTheSourceIsAConflict(t *testing.T) {
	f := layered(t, privately, "edit", "1\n2\n3\n4\n5\n", "gone", "x", "move", "m", "read", "old", "d/f", "f", "same", "s")
	f.want("/src/read", "old")
	f.put("/truth/read", "theirs") // and the workspace does not look again
	f.put("/src/edit", "one\n2\n3\n4\n5\n", "/src/new", "ours", "/src/read", "ours", "/src/same", "alike", "/src/fine", "fine")
	check(errors.Join(f.Remove("/src/gone"), f.Rename("/src/move", "/src/moved"), f.RemoveAll("/src/d")))
	f.put("/truth/edit", "1\n2\n3\n4\nfive\n", "/truth/gone", "y", "/truth/move", "mm", "/truth/new", "theirs", "/truth/d/g", "g", "/truth/same", "alike")
	wantConflicts(t, f.apply(source.ApplyOptions{}), "/src/d", "/src/edit", "/src/gone", "/src/move", "/src/new", "/src/read")
	f.want("/truth/fine", "-")
	wantConflicts(t, second(source.Refresh(t.Context(), f.Workspace, vfs.Report, nil)), "/src/gone", "/src/new", "/src/read")
	must(source.Refresh(t.Context(), f.Workspace, vfs.Ours, nil))
	check(f.apply(source.ApplyOptions{}))
	f.want("/truth/edit", "one\n2\n3\n4\nfive\n", "/truth/gone", "-", "/truth/moved", "mm", "/truth/new", "ours", "/truth/d/g", "g", "/truth/d/f", "-")

	f.put("/src/edit", "ours", "/truth/edit", "theirs")
	check(f.apply(source.ApplyOptions{Force: true}))
	f.want("/truth/edit", "ours")
}

func TestAnApplyThatFailsAtAnyStepCanBeFinished(t *testing.T) {
	for step, failed := 0, true; failed; step++ {
		f := layered(t, privately, "a", "a", "b", "bb", "c", "ccc", "d/f", "f", "file", "file")
		check(errors.Join(f.Rename("/src/a", "/src/t"), f.Rename("/src/b", "/src/a"), f.Rename("/src/t", "/src/b"), f.Rename("/src/c", "/src/moved"),
			f.RemoveAll("/src/d"), f.Remove("/src/file")))
		f.put("/src/d", "now a file", "/src/file/in", "now a directory", "/src/c", "again")
		want, left := listed(f.Files, "src"), step
		check(f.Sync())
		f.requests.refuse = func(string) error {
			if left--; left < 0 {
				return syscall.ENOSPC
			}
			return nil
		}
		failed = f.apply(source.ApplyOptions{}) != nil
		f.requests.refuse = nil
		f.crash()
		if seen := listed(f.Files, "src"); !slices.Equal(seen, want) {
			t.Fatalf("stopped at step %d, the route has %q, want %q", step, seen, want)
		}
		if check(f.apply(source.ApplyOptions{})); !slices.Equal(listed(f.Files, "truth"), want) {
			t.Fatalf("stopped at step %d, the source has %q, want %q", step, listed(f.Files, "truth"), want)
		}
	}
}

func TestWhatIsWrittenDuringAnApplyStays(t *testing.T) {
	f := layered(t, privately, "a", "a", "m", "m")
	f.put("/src/a", "sent", "/src/brief", "sent")
	check(f.Rename("/src/m", "/src/n"))
	f.requests.refuse = func(request string) error {
		if request == "write a" {
			f.put("/src/a", "later")
			check(errors.Join(f.Remove("/src/brief"), f.Rename("/src/n", "/src/o")))
		}
		return nil
	}
	check(f.apply(source.ApplyOptions{}))
	f.requests.refuse = nil
	f.want("/truth/a", "sent", "/truth/brief", "sent", "/truth/n", "m", "/src/a", "later", "/src/brief", "-", "/src/n", "-", "/src/o", "m")
	check(f.apply(source.ApplyOptions{}))
	f.want("/truth/a", "later", "/truth/brief", "-", "/truth/n", "-", "/truth/o", "m")
}

func TestPrivateChangesHaveAHistory(t *testing.T) {
	f := layered(t, privately, "a", "a", "d/b", "b", "other", "then")
	watcher := must(f.Watch())
	defer watcher.Close()
	check(f.Update("edit", func(files *vfs.Files) error {
		return errors.Join(files.WriteFile("/src/a", []byte("mine"), 0o644), files.RemoveAll("/src/d"))
	}))
	if events := must(watcher.Next(t.Context())); fmt.Sprint(events) != "[{/src/a 77 false} {/src/d 68 true} {/src/d/b 68 false}]" {
		t.Errorf("the watcher saw %v", events)
	}
	if log := must(f.Log(t.Context(), "/src/d/b")); len(log) != 1 || !slices.Equal(log[0].Checkpoint.Paths, []string{"/src/a", "/src/d"}) {
		t.Errorf("the log has %+v", log)
	}
	snap := must(f.Snapshot("s", ""))
	if got := listed(snap.Tree.Files(), "."); !slices.Equal(got, []string{"rc d ", "rc/a - mine"}) || len(must(f.ReadDir("/"))) != 2 {
		t.Errorf("the snapshot has %q, and the workspace %v", got, must(f.ReadDir("/")))
	}
	wantErr(t, f.Detach("/src"), syscall.EBUSY)

	fork := must(f.Fork("s", "fork", nil))
	f.put("/truth/other", "now")
	check(errors.Join(fork.WriteFile("/src/new", []byte("new"), 0o644), fork.Remove("/src/other"), second(f.Merge(t.Context(), fork, "", vfs.Report))))
	f.wantDiff("M /src/a", "D /src/d/b", "A /src/new", "D /src/other")
	check(errors.Join(fork.WriteFile("/src/a", []byte("theirs"), 0o644), f.Remove("/src/a")))
	wantConflicts(t, second(f.Merge(t.Context(), fork, "", vfs.Report)), "/src/a")

	check(f.RestorePath("base", "/src/d/b"))
	f.want("/src/d/b", "b", "/src/a", "-")
	check(f.Restore("s"))
	f.want("/src/a", "mine", "/src/d/b", "-", "/src/new", "-", "/src/other", "now")
	check(errors.Join(f.RestorePath("base", "/src"), f.Detach("/src"), f.Restore("s")))
	if _, held, err := source.Unapplied(t.Context(), f.Workspace, "", nil); err != nil || len(held) != 1 || held[0].Path != "/src" {
		t.Errorf("changes to a source that is not attached gave %v, %v", held, err)
	}
}

func TestUndoLeavesOthersPrivateChanges(t *testing.T) {
	f := layered(t, privately, "d/a", "a", "d/b", "b", "d/c", "c")
	check(f.Record("job", func(files *vfs.Files) error {
		check(files.WriteFile("/src/d/a", []byte("job"), 0o644))
		return f.Remove("/src/d/b")
	}))
	_, _, err := f.Undo(t.Context(), "", vfs.Report)
	check(err)
	f.want("/src/d/a", "a", "/src/d/b", "-", "/src/d/c", "c")
}

func TestHooksAreHeldBackAndQuotasHold(t *testing.T) {
	f := layered(t, privately, ".git/config", "safe", "hook", "run me")
	f.put("/src/.git/config", "unsafe", "/src/fine", "fine")
	check(errors.Join(f.Rename("/src/hook", "/src/.git/hook"), f.apply(source.ApplyOptions{})))
	f.want("/truth/.git/config", "safe", "/truth/hook", "run me", "/truth/.git/hook", "-", "/truth/fine", "fine")
	check(f.apply(source.ApplyOptions{IncludeGit: true}))
	f.want("/truth/.git/config", "unsafe", "/truth/hook", "-")
	check(f.SetQuota(vfs.Quota{Bytes: 1000}))
	wantErr(t, f.WriteFile("/src/fine", noise(2000), 0o644), vfs.ErrQuota)
	f.want("/src/fine", "fine")
}

func TestHandlesOfAPrivateRouteFollowTheirFiles(t *testing.T) {
	f := layered(t, privately, "d/f", "old")
	dir, reader, frozen := must(f.Open("/src/d")), must(f.Open("/src/d/f")), must(f.OpenFile("/src/d/f", vfs.OpenFrozen, 0))
	writer := must(f.OpenFile("/src/d/f", os.O_RDWR, 0))
	check(errors.Join(f.Rename("/src/d", "/src/e"), second(writer.WriteAt([]byte("er"), 3)), f.In(dir).WriteFile("g", []byte("g"), 0o644)))
	if got := string(must(io.ReadAll(reader))) + " " + string(must(io.ReadAll(frozen))) + " " + reader.Handle().Path(); got != "older old /src/e/f" {
		t.Error(got)
	}
	check(errors.Join(f.apply(source.ApplyOptions{}), second(writer.WriteAt([]byte("st"), 4)), writer.Close(), f.apply(source.ApplyOptions{})))
	f.want("/truth/e/f", "oldest", "/truth/e/g", "g")
}

func TestAWriteThroughIsSentWholeOrRefused(t *testing.T) {
	f := layered(t, vfs.Route{Write: true}, "f", "old")
	file := must(f.Create("/src/f"))
	must(file.Write([]byte("new")))
	f.want("/src/f", "new", "/truth/f", "old")
	check(errors.Join(file.Sync(), f.Rename("/src/f", "/src/g"), second(file.Write([]byte("er"))), file.Close()))
	f.want("/truth/g", "newer", "/truth/f", "-")

	file = must(f.Create("/src/g"))
	f.put("/truth/g", "theirs")
	wantErr(t, file.Close(), connector.ErrChanged)
	wantErr(t, f.Sync(), connector.ErrChanged)
	check(f.Sync())
	f.want("/src/g", "theirs")
	wantErr(t, must(f.Fork("", "fork", nil)).WriteFile("/src/g", nil, 0o644), syscall.EROFS)
}

// lone is one file that differs each time.
type lone struct{ opens *int }

func (lone) List(context.Context, string) iter.Seq2[connector.Entry, error] { panic("it is a file") }

func (l lone) Stat(context.Context, string) (connector.Entry, error) {
	*l.opens++
	return connector.Entry{Size: int64(*l.opens), Version: fmt.Sprint(*l.opens)}, nil
}

func (lone) Read(_ context.Context, _, version string, p []byte, _ int64) error {
	copy(p, strings.Repeat(version, len(p)))
	return nil
}

func TestASourceThatIsOneFileIsFreshAtEachOpen(t *testing.T) {
	f, opens := connected(t), 0
	f.all.Options().Connectors["lone"] = connector.Driver{File: true, Open: func(context.Context, string, []byte) (connector.Connector, error) { return lone{&opens}, nil }}
	check(f.Attach(vfs.Route{Path: "/d/file", Source: "lone:x"}))
	if infos := must(f.ReadDir("/d")); len(infos) != 1 || !infos[0].Mode.IsRegular() || opens > 0 {
		t.Errorf("listed %v, with %d requests", infos, opens)
	}
	f.want("/d/file", "1", "/d/file", "22")
	check(f.Copy("/d/file", "/copy"))
	f.want("/copy", "333")
	wantErr(t, f.WriteFile("/d/file", nil, 0o644), syscall.EROFS)
	wantErr(t, second(f.Stat("/d/file/x")), syscall.ENOTDIR)
	wantErr(t, f.Attach(vfs.Route{Path: "/d/file/x", Source: "mem:"}), syscall.ENOTDIR)
	wantErr(t, f.Attach(vfs.Route{Path: "/p", Source: "lone:x", Private: true}), fs.ErrInvalid)
}

func TestWhatAConnectorCannotDoIsRefusedFirst(t *testing.T) {
	f, dir := connected(t), t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "f"), []byte("f"), 0o644))
	wantErr(t, f.Attach(vfs.Route{Path: "/p", Source: "plain:" + dir, Write: true}), syscall.EPERM)
	wantErr(t, f.Attach(vfs.Route{Path: "/p", Source: "other:" + dir}), fs.ErrInvalid)
	wantErr(t, f.Attach(vfs.Route{Path: "/p", Source: "mem:", Private: true}), fs.ErrInvalid)
	check(f.Attach(vfs.Route{Path: "/p", Source: "plain:" + dir, Private: true}))
	f.want("/p/f", "f", "/p/g", "-")
	f.put("/p/f", "mine")
	wantErr(t, f.apply(source.ApplyOptions{DryRun: true}), syscall.EPERM)
}

func TestCredentialsStayInTheirFile(t *testing.T) {
	f, dir, vault := connected(t), t.TempDir(), t.TempDir()
	file := filepath.Join(vault, "key")
	route := vfs.Route{Path: "/src", Source: "test:" + dir, Credentials: file}
	check(errors.Join(os.WriteFile(filepath.Join(dir, "f"), []byte("f"), 0o644), os.WriteFile(file, []byte("wrong"), 0o600)))
	wantErr(t, f.Attach(route), fs.ErrPermission)
	check(errors.Join(os.WriteFile(file, []byte("sesame"), 0o600), f.Attach(route)))
	wantErr(t, f.Attach(vfs.Route{Path: "/vault", Source: "dir:" + vault}), fs.ErrPermission)
	f.want("/src/f", "f")
	check(os.Remove(file))
	if _, err := f.Open("/src/f"); !errors.Is(err, syscall.EACCES) || strings.Contains(err.Error(), vault) {
		t.Errorf("without the file, got %v", err)
	}
}

func TestASearchGoesOnPastASourceThatIsDown(t *testing.T) {
	f, opens := connected(t), 0
	f.all.Options().Connectors["lone"] = connector.Driver{File: true, Open: func(_ context.Context, source string, _ []byte) (connector.Connector, error) {
		if source == "lone:down" {
			return down{}, nil
		}
		return lone{&opens}, nil
	}}
	check(errors.Join(f.Attach(vfs.Route{Path: "/a", Source: "lone:down"}), f.Attach(vfs.Route{Path: "/b", Source: "lone:up"})))
	var seen, missed []string
	for line, err := range search.Grep(t.Context(), f.Files, search.GrepQuery{Pattern: "1", Unavailable: func(at string, _ error) { missed = append(missed, at) }}) {
		check(err)
		seen = append(seen, line.Path)
	}
	if fmt.Sprint(seen, missed) != "[/b] [/a]" {
		t.Errorf("found %q, and missed %q", seen, missed)
	}
}

type down struct{ lone }

func (down) Stat(context.Context, string) (connector.Entry, error) {
	return connector.Entry{}, io.ErrUnexpectedEOF
}

// vast is a directory of many files, which counts how often it is listed.
type vast struct {
	connector.Connector
	listings *int
}

func (vast) Stat(context.Context, string) (connector.Entry, error) {
	return connector.Entry{Mode: fs.ModeDir}, nil
}

func (v vast) List(context.Context, string) iter.Seq2[connector.Entry, error] {
	return func(yield func(connector.Entry, error) bool) {
		*v.listings++
		for i := range 10_000 {
			if !yield(connector.Entry{Name: fmt.Sprint(i), Version: "1"}, nil) {
				return
			}
		}
	}
}

func TestOpenDirectoriesKeepOnlySoManyEntries(t *testing.T) {
	f, listings := connected(t), 0
	f.all.Options().Connectors["vast"] = connector.Driver{Open: func(context.Context, string, []byte) (connector.Connector, error) { return vast{nil, &listings}, nil }}
	check(f.Attach(vfs.Route{Path: "/src", Source: "vast:x"}))
	begin := func() *vfs.File {
		dir := must(f.Open("/src/d"))
		must(dir.Handle().ReadDir("", 1))
		return dir
	}
	asksAgain := func(dir *vfs.File) bool {
		must(source.Refresh(t.Context(), f.Workspace, vfs.Report, nil))
		before := listings
		return must(dir.Handle().ReadDir("0", 1))[0].Name == "1" && listings > before
	}
	var dirs []*vfs.File
	for range 201 {
		dirs = append(dirs, begin())
	}
	if first, last := asksAgain(dirs[0]), asksAgain(dirs[200]); first || !last {
		t.Errorf("the first asked again: %v; the last: %v", first, last)
	}
	if check(dirs[0].Close()); asksAgain(begin()) {
		t.Error("closing one made no room")
	}
}

func TestAFileThatCannotFitIsNotFetchedToBeChanged(t *testing.T) {
	f := layered(t, privately, "big", string(noise(5000)))
	check(f.SetQuota(vfs.Quota{Bytes: 1000}))
	wantErr(t, f.Truncate("/src/big", 4999), vfs.ErrQuota)
	f.requests.want(t)
}
