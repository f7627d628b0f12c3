package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const maxReply = 4 << 20 // of all but an object: room for a page of the longest keys

var (
	errLarge error = final{errors.New("too large: an object may have 64 MiB, and any other answer 4 MiB")}
	errRange error = final{errors.New("the server sent another range than was asked for")}
)

// bounded refuses answers that the client would read whole, or take for more than they are.
type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := b.RoundTripper.RoundTrip(req)
	switch {
	case err != nil:
	case resp.StatusCode == http.StatusPartialContent && resp.Header.Get("Content-Range") == "": // it would pass for the whole
		_ = resp.Body.Close()
		return nil, errRange
	case req.Method != http.MethodGet || req.URL.RawQuery != "" || resp.StatusCode >= 300:
		resp.Body = &watched{ReadCloser: resp.Body, ctx: req.Context(), left: maxReply, moved: func() {}, closed: func() {}}
	}
	return resp, err
}

// transport bounds the size of an object, and the time that a request may go without progress.
type transport struct {
	*http.Transport
	patience time.Duration
}

func newTransport(getenv func(string) string, caBundle string) (*transport, error) {
	proxy := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(getenv("HTTP_PROXY"), getenv("http_proxy")),
		HTTPSProxy: cmp.Or(getenv("HTTPS_PROXY"), getenv("https_proxy")),
		NoProxy:    cmp.Or(getenv("NO_PROXY"), getenv("no_proxy")),
	}).ProxyFunc()
	t := &transport{patience: 20 * time.Second, Transport: &http.Transport{
		Proxy:                  func(req *http.Request) (*url.URL, error) { return proxy(req.URL) },
		TLSClientConfig:        &tls.Config{}, // which also keeps to HTTP/1.1, where requests do not share a connection's window
		TLSHandshakeTimeout:    time.Minute,   // a handshake outlives the request that began it
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        15 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}}
	if caBundle != "" {
		text, err := readBundle(caBundle)
		if err != nil {
			return nil, fmt.Errorf("the AWS CA bundle: %s", err.Error())
		}
		if t.TLSClientConfig.RootCAs = x509.NewCertPool(); !t.TLSClientConfig.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("the AWS CA bundle %s has no PEM certificate", caBundle)
		}
	}
	return t, nil
}

func readBundle(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readText(f, path)
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	timer := time.AfterFunc(t.patience, func() { cancel(final{fmt.Errorf("the server has stalled for %v", t.patience)}) })
	watch := func(body io.ReadCloser, closed func()) io.ReadCloser {
		return &watched{ReadCloser: body, ctx: ctx, left: maxObject, moved: func() { timer.Reset(t.patience) }, closed: closed}
	}
	end := func() { timer.Stop(); cancel(nil) }
	if req = req.WithContext(ctx); req.Body != nil {
		req.Body = watch(req.Body, func() {})
	}
	resp, err := t.Transport.RoundTrip(req)
	if err != nil {
		defer end()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	timer.Reset(t.patience)
	resp.Body = watch(resp.Body, end)
	return resp, nil
}

// watched is a body that reports progress, and fails past a limit.
type watched struct {
	io.ReadCloser
	ctx           context.Context
	left          int64
	moved, closed func()
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	if w.left -= int64(n); w.left < 0 {
		return 0, errLarge
	} else if w.ctx.Err() != nil && err != nil {
		return n, context.Cause(w.ctx)
	} else if n > 0 {
		w.moved()
	}
	return n, err
}

func (w *watched) Close() error {
	defer w.closed()
	return w.ReadCloser.Close()
}
