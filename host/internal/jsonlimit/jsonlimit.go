// Package jsonlimit bounds what JSON can make a decoder build. Its size alone does not: the three bytes of "{},"
// can stand for a struct of any size.
package jsonlimit

import (
	"bytes"
	"errors"
)

// MaxValues has room for the largest plan, with every field of every op.
const MaxValues = 1 << 17

var errTooMany = errors.New("JSON may have 131,072 values")

// Check returns an error if the arrays and objects in data have more than MaxValues members in all, where one that
// is empty counts as having one. It allocates nothing, and leaves other mistakes to the decoder.
func Check(data []byte) error {
	if len(data) <= MaxValues {
		return nil
	}
	for i, values := 0, 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = closingQuote(data, i)
		case ',', '[', '{':
			if values++; values > MaxValues {
				return errTooMany
			}
		}
	}
	return nil
}

// closingQuote returns len(data) if there is none.
func closingQuote(data []byte, opening int) int {
	for at := opening; ; {
		n := bytes.IndexByte(data[at+1:], '"') + 1
		if n == 0 {
			return len(data)
		}
		at += n
		if backslashes := at - len(bytes.TrimRight(data[:at], `\`)); backslashes%2 == 0 {
			return at
		}
	}
}
