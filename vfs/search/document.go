package search

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/transform"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/matter"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const (
	maxRanked = 1 << 20 // bytes read of a file
	textHead  = 8000    // a NUL in this much makes a file binary
)

// A document is an open file that does not change, so that what is learned of it is true of its content.
type document struct {
	*vfs.File
	path    string
	size    int64
	content tree.Stored

	hidesMatter bool // it was read as binary, but starts as front matter does
}

// openDocument returns nil for what has gone, is no longer a file, or may not be read.
func openDocument(files *vfs.Files, path string) (*document, error) {
	f, err := files.OpenFile(path, os.O_RDONLY|vfs.OpenFrozen|vfs.OpenNoFollow, 0)
	if vanished(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil || !info.Mode.IsRegular() {
		return nil, errors.Join(err, f.Close())
	}
	return &document{File: f, path: path, size: info.Size, content: contentOf(f.Handle())}, nil
}

// text decodes up to limit bytes. A binary file has none.
func (doc *document) text(d Decoding, limit int64) ([]byte, error) {
	if min(doc.size, limit) > 32*textHead { // not worth reading if it is binary
		if head, err := doc.text(d, textHead); head == nil {
			return nil, err
		}
	}
	data := make([]byte, min(doc.size, limit))
	n, err := doc.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, &fs.PathError{Op: "search", Path: doc.path, Err: err}
	}
	data = data[:n]
	if decoder := d.decoderFor(data); decoder != nil {
		data, _, _ = transform.Bytes(decoder, data) // what came before a fault is still text
	}
	text := bytes.TrimPrefix(data, []byte("\ufeff"))
	if bytes.IndexByte(data[:min(len(data), textHead)], 0) >= 0 {
		doc.hidesMatter = bytes.HasPrefix(text, []byte("---")) || bytes.HasPrefix(text, []byte("+++"))
		return nil, nil
	}
	return text, nil
}

func (doc *document) matter(text []byte) matter.Matter {
	switch {
	case !matter.IsMarkdown(doc.path):
		return matter.Matter{}
	case doc.hidesMatter:
		return matter.Matter{Warning: "a NUL byte makes the file binary, so its front matter is not read"}
	}
	return matter.Parse(text)
}
