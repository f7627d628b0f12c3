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
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
	"github.com/cairn/cairn/wasi"
)

var newFixture = flag.String("new-fixture", "", "write testdata/stores/`NAME`.tar.gz and .txt; never replace a released one")

const (
	century     = 100 * 365 * 24 * time.Hour
	fixturePlan = `{"idempotency_key": "k", "ops": [{"op": "write", "path": "planned", "content": "once"}]}`
	emptyModule = "\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x07\x0a\x01\x06_start\x00\x00\x0a\x04\x01\x02\x00\x0b"
)

func openFixture(dir string, codec store.Codec) *host.Host {
	return must(host.Open(dir, &host.Options{Store: store.Options{Codec: codec}, Checkpoints: vfs.Ring{Age: century}}))
}

// fixtureSource is stored, so it says nothing of the machine.
const fixtureSource = "/tmp/cairn-fixture"

// writeFixture uses every kind of object, both codecs, both ranges of records, and the log.
func writeFixture(ctx context.Context, dir string) {
	check(os.CopyFS(fixtureSource, os.DirFS("testdata/project")))
	defer os.RemoveAll(fixtureSource)
	time.Sleep(time.Second) // so that the import is remembered
	h := openFixture(dir, store.Zstd)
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
	check(errors.Join(h.Drop("junk", true), h.AddTool(ctx, "nothing", []byte(emptyModule), wasi.Limits{})))
	must(h.Collect(ctx))
	check(h.Close())

	h = openFixture(dir, store.S2)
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
	check(errors.Join(os.RemoveAll(dir+"/compiled"), os.Remove(dir+"/cairn.db/ballast")))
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
		for _, r := range w.Routes() {
			fmt.Fprintf(&b, "  route %s %s %v under %q\n", r.Path, r.Source, r.Write, must(w.Policy()))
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

func TestStoresOfEveryFormatOpenWhole(t *testing.T) {
	ctx := t.Context()
	if name := "testdata/stores/" + *newFixture; *newFixture != "" {
		dir := t.TempDir()
		writeFixture(ctx, dir)
		check(exec.Command("tar", "-czf", name+".tar.gz", "--owner=0", "--group=0", "--numeric-owner", "-C", dir, ".").Run())
		h := openFixture(dir, store.Zstd)
		check(errors.Join(os.WriteFile(name+".txt", []byte(describeStore(ctx, h)), 0o644), h.Close()))
	}
	archives := must(filepath.Glob("testdata/stores/*.tar.gz"))
	if len(archives) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, archive := range archives {
		dir := t.TempDir()
		check(exec.Command("tar", "-xzf", archive, "--no-same-owner", "-C", dir).Run())
		h := openFixture(dir, store.Zstd)
		want := string(must(os.ReadFile(strings.TrimSuffix(archive, ".tar.gz") + ".txt")))
		must(h.Collect(ctx))
		if got, damage := describeStore(ctx, h), must(h.Check(ctx, &vfs.CheckOptions{ReadData: true})); got != want || damage != nil {
			t.Errorf("%s has %v, and\n%s", archive, damage, got)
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
		check(h.Close())
	}
}
