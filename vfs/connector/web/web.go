// Package web is the connector for an HTTP URL, as one read-only file. Give [Driver] to a host under "http" and "https".
package web

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/internal/network"
)

const maxRedirects = 10

var errRedirect = errors.New("the server redirects too often, or from https to http")

// Driver opens http:// and https:// sources. Credentials are header lines, such as "Authorization: Bearer TOKEN", which
// go only to the URL's own scheme, host and port.
func Driver() connector.Driver { return connector.Driver{Open: open, File: true} }

func open(_ context.Context, source string, credentials []byte) (connector.Connector, error) {
	u, err := network.Parse(source)
	if err != nil {
		return nil, err
	}
	if u.User != nil { // a token is often given as the user
		return nil, network.ErrSecret
	} else if u.Scheme != "http" && u.Scheme != "https" {
		return nil, network.Invalid("the source must start with http:// or https://")
	}
	r := &resource{url: u.String()}
	if r.secrets, err = parseHeaders(credentials); err != nil {
		return nil, err
	}
	r.client = &http.Client{Transport: network.Transport(), CheckRedirect: r.redirect}
	return r, nil
}

func parseHeaders(file []byte) (http.Header, error) {
	valid := regexp.MustCompile("^([\\w!#$%&'*+.^`|~-]+)[ \t]*:[ \t]*([^\x00-\x08\x0a-\x1f\x7f]*)$")
	header := http.Header{}
	for i, line := range strings.Split(string(network.Text(file)), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		m := valid.FindStringSubmatch(line)
		if m == nil {
			return nil, network.Invalid(`line %d of the credentials is not a header, such as "Authorization: Bearer TOKEN"`, i+1)
		}
		header.Add(m[1], m[2])
	}
	return header, nil
}

// redirect drops the secrets once a request has left its origin. Package http would drop only some, and not for
// another port or a subdomain.
func (r *resource) redirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || via[len(via)-1].URL.Scheme == "https" && req.URL.Scheme != "https" {
		return errRedirect
	}
	req.Header.Del("Referer")
	for _, earlier := range via {
		if earlier.URL.Scheme != req.URL.Scheme || !strings.EqualFold(earlier.URL.Host, req.URL.Host) {
			for name := range r.secrets {
				req.Header.Del(name)
			}
		}
	}
	return nil
}

// get takes names and values of headers in turn. It returns only a response that a request with those may get.
func (r *resource) get(ctx context.Context, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return nil, network.Failure(ctx, err)
	}
	req.Header.Set("User-Agent", "cairn")
	maps.Copy(req.Header, r.secrets)
	req.Header.Set("Accept-Encoding", "identity")
	for i := 0; i < len(headers); i += 2 {
		if headers[i+1] != "" {
			req.Header.Set(headers[i], headers[i+1])
		}
	}
	resp, err := r.client.Do(req)
	if errors.Is(err, errRedirect) {
		return nil, errRedirect
	} else if err != nil {
		return nil, network.Failure(ctx, err)
	}
	code, sent := resp.StatusCode, func(name string) bool { return req.Header.Get(name) != "" }
	switch {
	case code/100 == 2 && code != http.StatusPartialContent,
		code == http.StatusNotModified && sent("If-None-Match"),
		(code == http.StatusPartialContent || code == http.StatusRequestedRangeNotSatisfiable) && sent("Range"):
		return resp, nil
	}
	_ = resp.Body.Close()
	return nil, statusError(code)
}

func statusError(code int) error {
	said := strings.TrimSpace(fmt.Sprintf("the server says %d %s", code, http.StatusText(code)))
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w: %s", fs.ErrPermission, said)
	case http.StatusNotFound, http.StatusGone:
		return fmt.Errorf("%w: %s", fs.ErrNotExist, said)
	case http.StatusPreconditionFailed:
		return connector.ErrChanged
	}
	return errors.New(said)
}

func (r *resource) Close() error {
	r.client.CloseIdleConnections()
	return nil
}
