package web

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/internal/network"
)

const (
	firstBytes = 64 << 10 // Stat asks for these, so that a small file takes one request
	maxBody    = 64 << 20 // of a file that cannot be read in ranges
)

// A resource has two kinds of version: "range SIZE VALIDATOR", which is read from the server, and the hash of a body
// that is kept.
type resource struct {
	url      string
	secrets  http.Header
	client   *http.Client
	bodies   bodies
	unsteady atomic.Bool // it has changed between a Stat and a Read, and may at each request
}

func (r *resource) List(context.Context, string) iter.Seq2[connector.Entry, error] {
	return func(yield func(connector.Entry, error) bool) { yield(connector.Entry{}, syscall.ENOTDIR) }
}

func strongETag(resp *http.Response) string {
	if tag := resp.Header.Get("ETag"); strings.HasPrefix(tag, `"`) {
		return tag
	}
	return ""
}

func modTime(resp *http.Response) time.Time {
	t, _ := http.ParseTime(resp.Header.Get("Last-Modified"))
	return t
}

// validator returns what will differ if the bytes do, if anything. A time will only once its second is over.
func validator(resp *http.Response) string {
	now, _ := http.ParseTime(resp.Header.Get("Date"))
	if t := modTime(resp); strongETag(resp) == "" && !t.IsZero() && now.Sub(t) > time.Second {
		return resp.Header.Get("Last-Modified")
	}
	return strongETag(resp)
}

func encoding(resp *http.Response) string {
	return cmp.Or(strings.ToLower(resp.Header.Get("Content-Encoding")), "identity")
}

// span returns which bytes of the file a response has. The size is -1 if it does not say.
func span(resp *http.Response) (start, end, size int64) {
	if encoding(resp) != "identity" {
		return 0, 0, -1
	} else if resp.StatusCode == http.StatusOK {
		return 0, resp.ContentLength, resp.ContentLength
	}
	if _, err := fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-%d/%d", &start, &end, &size); err != nil || start < 0 {
		return 0, 0, -1
	}
	return start, end + 1, size
}

func rangeVersion(resp *http.Response, size int64) string {
	return fmt.Sprintf("range %d %s", size, validator(resp))
}

// Stat uses no HEAD, which some servers refuse and others answer unlike a GET.
func (r *resource) Stat(ctx context.Context, path string) (connector.Entry, error) {
	if path != "." {
		return connector.Entry{}, fs.ErrNotExist
	}
	last := r.bodies.latest()
	resp, err := r.get(ctx, "Cache-Control", "no-cache", "If-None-Match", last.etag, "Range", fmt.Sprintf("bytes=0-%d", firstBytes-1))
	if err != nil {
		return connector.Entry{}, err
	}
	defer resp.Body.Close()
	switch start, end, size := span(resp); {
	case resp.StatusCode == http.StatusNotModified:
		r.bodies.add(last)
		return last.Entry, nil
	case resp.StatusCode == http.StatusRequestedRangeNotSatisfiable: // it is empty
	case resp.StatusCode != http.StatusPartialContent || start == 0 && end == size:
		return r.keep(ctx, resp)
	case size > 0 && validator(resp) != "" && (size > maxBody || !r.unsteady.Load()):
		_, _ = io.CopyN(io.Discard, resp.Body, firstBytes+1) // so that the connection is used again
		return connector.Entry{Name: ".", Mode: 0o444, Size: size, ModTime: modTime(resp), Version: rangeVersion(resp, size)}, nil
	}
	_ = resp.Body.Close()
	whole, err := r.get(ctx, "Cache-Control", "no-cache")
	if err != nil {
		return connector.Entry{}, err
	}
	defer whole.Body.Close()
	return r.keep(ctx, whole)
}

// keep takes a response that has the whole file.
func (r *resource) keep(ctx context.Context, resp *http.Response) (e connector.Entry, err error) {
	var from io.Reader = resp.Body
	switch encoding(resp) {
	case "identity":
	case "gzip", "x-gzip":
		if from, err = gzip.NewReader(from); err != nil {
			return e, network.Failure(ctx, err)
		}
	default:
		return e, fmt.Errorf("%w: the server compresses the file with something other than gzip", errors.ErrUnsupported)
	}
	var data []byte
	if resp.ContentLength <= maxBody {
		if data, err = io.ReadAll(io.LimitReader(from, maxBody+1)); err != nil {
			return e, network.Failure(ctx, err)
		}
	}
	if resp.ContentLength > maxBody || len(data) > maxBody {
		return e, fmt.Errorf("%w: past %d MiB, the server must offer ranges, with an ETag or a Last-Modified time", syscall.EFBIG, maxBody>>20)
	}
	e = connector.Entry{Name: ".", Mode: 0o444, Size: int64(len(data)), ModTime: modTime(resp), Version: fmt.Sprintf("%x", sha256.Sum256(data))}
	r.bodies.add(body{e, strongETag(resp), data})
	return e, nil
}

func (r *resource) Read(ctx context.Context, _, version string, p []byte, offset int64) error {
	parts := strings.SplitN(version, " ", 3)
	if len(parts) == 3 && parts[0] == "range" {
		for len(p) > 0 { // a server may cap its ranges
			n, err := r.readRange(ctx, version, parts[2], p, offset)
			if errors.Is(err, connector.ErrChanged) {
				r.unsteady.Store(true)
			}
			if err != nil {
				return err
			}
			p, offset = p[n:], offset+n
		}
		return nil
	}
	data, ok := r.bodies.find(version)
	if !ok { // the server may have it still
		if _, err := r.Stat(ctx, "."); err != nil {
			return err
		} else if data, ok = r.bodies.find(version); !ok {
			return connector.ErrChanged
		}
	}
	if offset < 0 || offset+int64(len(p)) > int64(len(data)) {
		return fs.ErrInvalid
	}
	copy(p, data[offset:])
	return nil
}

// readRange makes one request, and returns how much of p that filled.
func (r *resource) readRange(ctx context.Context, version, expected string, p []byte, offset int64) (int64, error) {
	condition := "If-Unmodified-Since"
	if strings.HasPrefix(expected, `"`) {
		condition = "If-Match"
	}
	resp, err := r.get(ctx, condition, expected, "Range", fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1))
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	start, end, size := span(resp)
	if rangeVersion(resp, size) != version { // a server may ignore the condition
		return 0, connector.ErrChanged
	} else if start > offset || end <= offset {
		return 0, errors.New("the server sent another range than was asked for")
	}
	n := min(end-offset, int64(len(p)))
	if _, err = io.CopyN(io.Discard, resp.Body, offset-start); err == nil {
		_, err = io.ReadFull(resp.Body, p[:n])
	}
	if err != nil {
		return 0, network.Failure(ctx, err)
	}
	return n, nil
}
