package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
)

// write makes an archive of old's members, updated in their places, and then the new ones.
func (z *zipper) write(to io.Writer, old *zip.Reader) (err error) {
	w := zip.NewWriter(bufio.NewWriterSize(to, bufferSize))
	if z.deflater, err = flate.NewWriter(nil, level(z.opts)); err != nil {
		return err
	}
	w.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) {
		z.packed = counter{w: to}
		z.deflater.Reset(&z.packed)
		return unclosed{z.deflater}, nil // add closes it, since it needs the size at once
	})
	for _, f := range old.File {
		added, err := z.add(w, f.Name, "updating")
		if err == nil && !added {
			err = w.Copy(f)
		}
		if err != nil {
			return err
		}
	}
	for _, member := range z.order {
		if _, err := z.add(w, member, "  adding"); err != nil {
			return err
		}
	}
	if err := w.SetComment(old.Comment); err != nil {
		return err
	}
	return w.Close()
}

// add writes a member if it has a source that can be read, and has not been written.
func (z *zipper) add(w *zip.Writer, member, doing string) (added bool, err error) {
	s, ok := z.sources[member]
	if delete(z.sources, member); !ok {
		return false, nil
	}
	h := &zip.FileHeader{Name: member, Modified: s.info.ModTime.In(z.zone)}
	h.SetMode(s.info.Mode)
	var content io.Reader = strings.NewReader("")
	if meta.IsLink(s.info) {
		to, err := z.p.Readlink(s.at)
		if content = strings.NewReader(to); z.unreadable(s.at, err) {
			return false, nil
		}
	} else if !s.info.IsDir() {
		f, err := z.p.OpenFile(s.at, os.O_RDONLY, 0)
		if z.unreadable(s.at, err) {
			return false, nil
		}
		defer f.Close()
		if h.Method, content, err = z.method(f); err != nil {
			return false, err
		}
	}
	body, err := w.CreateHeader(h)
	if err != nil {
		return false, err
	}
	size, err := pour(body, content, z.buf)
	if err != nil || h.Method == zip.Store {
		z.notef("%s: %s (stored 0%%)\n", doing, member)
		return true, err
	}
	err = z.deflater.Close()
	z.notef("%s: %s (deflated %d%%)\n", doing, member, (200*(size-z.packed.n)/size+1)/2)
	return true, err
}

// method chooses to store a small file that deflating would not shrink. It returns all of the file again.
func (z *zipper) method(f io.Reader) (uint16, io.Reader, error) {
	const small = 1 << 10
	start, err := io.ReadAll(io.LimitReader(f, small))
	all := io.MultiReader(bytes.NewReader(start), f)
	if err != nil || level(z.opts) == 0 {
		return zip.Store, all, err
	}
	if len(start) < small {
		trial := counter{w: io.Discard}
		z.deflater.Reset(&trial)
		_, _ = z.deflater.Write(start) // to io.Discard
		if err := z.deflater.Close(); err != nil || trial.n >= int64(len(start)) {
			return zip.Store, all, err
		}
	}
	return zip.Deflate, all, nil
}
