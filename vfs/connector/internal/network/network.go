// Package network has what connectors to servers share. None of it consults the process's environment.
package network

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrSecret refuses a source that has a secret in it.
var ErrSecret = Invalid("a source is stored, so it cannot hold a secret: give that with --credentials FILE")

// An answer has its own words, and one of the causes that package connector lists.
type answer struct {
	text  string
	cause error
}

func (a answer) Error() string { return a.text }
func (a answer) Unwrap() error { return a.cause }

// Invalid returns an [fs.ErrInvalid] that says only why.
func Invalid(format string, args ...any) error {
	return answer{fmt.Sprintf(format, args...), fs.ErrInvalid}
}

// Parse refuses a URL with a password. Its errors do not quote the source.
func Parse(source string) (*url.URL, error) {
	u, err := url.Parse(source)
	if err != nil && strings.Contains(source, "@") {
		return nil, ErrSecret // a password with a slash or a '#' in it
	} else if err != nil {
		return nil, Invalid("the source is not a valid URL")
	}
	if _, has := u.User.Password(); has || u.Query().Has("password") {
		return nil, ErrSecret
	} else if u.Hostname() == "" {
		return nil, Invalid("the source has nothing after %s://", u.Scheme)
	}
	return u, nil
}

// Options returns a URL's parameters, which must be among those known.
func Options(u *url.URL, known ...string) (url.Values, error) {
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.Fragment != "" {
		return nil, Invalid("the source is not a valid URL: write '%%', '#' and ';' as %%25, %%23 and %%3B")
	}
	for name := range options {
		if !slices.Contains(known, name) {
			return nil, Invalid("the source has the option %q, and takes only %s; secrets go in --credentials FILE", name, strings.Join(known, ", "))
		}
	}
	return options, nil
}

// Text decodes a file that may start with a byte order mark.
func Text(file []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file) // it replaces what it cannot decode
	return text
}

// Transport uses no proxy, and leaves bodies as they are sent.
func Transport() *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout:    30 * time.Second,
		IdleConnTimeout:        time.Minute,
		MaxIdleConnsPerHost:    16,
		MaxResponseHeaderBytes: 1 << 20,
		DisableCompression:     true,
	}
}

// Failure says why a server was not reached or understood. It drops err's own text, which may have an address or a
// secret, and its cause, which could pass for the source's answer.
func Failure(ctx context.Context, err error) error {
	var errno syscall.Errno
	var timeout net.Error
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, new(*net.DNSError)):
		return errors.New("the server's name cannot be resolved")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("the server's certificate is not trusted, has expired, or is for another name")
	case errors.As(err, new(tls.RecordHeaderError)), errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("the server does not speak TLS")
	case errors.As(err, &errno):
		return errors.New("the server cannot be reached: " + errno.Error())
	case errors.As(err, &timeout) && timeout.Timeout():
		return errors.New("the server did not answer in time")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the server's reply was cut short")
	}
	return errors.New("the server gave no usable reply")
}
