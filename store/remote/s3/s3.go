// Package s3 keeps a remote in an S3 bucket, named s3://BUCKET[/PREFIX][?endpoint=URL&region=REGION&profile=PROFILE].
// Begin with [Open]. It learns of its surroundings only through the getenv that it is given, and asks no metadata service.
package s3

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"math"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/store/remote/internal/keys"
)

const (
	maxObject     = 64 << 20
	maxEmptyPages = 1000 // in a row, in a listing
)

type bucket struct {
	client       *minio.Core
	transport    *transport
	name, prefix string // the prefix is empty, or ends with a slash
	anonymous    bool
	pause        time.Duration // before a second try
}

// Open returns the bucket that [Locate] finds, and makes no request. Keys come from the URL's profile, or else from
// AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or else from the current profile. A profile's are in
// AWS_SHARED_CREDENTIALS_FILE or ~/.aws/credentials, or in the config file. Without any, requests are anonymous.
// HTTPS_PROXY, HTTP_PROXY, NO_PROXY and AWS_CA_BUNDLE apply.
//
// An object has at most 64 MiB. A call makes up to 10 tries, or 4 if it cannot connect, and fails after 20 seconds
// without progress. A read that starts past an object's end has no tag.
func Open(url string, getenv func(string) string) (remote.Bucket, error) {
	a, err := findAccount(url, surroundingsOf(getenv))
	if err != nil {
		return nil, err
	}
	b := &bucket{name: a.bucket, prefix: a.keyPrefix(), anonymous: a.anonymous(), pause: 50 * time.Millisecond}
	if b.transport, err = newTransport(getenv, cmp.Or(getenv("AWS_CA_BUNDLE"), a.settings["ca_bundle"])); err != nil {
		return nil, err
	}
	if b.client, err = a.client(b.transport); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *bucket) Get(ctx context.Context, key string, offset, length int64) (data []byte, tag string, err error) {
	length = min(length, maxObject+1, math.MaxInt64-max(offset, 0))
	err = b.retry(ctx, "get", key, func() error {
		if offset < 0 || length < 0 {
			return final{fs.ErrInvalid}
		}
		var opts minio.GetObjectOptions
		opts.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+max(length-1, 0)))
		body, info, header, err := b.client.GetObject(ctx, b.name, b.prefix+key, opts)
		if minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable {
			if offset > 0 {
				data, tag = nil, "" // of an earlier try
				return nil
			}
			// An empty object has no range, but it has a tag.
			body, info, header, err = b.client.GetObject(ctx, b.name, b.prefix+key, minio.GetObjectOptions{})
		}
		if err != nil {
			return err
		}
		defer body.Close()
		if tag = info.ETag; tag == "" {
			return final{errors.New("the server gives no ETag")}
		}
		data, err = readRange(body, info.Size, header.Get("Content-Range"), offset, length)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	return data, tag, nil
}

// readRange takes the bytes that were asked for from an answer, which may have more. Its size is -1 if unknown.
func readRange(body io.Reader, size int64, contentRange string, offset, length int64) (data []byte, err error) {
	var first, last int64
	if contentRange != "" {
		var total string
		_, err := fmt.Sscanf(contentRange, "bytes %d-%d/%s", &first, &last, &total)
		if err != nil || first < 0 || first > offset || last < first-1 || last == math.MaxInt64 || size >= 0 && size != last+1-first ||
			last+1 < offset+length && total != fmt.Sprint(last+1) {
			return nil, errRange
		}
		size = last + 1 - first
	}
	skip := offset - first
	if size >= 0 {
		if length = min(length, size-skip); length <= 0 {
			return nil, nil
		} else if length > maxObject {
			return nil, errLarge
		}
	}
	if _, err := io.CopyN(io.Discard, body, skip); err != nil && (size >= 0 || !errors.Is(err, io.EOF)) {
		return nil, err
	}
	if size < 0 {
		return io.ReadAll(io.LimitReader(body, length))
	}
	data = make([]byte, length)
	_, err = io.ReadFull(body, data)
	return data, err
}

func (b *bucket) Put(ctx context.Context, key string, data []byte, ifTag *string) error {
	// With a CRC the server can refuse a damaged upload, for a small part of what MD5 or a signed body would cost.
	crc := crc32.NewIEEE()
	_, _ = crc.Write(data)
	opts := minio.PutObjectOptions{
		DisableContentSha256: true,
		UserMetadata:         map[string]string{"X-Amz-Checksum-Crc32": base64.StdEncoding.EncodeToString(crc.Sum(nil))},
	}
	if ifTag != nil && *ifTag == "" {
		opts.SetMatchETagExcept("*")
	} else if ifTag != nil {
		opts.SetMatchETag(*ifTag)
	}
	return b.retry(ctx, "put", key, func() error {
		if len(data) > maxObject {
			return errLarge
		}
		body := &loan{data: bytes.NewReader(data)}
		defer body.end()
		_, err := b.client.PutObject(ctx, b.name, b.prefix+key, body, int64(len(data)), "", "", opts)
		switch reply := minio.ToErrorResponse(err); {
		case ifTag == nil:
		case reply.StatusCode == http.StatusPreconditionFailed, reply.Code == minio.NoSuchKey && *ifTag != "":
			return final{remote.ErrCondition}
		case reply.StatusCode == http.StatusNotImplemented:
			return final{fmt.Errorf("%w: the server lacks conditional writes", errors.ErrUnsupported)}
		}
		return err
	})
}

// A loan reads a caller's bytes until it ends: net/http may go on reading after a request has failed.
type loan struct {
	mu   sync.Mutex
	data *bytes.Reader
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.data.Read(p)
}

func (l *loan) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.data.Reset(nil)
}

func (b *bucket) List(ctx context.Context, dir string) iter.Seq2[remote.Item, error] {
	return func(yield func(remote.Item, error) bool) {
		opts := minio.ListObjectsOptions{Prefix: b.prefix + dir + "/", FetchOwner: new(false)}
		err := b.retry(ctx, "list", dir, func() error {
			ctx, cancel := context.WithCancelCause(ctx)
			defer cancel(nil)
			var pages atomic.Int32
			ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: func() {
				if pages.Add(1) > maxEmptyPages {
					cancel(final{errors.New("the server's listing does not end")})
				}
			}})
			start := opts.StartAfter
			for object := range b.client.ListObjectsIter(ctx, b.name, opts) {
				name, ok := strings.CutPrefix(object.Key, opts.Prefix)
				switch {
				case object.Err != nil && opts.StartAfter != start:
					return advanced{cmp.Or(context.Cause(ctx), object.Err)}
				case object.Err != nil:
					return cmp.Or(context.Cause(ctx), object.Err)
				case !ok || !keys.IsName(name):
					continue
				case object.Key <= opts.StartAfter: // another try could not tell where to go on
					return final{errors.New("the server's listing is out of order")}
				case !yield(remote.Item{Name: name, Size: object.Size, Time: object.LastModified}, nil):
					return nil
				}
				opts.StartAfter = object.Key
				pages.Store(0)
			}
			return context.Cause(ctx) // the client ends a cancelled listing as if it were whole
		})
		if err != nil {
			yield(remote.Item{}, err)
		}
	}
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	return b.retry(ctx, "delete", key, func() error {
		err := b.client.RemoveObject(ctx, b.name, b.prefix+key, minio.RemoveObjectOptions{})
		if reply := minio.ToErrorResponse(err); reply.Code == minio.NoSuchKey || reply.StatusCode == http.StatusOK && reply.Code == "200 OK" {
			return nil
		}
		return err
	})
}
