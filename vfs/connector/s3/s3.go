// Package s3 is the connector for a prefix of an S3 bucket.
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
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"gopkg.in/ini.v1"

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

func open(_ context.Context, source string, file []byte) (connector.Connector, error) {
	u, err := network.Parse(source)
	if err != nil {
		return nil, err
	}
	if u.User != nil {
		return nil, network.ErrSecret
	} else if u.Port() != "" || s3utils.CheckValidBucketName(u.Host) != nil {
		return nil, network.Invalid("the source must be s3://BUCKET/PREFIX, with ?endpoint=URL for a server other than Amazon's")
	}
	options, err := network.Options(u, "endpoint", "region", "profile")
	if err != nil {
		return nil, err
	}
	endpoint, err := network.Parse(cmp.Or(options.Get("endpoint"), "https://s3.amazonaws.com"))
	if errors.Is(err, network.ErrSecret) || err == nil && endpoint.User != nil {
		return nil, network.ErrSecret
	}
	errEndpoint := network.Invalid("the endpoint must be https://HOST[:PORT] or http://HOST[:PORT]")
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || len(endpoint.Path) > 1 || endpoint.RawQuery != "" {
		return nil, errEndpoint
	}
	keys, err := parseCredentials(file, options.Get("profile"))
	if err != nil {
		return nil, err
	}
	region := cmp.Or(options.Get("region"), s3utils.GetRegionFromURL(*endpoint))
	if region == "" && options.Get("endpoint") != "" { // Amazon is asked for a bucket's
		region = "us-east-1"
	}
	b := &bucket{transport: network.Transport(), name: u.Host, partSize: 64 << 20, copySize: 1 << 30}
	if b.prefix = strings.TrimPrefix(u.Path, "/"); b.prefix != "" && !strings.HasSuffix(b.prefix, "/") {
		b.prefix += "/"
	}
	b.client, err = minio.NewCore(endpoint.Host, &minio.Options{
		Creds:      credentials.New(&credentials.Static{Value: keys}),
		Secure:     endpoint.Scheme == "https",
		Region:     region,
		Transport:  conditioner{b.transport},
		MaxRetries: 1, // counts the first try
	})
	if err != nil {
		return nil, errEndpoint
	}
	return b, nil
}

// parseCredentials takes only keys: a profile's roles and commands are not followed.
func parseCredentials(file []byte, profile string) (keys credentials.Value, err error) {
	if file == nil && profile != "" {
		return keys, network.Invalid("a profile needs --credentials FILE")
	} else if file == nil {
		return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
	}
	parsed, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, SpaceBeforeInlineComment: true}, network.Text(file))
	if err != nil { // which quotes the line
		return keys, network.Invalid("the credentials are not an AWS credentials file, with [default], aws_access_key_id and aws_secret_access_key")
	}
	profile = cmp.Or(profile, "default")
	for _, name := range []string{profile, "profile " + profile} {
		section := parsed.Section(name)
		keys = credentials.Value{
			AccessKeyID:     section.Key("aws_access_key_id").Value(),
			SecretAccessKey: section.Key("aws_secret_access_key").Value(),
			SessionToken:    section.Key("aws_session_token").Value(),
			SignerType:      credentials.SignatureV4,
		}
		if keys.AccessKeyID != "" && keys.SecretAccessKey != "" {
			return keys, nil
		}
	}
	return credentials.Value{}, network.Invalid("the credentials have no aws_access_key_id and aws_secret_access_key under [%s]; profile=NAME picks another", profile)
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
