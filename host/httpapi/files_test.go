package httpapi_test

import (
	"context"
	"iter"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/httpapi"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/connector"
)

// replaced has a file that is gone by the time that it is read.
type replaced struct{}

func (replaced) List(context.Context, string) iter.Seq2[connector.Entry, error] {
	return func(yield func(connector.Entry, error) bool) {
		yield(connector.Entry{Name: "f", Size: 9, Version: "1"}, nil)
	}
}

func (replaced) Read(context.Context, string, string, []byte, int64) error {
	return connector.ErrChanged
}

func TestADownloadThatCannotBeReadIsNotLoggedAsDone(t *testing.T) {
	open := func(context.Context, string, []byte) (connector.Connector, error) { return replaced{}, nil }
	s := &site{T: t, host: must(host.OpenMemory(&host.Options{Connectors: map[string]connector.Driver{"test": {Open: open}}}))}
	defer s.host.Close()
	check(must(s.host.Create(t.Context(), "mine", "", nil)).Attach(vfs.Route{Path: "/r", Source: "test://x"}))
	server := must(httpapi.New(s.host, nil))
	defer server.Close()
	r := httptest.NewRequest(http.MethodGet, "http://localhost/v1/workspaces/mine/files/r/f", nil)
	r.Header.Set("Authorization", "Bearer "+s.as(host.Token{Workspaces: []string{"mine"}, Rights: all}).token)
	defer func() {
		if ended, log := recover(), s.audit("mine"); ended != any(http.ErrAbortHandler) || log[0].Outcome != "error" {
			t.Errorf("it ended with %v, and the log has %v", ended, log)
		}
	}()
	server.ServeHTTP(httptest.NewRecorder(), r)
}
