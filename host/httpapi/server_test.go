package httpapi_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/httpapi"
	"github.com/cairn/cairn/vfs"
)

var all = []host.Right{host.RightRead, host.RightWrite, host.RightRun, host.RightManage}

// A site has the workspaces "mine" and "theirs", and a token for the first.
type site struct {
	*testing.T
	host       *host.Host
	url, token string
	stop       func() error
}

func newSite(t *testing.T, opts *httpapi.Options) *site {
	h := must(host.OpenMemory(nil))
	for _, name := range []string{"mine", "theirs"} {
		check(must(h.Create(t.Context(), name, "", &host.CreateOptions{Limits: vfs.Limits{Quota: vfs.Quota{Bytes: 1 << 20}}})).Put(t.Context(), "f", strings.NewReader(name)))
	}
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, cancel := context.WithCancel(context.Background())
	server, served := must(httpapi.New(h, opts)), make(chan error, 1)
	go func() { served <- server.Serve(ctx, l); close(served) }()
	s := &site{T: t, host: h, url: "http://" + l.Addr().String(), stop: func() error { cancel(); return <-served }}
	t.Cleanup(func() { http.DefaultClient.CloseIdleConnections(); check(s.stop()); check(h.Close()) })
	return s.as(host.Token{Workspaces: []string{"mine"}, Rights: all})
}

func (s site) as(t host.Token) *site {
	s.token = must(s.host.AddToken(&t))
	return &s
}

// send takes "METHOD PATH", where "~" is the workspace, and then each header's name and value.
func (s *site) send(route string, body io.Reader, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	r := must(http.NewRequestWithContext(s.Context(), method, s.url+strings.Replace(path, "~", "/v1/workspaces/mine", 1), body))
	r.Header.Set("Authorization", "Bearer "+s.token)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	return http.DefaultClient.Do(r)
}

func (s *site) want(status int, part, route, body string, headers ...string) (http.Header, string) {
	s.Helper()
	answer := must(s.send(route, strings.NewReader(body), headers...))
	defer answer.Body.Close()
	text := string(must(io.ReadAll(answer.Body)))
	if answer.StatusCode != status || !strings.Contains(text, part) {
		s.Errorf("%s: %d %.300q; want %d %q", route, answer.StatusCode, text, status, part)
	}
	return answer.Header, text
}

func (s *site) audit(name string) (entries []host.AuditEntry) {
	for e, err := range s.host.Audit(name) {
		check(err)
		entries = append(entries, e)
	}
	return entries
}

// Every route is taken from the document, so a new one is held to this too.
func TestEveryRouteNeedsATokenThatReachesIt(t *testing.T) {
	s := newSite(t, nil)
	var doc struct {
		Paths map[string]map[string]struct{ Description string }
	}
	_, text := s.want(200, `"openapi":"3.1`, "GET /openapi.json", "")
	check(json.Unmarshal([]byte(text), &doc))
	expired, revoked := s.as(host.Token{Rights: []host.Right{host.RightAdmin}, Expires: time.Now()}), s.as(host.Token{Rights: []host.Right{host.RightAdmin}})
	check(s.host.RevokeToken(revoked.token))
	routes := 0
	for path, methods := range doc.Paths {
		for method, op := range methods {
			routes++
			route := func(name string) string {
				return strings.ToUpper(method) + " " + regexp.MustCompile(`{\w+}`).ReplaceAllString(strings.Replace(path, "{workspace}", name, 1), "f")
			}
			for _, header := range []string{"", "Basic " + s.token, "Bearer " + s.token + "x", "Bearer " + expired.token, "Bearer " + revoked.token} {
				s.want(401, "token", route("mine"), "", "Authorization", header)
			}
			for _, name := range []string{"theirs", "missing", "mine@base", "mine%2F..%2Ftheirs"} {
				if strings.Contains(path, "{workspace}") {
					s.want(403, "does not reach", route(name), "")
				}
			}
			if _, needed, _ := strings.Cut(strings.TrimSuffix(op.Description, "`."), "`"); needed != "" {
				others := slices.DeleteFunc(slices.Clone(all), func(r host.Right) bool { return string(r) == needed })
				s.as(host.Token{Workspaces: []string{"mine"}, Rights: others}).want(403, "lacks the right", route("mine"), "")
			}
		}
	}
	if routes < 30 || !s.audit("theirs")[0].Unadmitted || s.audit("")[1].Outcome != "refused" {
		t.Errorf("%d routes; the log of theirs has %v", routes, s.audit("theirs"))
	}
	s.want(401, "token", "GET /nowhere", "", "Authorization", "")
	s.want(404, "openapi.json", "GET /nowhere", "")
}

