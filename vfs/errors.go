package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// namedError has a message of its own, and is one of io/fs's errors.
type namedError struct {
	message string
	is      error
}

func (e namedError) Error() string { return e.message }
func (e namedError) Unwrap() error { return e.is }

func notFound(format string, args ...any) error {
	return namedError{fmt.Sprintf(format, args...), fs.ErrNotExist}
}

func taken(format string, args ...any) error {
	return namedError{fmt.Sprintf(format, args...), fs.ErrExist}
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

func linkError(op, from, to string, err error) error {
	if err == nil {
		return nil
	}
	return &os.LinkError{Op: op, Old: from, New: to, Err: err}
}

// unlessMissing takes ENOENT for success.
func unlessMissing(err error) error {
	if errors.Is(err, syscall.ENOENT) {
		return nil
	}
	return err
}

// withoutPath drops the host's path from an error of package os.
func withoutPath(err error) error {
	switch e := err.(type) { //nolint:errorlint // only the outermost
	case *fs.PathError:
		return withoutPath(e.Err)
	case *os.LinkError:
		return withoutPath(e.Err)
	}
	return err
}

func (w *Workspace) wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", op, w.name, err)
}
