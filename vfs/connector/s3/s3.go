// Package s3 is the connector for a prefix of an S3 bucket. Give [Driver] to a host under the scheme "s3".
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"syscall"

	"github.com/minio/minio-go/v7"

	"github.com/cairn/cairn/store/remote/s3"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/internal/network"
)

// Driver opens s3://BUCKET/PREFIX?endpoint=URL&region=REGION&profile=PROFILE, where all but the bucket is optional.
// Credentials are an AWS shared credentials file. Without them, requests are anonymous.
func Driver() connector.Driver { return connector.Driver{Open: open} }

type bucket struct {
	client    *minio.Core
	transport *http.Transport
	name      string
	prefix    string // empty, or ends with a slash
	partSize  int64  // a larger file is written in parts
	copySize  int64  // and a larger one copied in parts
}

func open(_ context.Context, source string, credentials []byte) (_ connector.Connector, err error) {
	b := &bucket{transport: network.Transport(), partSize: 64 << 20, copySize: 1 << 30}
	if b.client, b.name, b.prefix, err = s3.NewClient(source, credentials, conditioner{b.transport}); err != nil {
		return nil, network.Invalid("%v (a source takes its keys from --credentials FILE)", err)
	}
	return b, nil
}

func (b *bucket) Close() error {
	b.transport.CloseIdleConnections()
	return nil
}

// explain keeps only the code of a server's error, as its message may have keys and addresses.
func explain(ctx context.Context, err error) error {
	var reply minio.ErrorResponse
	if err == nil {
		return nil
	} else if !errors.As(err, &reply) {
		return network.Failure(ctx, err)
	}
	word := regexp.MustCompile(`^[\w-]{1,64}$`).FindString
	said := "the server says " + cmp.Or(word(reply.Code), fmt.Sprint(reply.StatusCode))
	switch code := reply.Code; {
	case code == "NoSuchKey":
		return fs.ErrNotExist
	case code == "NoSuchBucket": // not ErrNotExist, which would pass for the removal of each file
		return errors.New("the bucket does not exist")
	case reply.StatusCode == http.StatusPreconditionFailed, code == "PreconditionFailed", code == "ConditionalRequestConflict", code == "InvalidRange":
		return connector.ErrChanged
	case reply.StatusCode == http.StatusMovedPermanently, code == "AuthorizationHeaderMalformed", code == "InvalidRegion":
		return fmt.Errorf("%s: try region=%s in the source", said, cmp.Or(word(reply.Region), "REGION"))
	case reply.StatusCode == http.StatusUnauthorized, reply.StatusCode == http.StatusForbidden, code == "ExpiredToken", code == "InvalidToken":
		return fmt.Errorf("%w: %s", fs.ErrPermission, said)
	case reply.StatusCode == http.StatusNotImplemented:
		return fmt.Errorf("%w: %s", errors.ErrUnsupported, said)
	case code == "EntityTooLarge":
		return fmt.Errorf("%w: %s", syscall.EFBIG, said)
	case code == "KeyTooLongError":
		return syscall.ENAMETOOLONG
	case code == "InvalidArgument", code == "InvalidRequest", code == "XMinioInvalidObjectName", strings.HasPrefix(code, "ExistingObjectIs"):
		return fmt.Errorf("%w: %s", fs.ErrInvalid, said)
	}
	return errors.New(said)
}