func TestAWorkspaceTokenStaysInItsWorkspaces(t *testing.T) {
	s := newSite(t, nil)
	check(must(s.host.Workspace("theirs")).SetPolicy("rules: [{deny: read, paths: f}]"))
	threads := s.as(host.Token{Workspaces: []string{"t-*"}, Templates: []string{"theirs"}, Rights: all})
	const create = "POST /v1/workspaces"
	threads.want(403, "admin", create, fmt.Sprintf(`{"name":"t-1","from":%q}`, t.TempDir()))
	threads.want(403, "admin", create, `{"name":"t-1","fork":"theirs","policy":"rules: []"}`)
	threads.want(403, "admin", create, `{"name":"t-1","fork":"theirs","quota":9999999}`)
	threads.want(403, "does not reach", create, `{"name":"t-1","fork":"mine"}`)
	threads.want(403, "does not reach", create, `{"name":"x","fork":"theirs"}`)
	threads.want(201, `"t-1"`, create, `{"name":"t-1","fork":"theirs","ttl_seconds":60}`)
	threads.want(409, "exists", create, `{"name":"t-1","fork":"theirs"}`)
	threads.want(403, "policy", "GET /v1/workspaces/t-1/files/f", "")
	threads.want(404, "no snapshot", "GET /v1/workspaces/t-1/diff?from=mine@base", "")
	threads.want(200, `"error_status":403`, "POST /v1/workspaces/t-1/tools/apply", "")
	if _, list := threads.want(200, "t-1", "GET /v1/workspaces", ""); strings.Contains(list, "mine") || strings.Contains(list, "theirs") {
		t.Error(list)
	}
	threads.want(204, "", "DELETE /v1/workspaces/t-1", "")

	reader := s.as(host.Token{Workspaces: []string{"mine"}, Rights: all[:1]})
	reader.want(200, "not served", "POST ~/tools/delete", `{"file_path":"f"}`)
	if _, list := reader.want(200, "read_file", "GET /v1/tools", ""); strings.Contains(list, `"name":"write_file"`) {
		t.Error("a reader is offered write_file")
	}

	header, _ := s.want(200, "cairn", "POST ~/mcp", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`)
	const call = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"read_file","arguments":{"path":"f"}}}`
	s.want(200, `\tmine`, "POST ~/mcp", call, "Mcp-Session-Id", header.Get("Mcp-Session-Id"))
	s.want(400, "batch", "POST ~/mcp", " ["+call+"]", "Mcp-Session-Id", header.Get("Mcp-Session-Id"))
	s.want(413, "", "POST ~/mcp", call+strings.Repeat(" ", 65<<10))
	reader.want(403, "", "POST ~/mcp", call, "Mcp-Session-Id", header.Get("Mcp-Session-Id"))
}

func TestScriptsNeedTheRightToRun(t *testing.T) {
	s := newSite(t, nil)
	s.want(200, `"output":"MINE"`, "POST ~/tools/execute", `{"command":"tr a-z A-Z < f"}`)
	s.want(200, `"exit_status":3,"stdout":"in x\n"`, "POST ~/jobs", `{"script":"echo $(cat) $1; exit 3","args":["-","x"],"stdin":"in"}`)
	s.want(200, "1,000 deep", "POST ~/jobs", `{"script":"f() { f; }; f"}`)
	s.want(400, "one of", "POST ~/jobs", `{"script":"ls","tool":"t"}`)

	writer := s.as(host.Token{Workspaces: []string{"mine"}, Rights: []host.Right{host.RightRead, host.RightWrite}})
	writer.want(200, "not served", "POST ~/tools/execute", `{"command":"ls"}`)
	runner := s.as(host.Token{Workspaces: []string{"mine"}, Rights: []host.Right{host.RightRead, host.RightRun}})
	runner.want(200, "not served", "POST ~/tools/execute", `{"command":"rm f"}`)
	runner.want(200, "Read-only file system", "POST ~/jobs", `{"script":"rm f"}`)
}

func TestAnAdmin(t *testing.T) {
	s := newSite(t, nil)
	admin := s.as(host.Token{Rights: []host.Right{host.RightAdmin}})
	admin.want(201, "source", "POST /v1/workspaces", fmt.Sprintf(`{"name":"p","from":%q}`, t.TempDir()))
	admin.want(200, "", "PUT /v1/workspaces/p/files/new", "x")
	admin.want(200, `"/new"`, "POST /v1/workspaces/p/apply", "{}")
	admin.want(400, "line 1", "PUT ~/policy", "rule: []")
	admin.want(204, "", "PUT ~/policy", "rules: [{deny: read, paths: f}]")
	admin.want(400, "the policy is empty", "PUT ~/policy", "")
	admin.want(200, "deny", "GET ~/policy", "")
	admin.want(204, "", "DELETE ~/policy", "")
	if text := must(must(s.host.Workspace("mine")).Policy()); text != "" {
		t.Errorf("the policy is still %q", text)
	}
	admin.want(204, "", "PUT ~/policy", "rules: [{deny: read, paths: f}]")
	admin.want(200, "+mine", "GET ~/patch", "")
	s.want(200, `"changes":[]`, "GET ~/diff", "")
	admin.want(204, "", "POST ~/routes", `{"path":"/p","source":"ws:p"}`)
	s.want(200, "x", "GET ~/files/p/new", "", "X-Request-Id", "r-1")
	admin.want(204, "", "DELETE ~/routes?path=/p", "")
	admin.want(200, `"id":"r-1"`, "GET ~/audit", "")
	admin.want(201, "", "POST /v1/workspaces", `{"name":"q","fork":"p"}`)
	admin.want(200, "", "PUT /v1/workspaces/q/files/merged", "m")
	admin.want(204, "", "POST /v1/workspaces/p/merge", `{"from":"q"}`)
	admin.want(200, "m", "GET /v1/workspaces/p/files/merged", "")
	admin.want(200, `cairn_http_requests_total{code="200",operation="download"} 2`, "GET /metrics", "")

	var made struct{ ID, Token string }
	_, text := admin.want(201, "cairn_", "POST /v1/tokens", `{"workspaces":["p"],"rights":["read"],"ttl_seconds":60}`)
	check(json.Unmarshal([]byte(text), &made))
	s.want(200, `"ok"`, "GET /healthz", "", "Authorization", "Bearer "+made.Token)
	admin.want(204, "", "DELETE /v1/tokens/"+made.ID, "")
	s.want(401, "revoked", "GET /healthz", "", "Authorization", "Bearer "+made.Token)
}

func TestFiles(t *testing.T) {
	s := newSite(t, nil)
	const page, file = "<script>alert(1)</script>", "~/files/a%20b/%22x%0D%0A.html"
	header, _ := s.want(200, "version", "PUT "+file, page, "If-None-Match", "*", "Content-Type", "text/html")
	tag := header.Get("ETag")
	header, _ = s.want(200, page, "GET "+file, "", "If-Match", tag)
	if got := fmt.Sprint(header["Content-Type"], header["X-Content-Type-Options"], header.Get("Content-Disposition")[:10], header.Get("Content-Security-Policy")[:7], header.Get("ETag") == tag); got != "[application/octet-stream] [nosniff]attachmentsandboxtrue" {
		t.Error(got)
	}
	s.want(206, "script", "GET "+file, "", "Range", "bytes=1-6", "If-Range", tag)
	s.want(416, `"status":416`, "GET "+file, "", "Range", "bytes=99-")
	s.want(416, "100 ranges", "GET "+file, "", "Range", "bytes=0-0"+strings.Repeat(",0-0", 100))
	s.want(304, "", "GET "+file, "", "If-None-Match", tag)
	s.want(201, `"label":"s"`, "POST ~/snapshots", `{"label":"s"}`, "Content-Type", "application/x-www-form-urlencoded")
	s.want(412, "version", "PUT "+file, "x", "If-None-Match", "*")
	s.want(200, "", "PUT "+file, "new", "If-Match", tag)
	for _, method := range []string{"GET ", "PUT ", "DELETE "} {
		s.want(412, "version", method+file, "", "If-Match", tag)
	}
	s.want(200, "new", "GET "+file, "", "Range", "bytes=1-6", "If-Range", tag)
	s.want(200, page, "GET "+file+"?snapshot=s", "")
	s.want(507, "quota", "PUT "+file, strings.Repeat("x", 1<<20+1))
	s.want(400, "whole file", "PUT "+file, "x", "Content-Range", "bytes 1-1/3")
	s.want(400, "directory", "GET ~/files/a%20b", "")
	s.want(422, "", "GET "+file+"?snapshop=s", "")
	s.want(204, "", "DELETE "+file, "")
	s.want(404, "no such", "GET "+file, "")
	s.want(204, "", "POST ~/restore", `{"snapshot":"s"}`)
	s.want(200, `"label":"s"`, "GET ~/snapshots", "")
	s.want(204, "", "DELETE ~/snapshots/s", "")
	s.want(200, page, "GET "+file, "")
}

func TestASmallBodyCannotCostMuch(t *testing.T) {
	s := newSite(t, nil)
	many := `{"a":[` + strings.Repeat("0,", 1<<17) + "0]}"
	s.want(413, "131,072 values", "POST ~/snapshots", many)
	s.want(413, "131,072 values", "POST ~/mcp", many, "Mcp-Protocol-Version", "2026-07-28")
	unknown := map[int]int{}
	for i := range 1100 {
		unknown[i] = 0
	}
	if _, text := s.want(422, "unexpected property", "POST ~/snapshots", string(must(json.Marshal(unknown)))); len(text) > 64<<10 {
		t.Errorf("the answer has %d bytes", len(text))
	}
}

func TestToolSchemas(t *testing.T) {
	s := newSite(t, &httpapi.Options{Tools: []string{"ls", "write_file"}, ReadOnly: true})
	for format, part := range map[string]string{
		"mcp": `"readOnlyHint":true`, "openai": `{"function":{"description":"List`, "openai-responses": `"name":"ls","parameters":{"type":"object"`,
		"anthropic": `"input_schema":{"type":"object"`, "gemini": `{"functionDeclarations":[{`,
	} {
		if _, text := s.want(200, part, "GET /v1/tools?format="+format, ""); strings.Count(text, `"name":`) != 1 {
			t.Errorf("%s: %s", format, text)
		}
	}
	s.want(403, "read-only", "PUT ~/files/f", "")
	s.want(200, "/f  4 bytes", "POST ~/tools/ls", "")
}

func TestBrowsersAreKeptOut(t *testing.T) {
	s := newSite(t, &httpapi.Options{Hosts: []string{"cairn.internal"}, Origins: []string{"https://app.example"}})
	for _, name := range []string{"localhost:1", "[::1]:1", "CAIRN.internal"} {
		s.want(200, "ok", "GET /healthz", "", "Host", name)
	}
	for _, name := range []string{"evil.example", "localhost.evil.example", "127.0.0.1.evil.example"} {
		s.want(403, "Host", "GET /healthz", "", "Host", name)
	}
	for _, origin := range []string{"https://evil.example", "null", "http://localhost:3000", "https://app.example.evil"} {
		s.want(403, "Origin", "POST ~/mcp", "", "Origin", origin)
	}
	if header, _ := s.want(204, "", "OPTIONS /healthz", "", "Origin", "https://app.example", "Authorization", ""); header.Get("Access-Control-Allow-Origin") != "https://app.example" {
		t.Error(header)
	}
}

// stall begins an upload, and returns once the server is reading it.
func (s *site) stall(path string) (finish func(error) int) {
	body, more := io.Pipe()
	status := make(chan int, 1)
	go func() {
		answer, err := s.send("PUT ~/files/"+path, body, "Expect", "100-continue")
		if err != nil {
			status <- 0
			return
		}
		_ = answer.Body.Close()
		status <- answer.StatusCode
	}()
	must(more.Write([]byte("begun")))
	return func(err error) int {
		_ = more.CloseWithError(err)
		return <-status
	}
}

func TestEachTokenHasItsOwnLimits(t *testing.T) {
	s := newSite(t, nil)
	storm, refused := s.as(host.Token{Workspaces: []string{"mine"}, Rights: all, Rate: 1}), 0
	for range 300 {
		answer := must(storm.send("GET ~/files/f", nil))
		if check(answer.Body.Close()); answer.StatusCode == 429 && answer.Header.Get("Retry-After") == "1" {
			refused++
		}
		s.want(200, "mine", "GET ~/files/f", "")
	}
	if logged := s.audit(""); refused < 200 || len(logged) >= refused || logged[0].Outcome != "throttled" || logged[0].Workspace != "mine" {
		t.Errorf("%d were refused, and %d logged", refused, len(logged))
	}

	narrow := s.as(host.Token{Workspaces: []string{"mine"}, Rights: all, Concurrency: 1, MaxUpload: 10})
	narrow.want(413, "10 bytes", "PUT ~/files/f", "eleven byte")
	if answer := must(narrow.send("PUT ~/files/f", io.MultiReader(strings.NewReader("of no stated length")))); answer.StatusCode != 413 || answer.Body.Close() != nil {
		t.Error(answer.Status)
	}
	finish := narrow.as(host.Token{Workspaces: []string{"mine"}, Rights: all, Concurrency: 1})
	end := finish.stall("f")
	finish.want(429, "at a time", "GET /healthz", "")
	s.want(200, "mine", "GET ~/files/f", "")
	end(io.ErrUnexpectedEOF)
	s.want(200, "mine", "GET ~/files/f", "")
	s.want(413, "", "POST ~/tools/write_file", strings.Repeat(" ", 16<<20+1))
}

// listen returns a function that reads a stream up to the end of a line with a text in it.
func (s *site) listen(query string) func(part string) {
	answer := must(s.send("GET ~/changes"+query, nil))
	s.Cleanup(func() { _ = answer.Body.Close() })
	lines := bufio.NewScanner(answer.Body)
	return func(part string) {
		s.Helper()
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "data: {\"") {
			continue
		}
		if !strings.Contains(lines.Text(), part) {
			s.Errorf("got %q, want %q", lines.Text(), part)
		}
	}
}

