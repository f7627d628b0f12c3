package cli

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/httpapi"
	"github.com/cairn/cairn/vfs/search/embed"
)

func runIn(t *testing.T, h *host.Host, env []string, args ...string) string {
	var out bytes.Buffer
	execute(&invocation{ctx: t.Context(), args: args, env: env, opened: h, client: &client{}, stdin: strings.NewReader(""), stdout: &out, stderr: &out})
	return out.String()
}

// An endpoint takes "announcement" to mean "notice", and keeps what it is sent.
type endpoint struct {
	mu    sync.Mutex
	texts []string
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Input []string }
	check(json.NewDecoder(r.Body).Decode(&asked))
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.texts = append(e.texts, asked.Input...); r.Header.Get("Authorization") != "Bearer k" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	var data []any
	for i, text := range asked.Input {
		vector := []int{0, 1}
		if strings.Contains(text, "notice") || strings.Contains(text, "announcement") {
			vector = []int{1, 0}
		}
		data = append(data, map[string]any{"index": i, "embedding": vector})
	}
	check(json.NewEncoder(w).Encode(map[string]any{"data": data}))
}

func (e *endpoint) sent() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.Join(e.texts, "\n")
}

func TestOnlyWhatMayBeReadIsEmbedded(t *testing.T) {
	h := must(host.OpenMemory(nil))
	defer h.Close()
	w := policyTemplate(t, h)
	check(w.WriteFile("/.gitignore", []byte("*.log\n"), 0o644))
	check(w.WriteFile("/debug.log", []byte("SECRET\n"), 0o644))
	protect(w)
	got := &endpoint{}
	server := httptest.NewServer(got)
	defer server.Close()
	env := []string{"CAIRN_EMBED_URL=" + server.URL, "CAIRN_EMBED_MODEL=m", "CAIRN_EMBED_KEY=k"}
	if out := runIn(t, h, env[1:], "search", "template", "announcement"); out != "" || got.sent() != "" {
		t.Errorf("without a URL: %s", out)
	}
	for _, args := range [][]string{
		{"search", "template@start", "announcement"}, {"search", "template", "announcement"}, {"call", "template", "search", `{"query": "announcement"}`},
	} {
		if out := runIn(t, h, env, args...); !strings.HasPrefix(out, "/denied/notice:1:a notice\n") || leak.MatchString(out) {
			t.Errorf("%s: %s", args, out)
		}
	}
	api := must(httpapi.New(h, &httpapi.Options{Embedder: must(embed.New(embed.Options{URL: server.URL, Model: "n", Key: "k"}))}))
	defer api.Close()
	r, answer := httptest.NewRequest("POST", "http://localhost/v1/workspaces/template/tools/search", strings.NewReader(`{"query": "announcement"}`)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+must(h.AddToken(&host.Token{Workspaces: []string{"*"}, Rights: []host.Right{host.RightRead}})))
	r.Header.Set("Content-Type", "application/json")
	if api.ServeHTTP(answer, r); !strings.Contains(answer.Body.String(), "a notice") {
		t.Errorf("over HTTP: %s", answer.Body)
	}
	if sent := got.sent(); leak.MatchString(sent) || !strings.Contains(sent, "app:*******@db") {
		t.Errorf("it sent %s", sent)
	}
	env[2] = "CAIRN_EMBED_KEY=revoked"
	if out := runIn(t, h, env, "search", "template", "notice"); !strings.Contains(out, "ranked by words alone") || !strings.Contains(out, "/denied/notice:1") {
		t.Errorf("with the endpoint down: %s", out)
	}
}

func TestWhatIsDeniedHasNoEffectOnAScore(t *testing.T) {
	h := must(host.OpenMemory(nil))
	defer h.Close()
	w := policyTemplate(t, h)
	before := runIn(t, h, nil, "search", "template", "open secret", "--json")
	check(w.SetPolicy(""))
	for _, path := range []string{"/app/vault/unseen", "/refused"} {
		check(w.Put(t.Context(), path, strings.NewReader("open open CLASSIFIED SECRET\n")))
	}
	if out := runIn(t, h, nil, "search", "template", "secret"); strings.Count(out, "SECRET") != 2 {
		t.Errorf("without a policy: %s", out)
	}
	check(w.SetPolicy(testPolicy))
	if after := runIn(t, h, nil, "search", "template", "open secret", "--json"); after != before || !strings.Contains(after, "/app/main") {
		t.Errorf("%s, and then %s", before, after)
	}
	runIn(t, h, nil, "search", "template", "main")
	var last host.AuditEntry
	for e, err := range h.Audit("template") {
		last = must(e, err)
	}
	if last.Action != "search" || !slices.Equal(last.Read, []string{"/", "/app/main"}) {
		t.Errorf("the log has %+v", last)
	}
}
