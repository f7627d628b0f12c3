package host_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
)

const fuzzedSecret = "cairn_0_secret"

// FuzzRecords takes its input for one of this package's kinds of JSON.
func FuzzRecords(f *testing.F) {
	var h *host.Host
	var w *host.Workspace
	start := func() {
		h = must(host.OpenMemory(&host.Options{Upkeep: -1}))
		w = must(h.Create(context.Background(), "w", "", nil))
	}
	start()
	f.Cleanup(func() { check(h.Close()) })
	hash := sha256.Sum256([]byte(fuzzedSecret))
	kinds := []struct {
		try  func(*testing.T, *host.Host, *host.Workspace, []byte)
		seed string
	}{
		{tryPlan, `{"ops": [{"op": "write", "path": "d/f", "content": "a\r\nb", "mode": "755", "if_version": "absent"}, {"op": "move", "path": "d", "to": "e", "overwrite": true}]}`},
		{tryPlan, "\ufeff" + `[{"op":"write","path":"f","content_base64":"YQ=="},{"op":"edit","path":"f","old_string":"a","new_string":"","replace_all":true},{"op":"delete","path":"f"}]`},
		{tryPlan, `{"idempotency_key": "k", "ops": [{"op": "mkdir", "path": "d"}, {"op": "check", "path": "d", "if_version": "absent"}]}`},
		{tryToken, `{"id":"0","workspaces":["t-*"],"rights":["read"],"expires":"2999-01-01T00:00:00Z","rate":5,"hash":` + string(must(json.Marshal(hash[:]))) + `}`},
		{tryAuditEntry, `{"time":"2026-01-01T00:00:00Z","id":"a","workspace":"x","door":"go","action":"ls","outcome":"ok","duration_ns":5,"read":["/f"]}`},
		{trySettings, `{"policy":"rules: [{deny: read, paths: f}]","key":"K","archive":"L2EudGFy"}`},
		{tryTool, `{"name":"t","size":1,"sha256":` + string(must(json.Marshal(store.Digest(hash)))) + `,"added":"2026-01-01T00:00:00Z"}`},
	}
	for i, kind := range kinds {
		f.Add(uint8(i), []byte(kind.seed))
	}
	runs := 0
	f.Fuzz(func(t *testing.T, kind uint8, data []byte) {
		if runs++; runs%2000 == 0 { // the store would grow
			check(h.Close())
			start()
		}
		kinds[int(kind)%len(kinds)].try(t, h, w, append([]byte{}, data...))
	})
}

func tryPlan(t *testing.T, _ *host.Host, w *host.Workspace, data []byte) {
	plan, err := host.ReadPlan(bytes.NewReader(data))
	if err != nil {
		return
	}
	wide := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(must(json.Marshal(plan))))
	if again, err := host.ReadPlan(bytes.NewReader(wide)); err != nil || !reflect.DeepEqual(again, plan) {
		t.Fatalf("%+v came back as %+v, %v", plan, again, err)
	}
	result, err := w.Batch(t.Context(), plan)
	left := must(fs.ReadDir(w.FS(), "."))
	if err != nil && len(left) > 0 || err == nil && len(result.Versions) != len(plan.Ops) {
		t.Fatalf("it gave %v, %v, and left %v", result, err, left)
	}
	for _, entry := range left {
		check(w.RemoveAll(entry.Name()))
	}
}

func tryToken(t *testing.T, h *host.Host, _ *host.Workspace, data []byte) {
	check(h.Store().Table("token").Write(store.Row{Key: "0", Value: data}))
	var stored struct{ Hash []byte }
	_ = json.Unmarshal(data, &stored)
	hash := sha256.Sum256([]byte(fuzzedSecret))
	if _, err := h.Authenticate(fuzzedSecret); err == nil && !bytes.Equal(stored.Hash, hash[:]) || err != nil && !errors.Is(err, host.ErrBadToken) {
		t.Fatalf("authenticating gave %v", err)
	}
	for _, token := range must(h.Tokens()) {
		check(h.RevokeToken(token.ID))
	}
	if _, err := h.Authenticate(fuzzedSecret); err == nil {
		t.Fatal("it outlasted being revoked")
	}
}

func tryAuditEntry(t *testing.T, h *host.Host, _ *host.Workspace, data []byte) {
	const first = "x\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	check(h.Store().Table("audit").Write(store.Row{Key: first, Value: data}, store.Row{Key: first + "\x00", Value: []byte(`{"id":"next"}`)}))
	var ids []string
	for e, err := range h.Audit("x") {
		if ids = append(ids, e.ID); err != nil && !errors.Is(err, store.ErrDamaged) {
			t.Fatal(err)
		}
	}
	if !slices.Equal(ids[1:], []string{"next"}) {
		t.Fatalf("the log has %q", ids)
	}
}

func trySettings(t *testing.T, _ *host.Host, w *host.Workspace, data []byte) {
	if w.SetSettings(string(data)) != nil {
		return
	}
	_, damaged := w.Policy()
	if err := w.View(t.Context(), "look", func(context.Context, *host.View) error { return nil }); damaged != nil && !errors.Is(err, store.ErrDamaged) {
		t.Fatalf("with %v, a view gave %v", damaged, err)
	}
	check(w.SetSettings(""))
}

func tryTool(t *testing.T, h *host.Host, _ *host.Workspace, data []byte) {
	s := h.Store()
	record := must(s.Put(store.Object{Kind: 64, Refs: []store.Digest{must(s.Put(store.Object{}))}, Data: data}))
	check(s.MoveRoot("tool/t", store.Digest{}, record))
	if tools, err := h.Tools(); err != nil && !errors.Is(err, store.ErrDamaged) || err == nil && len(tools) != 1 {
		t.Fatalf("the tools are %v, %v", tools, err)
	}
	check(h.RemoveTool("t"))
}
