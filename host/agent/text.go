package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"syscall"

	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/cairn/cairn/host/internal/textfile"
	"github.com/cairn/cairn/vfs"
)

const (
	maxDecoded = 64 << 20 // of a file whose lines can only be found by decoding it all
	maxSample  = 1 << 20
)

// A text is a file whose lines end in the byte for a newline.
type text struct {
	io.ReaderAt
	size     int64
	encoding textfile.Encoding // of what ReadAt gives
	name     string            // of the file's own, if that is another
	ends     string
	locate   func(context.Context, vfs.Position) (vfs.Position, error)
}

// endsInCR reports whether lines end as on an old Macintosh, as some spreadsheets still save them.
func endsInCR(e textfile.Encoding, start []byte) bool {
	start = start[:min(len(start), textfile.HeadSize)]
	return e.BOM == 0 && !e.Wide && bytes.IndexByte(start, '\n') < 0 && bytes.Count(start, []byte{'\r'}) > 1
}

// decoder is the one for a search, which must find the same lines as openText. If a file's start is no clue, and
// the pattern is not ASCII, it takes any bytes that turn out not to be UTF-8 for Windows-1252.
func decoder(start []byte, ascii bool) transform.Transformer {
	whole := len(start) < 64<<10
	e := textfile.DetectStart(start, whole)
	switch {
	case e.BOM == 4:
		return utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM).NewDecoder()
	case e.BOM > 0:
		return nil
	case endsInCR(e, start):
	case e.IsUTF8() && !ascii && !whole:
		return textfile.Lenient{}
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

func readPart(r io.ReaderAt, off, size int64) ([]byte, error) {
	data := make([]byte, max(0, size))
	n, err := r.ReadAt(data, off)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

func openText(f *vfs.File, size int64, e textfile.Encoding, head []byte) (*text, error) {
	t := &text{ReaderAt: f, size: size, encoding: e, locate: f.Locate}
	if !e.Wide && (!endsInCR(e, head) || size > maxDecoded) {
		return t, nil
	}
	if size > maxDecoded {
		return nil, &fs.PathError{Op: "read", Path: f.Handle().Path(), Err: fmt.Errorf("%w: it is in %s, for which the limit is %d MiB; grep can search it", syscall.EFBIG, e, maxDecoded>>20)}
	}
	data, err := readPart(f, 0, size)
	if !e.Wide {
		e, t.ends = textfile.Detect(data), "CR"
		data = bytes.ReplaceAll(data, []byte{'\r'}, []byte{'\n'})
	}
	data = []byte(e.Decode(data[min(e.BOM, len(data)):]))
	t.ReaderAt, t.size, t.encoding, t.name = bytes.NewReader(data), int64(len(data)), textfile.Encoding{}, e.String()
	t.locate = func(_ context.Context, limit vfs.Position) (at vfs.Position, _ error) {
		rest := data[:min(limit.Offset, t.size)]
		for ; at.Line < limit.Line; at.Line++ {
			n := bytes.IndexByte(rest, '\n') + 1
			if n == 0 {
				return vfs.Position{Offset: at.Offset + int64(len(rest)), Line: at.Line}, nil
			}
			at.Offset, rest = at.Offset+int64(n), rest[n:]
		}
		return at, nil
	}
	return t, err
}

func (t *text) lines(ctx context.Context) (int64, error) {
	if t.size == int64(t.encoding.BOM) {
		return 0, nil
	}
	// Whatever the last byte is, it is on the last line.
	at, err := t.locate(ctx, vfs.Position{Offset: t.size - 1, Line: math.MaxInt64})
	return at.Line + 1, err
}

// window returns up to size bytes from an offset, or fewer that have enough lines. It settles the encoding if they,
// or the file's start, are not UTF-8.
func (t *text) window(off int64, size int, lines int64) ([]byte, error) {
	const usualLine = 64
	most := min(int64(size), t.size-off)
	data, err := readPart(t, off, min(most, usualLine*min(lines, most)))
	if err == nil && int64(len(data)) < most && int64(bytes.Count(data, []byte{'\n'})) < lines {
		data, err = readPart(t, off, most)
	}
	if err != nil || t.name != "" || t.encoding.BOM > 0 || t.encoding.IsUTF8() && textfile.DetectStart(data, off+int64(len(data)) == t.size).IsUTF8() {
		return data, err
	}
	sample, err := readPart(t, 0, min(t.size, maxSample))
	if off+int64(len(data)) > maxSample {
		sample = append(append(sample, '\n'), data...)
	}
	t.encoding = textfile.Guess(sample)
	return data, err
}

// decodeLines is for lines that may each be of another file.
func decodeLines(lines []byte) (text []byte) {
	for line := range bytes.Lines(lines) {
		text = append(text, textfile.Guess(line).Decode(line)...)
	}
	return text
}
