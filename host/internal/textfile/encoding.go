// Package textfile reads and edits text as it was saved, whatever its encoding and its line ends.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// HeadSize is how much of a file's start tells whether it is binary or UTF-16.
const HeadSize = 8000

// Encoding is that of a file. The zero Encoding is UTF-8, and keeps bytes that are not valid as they are.
type Encoding struct {
	BOM   int  // bytes of byte-order mark
	Wide  bool // it is UTF-16 or UTF-32, so a newline is not one byte
	name  string
	codec encoding.Encoding
}

var (
	utf16LE = Encoding{Wide: true, name: "UTF-16LE", codec: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	utf16BE = Encoding{Wide: true, name: "UTF-16BE", codec: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
)

// UTF16 returns that encoding, without a byte-order mark.
func UTF16(bigEndian bool) Encoding {
	if bigEndian {
		return utf16BE
	}
	return utf16LE
}

// DetectStart is Detect for a file's start, whose last character may be cut unless it is whole.
func DetectStart(data []byte, whole bool) Encoding {
	for cut := 1; !whole && cut < utf8.UTFMax && cut <= len(data); cut++ {
		if tail := data[len(data)-cut:]; tail[0] >= 0xc2 && !utf8.FullRune(tail) {
			return Detect(data[:len(data)-cut])
		}
	}
	return Detect(data)
}

// Detect takes a whole file. Without a byte-order mark, what is not UTF-8 is a guess.
func Detect(data []byte) (e Encoding) {
	switch {
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return Encoding{BOM: 3}
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")):
		return Encoding{4, true, "UTF-32LE", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}
	case bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return Encoding{4, true, "UTF-32BE", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}
	case bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")):
		e = UTF16(data[0] == 0xfe)
		e.BOM = 2
		return e
	}
	if head := data[:min(len(data), HeadSize)]; bytes.IndexByte(head, 0) >= 0 {
		return guessWide(head)
	}
	return Guess(data)
}

// IsUTF8 reports whether e leaves bytes as they are.
func (e Encoding) IsUTF8() bool { return e.codec == nil }

// IsBinary reports whether a file that starts with head, and seems to be in e, is not text.
func (e Encoding) IsBinary(head []byte) bool {
	head = head[:min(len(head), HeadSize)]
	if e.Wide {
		return strings.Contains(e.Decode(head), "\x00")
	}
	return bytes.IndexByte(head, 0) >= 0
}

func (e Encoding) String() string {
	switch {
	case e.codec != nil:
		return e.name
	case e.BOM > 0:
		return "UTF-8 with BOM"
	}
	return "UTF-8"
}

// Decoder returns nil for UTF-8.
func (e Encoding) Decoder() transform.Transformer {
	if e.codec == nil {
		return nil
	}
	return e.codec.NewDecoder()
}

// Decode takes bytes that start with a character.
func (e Encoding) Decode(data []byte) string {
	if e.codec != nil {
		data, _ = e.codec.NewDecoder().Bytes(data) // these decoders never fail
	}
	return string(data)
}

// DecodeSome returns up to room bytes of valid UTF-8, in whole characters, and how much of data those were.
// Unless data is whole, it leaves a character that the end has cut.
func (e Encoding) DecodeSome(data []byte, room int, whole bool) (text string, used int) {
	if e.codec == nil && len(data) <= room && utf8.Valid(data) {
		return string(data), len(data)
	}
	decoder := e.Decoder()
	if decoder == nil {
		decoder = unicode.UTF8.NewDecoder()
	}
	out := make([]byte, max(0, min(room, 3*len(data))))
	n, used, _ := decoder.Transform(out, data, whole)
	return string(out[:n]), used
}

// Offsets returns a function from offsets in Decode(data) to those in data. They must not decrease.
func (e Encoding) Offsets(data []byte) func(int) int {
	if e.codec == nil {
		return func(at int) int { return at }
	}
	decoder, out, decoded, used := e.codec.NewDecoder(), make([]byte, 4096), 0, 0
	return func(at int) int {
		for decoded < at {
			n, m, _ := decoder.Transform(out[:min(len(out), at-decoded)], data[used:], true)
			if decoded, used = decoded+n, used+m; n == 0 {
				break
			}
		}
		return used
	}
}

// Unit returns the bytes of an ASCII character.
func (e Encoding) Unit(c byte) []byte {
	unit, _ := e.encode(string(rune(c)))
	return []byte(unit)
}

func (e Encoding) encode(text string) (string, error) {
	if e.codec == nil {
		return text, nil
	}
	if encoded, ok := e.encodeExactly(text); ok {
		return encoded, nil
	}
	for _, r := range text {
		if _, ok := e.encodeExactly(string(r)); !ok && r != utf8.RuneError {
			return "", fmt.Errorf("it seems to be in %s, which has no %q", e, r)
		}
	}
	return "", errors.New("new_string has a character that its encoding lacks")
}

// encodeExactly reads back what it made: the GB18030 encoder turns some private-use characters into others.
func (e Encoding) encodeExactly(text string) (string, bool) {
	encoded, err := e.codec.NewEncoder().String(text)
	return encoded, err == nil && e.Decode([]byte(encoded)) == text
}
