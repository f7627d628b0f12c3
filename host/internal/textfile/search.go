package textfile

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// DecoderName must change whenever SearchDecoder would read any file otherwise.
const DecoderName = "textfile 1"

// EndsInCR reports whether lines end as on an old Macintosh, as some spreadsheets still save them.
func (e Encoding) EndsInCR(start []byte) bool {
	start = start[:min(len(start), HeadSize)]
	return e.BOM == 0 && !e.Wide && bytes.IndexByte(start, '\n') < 0 && bytes.Count(start, []byte{'\r'}) > 1
}

// SearchDecoder makes a search find the same lines as a reader. If a file's start is no clue, and
// the pattern is not ASCII, it takes any bytes that turn out not to be UTF-8 for Windows-1252.
func SearchDecoder(start []byte, ascii bool) transform.Transformer {
	whole := len(start) < 64<<10
	e := DetectStart(start, whole)
	switch {
	case e.BOM == 4:
		return utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM).NewDecoder()
	case e.BOM > 0:
		return nil
	case e.EndsInCR(start):
	case e.IsUTF8() && !ascii && !whole:
		return lenient{}
	default:
		return e.Decoder()
	}
	newlines := runes.Map(func(r rune) rune {
		if r == '\r' {
			return '\n'
		}
		return r
	})
	if e.IsUTF8() {
		return newlines
	}
	return transform.Chain(e.Decoder(), newlines)
}

// lenient passes UTF-8 on, and decodes any other byte as Windows-1252.
type lenient struct{ transform.NopResetter }

// Transform implements [transform.Transformer].
func (lenient) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		r, n := utf8.DecodeRune(src[nSrc:])
		if !atEOF && !utf8.FullRune(src[nSrc:]) {
			return nDst, nSrc, transform.ErrShortSrc
		} else if r == utf8.RuneError && n == 1 {
			r = charmap.Windows1252.DecodeByte(src[nSrc])
		}
		if nDst+utf8.RuneLen(r) > len(dst) {
			return nDst, nSrc, transform.ErrShortDst
		}
		nDst, nSrc = nDst+utf8.EncodeRune(dst[nDst:], r), nSrc+n
	}
	return nDst, nSrc, nil
}
