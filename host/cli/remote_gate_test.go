package cli

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/store/remote/testdata/remotetest"
)

// A gate stands before a faulty proxy, so that a test can stop a transfer at a request of its choice.
type gate struct {
	*remotetest.Proxy
	t     *testing.T
	front *httptest.Server
	pass  http.Handler
	rule  atomic.Pointer[http.HandlerFunc] // in place of pass
}

func newGate(t *testing.T, server *remotetest.Server) *gate {
	g := &gate{Proxy: must(server.Proxy()), t: t}
	pass := httputil.NewSingleHostReverseProxy(must(url.Parse(g.Endpoint)))
	pass.Transport = &http.Transport{DisableCompression: true, DisableKeepAlives: true}
	pass.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	g.pass = pass
	g.front = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body) // from then on, the context ends with the client
		if err != nil {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		if rule := g.rule.Load(); rule != nil {
			(*rule)(w, r)
		} else {
			pass.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(g.Close)
	t.Cleanup(g.front.Close)
	return g
}

// userAt has no AWS settings but those that lead to an endpoint, and the URL of a prefix in $R.
func (g *gate) userAt(endpoint, prefix string) *user {
	u := newUser(g.t, "store")
	u.env = slices.DeleteFunc(u.env, func(v string) bool { return strings.HasPrefix(v, "AWS_") || strings.HasPrefix(v, envKeyFile) })
	none := filepath.Join(u.dir, "none")
	u.env = append(append(u.env, g.Environ()...), "AWS_ENDPOINT_URL="+endpoint, "AWS_CONFIG_FILE="+none, "AWS_SHARED_CREDENTIALS_FILE="+none, "R="+g.at(prefix))
	return u
}

func (g *gate) at(prefix string) string { return "s3://" + g.Bucket + "/" + prefix }

// user goes straight to the proxy, and gatedUser through the gate.
func (g *gate) user(prefix string) *user      { return g.userAt(g.Endpoint, prefix) }
func (g *gate) gatedUser(prefix string) *user { return g.userAt(g.front.URL, prefix) }

func (g *gate) set(rule http.HandlerFunc) { g.rule.Store(&rule) }

// A point in a transfer is where some requests of one kind have been answered, and the next is made.
type point struct {
	method, key string
	answered    int64
	large       bool // only those for a range of over 1 MiB count
	arrives     bool // the server acts on the next, though its answer is lost
}

func (p point) matches(r *http.Request) bool {
	var first, last int
	_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
	return r.Method == p.method && strings.Contains(r.URL.Path, "/"+p.key) && (!p.large || last-first > 1<<20)
}

// kill runs a verb without a store process, and sends it SIGKILL at a point.
func (g *gate) kill(u *user, at point, args ...string) {
	u.Helper()
	var begun, ready atomic.Int64
	reached := make(chan struct{})
	g.set(func(w http.ResponseWriter, r *http.Request) {
		if !at.matches(r) {
			g.pass.ServeHTTP(w, r)
			return
		}
		n := begun.Add(1)
		if n <= at.answered {
			g.pass.ServeHTTP(w, r)
		} else if at.arrives {
			g.pass.ServeHTTP(httptest.NewRecorder(), r)
		}
		if n <= at.answered+1 && ready.Add(1) == at.answered+1 {
			close(reached)
		}
		if n > at.answered {
			<-r.Context().Done()
		}
	})
	defer g.rule.Store(nil)
	var said bytes.Buffer
	cmd, ended := u.command(append([]string{"--no-daemon"}, args...)...), make(chan error, 1)
	cmd.Stderr = &said
	check(cmd.Start())
	go func() { ended <- cmd.Wait() }()
	select {
	case <-reached:
		check(cmd.Process.Kill())
		if status := statusOf(<-ended); status != -1 {
			u.Fatalf("%s was killed, and yet has status %d", args[0], status)
		}
	case err := <-ended:
		u.Fatalf("%s ended before %+v: %v, %s", args[0], at, err, &said)
	}
}

// pair holds the first request of a kind until a second has come.
func (g *gate) pair(kind point) {
	var seen atomic.Int64
	both := make(chan struct{})
	g.set(func(w http.ResponseWriter, r *http.Request) {
		if kind.matches(r) {
			if seen.Add(1) == 2 {
				close(both)
			}
			select {
			case <-both:
			case <-r.Context().Done():
			}
		}
		g.pass.ServeHTTP(w, r)
	})
}
