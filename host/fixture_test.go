package host_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/source"
	"github.com/cairn/cairn/wasi"
)

var newFixture = flag.String("new-fixture", "", "write testdata/stores/`NAME`.tar.gz and .txt; never replace a released one")

const (
	century     = 100 * 365 * 24 * time.Hour
	fixturePlan = `{"idempotency_key": "k", "ops": [{"op": "write", "path": "planned", "content": "once"}]}`
	emptyModule = "\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x07\x0a\x01\x06_start\x00\x00\x0a\x04\x01\x02\x00\x0b"
)

func openFixture(dir string, codec store.Codec, source *shelf) *host.Host {
	return must(host.Open(dir+"/store", &host.Options{
		Store: store.Options{Codec: codec}, Checkpoints: vfs.Retention{Age: century},
		Buckets: fixtureBuckets(dir), Connectors: map[string]connector.Driver{"shelf": {Open: source.Open}},
	}))
}

// These are stored, so they say nothing of the machine.
const (
	fixtureSource = "/tmp/cairn-fixture"
	fixtureScheme = "fixture://"
)

func fixtureBuckets(dir string) host.BucketOpener {
	return func(url string) (remote.Bucket, error) {
		return remote.Dir(dir + "/" + strings.TrimPrefix(url, fixtureScheme)), nil
	}
}

// fixtureRemotes returns the one without a key, and the one with.
func fixtureRemotes(ctx context.Context, h *host.Host, dir string, create bool) []*remote.Remote {
	return []*remote.Remote{
		must(h.Remote(ctx, fixtureScheme+"plain", &host.RemoteOptions{Create: create})),
		must(h.Remote(ctx, fixtureScheme+"encrypted", &host.RemoteOptions{Create: create, KeyFile: dir + "/key"})),
	}
}

// fixtureRouteChanged is what the route shows, and what an apply leaves in its source.
const fixtureRouteChanged = "edited=edited too kept=kept new/moved=moved other=renamed too"

func writePrivateRoute(ctx context.Context, h *host.Host) {
	w := must(h.Create(ctx, "private", "", nil))
	check(w.Attach(vfs.Route{Path: "/route", Source: "shelf://x", Private: true}))
	check(w.Record("change", func(f *vfs.Files) error {
		return errors.Join(f.Mkdir("route/new", 0o755), f.Rename("route/moved", "route/new/moved"), f.Rename("route/renamed", "route/other"),
			f.Remove("route/removed"), f.RemoveAll("route/old"))
	}))
	check(errors.Join(w.Append(ctx, "route/edited", strings.NewReader(" too")), w.Append(ctx, "route/other", strings.NewReader(" too"))))
}

// writeRemotes leaves each with a name that has an earlier state, and one that was removed and pruned. The store
// gets a lazy workspace, with a change of its own.
func writeRemotes(ctx context.Context, h *host.Host, dir, text string) {
	check(os.WriteFile(dir+"/key", remote.NewKey(), 0o600))
	w := must(h.Create(ctx, "pushed", "", &host.CreateOptions{Policy: "redact: true"}))
	remotes := fixtureRemotes(ctx, h, dir, true)
	for _, r := range remotes {
		must(w.Push(ctx, "", r, "gone", nil))
		check(r.Remove(ctx, "gone"))
		must(r.Prune(ctx, &remote.PruneOptions{}))
	}
	for _, label := range []string{"first", "second"} {
		check(w.Put(ctx, label+"/text", strings.NewReader(text+label)))
		must(w.Snapshot(label, ""))
		for _, r := range remotes {
			must(w.Push(ctx, "", r, "main", nil))
		}
	}
	check(h.Drop("pushed", &host.DropOptions{Force: true}))
	must(h.Collect(ctx))
	lazy, _, err := h.Pull(ctx, remotes[0], "main", "lazy", &host.PullOptions{Lazy: true})
	check(must(lazy, err).Put(ctx, "own", strings.NewReader("not pushed")))
}

// contents lists the files below a directory.
func contents(fsys fs.FS, dir string) string {
	var files []string
	sub := must(fs.Sub(fsys, dir))
	check(fs.WalkDir(sub, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files = append(files, name+"="+string(must(fs.ReadFile(sub, name))))
		}
		return err
	}))
	return strings.Join(files, " ")
}

