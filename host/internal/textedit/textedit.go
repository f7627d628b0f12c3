// Package textedit replaces text in a file as it was saved: no byte outside the matches changes.
package textedit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"unicode/utf16"
	"unicode/utf8"
)

// Replace puts to in place of from, which must be there exactly once, or with all set, at least once. Both
// are UTF-8, and take on the file's line ends, and its encoding if that is UTF-16 with a byte-order mark.
func Replace(file, from, to string, all bool, maxSize int) (string, error) {
	f := newText(file)
	if f.order == nil && !utf8.ValidString(file) && strings.ContainsFunc(from+to, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return "", errors.New("it is neither UTF-8 nor UTF-16, so only ASCII can be found or put in it")
	}
	crlfs := len(f.find("\r\n"))
	if crlfs > 0 && (crlfs == len(f.find("\n")) || len(f.find(from)) == 0) {
		from, to = withCRLF(from), withCRLF(to)
	}
	matches := f.find(from)
	if len(matches) == 1 && !all && len(text{file[int(matches[0])+len(f.encode(" ")):], f.order}.find(from)) > 0 {
		return "", errors.New("old_string is in it more than once, overlapping; give more of the text around one")
	}
	from, to = f.encode(from), f.encode(to)
	switch n := len(matches); {
	case n == 0:
		return "", errors.New("old_string is not in it")
	case n > 1 && !all:
		return "", fmt.Errorf("old_string is in it %d times; give more of the text around one, or replace_all", n)
	case int64(len(file))+int64(n)*int64(len(to)-len(from)) > int64(maxSize):
		return "", fmt.Errorf("%w: it would be over %d MiB", syscall.EFBIG, maxSize>>20)
	}
	var out strings.Builder
	done := 0
	for _, at := range matches {
		out.WriteString(file[done:at])
		out.WriteString(to)
		done = int(at) + len(from)
	}
	return out.String() + file[done:], nil
}

func withCRLF(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\n", "\r\n")
}

type text struct {
	bytes string
	order binary.AppendByteOrder // nil unless it is UTF-16
}

func newText(file string) text {
	switch {
	case strings.HasPrefix(file, "\xff\xfe"):
		return text{file, binary.LittleEndian}
	case strings.HasPrefix(file, "\xfe\xff"):
		return text{file, binary.BigEndian}
	}
	return text{bytes: file}
}

func (t text) encode(s string) string {
	if t.order == nil {
		return s
	}
	var b []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		b = t.order.AppendUint16(b, unit)
	}
	return string(b)
}

// find returns where s starts, without overlaps.
func (t text) find(s string) (starts []int32) {
	s = t.encode(s)
	for at := 0; s != ""; {
		i := strings.Index(t.bytes[at:], s)
		if at += i; i < 0 {
			break
		}
		if t.order != nil && at%2 == 1 {
			at++
		} else {
			starts, at = append(starts, int32(at)), at+len(s)
		}
	}
	return starts
}
