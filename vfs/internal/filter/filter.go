// Package filter tells which parts of a stored file cannot match a pattern, without reading them.
package filter

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// A filter is what is known of one chunk. docs/format.md gives its bytes.
type filter []byte

const (
	atFlags     = 0
	atFirstLine = 1 // where its first newline is
	atLastLine  = 3 // and its last
	atFirst     = 5 // its first three bytes
	atLast      = 8
	atHead      = 11 // the trigrams before its first newline
	atTail      = atHead + sketchSize
	atBitmap    = atTail + sketchSize // all its trigrams; empty if it has too many to be of use

	sketchSize = 16
	maxBitmap  = 4 << 10
)

// Flags.
const (
	hasNUL  = 1 << iota
	notUTF8 // apart from a character that is cut at either end
)

// A trigram is three bytes, with ASCII letters lowered. Three capitals also count as they are, so that a search
// for TODO or ERROR is not held up by the words.
type trigram uint32

func fold(c byte) byte {
	if c-'A' < 26 {
		return c + 'a' - 'A'
	}
	return c
}

func (t trigram) roll(c byte) trigram { return (t<<8 | trigram(fold(c))) & 0xffffff }

// capitals returns what three letters were before they were lowered.
func (t trigram) capitals() trigram { return t &^ 0x202020 }

// eachTrigram calls fn with those of text.
func eachTrigram(text []byte, fn func(trigram)) {
	var t trigram
	capitals := 0
	for i, c := range text {
		if capitals++; c-'A' >= 26 {
			capitals = 0
		}
		if t = t.roll(c); i >= 2 {
			fn(t)
		}
		if capitals >= 3 {
			fn(t.capitals())
		}
	}
}

// hash has 21 bits: two places in a word of a bitmap, and above those, which word.
func (t trigram) hash() uint32 { return uint32(uint64(t) * 0x9e3779b97f4a7c15 >> 43) }

func bitsOf(hash uint32) uint64 { return 1<<(hash&63) | 1<<(hash>>6&63) }

// lacks returns those of a hash's bits that are not in a bitmap, of a power of two words.
func lacks(bitmap []byte, hash uint32) uint64 {
	return bitsOf(hash) &^ binary.LittleEndian.Uint64(bitmap[hash>>12*8&uint32(len(bitmap)-1):])
}

// sketch fills a bitmap of any size.
func sketch(into, text []byte) {
	eachTrigram(text, func(t trigram) {
		word := into[t.hash()>>12*8&uint32(len(into)-1):]
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|bitsOf(t.hash()))
	})
}

// build takes a chunk that is not empty.
func build(chunk []byte) filter {
	bitmap := trigramsOf(chunk)
	f := append(make(filter, atBitmap, atBitmap+len(bitmap)), bitmap...)
	copy(f[atFirst:atLast], chunk)
	last := chunk[max(0, len(chunk)-3):]
	copy(f[atHead-len(last):], last)
	if first := bytes.IndexByte(chunk, '\n'); first >= 0 {
		last := bytes.LastIndexByte(chunk, '\n')
		binary.LittleEndian.PutUint16(f[atFirstLine:], uint16(first))
		binary.LittleEndian.PutUint16(f[atLastLine:], uint16(last))
		sketch(f[atHead:atTail], chunk[:first])
		sketch(f[atTail:atBitmap], chunk[last+1:])
	}
	if bytes.IndexByte(chunk, 0) >= 0 {
		f[atFlags] |= hasNUL
	}
	start, end := len(f.cutStart()), len(chunk)-len(f.cutEnd())
	if len(chunk) < 6 && start+len(f.cutEnd()) > 0 || !utf8.Valid(chunk[start:end]) {
		f[atFlags] |= notUTF8
	}
	return f
}

// mark is eachTrigram with the setting of bits written out: most of a first search is spent here.
func mark(words *[maxBitmap / 8]uint64, text []byte) {
	var t trigram
	var capitals uint32 // a bit for each of the last bytes, as t has them
	for i, c := range text {
		capital := uint32((uint64(c-'A') - 26) >> 63)
		t, capitals = (t<<8|trigram(c)|trigram(capital<<5))&0xffffff, capitals<<1|capital
		if i < 2 {
			continue
		}
		hash := t.hash()
		words[hash>>12] |= bitsOf(hash)
		if capitals&7 == 7 {
			hash = t.capitals().hash()
			words[hash>>12] |= bitsOf(hash)
		}
	}
}

// trigramsOf returns the smallest bitmap that is at most half full, but none over an eighth of a large chunk.
func trigramsOf(chunk []byte) []byte {
	var words [maxBitmap / 8]uint64
	mark(&words, chunk)
	n := len(words)
	for ; n > 1; n /= 2 {
		set := 0
		for i := range n / 2 {
			set += bits.OnesCount64(words[i] | words[i+n/2])
		}
		if isTooLarge := n*8 > max(len(chunk)/8, 256); !isTooLarge && 2*set > n/2*64 {
			break
		} else if 10*set > 9*n/2*64 {
			return nil
		}
		for i := range n / 2 {
			words[i] |= words[i+n/2]
		}
	}
	bitmap := make([]byte, 0, n*8)
	for _, word := range words[:n] {
		bitmap = binary.LittleEndian.AppendUint64(bitmap, word)
	}
	return bitmap
}

// isWhole must hold before any other method is called.
func (f filter) isWhole() bool {
	return len(f) >= atBitmap && bits.OnesCount(uint(len(f)-atBitmap)) <= 1 && (len(f)-atBitmap)%8 == 0
}

// fits reports whether f could be the filter of a chunk of some size. This and the methods below need only what is before atHead.
func (f filter) fits(size int64) bool {
	return f.afterLine(atFirstLine) <= f.afterLine(atLastLine) && f.afterLine(atLastLine) <= size
}

// afterLine returns the offset after the newline that a field gives.
func (f filter) afterLine(field int) int64 { return int64(binary.LittleEndian.Uint16(f[field:])) + 1 }

// cutStart returns the end of a character that the chunk starts with.
func (f filter) cutStart() []byte {
	n := 0
	for n < 3 && !utf8.RuneStart(f[atFirst+n]) {
		n++
	}
	return f[atFirst : atFirst+n]
}

// cutEnd returns the start of a character that the chunk ends with.
func (f filter) cutEnd() []byte {
	for i := atHead - 1; i >= atLast; i-- {
		if utf8.RuneStart(f[i]) && !utf8.FullRune(f[i:atHead]) {
			return f[i:atHead]
		}
	}
	return nil
}
