package vfs

import (
	"fmt"
	"io/fs"
	"unicode"
	"unicode/utf8"
)

const maxLabel = 128

// CheckName reports whether name can name a workspace or label a snapshot: up to 128 bytes of letters,
// digits, "_", "-" and ".", not starting with the last two.
func CheckName(name string) error {
	problem := ""
	for i, r := range name {
		word := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || i > 0 && unicode.IsMark(r)
		if !word && (i == 0 || r != '-' && r != '.') || r == utf8.RuneError {
			problem = `use letters, digits, "_", and after the first character "-" and "."`
		}
	}
	if name == "" || len(name) > maxLabel {
		problem = fmt.Sprintf("use 1 to %d bytes", maxLabel)
	}
	if problem != "" {
		return namedError{fmt.Sprintf("%.140q is not a valid name: %s", name, problem), fs.ErrInvalid}
	}
	return nil
}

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
