package httpapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/mcpserver"
)

const (
	maxBody      = mcpserver.MaxMessage // of any request but an upload
	recheckEvery = time.Second
)

var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.:@-]{1,64}$`) })

// A request is what the steps of one share.
type request struct {
	*http.Request
	body   *patientBody
	w      *response
	server *Server
	id     string
	token  *host.Token // nil until it is authenticated
	meter  *meter
	leave  func() // gives up its place among the token's requests

	operation string
	workspace string
	end       func(error) // of its audit entry; nil until it is admitted
	err       error
	cutShort  bool // it failed in the middle of its answer
}

type requestKey struct{}

func requestOf(ctx context.Context) *request { return ctx.Value(requestKey{}).(*request) }

// actor tells apart those who share a token, if they say who they are.
func (r *request) actor() string {
	if r.token == nil {
		return ""
	}
	if name := r.Header.Get("Cairn-Actor"); plainName().MatchString(name) {
		return "token:" + r.token.ID + "/" + name
	}
	return "token:" + r.token.ID
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, hr *http.Request) {
	r := &request{w: newResponse(w), server: s, id: hr.Header.Get("X-Request-Id"), operation: "unknown", leave: func() {}}
	if !plainName().MatchString(r.id) {
		r.id = strings.ToLower(rand.Text()[:16])
	}
	if rest, ok := strings.CutPrefix(hr.URL.Path, "/v1/workspaces/"); ok { // for the log, if it gets no further
		r.workspace, _, _ = strings.Cut(rest, "/")
	}
	ctx, cancel := context.WithCancelCause(context.WithValue(hr.Context(), requestKey{}, r))
	defer cancel(nil)
	r.Request = hr.WithContext(ctx)
	r.body = &patientBody{ReadCloser: r.Body, control: r.w.control}
	r.body.ended.Store(r.ContentLength == 0)
	r.Body = r.body
	for name, value := range map[string]string{
		"X-Request-Id": r.id, "X-Content-Type-Options": "nosniff", "Cache-Control": "private, no-cache",
		"Content-Security-Policy": "sandbox; default-src 'none'",
	} {
		w.Header().Set(name, value)
	}
	defer func() {
		if r.cutShort { // this is how net/http is told not to end it as if it were whole
			panic(http.ErrAbortHandler)
		}
	}()
	defer r.finish(s.metrics.begin())
	r.body.allow(patience) // the server reads one that the handler does not

	if err := s.checkBrowser(r); err != nil {
		r.fail(err)
		return
	}
	if r.Method == http.MethodOptions && r.Header.Get("Origin") != "" { // a browser asks first, and without the token
		w.Header().Set("Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE")
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		r.w.WriteHeader(http.StatusNoContent)
		return
	}
	secret, err := s.authenticate(r)
	if err == nil {
		r.meter = s.meters.of(r.token)
		r.leave, err = r.meter.admit()
	}
	if err != nil {
		r.fail(err)
		return
	}
	defer s.cancelIfRevoked(secret, func(err error) {
		cancel(err)
		r.body.allow(0) // a client that is silent would keep it
	})()
	s.mux.ServeHTTP(r.w, r.Request)
}

// checkBrowser keeps out a web page, whether it calls across origins or has had its own name resolve to here.
func (s *Server) checkBrowser(r *request) error {
	name, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		name = r.Host
	}
	name = strings.TrimSuffix(strings.Trim(name, "[]"), ".")
	same := func(want string) func(string) bool {
		return func(s string) bool { return strings.EqualFold(strings.TrimSuffix(s, "/"), want) }
	}
	if _, err := netip.ParseAddr(name); err != nil && !strings.EqualFold(name, "localhost") &&
		!slices.ContainsFunc(s.opts.Hosts, same(name)) && !slices.ContainsFunc(s.opts.Hosts, same(r.Host)) {
		return problem(http.StatusForbidden, "this server has not been told to answer for the Host %.100q", r.Host)
	}
	if origin := r.Header.Values("Origin"); len(origin) > 0 {
		if !slices.ContainsFunc(s.opts.Origins, same(origin[0])) {
			return problem(http.StatusForbidden, "this server has not been told to allow the Origin %.100q", origin[0])
		}
		r.w.Header().Set("Access-Control-Allow-Origin", origin[0])
		r.w.Header().Set("Access-Control-Expose-Headers", "*")
		r.w.Header().Add("Vary", "Origin")
	}
	return nil
}

func (s *Server) authenticate(r *request) (secret string, err error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if secret = strings.TrimSpace(secret); !strings.EqualFold(scheme, "Bearer") {
		return "", problem(http.StatusUnauthorized, `a request needs the header "Authorization: Bearer TOKEN"; "cairn token add" makes a token`)
	}
	r.token, err = s.host.Authenticate(secret)
	return secret, err
}

func (s *Server) cancelIfRevoked(secret string, cancel func(error)) (stop func()) {
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(recheckEvery, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer == nil {
			return
		}
		if _, err := s.host.Authenticate(secret); errors.Is(err, host.ErrBadToken) {
			cancel(err)
		}
		timer.Reset(recheckEvery)
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}

// finish also records a request that never got to its operation.
func (r *request) finish(measured func(operation string, status int)) {
	if p := recover(); p != nil { // the other requests carry on
		r.fail(problem(http.StatusInternalServerError, "a bug in cairn: %v", p))
	}
	r.leave()
	status := cmp.Or(r.w.status, http.StatusOK)
	measured(r.operation, status)
	if r.err == nil && status >= http.StatusBadRequest {
		r.err = problem(status, "")
	}
	if r.end == nil {
		logged, skipped := cmp.Or(r.meter, r.server.meters.of(nil)).mayLog()
		if !logged {
			return
		}
		action := r.operation
		if action == "unknown" {
			action = fmt.Sprintf("%.10s %s", r.Method, r.URL.Path)
		}
		_, r.end = r.server.host.Begin(r.Context(), host.Call{
			ID: r.id, Workspace: r.workspace, Actor: r.actor(), Door: "http", Action: action, Unadmitted: true, Skipped: skipped,
		})
	}
	r.end(r.err)
}
