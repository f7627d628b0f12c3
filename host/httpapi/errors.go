package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/inner"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi"
)

const maxDetails = 1000 // in one problem

// statusError has its own status, and for the audit log, a kind that goes with that.
type statusError struct {
	status int
	detail string
}

func problem(status int, format string, args ...any) error {
	return statusError{status, fmt.Sprintf(format, args...)}
}

func (e statusError) Error() string { return e.detail }

func (e statusError) Unwrap() error {
	switch e.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fs.ErrPermission
	case http.StatusNotFound:
		return fs.ErrNotExist
	case http.StatusPreconditionFailed:
		return &vfs.ConflictError{}
	}
	return nil
}

var statuses = []struct {
	status int
	of     []error
}{
	{http.StatusTooManyRequests, []error{inner.ErrThrottled, wasi.ErrQueueTimeout}},
	{http.StatusUnauthorized, []error{host.ErrBadToken}},
	{http.StatusInternalServerError, []error{store.ErrDamaged, store.ErrMoved, syscall.EIO}},
	{http.StatusServiceUnavailable, []error{store.ErrClosed, context.Canceled}},
	{http.StatusRequestTimeout, []error{os.ErrDeadlineExceeded, context.DeadlineExceeded}},
	{http.StatusForbidden, []error{fs.ErrPermission, syscall.EROFS}},
	{http.StatusNotFound, []error{fs.ErrNotExist, syscall.ESTALE}},
	{http.StatusConflict, []error{fs.ErrExist, syscall.EBUSY, host.ErrModified}},
	{http.StatusInsufficientStorage, []error{syscall.ENOSPC}},
	{http.StatusRequestEntityTooLarge, []error{syscall.EFBIG, syscall.E2BIG}},
}

func statusOf(err error) int {
	if e, ok := errors.AsType[statusError](err); ok {
		return e.status
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge
	}
	if _, ok := errors.AsType[*vfs.ConflictError](err); ok {
		return http.StatusConflict
	}
	for _, s := range statuses {
		if slices.ContainsFunc(s.of, func(kind error) bool { return errors.Is(err, kind) }) {
			return s.status
		}
	}
	return http.StatusBadRequest
}

// failure notes why a request failed, and returns that as RFC 9457 has it.
func (r *request) failure(err error) *huma.ErrorModel {
	if cause := context.Cause(r.Context()); errors.Is(cause, host.ErrBadToken) {
		err = cause
	}
	r.err = err
	status, detail := statusOf(err), err.Error()
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		detail = fmt.Sprintf("the body is over the limit of %d bytes", e.Limit)
	}
	switch header := r.w.Header(); status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="cairn"`)
	case http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	}
	r.body.allow(time.Second) // the server reads on, to use the connection again
	model := &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
	if e, ok := errors.AsType[*vfs.ConflictError](err); ok {
		for _, c := range e.Conflicts[:min(len(e.Conflicts), maxDetails)] {
			model.Errors = append(model.Errors, &huma.ErrorDetail{Location: c.Path, Message: c.Reason})
		}
	}
	return model
}

// shortenProblem is for the library's own, in which each mistake quotes all of the object that has it.
func shortenProblem(_ huma.Context, _ string, answer any) (any, error) {
	if model, ok := answer.(*huma.ErrorModel); ok {
		model.Errors = model.Errors[:min(len(model.Errors), maxDetails)]
		for _, detail := range model.Errors {
			detail.Value = nil
		}
	}
	return answer, nil
}

// fail answers with an error, unless the answer has begun.
func (r *request) fail(err error) {
	if r.w.status != 0 {
		r.err, r.cutShort = err, r.w.Header().Get("Content-Type") != eventStream // which has said why
		return
	}
	model := r.failure(err)
	r.w.Header().Set("Content-Type", "application/problem+json")
	r.w.WriteHeader(model.Status)
	_ = json.NewEncoder(r.w).Encode(model) // the client may have gone
}
