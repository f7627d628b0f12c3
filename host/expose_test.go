package host_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

func expose(t *testing.T, opts *host.ExposeOptions) (*host.Host, *host.Workspace, *host.Exposure, *vfs.Files) {
	h := must(host.OpenMemory(&host.Options{Upkeep: -1}))
	w := must(h.Create(t.Context(), "w", "testdata/project", nil))
	e := must(w.Expose(t.Context(), opts))
	t.Cleanup(func() { check(errors.Join(e.Close(), h.Close())) })
	return h, w, e, vfs.NewFiles(e.FS())
}

func undone(t *testing.T, w *host.Workspace) string {
	snap, _, err := w.Undo(t.Context(), "", vfs.Report)
	check(err)
	return strings.Join(snap.Checkpoint.Paths, " ")
}

func TestEachBurstThroughAnExposureIsACheckpoint(t *testing.T) {
	h, w, e, files := expose(t, nil)
	watcher := must(w.Workspace.Watch())
	defer watcher.Close()
	check(errors.Join(files.Mkdir("tmp", 0o755), files.Mkdir("dev", 0o755)))
	e.Tick(1)
	if events := must(watcher.Next(t.Context())); len(events) != 2 {
		t.Error("the commit had", events)
	}
	e.Tick(3)
	check(files.WriteFile("dev/null", []byte("kept"), 0o644))
	check(w.Record("other", func(files *vfs.Files) error { return files.Mkdir("other", 0o755) }))
	second := must(w.Expose(t.Context(), nil))
	defer second.Close()
	check(errors.Join(vfs.NewFiles(second.FS()).Mkdir("second", 0o755), files.Mkdir("last", 0o755)))
	check(w.SetTTL(time.Nanosecond))
	must(h.Workspace("w")) // it has not expired
	for _, want := range []string{"/last", "/second", "/other", "/dev/null", "/dev /tmp"} {
		if got := undone(t, w); got != want {
			t.Errorf("undid %s, not %s", got, want)
		}
	}
	if _, err := files.Stat("tmp"); !errors.Is(err, fs.ErrNotExist) {
		t.Error("/tmp:", err)
	}
}

func TestAJobsExposureIsOneCheckpointAndOneEntry(t *testing.T) {
	h, w, e, files := expose(t, &host.ExposeOptions{Action: "exec", Job: true})
	check(files.Mkdir("a", 0o755))
	e.Tick(3)
	if log := entries(h, "w"); len(log) != 1 || fmt.Sprint(log[0].Outcome, log[0].Wrote) != "unfinished[/a]" {
		t.Error(log)
	}
	check(w.Record("other", func(files *vfs.Files) error { return files.Mkdir("other", 0o755) }))
	check(errors.Join(files.Mkdir("b", 0o755), e.Close()))
	if log := entries(h, "w"); len(log) != 1 || fmt.Sprint(log[0].Action, log[0].Outcome, log[0].Wrote) != "execok[/a /b]" {
		t.Error(log)
	}
	if got := undone(t, w); got != "/a /b" {
		t.Error("undid", got)
	}
	if err := files.Mkdir("c", 0o755); !errors.Is(err, syscall.ESTALE) {
		t.Error("after Close:", err)
	}
}

func TestAnExposureLogsEveryPath(t *testing.T) {
	h, _, e, files := expose(t, nil)
	open := must(files.OpenFile("open", os.O_WRONLY|os.O_CREATE, 0o644))
	const n = 2000 // more than one entry holds
	for i := range n {
		check(files.Mkdir(fmt.Sprintf("%0200d", i), 0o755))
	}
	e.Tick(3)
	must(open.Write([]byte("later")))
	check(errors.Join(open.Close(), e.Close()))
	var wrote []string
	log := entries(h, "w")
	for _, entry := range log {
		if wrote = append(wrote, entry.Wrote...); entry.ID != log[0].ID || entry.Outcome != "ok" {
			t.Error(entry.Call, entry.Outcome)
		}
	}
	if len(wrote) != n+2 || wrote[0] != "/open" || wrote[n+1] != "/open" {
		t.Errorf("%d paths in %d entries", len(wrote), len(log))
	}
}

func TestANewPolicyBindsOpenFiles(t *testing.T) {
	_, w, _, files := expose(t, nil)
	check(files.WriteFile("key", []byte("is ACME-1234"), 0o644))
	reader, writer := must(files.Open("key")), must(files.OpenFile("main.go", os.O_WRONLY, 0))
	defer reader.Close()
	defer writer.Close()
	var got []string
	for _, policy := range []string{"redact: {patterns: ['ACME-[0-9]+']}", "rules: [{deny: read, paths: [key, main.go]}]", ""} {
		check(w.SetPolicy(policy))
		text := make([]byte, 12)
		_, readErr := reader.ReadAt(text, 0)
		_, writeErr := writer.Write([]byte("x"))
		got = append(got, fmt.Sprint(strings.HasSuffix(string(text), "1234"), errors.Is(readErr, host.ErrDenied), errors.Is(writeErr, host.ErrDenied)))
	}
	if !slices.Equal(got, []string{"false false false", "false true true", "true false false"}) {
		t.Errorf("%q", got)
	}
}

func TestAnExposureEndsWithItsWorkspace(t *testing.T) {
	h, _, e, files := expose(t, &host.ExposeOptions{Snapshot: "base"})
	must(files.ReadFile("main.go"))
	if err := files.Remove("main.go"); !errors.Is(err, syscall.EROFS) {
		t.Error(err)
	}
	check(h.Drop("w", &host.DropOptions{Force: true}))
	e.Tick(1)
	<-e.Done()
	if _, err := files.ReadFile("main.go"); !errors.Is(err, syscall.ESTALE) || !strings.Contains(err.Error(), "dropped") {
		t.Error(err)
	}
	check(e.Close())
}
