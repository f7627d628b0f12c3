package regex

import (
	"unicode"
	"unicode/utf8"
)

// A byte that is not part of a character counts as this surrogate plus its value.
const strayByte = 0xdc00

func isStray(c rune) bool { return c&^0xff == strayByte }

// decode returns a size of 0 for an empty text.
func decode(text []byte, bytewise bool) (c rune, size int) {
	if c, size = utf8.DecodeRune(text); c >= utf8.RuneSelf && (size == 1 || bytewise && size > 0) {
		return strayByte + rune(text[0]), 1
	}
	return c, size
}

func encode(text []byte, c rune) []byte {
	if isStray(c) {
		return append(text, byte(c))
	}
	return utf8.AppendRune(text, c)
}

// isWord agrees with the class word.
func isWord(c rune) bool {
	if c < utf8.RuneSelf {
		return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_'
	}
	return unicode.In(c, unicode.L, unicode.Nl, unicode.Mc, unicode.Nd)
}

type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }
func (s *byteSet) add(c byte)      { s[c>>6] |= 1 << (c & 63) }
