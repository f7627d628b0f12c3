package httpapi_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/httpapi"
)

const alphabet = "abcdefghijklmnopqrstuvwxyz"

// FuzzRequests sends anything with a token that reads and writes one workspace. In the headers, TAG stands for the
// version of its file f.
func FuzzRequests(f *testing.F) {
	const secret = "q7Zk3Xw9"
	var h *host.Host
	var w *host.Workspace
	var server *httpapi.Server
	var token string
	start := func() {
		h = must(host.OpenMemory(&host.Options{Upkeep: -1}))
		w, server = must(h.Create(context.Background(), "mine", "", nil)), must(httpapi.New(h, nil))
		check(errors.Join(w.WriteFile("f", []byte(alphabet), 0o644), must(h.Create(context.Background(), "theirs", "", nil)).WriteFile("f", []byte(secret), 0o644)))
		token = must(h.AddToken(&host.Token{Workspaces: []string{"mine"}, Rights: []host.Right{host.RightRead, host.RightWrite}, Rate: 1 << 28}))
	}
	stop := func() { check(errors.Join(server.Close(), h.Close())) }
	start()
	f.Cleanup(stop)
	for _, headers := range []string{"Range: bytes=1-3,-2, 20-\nIf-Range: \"TAG\"", "Range: bytes=2-\nIf-Match: \"x\", TAG", "If-None-Match: \"x\"\nIf-None-Match: W/\"TAG\"", "If-Match: *"} {
		for _, method := range []string{"GET", "PUT", "DELETE"} {
			f.Add(method+" ~/files/f", headers, []byte("new"))
		}
	}
	f.Add("GET ~/files/..%2F..%2Ftheirs/files/f?snapshot=base", "Origin: null", []byte(nil))
	f.Add("GET ~/patch?from=base&to=", "X-Request-Id: a\nCairn-Actor: b", []byte(nil))
	f.Add("POST ~/restore", "Content-Type: application/json", []byte(`{"snapshot":"base","path":"f"}`))
	f.Add("POST ~/tools/ls?max_result=2048", "Accept: */*", []byte(`{}`))
	f.Add("POST ~/mcp", "Content-Type: application/json\nAccept: application/json, text/event-stream", []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	runs := 0
	f.Fuzz(func(t *testing.T, route, headers string, body []byte) {
		if runs++; runs%2000 == 0 { // history and logs would grow
			stop()
			start()
		}
		version := must(host.Version(w.Files, "f"))
		head := strings.Replace(route, "~", "/v1/workspaces/mine", 1) + " HTTP/1.1\nHost: localhost\n" + strings.ReplaceAll(headers, "TAG", version) + "\n\n"
		r, err := http.ReadRequest(bufio.NewReader(strings.NewReader(head)))
		if err != nil || strings.HasSuffix(r.URL.Path, "/changes") { // which would not end
			return
		}
		r.Header.Set("Authorization", "Bearer "+token)
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		asked, answer := r.Header.Clone(), httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		now, _ := w.ReadFile("f")
		changed := string(now) != alphabet
		if answer.Code >= 500 || strings.Contains(answer.Body.String(), secret) || changed && (answer.Code >= 300 || r.Method == http.MethodGet) {
			t.Fatalf("%d %s; the file has %q", answer.Code, answer.Body, now)
		}
		if method, onFile := strings.CutSuffix(route, " ~/files/f"); onFile && method == r.Method {
			checkConditions(t, asked, version, answer.Code)
			if method == http.MethodGet {
				checkRanges(t, answer)
			}
		}
		if changed {
			check(errors.Join(w.RemoveAll("f"), w.WriteFile("f", []byte(alphabet), 0o644)))
		}
	})
}

var wellFormed = regexp.MustCompile(`^(\*|(W/)?"\w*"(, *(W/)?"\w*")*)?$`)

func checkConditions(t *testing.T, asked http.Header, version string, status int) {
	match, noneMatch := strings.Join(asked["If-Match"], ","), strings.Join(asked["If-None-Match"], ",")
	if !wellFormed.MatchString(match) || !wellFormed.MatchString(noneMatch) {
		return
	}
	tag := `"` + version + `"`
	met := (match == "" || match == "*" || strings.Count(match, tag) > strings.Count(match, "W/"+tag)) && noneMatch != "*" && !strings.Contains(noneMatch, tag)
	if met && (status == http.StatusPreconditionFailed || status == http.StatusNotModified) || !met && status < 300 {
		t.Fatalf("%d for If-Match %s and If-None-Match %s", status, match, noneMatch)
	}
}

func checkRanges(t *testing.T, answer *httptest.ResponseRecorder) {
	checkPart := func(span string, body io.Reader) {
		var first, last int
		must(fmt.Sscanf(span, "bytes %d-%d/26", &first, &last))
		if got := string(must(io.ReadAll(body))); got != alphabet[first:last+1] {
			t.Fatalf("%s is %q", span, got)
		}
	}
	switch _, params, _ := mime.ParseMediaType(answer.Header().Get("Content-Type")); {
	case answer.Code == http.StatusOK:
		checkPart("bytes 0-25/26", answer.Body)
	case answer.Code != http.StatusPartialContent:
	case params["boundary"] == "":
		checkPart(answer.Header().Get("Content-Range"), answer.Body)
	default:
		parts := multipart.NewReader(answer.Body, params["boundary"])
		for part, err := parts.NextPart(); !errors.Is(err, io.EOF); part, err = parts.NextPart() {
			checkPart(must(part, err).Header.Get("Content-Range"), part)
		}
	}
}
