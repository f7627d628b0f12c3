// Package httpapi serves a Host over HTTP, and its agent tools over MCP too, to bearers of its tokens.
// Make a token with [host.Host.AddToken] and a [Server] with [New], and call its Serve or hand it to an [http.Server].
// docs/http.md describes the routes, and so does the OpenAPI document at /openapi.json.
package httpapi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/internal/mcpserver"
	"github.com/cairn/cairn/vfs/search"
)

// Options say what a Server serves, and to which web pages. A nil *Options gives the defaults.
type Options struct {
	// Tools, Guide, Embedder and Shell are those of [agent.Options], for every workspace.
	Tools    []string
	Guide    string
	Embedder search.Embedder
	Shell    agent.Shell
	// ReadOnly refuses every change, whatever the token.
	ReadOnly bool
	// Hosts are the names that a request's Host may have, besides localhost and addresses.
	Hosts []string
	// Origins are the web pages that may call it, such as "https://app.example.com". By default none may.
	Origins []string
	// Grace is how long Serve lets requests finish once it is told to stop. The default is 10 seconds.
	Grace time.Duration
	// Version is what the server says its own is.
	Version string
}

// Server is an [http.Handler], which must be at the root of its address.
type Server struct {
	host    *host.Host
	opts    Options
	mux     *http.ServeMux
	api     huma.API
	mcp     *mcpserver.Handler
	metrics *metrics
	meters  meters

	stopping context.Context // ends the change streams, which would never finish
	stop     context.CancelFunc
}

// New returns a Server, which must be served or closed.
func New(h *host.Host, opts *Options) (*Server, error) {
	s := &Server{host: h, opts: *cmp.Or(opts, &Options{}), mux: http.NewServeMux(), metrics: newMetrics(h)}
	if _, err := agent.New(h, "", &agent.Options{Tools: s.opts.Tools}); err != nil {
		return nil, err
	}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.mcp = mcpserver.NewHandler(&mcpserver.Options{Version: s.opts.Version, Called: s.metrics.called})
	s.newAPI()
	s.addWorkspaces()
	s.addFiles()
	s.addHistory()
	s.addTools()
	s.addJobs()
	s.addChanges()
	s.addAdmin()
	s.addAbout()
	return s, nil
}

// Close ends the change streams and the MCP sessions.
func (s *Server) Close() error {
	s.stop()
	s.mcp.Close()
	return nil
}

// Serve answers on l until ctx ends, which is no error. It then takes no more requests, gives those in progress
// time to finish, cancels the rest, and closes s.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	defer s.Close()
	working, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	var requests sync.RWMutex // read-held by each
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.TryRLock() {
				defer requests.RUnlock()
				s.ServeHTTP(w, r)
			} else {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}),
		BaseContext:       func(net.Listener) context.Context { return working },
		ErrorLog:          log.New(io.Discard, "", 0), //nolint:forbidigo // or it would print
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.stop()
	grace, cancel := context.WithTimeout(working, cmp.Or(s.opts.Grace, 10*time.Second))
	defer cancel()
	if server.Shutdown(grace) != nil {
		abort()
		err = errors.Join(err, server.Close())
	}
	requests.Lock()
	return err
}
