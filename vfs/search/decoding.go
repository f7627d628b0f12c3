package search

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decoding says how bytes become text. The zero Decoding knows UTF-8, and UTF-16 with a byte-order mark.
type Decoding struct {
	// Decoder is as in a [GrepQuery], but is shown all that is read of a file.
	Decoder func(start []byte) transform.Transformer
	// Name must be given with a Decoder, and change when that does: what is learned of a file is kept under it.
	Name string
}

// decoderFor returns nil for a file that is read as it is.
func (d Decoding) decoderFor(start []byte) transform.Transformer {
	if d.Decoder != nil && !bytes.HasPrefix(start, []byte("\ufeff")) {
		if decoder := d.Decoder(start); decoder != nil {
			return decoder
		}
	}
	if bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff")) {
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
	}
	return nil
}
