package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/daemon"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/vfs"
)

const (
	statusNoMatch    = 1
	statusConflict   = 1
	statusDamage     = 1
	statusError      = 2
	statusTimeout    = 124
	statusNotStarted = 125
	statusSignal     = 128 // and the signal's number
	statusTrap       = 134
	statusMemory     = 137
	statusBrokenPipe = 141
	statusOverLimit  = 153 // as if by SIGXFSZ
)

// exit is an error with a status of its own. With no cause, nothing is printed.
type exit struct {
	status int
	cause  error
}

func (e exit) Error() string { return fmt.Sprint(e.cause) }
func (e exit) Unwrap() error { return e.cause }

var errNoMatch = exit{status: statusNoMatch}

// hinted is an error and what to do about it.
type hinted struct {
	error
	hint string
}

func (h hinted) Error() string { return h.error.Error() + "; " + h.hint }
func (h hinted) Unwrap() error { return h.error }

// hintNames points to the verb that lists the names that there are.
func hintNames(err error, verb string) error {
	if errors.Is(err, fs.ErrNotExist) {
		return hinted{err, `"cairn ` + verb + `" shows those there are`}
	}
	return err
}

// report prints what there is to say of a verb's error, and returns the exit status.
func (inv *invocation) report(err error) int {
	status := statusError
	if e, ok := errors.AsType[exit](err); ok {
		status, err = e.status, e.cause
	}
	_, isHinted := errors.AsType[hinted](err)
	_, isRemotes := errors.AsType[*remote.DamageError](err)
	switch s, stopped := errors.AsType[daemon.Signal](err); {
	case err == nil:
		return status
	case stopped:
		status, err = statusSignal+int(s), s
	case errors.Is(err, syscall.EPIPE):
		return statusBrokenPipe
	case errors.Is(err, host.ErrModified):
		err = hinted{err, `"cairn diff" shows them, "cairn apply" keeps them, and --force drops them`}
	case isHinted:
	case errors.Is(err, vfs.ErrQuota):
		err = hinted{err, `"cairn set" changes it`}
	case isRemotes && status != statusDamage:
		err = hinted{err, `"cairn remote check URL --read-data" shows what that affects`}
	case errors.Is(err, store.ErrDamaged) && inv.opened != nil && status != statusDamage:
		err = hinted{err, `"cairn check --read-data" shows what that affects`}
	case errors.Is(err, store.ErrFull):
		err = hinted{err, `"cairn drop" and then "cairn gc" still work, and make room`}
	}
	said := make(chan struct{})
	go func() {
		defer close(said)
		inv.say("%v", err)
	}()
	// What was stopped may have filled standard error, and must end all the same.
	var patience <-chan time.Time
	if status >= statusTimeout {
		patience = time.After(500 * time.Millisecond)
	}
	select {
	case <-said:
	case <-patience:
	}
	return status
}
