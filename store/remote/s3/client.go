package s3

import (
	"bytes"
	"errors"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// NewClient is for other uses of a bucket than a remote. It reads a URL and keys as [Open] does, but from nothing
// besides its arguments, and makes no request. The keys are those of the URL's profile in file, the contents of an AWS
// credentials file. If that is nil, requests are anonymous. The prefix is empty, or ends with a slash.
//
// The client tries each request once, through transport, and refuses an answer of over 4 MiB that is not an object.
func NewClient(url string, file []byte, transport http.RoundTripper) (client *minio.Core, bucket, prefix string, err error) {
	around := surroundingsOf(func(string) string { return "" }) // without a home, it has no files
	around.credentials = func() (*ini.File, error) { return parseFile(bytes.NewReader(file), "what was given", "credentials") }
	a, err := findAccount(url, around)
	if err == nil && file != nil && a.anonymous() {
		err = errors.New("the profile has no aws_access_key_id and aws_secret_access_key; profile=NAME picks another")
	}
	if address, _, _ := strings.Cut(url, "?"); err == nil && strings.Count(address, "//") > 1 { // other keys than those meant would be used
		err = errors.New("the prefix has an empty name between two slashes")
	}
	if err == nil {
		client, err = a.client(transport)
	}
	return client, a.bucket, a.keyPrefix(), err
}

// An account is a place, and all that is needed to make requests there.
type account struct {
	place
	settings map[string]string // the profile's part of the config file
	keys     credentials.Value
}

func findAccount(url string, around surroundings) (a account, err error) {
	if a.place, a.settings, err = locate(url, around); err == nil {
		a.keys, err = a.findKeys(a.settings, around)
	}
	return a, err
}

func (a account) anonymous() bool { return a.keys.AccessKeyID == "" }

func (a account) client(transport http.RoundTripper) (*minio.Core, error) {
	client, err := minio.NewCore(a.endpoint.Host, &minio.Options{
		Creds:        credentials.New(&credentials.Static{Value: a.keys}),
		Secure:       a.endpoint.Scheme == "https",
		Region:       a.region,
		Transport:    bounded{transport},
		BucketLookup: map[string]minio.BucketLookupType{"path": minio.BucketLookupPath, "virtual": minio.BucketLookupDNS}[a.settings["s3.addressing_style"]],
		MaxRetries:   1, // counts the first try
	})
	if err != nil {
		return nil, errEndpoint
	}
	return client, nil
}
