package host

import "io/fs"

// plainError has a message of its own, and is one of io/fs's errors.
type plainError struct {
	message string
	is      error
}

func (e plainError) Error() string { return e.message }
func (e plainError) Unwrap() error { return e.is }

func invalid(message string) error { return plainError{message, fs.ErrInvalid} }
