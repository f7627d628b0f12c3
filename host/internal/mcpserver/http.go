package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/internal/jsonlimit"
)

const (
	// From this version on, the protocol has no sessions.
	sessionless = "2026-07-28"

	sessionTimeout = time.Hour
	maxSessions    = 256 // for each owner
	maxOpening     = 64 << 10
)

// Handler is streamable HTTP for any number of clients and workspaces. It checks no token, Host or Origin: package
// host/httpapi does, and serves it.
type Handler struct {
	server *sdk.Server
	next   http.Handler

	mu       sync.Mutex
	sessions map[string][]*sdk.ServerSession // by owner, oldest first
}

// Caller is who a request is from.
type Caller struct {
	Agent *agent.Agent
	// Owner is whose session it is. No other can use that, and past 256 sessions an owner's oldest is closed.
	Owner string
	// Scope is what else must stay the same throughout a session.
	Scope string
}

type callerKey struct{}

type exchange struct {
	Caller
	ctx context.Context
}

func exchangeOf(r sdk.Request) (e exchange) {
	if extra := r.GetExtra(); extra != nil && extra.TokenInfo != nil {
		e, _ = extra.TokenInfo.Extra["caller"].(exchange)
	}
	if e.ctx == nil {
		e.ctx = context.Background()
	}
	return e
}

// NewHandler returns a Handler, which must be closed.
func NewHandler(opts *Options) *Handler {
	h := &Handler{sessions: map[string][]*sdk.ServerSession{}}
	h.server = newServer(opts, func(r sdk.Request) *agent.Agent { return exchangeOf(r).Agent })
	// An answer cannot be fetched later, so a call ends with the request that made it.
	h.server.AddReceivingMiddleware(h.countSessions, endingWith(func(r sdk.Request) context.Context { return exchangeOf(r).ctx }))
	handler := func(stateless bool) http.Handler {
		return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return h.server }, &sdk.StreamableHTTPOptions{
			Stateless: stateless, JSONResponse: true, SessionTimeout: sessionTimeout, MaxRequestBodyBytes: MaxMessage,
			DisableLocalhostProtection: true, PropagateRequestCancellation: true,
		})
	}
	with, without := handler(false), handler(true)
	identify := func(ctx context.Context, _ string, _ *http.Request) (*auth.TokenInfo, error) {
		c := ctx.Value(callerKey{}).(Caller)
		return &auth.TokenInfo{UserID: c.Owner + "\x00" + c.Scope, Extra: map[string]any{"caller": exchange{c, ctx}}}, nil
	}
	h.next = auth.RequireBearerToken(identify, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Mcp-Protocol-Version") >= sessionless {
				without.ServeHTTP(w, r)
			} else {
				with.ServeHTTP(w, r)
			}
		}))
	return h
}

// Serve answers a request that has a bearer token.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request, c Caller) {
	if r.Method == http.MethodGet { // the server has nothing to say unasked
		w.Header().Set("Allow", "POST, DELETE")
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	if r.Method == http.MethodPost {
		body, status, err := readMessage(w, r)
		if err != nil {
			http.Error(w, err.Error(), status)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	h.next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
}

// readMessage returns the status that goes with an error.
func readMessage(w http.ResponseWriter, r *http.Request) (body []byte, status int, err error) {
	limit := int64(MaxMessage)
	if r.Header.Get("Mcp-Session-Id") == "" && r.Header.Get("Mcp-Protocol-Version") < sessionless {
		limit = maxOpening // a session keeps what opened it
	}
	body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the body is over the limit of %d bytes", limit)
	} else if err != nil {
		return nil, http.StatusBadRequest, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) { // a batch would be any number of calls for the price of one request
		return nil, http.StatusBadRequest, errors.New("the body must be one JSON-RPC message, and not a batch")
	}
	return body, http.StatusRequestEntityTooLarge, jsonlimit.Check(body)
}

func (h *Handler) countSessions(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, r sdk.Request) (sdk.Result, error) {
		if session, ok := r.GetSession().(*sdk.ServerSession); ok && method == "initialize" {
			if params, _ := json.Marshal(r.GetParams()); len(params) > maxOpening {
				return nil, errors.New("its parameters are too large")
			}
			h.add(exchangeOf(r).Owner, session)
		}
		return next(ctx, method, r)
	}
}

func (h *Handler) add(owner string, session *sdk.ServerSession) {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := h.sessions[owner]
	if slices.Contains(all, session) {
		return
	}
	if len(all) == maxSessions {
		go all[0].Close() //nolint:errcheck // its client will start another
		all = slices.Delete(all, 0, 1)
	}
	h.sessions[owner] = append(all, session)
	go func() {
		_ = session.Wait() // however it ended
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.sessions[owner] = slices.DeleteFunc(h.sessions[owner], func(s *sdk.ServerSession) bool { return s == session }); len(h.sessions[owner]) == 0 {
			delete(h.sessions, owner)
		}
	}()
}

// Close ends the sessions.
func (h *Handler) Close() {
	for session := range h.server.Sessions() {
		_ = session.Close() // there is nobody to tell
	}
}