// writeFixture uses every kind of object, both codecs, both ranges of records, and the log.
func writeFixture(ctx context.Context, dir string) {
	check(os.CopyFS(fixtureSource, os.DirFS("testdata/project")))
	defer os.RemoveAll(fixtureSource)
	time.Sleep(time.Second) // so that the import is remembered
	h := openFixture(dir, store.Zstd, newShelf())
	opts := &host.CreateOptions{Limits: vfs.Limits{Quota: vfs.Quota{Bytes: 1 << 40, Files: 1000}, TTL: century}}
	opts.Exclude, opts.GitIgnore = []string{"*.key"}, true
	w := must(h.Create(ctx, "main", fixtureSource, opts)).As("ann")
	text := strings.Repeat("a line of text, and the same again\n", 9000)
	junk := must(h.Create(ctx, "junk", "", nil))
	check(junk.WriteFile("junk", noise(1, 600_000), 0o644))
	check(junk.WriteFile("text", []byte(text), 0o644))
	check(junk.Sync())
	check(w.Record("build", func(f *vfs.Files) error {
		for i := range 300 {
			check(f.WithParents("many/f", func() error { return f.WriteFile(fmt.Sprint("many/", i), []byte{byte(i)}, 0o600) }))
		}
		return errors.Join(f.WriteFile("text", []byte(text), 0o755), f.Truncate("text", 1<<20), f.Link("text", "hard"), f.Symlink("/text", "soft"),
			f.WriteFile("caf\xe9", noise(2, 700), 0o644), f.WriteFile("/tmp/scratch", []byte("s"), 0o644))
	}))
	must(w.Snapshot("built", "a message"))
	check(errors.Join(h.Drop("junk", &host.DropOptions{Force: true}), h.AddTool(ctx, "nothing", []byte(emptyModule), wasi.Limits{})))
	writeRemotes(ctx, h, dir, text)
	writePrivateRoute(ctx, h)
	check(h.Close())

	h = openFixture(dir, store.S2, newShelf())
	w = must(h.Workspace("main"))
	fork := must(w.Fork("built", "fork", nil))
	check(fork.Put(ctx, "merged", strings.NewReader(text[:2000])))
	must(w.Merge(ctx, "fork", vfs.Report))
	must(w.Apply(ctx, "", nil))
	must(batch(w, fixturePlan))
	guarded := must(h.Create(ctx, "guarded", "", &host.CreateOptions{Policy: "redact: true"}))
	check(errors.Join(guarded.Attach(vfs.Route{Path: "/old", Source: "ws:main@built"}), guarded.Attach(vfs.Route{Path: "/live", Source: "ws:fork", Write: true})))
	check(guarded.View(ctx, "read", func(_ context.Context, v *host.View) error {
		return v.WriteFile("f", must(v.ReadFile("/old/many/7")), 0o644)
	}))
	must(h.AddToken(&host.Token{Name: "ci", Workspaces: []string{"t-*"}, Templates: []string{"main"}, Rights: []host.Right{host.RightManage}, Rate: 5}))
	check(errors.Join(fork.Put(ctx, "merged", strings.NewReader("changed again")), h.Close()))
	check(errors.Join(os.RemoveAll(dir+"/store/compiled"), os.RemoveAll(dir+"/store/remote"), os.Remove(dir+"/store/cairn.db/ballast")))
}

// describeStore must keep its output as it is, since the fixtures have it.
func describeStore(ctx context.Context, h *host.Host) string {
	var b bytes.Buffer
	digest := func(files *vfs.Files) []byte {
		sum := sha256.New()
		check(fs.WalkDir(files.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
			info := must(files.Lstat(name))
			target, _ := files.Readlink(name)
			data, _ := files.ReadFile(name)
			must(fmt.Fprintln(sum, name, info.Mode, info.ModTime.UnixNano(), info.Inode, info.Links, target, sha256.Sum256(data)))
			return err
		}))
		return sum.Sum(nil)[:8]
	}
	for _, name := range must(h.List()) {
		w := must(h.Workspace(name))
		digest := digest
		if name == "private" { // not all of its times are stored
			digest = func(files *vfs.Files) []byte {
				sum := sha256.Sum256([]byte(contents(files.FS(), ".")))
				return sum[:8]
			}
		}
		ttl, _ := w.TTL()
		source, quota := w.Source(), w.Quota()
		scratch, _ := w.ReadFile("/tmp/scratch")
		fmt.Fprintf(&b, "%s %x base %x scratch %q from %s %q %v limits %d %d %v\n", name, digest(w.Files), digest(must(h.Files(name+"@base"))),
			scratch, source.Dir, source.Exclude, source.GitIgnore, quota.Bytes, quota.Files, ttl)
		for _, s := range must(w.Log(ctx, "/")) {
			fmt.Fprintf(&b, "  %s %q %q %d %x", s.ID, s.Label, s.Message, s.Time.UnixNano(), digest(s.Tree.Files()))
			if c := s.Checkpoint; c != nil {
				fmt.Fprintf(&b, " by %q %q from %x", c.Actor, c.Paths, digest(must(h.Files(name+"@"+s.ID+"^"))))
			}
			b.WriteString("\n")
		}
		if policy := must(w.Policy()); policy != "" {
			fmt.Fprintf(&b, "  policy %q\n", policy)
		}
		for _, r := range w.Routes() {
			fmt.Fprintln(&b, "  route", r.Path, r.Source, r.Write, r.Private)
		}
		for _, e := range entries(h, name) {
			fmt.Fprintln(&b, "  call", e.Time.UnixNano(), e.ID, e.Door, e.Action, e.Outcome, e.Duration, e.Read, e.Wrote)
		}
	}
	for _, t := range must(h.Tokens()) {
		fmt.Fprintln(&b, "token", t.ID, t.Name, t.Workspaces, t.Templates, t.Rights, t.Rate)
	}
	for _, tool := range must(h.Tools()) {
		fmt.Fprintln(&b, "tool", tool.Name, tool.SHA256)
	}
	return b.String()
}

