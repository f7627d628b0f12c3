package testserver

import (
	"fmt"
	"testing"

	"github.com/cairn/cairn/store/remote/testdata/remotetest"
)

// S3 is a SeaweedFS server with an empty bucket.
type S3 struct {
	*remotetest.Server
	Credentials []byte // an AWS credentials file
}

// StartS3 runs $CAIRN_WEED, or weed from PATH.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	s := remotetest.New(t)
	return &S3{s, fmt.Appendf(nil, "[default]\naws_access_key_id = %s\naws_secret_access_key = %s\n", s.Getenv("AWS_ACCESS_KEY_ID"), s.Getenv("AWS_SECRET_ACCESS_KEY"))}
}
