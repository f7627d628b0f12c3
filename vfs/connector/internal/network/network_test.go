package network

import (
	"errors"
	"io/fs"
	"net"
	"net/url"
	"strings"
	"syscall"
	"testing"
)

func TestFailureHasNoAddressAndIsNoAnswer(t *testing.T) {
	for want, cause := range map[string]error{
		"resolved":          &net.DNSError{Name: "private"},
		"permission denied": &net.OpError{Op: "dial", Net: "private", Err: syscall.EACCES},
		"no usable reply":   errors.New("private"),
	} {
		err := Failure(t.Context(), &url.Error{Op: "Get", URL: "private", Err: cause})
		if !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") || errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: %v", want, err)
		}
	}
}