// describeRemotes pulls each into a new store, and must keep its output too.
func describeRemotes(ctx context.Context, dir string) (text string) {
	for i := range 2 {
		h := must(host.OpenMemory(&host.Options{Buckets: fixtureBuckets(dir)}))
		r := fixtureRemotes(ctx, h, dir, false)[i]
		text += fmt.Sprintln("remote with damage", must(r.Check(ctx, &remote.CheckOptions{ReadData: true})))
		for _, name := range must(r.List(ctx)) {
			_, _, err := h.Pull(ctx, r, name.Name, "pulled-"+name.Name, nil)
			text += fmt.Sprintln("name", name.Name, name.Root, name.Time.UnixNano(), err)
		}
		text += describeStore(ctx, h)
		check(h.Close())
	}
	return text
}

func TestStoresAndRemotesOfEveryFormatOpenWhole(t *testing.T) {
	ctx := t.Context()
	if name := "testdata/stores/" + *newFixture; *newFixture != "" {
		dir := t.TempDir()
		writeFixture(ctx, dir)
		check(exec.Command("tar", "-czf", name+".tar.gz", "--owner=0", "--group=0", "--numeric-owner", "-C", dir, ".").Run())
		h := openFixture(dir, store.Zstd, newShelf())
		check(errors.Join(os.WriteFile(name+".txt", []byte(describeStore(ctx, h)+describeRemotes(ctx, dir)), 0o644), h.Close()))
	}
	archives := must(filepath.Glob("testdata/stores/*.tar.gz"))
	if len(archives) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, archive := range archives {
		dir := t.TempDir()
		check(exec.Command("tar", "-xzf", archive, "--no-same-owner", "-C", dir).Run())
		route := newShelf()
		h := openFixture(dir, store.Zstd, route)
		want := string(must(os.ReadFile(strings.TrimSuffix(archive, ".tar.gz") + ".txt")))
		must(h.Collect(ctx))
		if got, damage := describeStore(ctx, h)+describeRemotes(ctx, dir), must(h.Check(ctx, &vfs.CheckOptions{ReadData: true})); got != want || damage != nil {
			t.Errorf("%s has %v, and\n%s", archive, damage, got)
		}
		if fetched, _ := os.ReadDir(dir + "/store/remote"); len(fetched) == 0 {
			t.Errorf("the lazy workspace of %s needed nothing from its remote", archive)
		}
		w := must(h.Workspace("main"))
		check(w.Run(ctx, wasi.Job{Tool: "nothing"}))
		check(errors.Join(os.RemoveAll(fixtureSource), source.Export(ctx, must(w.FindSnapshot("base")).Tree, fixtureSource, nil)))
		must(w.Revert(ctx, nil))
		if left := must(os.ReadDir(fixtureSource)); len(left) != 1 {
			t.Errorf("a revert left %v", left)
		}
		check(os.RemoveAll(fixtureSource))
		_, _, err := w.Undo(ctx, "", vfs.Report)
		must(w.Merge(ctx, "fork", vfs.Report))
		if _, gone := w.Stat("planned"); err != nil || gone == nil || !must(batch(w, fixturePlan)).Repeated || string(must(w.ReadFile("merged"))) != "changed again" {
			t.Errorf("%s has forgotten its history: %v", archive, err)
		}

		w = must(h.Workspace("private"))
		shown := contents(w.FS(), "route")
		must(w.Apply(ctx, "", nil))
		if applied := contents(route.files, "."); shown != fixtureRouteChanged || applied != shown {
			t.Errorf("the private route of %s shows %s, and applies %s", archive, shown, applied)
		}

		// A push is refused unless the workspace remembers its pull.
		plain := fixtureRemotes(ctx, h, dir, false)[0]
		must(must(h.Workspace("lazy")).Push(ctx, "", plain, "main", nil))
		if damage := must(plain.Check(ctx, &remote.CheckOptions{ReadData: true})); damage != nil {
			t.Errorf("after a push, the remote of %s has %v", archive, damage)
		}
		check(h.Close())
	}
}
