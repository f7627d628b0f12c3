package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/cairn/cairn/store/remote/internal/keys"
)

const (
	maxTries  = 10
	maxDials  = 4
	doublings = 6 // of the pause between tries
)

// final marks an error that another try would not mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// advanced marks the error of a try that got some of the work done, so the count of tries starts again.
type advanced struct{ error }

func (a advanced) Unwrap() error { return a.error }

// retry calls try until it works or there is no hope, and then says what failed.
func (b *bucket) retry(ctx context.Context, op, key string, try func() error) error {
	fail := func(err error) error {
		return &fs.PathError{Op: op, Path: "s3://" + b.name + "/" + b.prefix + key, Err: err}
	}
	if !keys.Valid(key) {
		return fail(fs.ErrInvalid)
	}
	for n := 1; ctx.Err() == nil; n++ {
		err := try()
		if err == nil {
			return nil
		} else if errors.As(err, new(advanced)) {
			n = 1
		}
		tries, err := b.explain(err)
		if n >= tries && ctx.Err() == nil {
			return fail(err)
		}
		pause := b.pause << min(n-1, doublings)
		select {
		case <-time.After(pause/2 + rand.N(pause/2+1)):
		case <-ctx.Done():
		}
	}
	return fail(ctx.Err())
}

// explain says how many tries an error is worth. It keeps only the code of a server's, as the message may quote keys.
func (b *bucket) explain(err error) (tries int, _ error) {
	if reply, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return b.explainReply(reply)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if errors.As(err, new(final)) || errors.As(err, new(*tls.CertificateVerificationError)) ||
		errors.As(err, new(tls.RecordHeaderError)) || errors.Is(err, http.ErrSchemeMismatch) {
		return 1, err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		// Not wrapped: a firewall's EPERM would pass for refused access.
		return maxDials, errors.New("cannot reach the server: " + err.Error())
	}
	return maxTries, fmt.Errorf("no whole answer came from the server: %.200q", err.Error())
}

func (b *bucket) explainReply(reply minio.ErrorResponse) (tries int, _ error) {
	said := "the server says " + cmp.Or(word(reply.Code), fmt.Sprint(reply.StatusCode))
	switch code, status := reply.Code, reply.StatusCode; {
	case code == minio.NoSuchKey:
		return 1, fs.ErrNotExist
	case code == minio.NoSuchBucket:
		return 1, errors.New("the bucket does not exist")
	case status == http.StatusNotImplemented:
		return 1, fmt.Errorf("%w: %s", errors.ErrUnsupported, said)
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, code == "SlowDown", code == "RequestTimeout",
		code == "ConditionalRequestConflict", code == "OperationAborted", code == "IncompleteBody", code == "BadDigest":
		return maxTries, errors.New(said)
	case status == http.StatusMovedPermanently, code == minio.AuthorizationHeaderMalformed, code == minio.InvalidRegion:
		return 1, fmt.Errorf("%s: try region=%s in the URL", said, cmp.Or(word(reply.Region), "REGION"))
	case code == "RequestTimeTooSkewed":
		return 1, errors.New(said + ": set this machine's clock")
	case status == http.StatusUnauthorized, status == http.StatusForbidden, code == "ExpiredToken", code == "InvalidToken":
		if b.anonymous {
			said += ", and no keys were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
		} else if code == minio.AccessDenied { // as is a missing object, to one who may not list
			said += ": the keys need s3:GetObject and s3:ListBucket, and to write, s3:PutObject and s3:DeleteObject"
		}
		return 1, fmt.Errorf("%w: %s", fs.ErrPermission, said)
	}
	return 1, errors.New(said)
}
