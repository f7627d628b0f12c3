package textfile

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

const sampleSize = 64 << 10

// guessWide finds UTF-16 that is mostly Latin letters, by where its zeros are.
func guessWide(head []byte) Encoding {
	var plain [2]int
	for i := 0; i+1 < len(head); i += 2 {
		for side, c := range head[i : i+2] {
			if other := head[i+1-side]; other == 0 && (c >= ' ' || c == '\n' || c == '\r' || c == '\t') {
				plain[side]++
			}
		}
	}
	for side, n := range plain {
		if e := UTF16(side == 1); n >= 4 && 3*n >= len(head) && !e.IsBinary(head) {
			return e
		}
	}
	return Encoding{}
}

// A script is a two-byte encoding, and which of its characters ordinary text is made of.
type script struct {
	Encoding
	isLead func(byte) bool
	common func(lead, trail byte) bool
	least  int // characters needed to tell it from one that comes later
}

func in(c, low, high byte) bool { return low <= c && c <= high }

func above80(c byte) bool { return c > 0x80 }

// Korean comes first, since its common characters are among those of Chinese.
var scripts = []script{
	{Encoding{name: "EUC-KR", codec: korean.EUCKR}, above80, func(l, t byte) bool { return t > 0xa0 && (in(l, 0xb0, 0xc8) || in(l, 0xa1, 0xa3)) }, 10},
	{Encoding{name: "GBK", codec: simplifiedchinese.GB18030}, above80, func(l, t byte) bool { return t > 0xa0 && (in(l, 0xb0, 0xd7) || in(l, 0xa1, 0xa3)) }, 1},
	{Encoding{name: "Shift_JIS", codec: japanese.ShiftJIS}, func(c byte) bool { return in(c, 0x81, 0x9f) || c >= 0xe0 }, func(l, _ byte) bool { return in(l, 0x81, 0x83) || in(l, 0x88, 0x98) }, 2},
	{Encoding{name: "Big5", codec: traditionalchinese.Big5}, above80, func(l, _ byte) bool { return in(l, 0xa1, 0xc6) }, 2},
}

// Guess is Detect for any whole lines of a file that has no byte-order mark and is not UTF-16.
func Guess(data []byte) Encoding {
	if utf8.Valid(data) {
		return Encoding{}
	}
	var sample []byte
	for line := range bytes.Lines(data) {
		if !isASCII(line) {
			if sample = append(sample, line[:min(len(line), sampleSize)]...); len(sample) >= sampleSize {
				break
			}
		}
	}
	high, paired, cyrillic := countHigh(sample)
	if isMostlyUTF8(sample) {
		return Encoding{}
	}
	best, bestShare := Encoding{}, 0.7
	for _, s := range scripts {
		if share := s.share(sample); share > bestShare && 2*paired > high { // an accent stands alone
			best, bestShare = s.Encoding, share
		}
	}
	switch {
	case !best.IsUTF8():
		return best
	case high >= 4 && 5*paired >= 4*high && 5*cyrillic >= 4*high:
		return Encoding{name: "Windows-1251", codec: charmap.Windows1251}
	}
	return Encoding{name: "Windows-1252", codec: charmap.Windows1252}
}

func isASCII(line []byte) bool {
	for _, c := range line {
		if c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// isMostlyUTF8 allows for stray bytes, and for a last character that was cut.
func isMostlyUTF8(sample []byte) bool {
	good, bad := 0, 0
	for len(sample) > 0 && (utf8.FullRune(sample) || good == 0) {
		r, n := utf8.DecodeRune(sample)
		if sample = sample[n:]; n > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
	}
	return good > bad
}

// countHigh counts the bytes past ASCII, those that have another within two places, and those that are letters
// in Windows-1251.
func countHigh(sample []byte) (high, paired, cyrillic int) {
	for i, c := range sample {
		if c < utf8.RuneSelf {
			continue
		}
		if high++; !isASCII(sample[max(0, i-2):i]) || !isASCII(sample[i+1:min(len(sample), i+3)]) {
			paired++
		}
		if c >= 0xc0 {
			cyrillic++
		}
	}
	return high, paired, cyrillic
}

// share returns the part of the sample's characters that are common, or 0 if it is not in this encoding.
func (s *script) share(sample []byte) float64 {
	all, common, joined := 0, 0, 0
	for i := 0; i+1 < len(sample); i++ {
		if c := sample[i]; c >= utf8.RuneSelf {
			if all++; s.isLead(c) {
				if i++; s.common(c, sample[i]) {
					common++
				}
				if i+1 < len(sample) && sample[i+1] >= utf8.RuneSelf {
					joined++
				}
			}
		}
	}
	text, _ := s.DecodeSome(sample, 3*len(sample), false)
	if all < s.least || s.least > 1 && 4*joined < all || bytes.ContainsRune([]byte(text), utf8.RuneError) {
		return 0
	}
	return float64(common) / float64(all)
}
