// Package embed turns texts into vectors through an OpenAI-compatible embeddings endpoint. [New] returns a client, to be
// the Embedder of a request in package search.
//
// It has no default endpoint, reads no environment (so it uses no proxy) and follows no redirect: texts go only to the
// URL that it is given.
package embed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	maxBatch = 64 // texts in a request
	// OpenAI takes 300,000 tokens in a request, and a token is at least a byte.
	maxBatchBytes  = 256 << 10
	requestTimeout = time.Minute
)

// Options name an endpoint and a model.
type Options struct {
	URL   string // the API's base, as in http://localhost:11434/v1; it may end in /embeddings
	Model string
	Key   string // sent as a bearer token, if set
}

// A Client sends texts to one endpoint in batches, and tries again after a failure that may pass.
// It is safe for concurrent use.
type Client struct {
	url, host, model, key string
	secrets               []string
	http                  *http.Client
	now                   func() time.Time
	sleep                 func(context.Context, time.Duration) error

	mu         sync.Mutex
	batch      int // how many texts the endpoint is known to take
	dimensions int // of its first answer
	answered   time.Time
	outage     error
	downUntil  time.Time
}

// New returns a client, or an error that wraps [fs.ErrInvalid]. It sends nothing.
func New(o Options) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(o.URL))
	key := strings.TrimSpace(o.Key)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, fmt.Errorf("embeddings: the URL must look like https://host/v1: %w", fs.ErrInvalid)
	case strings.TrimSpace(o.Model) == "":
		return nil, fmt.Errorf("embeddings: name a model: %w", fs.ErrInvalid)
	case strings.ContainsFunc(key, unicode.IsControl):
		return nil, fmt.Errorf("embeddings: the key has a control character: %w", fs.ErrInvalid)
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/embeddings") + "/embeddings"
	return &Client{
		url: u.String(), host: u.Host, model: o.Model, key: key, secrets: secretsOf(u, key),
		http: &http.Client{
			Timeout:       requestTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{
				DialContext:            (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
				TLSHandshakeTimeout:    10 * time.Second,
				IdleConnTimeout:        30 * time.Second,
				MaxResponseHeaderBytes: 64 << 10,
				ForceAttemptHTTP2:      true,
			},
		},
		now: time.Now, sleep: sleep, batch: maxBatch,
	}, nil
}

// Model returns the model's name.
func (c *Client) Model() string { return c.model }

// Embed returns a vector for each text, in order, or none. All of a client's vectors are finite and of one length; they
// are not normalised.
//
// The error wraps [fs.ErrInvalid] if a text is refused, as when it is blank or too long for the model. Any other error
// is the context's or an outage. After an outage, Embed fails without a request for 30 seconds, or for as long as the
// endpoint asked, up to 10 minutes. No error holds the key or the URL's credentials.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	for i, text := range texts {
		if len(text) > maxBatchBytes || strings.TrimSpace(text) == "" {
			return nil, fmt.Errorf("embeddings: text %d is blank or over %d KiB: %w", i, maxBatchBytes>>10, fs.ErrInvalid)
		}
	}
	c.mu.Lock()
	limit := c.batch
	c.mu.Unlock()
	vectors := make([][]float32, 0, len(texts))
	for len(vectors) < len(texts) {
		batch := nextBatch(texts[len(vectors):], limit)
		got, err := c.retry(ctx, batch)
		if errors.Is(err, fs.ErrInvalid) && len(batch) > 1 {
			limit = len(batch) / 2 // some servers take only 10 or 32 texts
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("embeddings at %s: %w", c.host, err)
		}
		vectors = append(vectors, got...)
	}
	// Every text was taken, so any refusal was of a batch's size.
	c.mu.Lock()
	c.batch = min(c.batch, limit)
	c.mu.Unlock()
	return vectors, nil
}

func nextBatch(texts []string, limit int) []string {
	size := 0
	for i, text := range texts {
		if size += len(text); i == limit || size > maxBatchBytes {
			return texts[:i]
		}
	}
	return texts
}