func TestChangesAreStreamedUntilTheTokenOrTheServerEnds(t *testing.T) {
	s := newSite(t, nil)
	w := must(s.host.Workspace("mine"))
	s.want(200, `"path":"/f"`, "GET ~/changes?existing=true&once=true", "")
	s.want(400, "unclosed", "GET ~/changes?glob=[", "")
	guest := s.as(host.Token{Workspaces: []string{"mine"}, Rights: all[:1], Concurrency: 1})
	guestHears, hears := guest.listen("?glob=*.md"), s.listen("")
	guest.want(200, "ok", "GET /healthz", "")
	check(w.SetPolicy("rules: [{deny: read, paths: a.md}]"))
	for _, path := range []string{"a.md", "b.txt", "c.md"} {
		check(w.Put(t.Context(), path, strings.NewReader("")))
	}
	guestHears(`"path":"/c.md","status":"A"`)
	hears("/b.txt")
	hears("/c.md")
	check(errors.Join(w.SetQuota(vfs.Quota{}), w.WriteFile("/tmp/f", nil, 0o644), w.Truncate("/tmp/f", 1<<40)))
	download := must(guest.send("GET ~/files/tmp/f", nil))
	defer download.Body.Close()
	check(s.host.RevokeToken(guest.token))
	guestHears("revoked")
	if _, err := io.Copy(io.Discard, download.Body); err == nil {
		t.Error("a download outlasted its token")
	}

	end, stopped := s.stall("late"), make(chan error)
	go func() { stopped <- s.stop() }()
	hears("stopping")
	if status := end(nil); status != 200 || <-stopped != nil || string(must(w.ReadFile("late"))) != "begun" {
		t.Errorf("an upload in progress got %d", status)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
