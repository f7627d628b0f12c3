package inner

import "fmt"

// Errorf returns an error that is kind, and whose message does not repeat that.
func Errorf(kind error, format string, args ...any) error {
	return plainError{fmt.Sprintf(format, args...), kind}
}

type plainError struct {
	message string
	kind    error
}

func (e plainError) Error() string { return e.message }
func (e plainError) Unwrap() error { return e.kind }
