package web

import (
	"bufio"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"
)

// canned stands in for the network, with one response to every request.
type canned struct {
	response string
	requests []*http.Request
}

func (c *canned) RoundTrip(req *http.Request) (*http.Response, error) {
	c.requests = append(c.requests, req)
	return http.ReadResponse(bufio.NewReader(strings.NewReader(c.response)), req)
}

// FuzzResource opens a source with some credentials, and reads its start.
func FuzzResource(f *testing.F) {
	for _, response := range []string{
		"200 OK\r\nETag: \"a\"\r\nContent-Length: 4\r\n\r\ntext",
		"206 Partial\r\nETag: \"a\"\r\nContent-Range: bytes 0-3/9\r\n\r\ntext",
		"206 Partial\r\nETag: \"a\"\r\nContent-Range: bytes -1-3/9\r\n\r\n?text",
		"206 Partial\r\nDate: Mon, 02 Jan 2006 15:04:09 GMT\r\nLast-Modified: Mon, 02 Jan 2006 15:04:05 GMT\r\nContent-Range: bytes 0-1/99\r\n\r\nte",
		"200 OK\r\nContent-Encoding: gzip\r\n\r\n\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00",
		"302 Found\r\nLocation: http://127.0.0.1:2/\r\n\r\n",
	} {
		f.Add("http://127.0.0.1:1/a?b", []byte("\ufeffX-Key: a:b \r\n# note\n"), "HTTP/1.1 "+response)
	}
	f.Add("http://me:hush/x@127.0.0.1/", []byte("hush"), "")
	f.Fuzz(func(t *testing.T, source string, credentials []byte, response string) {
		c, err := open(t.Context(), source, credentials)
		if err != nil {
			if !errors.Is(err, fs.ErrInvalid) {
				t.Error(err)
			}
			return
		}
		r, server := c.(*resource), &canned{response: response}
		r.client.Transport = server
		for name, values := range r.secrets {
			if !httpguts.ValidHeaderFieldName(name) || slices.ContainsFunc(values, func(v string) bool { return !httpguts.ValidHeaderFieldValue(v) }) {
				t.Errorf("took the header %q: %q", name, values)
			}
		}
		e, err := r.Stat(t.Context(), ".")
		if err == nil && (e.Size < 0 || e.Version == "") {
			t.Fatalf("it is %+v", e)
		}
		p := make([]byte, min(e.Size, 4))
		if len(p) > 0 && r.Read(t.Context(), ".", e.Version, p, 0) == nil && strings.HasPrefix(e.Version, "range") {
			resp, _ := server.RoundTrip(server.requests[0])
			if start, _ := bufio.NewReader(resp.Body).Peek(len(p)); string(start) != string(p) {
				t.Errorf("read %q from a range that starts with %q", p, start)
			}
		}
		if len(server.requests) > 1+maxRedirects {
			t.Errorf("%d requests", len(server.requests))
		}
		for _, req := range server.requests {
			if first := server.requests[0].URL; req.Header.Get("X-Key") != "" && (req.URL.Scheme != first.Scheme || !strings.EqualFold(req.URL.Host, first.Host)) {
				t.Errorf("the credentials went to %v", req.URL)
			}
		}
	})
}
