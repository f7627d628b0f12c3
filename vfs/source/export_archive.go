package source

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// A format writes a whole archive.
type format func(*exporter, io.Writer) error

// archiveFormat returns the format that a file's name asks for, or nil.
func archiveFormat(name string) format {
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, ".zip"):
		return (*exporter).writeZip
	case strings.HasSuffix(name, ".tar"):
		return (*exporter).writeTar
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		return func(ex *exporter, w io.Writer) error {
			z := gzip.NewWriter(w)
			return cmp.Or(ex.writeTar(z), z.Close())
		}
	case strings.HasSuffix(name, ".tar.zst"):
		return func(ex *exporter, w io.Writer) error {
			z, err := zstd.NewWriter(w)
			if err != nil {
				return err
			}
			return cmp.Or(ex.writeTar(z), z.Close())
		}
	case slices.Contains(otherFormats, filepath.Ext(name)):
		return func(*exporter, io.Writer) error {
			return errors.New("an archive can be .tar, .tar.gz, .tar.zst or .zip; for a directory of this name, end it with a slash")
		}
	}
	return nil
}

// otherFormats are endings that ask for an archive that cannot be written, and not for a directory.
var otherFormats = []string{".gz", ".zst", ".xz", ".bz2", ".lz4", ".txz", ".tbz2", ".tzst", ".7z", ".rar"}

// toArchive writes under another name first, so that dest is never a part of an archive.
func (ex *exporter) toArchive(dest string, write format) error {
	free := func() error {
		if _, err := os.Lstat(dest); err == nil {
			return fmt.Errorf("%w; remove it or choose another name", fs.ErrExist)
		}
		return nil
	}
	if err := free(); err != nil {
		return err
	}
	draft := hostParent(dest) + "/.cairn-export-" + rand.Text()
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, ex.masked(0o666))
	if err != nil {
		return err
	}
	ex.unmask(draft, 0o666)
	w := bufio.NewWriterSize(f, 256<<10)
	if err = cmp.Or(write(ex, w), w.Flush(), f.Sync(), f.Close(), free()); err == nil {
		err = os.Rename(draft, dest)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

func (ex *exporter) copyAll(w io.Writer, e *tree.Entry) error {
	r := tree.NewReader(ex.store, e.Content)
	defer r.Release()
	defer ex.advance(1, 0)
	return ex.copyRange(w, r, 0, e.Size)
}

func (ex *exporter) writeTar(w io.Writer) error {
	archive := tar.NewWriter(w)
	linked := map[uint64]string{}
	add := func(name string, e *tree.Entry) error {
		// PAX keeps times to the nanosecond.
		h := &tar.Header{Format: tar.FormatPAX, Name: name, Mode: int64(tree.UnixPerm(e.Mode)), ModTime: e.Mtime}
		switch first, seen := linked[e.Link]; {
		case seen:
			h.Typeflag, h.Linkname = tar.TypeLink, first
		case e.Mode.IsDir():
			h.Typeflag, h.Name = tar.TypeDir, name+"/"
		case e.Mode.IsRegular():
			h.Typeflag, h.Size = tar.TypeReg, e.Size
		default:
			h.Typeflag, h.Linkname = tar.TypeSymlink, e.Inline
		}
		if e.Link != 0 && h.Typeflag != tar.TypeLink {
			linked[e.Link] = name
		}
		if err := archive.WriteHeader(h); err != nil || h.Typeflag != tar.TypeReg {
			return err
		}
		return ex.copyAll(archive, e)
	}
	if ex.top.Mode.IsDir() {
		if err := add(".", ex.top); err != nil {
			return err
		}
	}
	return cmp.Or(ex.walk("", ex.top, add, nil), archive.Close())
}

// The times that both of a zip entry's fields can hold, in any zone: 1980 to 2106.
const (
	zipFirstTime = 315_532_800 + 24*60*60
	zipLastTime  = 1<<32 - 1
)

func (ex *exporter) writeZip(w io.Writer) error {
	archive := zip.NewWriter(w)
	deflate, err := flate.NewWriter(nil, flate.DefaultCompression)
	if err != nil {
		return err
	}
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		deflate.Reset(w)
		return deflate, nil
	})
	add := func(name string, e *tree.Entry) error {
		if strings.Contains(e.Name, `\`) {
			return errors.New("in a zip archive a backslash would be taken for a separator; export a tar archive")
		}
		h := &zip.FileHeader{Name: name, Modified: time.Unix(min(max(e.Mtime.Unix(), zipFirstTime), zipLastTime), 0).In(ex.opts.Zone)}
		if h.SetMode(e.Mode); e.Mode.IsDir() {
			h.Name += "/"
		} else if e.Mode.IsRegular() {
			h.Method = zip.Deflate
		}
		w, err := archive.CreateHeader(h)
		if err != nil || e.Mode.IsDir() {
			return err
		}
		return ex.copyAll(w, e)
	}
	return cmp.Or(ex.walk("", ex.top, add, nil), archive.Close())
}
