package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/host"
)

func entries(h *host.Host, name string) (all []host.AuditEntry) {
	for e, err := range h.Audit(name) {
		check(err)
		all = append(all, e)
	}
	return all
}

func TestAnEntryHasPathsAndIsDurableWithItsChange(t *testing.T) {
	dir, crashed := t.TempDir(), t.TempDir()
	h := must(host.Open(dir, &host.Options{Upkeep: -1}))
	w := must(h.Create(t.Context(), "w", "testdata/project", &host.CreateOptions{Policy: "rules: [{deny: read, paths: no}]"}))
	check(w.Symlink("main.go", "link"))
	ctx, end := h.Begin(t.Context(), host.Call{ID: "r1", Workspace: "w", Actor: "ann", Door: "test", Action: "work"})
	end(w.View(ctx, "", func(ctx context.Context, v *host.View) error {
		must(v.ReadFile("link"))
		_, _ = v.ReadFile("/no")
		must(v.Do(ctx, host.Op{Op: "write", Path: "caf\xe9", Content: new("the contents")}))
		check(os.CopyFS(crashed, os.DirFS(dir))) // as a kill would leave it
		return errors.New("the contents")
	}))
	secret := must(h.AddToken(&host.Token{Rights: []host.Right{host.RightAdmin}}))
	check(errors.Join(h.Drop("w", &host.DropOptions{Force: true}), h.Close()))

	for dir, outcome := range map[string]string{dir: "error", crashed: "unfinished"} {
		h := must(host.Open(dir, nil))
		log := entries(h, "w")
		check(h.Close())
		if len(log) != 1 {
			t.Fatalf("%s: %v", outcome, log)
		}
		e := log[0]
		if got := fmt.Sprint(e.Call, e.Outcome, e.Read, e.Wrote, e.Refused); got != "{r1 w ann test work false 0}"+outcome+`[/main.go] ["/caf\xe9"] [/no]` || e.Duration <= 0 || e.Time.IsZero() {
			t.Error(got)
		}
	}
	check(filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && bytes.Contains(must(os.ReadFile(path)), []byte(secret[len(secret)-20:])) {
			t.Errorf("%s has a token's secret", path)
		}
		return err
	}))
}

func TestAuditLogsAreBoundedEachAlone(t *testing.T) {
	const size = 16 << 10
	h := must(host.OpenMemory(&host.Options{AuditSize: size}))
	defer h.Close()
	log := func(name string, n int) {
		for i := range n {
			_, end := h.Begin(t.Context(), host.Call{ID: fmt.Sprint(i), Workspace: name, Action: strings.Repeat("a", 100)})
			end(nil)
		}
	}
	must(h.Create(t.Context(), "quiet", "", nil))
	log("quiet", 1)
	log("quiet2", 1000)
	kept := entries(h, "quiet2")
	if n := len(kept); n < size/250*3/4 || n > size/200 || kept[n-1].ID != "999" || kept[0].ID != fmt.Sprint(1000-n) {
		t.Errorf("%d are kept, from %s", n, kept[0].ID)
	}
	for i := range 30 {
		log(fmt.Sprint("dropped", i), 100)
	}
	must(h.Collect(t.Context()))
	if got := []int{len(entries(h, "quiet")), len(entries(h, "quiet2")), len(entries(h, "dropped0")), min(1, len(entries(h, "dropped20")))}; !slices.Equal(got, []int{1, 0, 0, 1}) {
		t.Error(got)
	}
}
