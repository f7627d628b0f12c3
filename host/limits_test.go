package host_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

func TestAnAgentCannotKeepDoublingATree(t *testing.T) {
	_, w := open(t)
	check(w.Put(t.Context(), "a/f", strings.NewReader("")))
	restore := func(label string) error {
		return w.View(t.Context(), "restore", func(ctx context.Context, v *host.View) error { return v.Restore(ctx, label, "/a") })
	}
	for i := 0; ; i++ {
		label := fmt.Sprint("s", i)
		must(w.Snapshot(label, ""))
		check(w.Rename("a", "t"))
		if i < 17 { // 2¹⁷ entries, which the owner may copy
			check(errors.Join(w.RestorePath(label, "/a"), w.Rename("t", "a/"+label)))
			continue
		}
		if err := restore(label); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "250000 more files") {
			t.Fatalf("a second copy of %+v: %v", must(w.Usage()), err)
		}
		check(w.RemoveAll("t"))
		check(restore(label)) // what was deleted may come back, at any size
		return
	}
}

func TestAnAgentCannotPassItsQuotaByWayOfScratchSpace(t *testing.T) {
	h, _ := open(t)
	w := must(h.Create(t.Context(), "small", "", &host.CreateOptions{Limits: vfs.Limits{Quota: vfs.Quota{Bytes: 1000}}}))
	check(w.Put(t.Context(), "f", strings.NewReader(strings.Repeat("a", 700))))
	must(w.Snapshot("s", ""))
	check(w.Rename("f", "/tmp/f"))
	restore := func(ctx context.Context, v *host.View) error { return v.Restore(ctx, "s", "/") }
	if err := w.View(t.Context(), "restore", restore); !errors.Is(err, vfs.ErrQuota) {
		t.Errorf("with a copy in /tmp: %v", err)
	}
	check(errors.Join(w.Remove("/tmp/f"), w.View(t.Context(), "restore", restore)))
}

func TestAnAgentsUndoBringsBackNoMoreThanThereWas(t *testing.T) {
	h, _ := open(t)
	w := must(h.Create(t.Context(), "small", "", &host.CreateOptions{Limits: vfs.Limits{Quota: vfs.Quota{Bytes: 1000}}}))
	for _, name := range []string{"a", "b"} {
		check(w.Put(t.Context(), name, strings.NewReader(strings.Repeat(name, 700))))
		check(w.As(name).Record("delete", func(f *vfs.Files) error { return f.Remove(name) }))
	}
	undo := func(actor string) error {
		return w.As(actor).View(t.Context(), "undo", func(ctx context.Context, v *host.View) error { _, err := v.Undo(ctx); return err })
	}
	check(w.SetQuota(vfs.Quota{Bytes: 600}))
	if first, second := undo("a"), undo("b"); first != nil || !errors.Is(second, vfs.ErrQuota) {
		t.Errorf("the first undo: %v; the second: %v", first, second)
	}
	if _, _, err := w.As("b").Undo(t.Context(), "", vfs.Report); err != nil || must(w.Usage()).Bytes != 1400 {
		t.Errorf("the owner's: %v", err)
	}
}

func TestAnImportStopsOnceItCannotFit(t *testing.T) {
	h, _ := open(t)
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "f"), randomBytes(1, 900<<10), 0o644))
	w := must(h.Create(t.Context(), "small", dir, &host.CreateOptions{Limits: vfs.Limits{Quota: vfs.Quota{Bytes: 1 << 20}}}))
	check(w.Import(t.Context(), dir, "/", nil)) // it replaces as much as it brings
	check(os.Truncate(filepath.Join(dir, "f"), 0))
	check(os.WriteFile(filepath.Join(dir, "big"), randomBytes(2, 24<<20), 0o644))
	check(errors.Join(w.Attach(vfs.Route{Path: "/live", Source: "mem:", Write: true}), w.Symlink("/live", "link")))
	err := w.Import(t.Context(), dir, "/", nil)
	if stored := must(h.Stats(t.Context())).StoredBytes; !errors.Is(err, vfs.ErrQuota) || stored > 16<<20 {
		t.Errorf("%v, after storing %d bytes", err, stored)
	}

	check(os.Truncate(filepath.Join(dir, "big"), 2<<20))
	check(w.Import(t.Context(), dir, "/link/new", nil)) // a route is outside the quota
	check(errors.Join(w.Remove("f"), w.Attach(vfs.Route{Path: "/private", Source: "dir:" + t.TempDir(), Private: true})))
	check(os.Truncate(filepath.Join(dir, "big"), 900<<10))
	for range 2 {
		check(w.Import(t.Context(), dir, "/private", nil))
	}
}

func TestAnImportIsRefusedRatherThanLoseIgnoreRules(t *testing.T) {
	h, _ := open(t)
	for _, first := range []string{strings.Repeat("a\n", 100_000), strings.Repeat("#\n", 1<<19)} {
		dir := t.TempDir()
		check(errors.Join(os.WriteFile(dir+"/.gitignore", []byte(first+".env\n"), 0o644), os.WriteFile(dir+"/.env", nil, 0o644)))
		_, err := h.Create(t.Context(), "other", dir, &host.CreateOptions{Options: source.Options{GitIgnore: true}})
		if !strings.Contains(fmt.Sprint(err), "too many ignore rules") {
			t.Errorf("after %d bytes of %q: %v", len(first), first[:2], err)
		}
	}
}

func TestMistakesInGoAreRefused(t *testing.T) {
	h, w := open(t)
	check(w.SetPolicy("rules: [{deny: write, paths: main.go}]"))
	if err := w.SetSettings("{}"); !errors.Is(err, errors.ErrUnsupported) || must(w.Policy()) == "" {
		t.Errorf("SetSettings: %v", err)
	}
	if _, err := w.Fork("", "open", &host.ForkOptions{Policy: "\n"}); !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("a blank policy: %v", err)
	}
	must(w.Fork("", "fork", nil))
	_, errFiles := h.Files("fork@")
	if _, err := w.Merge(t.Context(), "fork@", vfs.Report); err == nil || errFiles == nil {
		t.Errorf("a ref without its snapshot: %v, and %v", err, errFiles)
	}
	for _, opts := range []host.Options{{AuditSize: -1}, {ConnectorCache: -1}, {RemoteCache: -1}} {
		if _, err := host.OpenMemory(&opts); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("%+v: %v", opts, err)
		}
	}
}
