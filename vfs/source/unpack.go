package source

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const (
	tarBlock      = 512
	gnuDumpDir    = 'D' // a directory in an incremental archive
	maxZstdWindow = 128 << 20
)

var (
	errNotArchive = errors.New("not a directory, nor a tar, tar.gz, tar.zst or zip archive")
	errCutShort   = errors.New("the archive is cut short")
)

// Unpack stores the contents of a tar, tar.gz, tar.zst or zip archive, whatever its name. It refuses an
// archive that is cut short or damaged, or has an entry that is absolute, goes up with "..", or lies
// below a symlink. It skips devices and pipes with a warning.
func Unpack(ctx context.Context, s *store.Store, archive string, opts *Options) (vfs.Tree, error) {
	t, err := newTransfer(ctx, s, opts)
	if err != nil {
		return vfs.Tree{}, err
	}
	a := newAssembler(t)
	top, err := a.finish(unpack(a, archive))
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	if err != nil {
		return vfs.Tree{}, &fs.PathError{Op: "import", Path: archive, Err: bare(err)}
	}
	return t.finish(top)
}

func unpack(a *assembler, archive string) error {
	if a.opts.GitIgnore {
		return errors.New("git's ignore rules apply only to a directory")
	}
	f, err := os.OpenFile(archive, readFlags, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	defer context.AfterFunc(a.ctx, func() { _ = f.Close() })() // ends a read that waits on a pipe
	return readArchive(a, f)
}

type archiveFile interface {
	fs.File
	io.ReaderAt
}

func readArchive(a *assembler, f archiveFile) error {
	r := bufio.NewReaderSize(f, 256<<10)
	switch magic, _ := r.Peek(4); {
	case string(magic) == "PK\x03\x04" || string(magic) == "PK\x05\x06":
		return unzip(a, f)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		z, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		return untar(a, z)
	case string(magic) == "\x28\xb5\x2f\xfd" || bytes.HasSuffix(magic, []byte("\x2a\x4d\x18")): // a frame, or a skippable one
		z, err := zstd.NewReader(r, zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return err
		}
		defer z.Close()
		return untar(a, z)
	}
	return untar(a, r)
}

// tarInput notices the end of its input, which package tar takes for the end of the archive even
// where the closing blocks are missing.
type tarInput struct {
	r       io.Reader
	read    int64
	starved bool
}

func (in *tarInput) Read(p []byte) (int, error) {
	n, err := in.r.Read(p)
	in.read += int64(n)
	in.starved = in.starved || err == io.EOF && n < len(p)
	return n, err
}

func untar(a *assembler, r io.Reader) error {
	in := &tarInput{r: r}
	archive := tar.NewReader(in)
	for first := true; ; first = false {
		h, err := archive.Next()
		switch {
		case first && (errors.Is(err, tar.ErrHeader) || in.starved && in.read < tarBlock):
			return errNotArchive
		case errors.Is(err, io.EOF) && in.starved:
			return errCutShort
		case errors.Is(err, io.EOF):
			return checkRest(a.ctx, r)
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		}
		switch mode := h.FileInfo().Mode(); h.Typeflag {
		case tar.TypeXGlobalHeader:
		case tar.TypeLink:
			err = a.link(h.Name, h.Linkname)
		case gnuDumpDir:
			err = a.add(h.Name, mode|fs.ModeDir, h.ModTime, nil)
		case tar.TypeSymlink:
			err = a.add(h.Name, mode, h.ModTime, strings.NewReader(h.Linkname))
		case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse, tar.TypeDir, tar.TypeChar, tar.TypeBlock, tar.TypeFifo:
			if h.Size > tree.MaxFileSize {
				return fmt.Errorf("entry %.300q: %w", h.Name, tree.ErrTooLarge)
			}
			err = a.add(h.Name, mode, h.ModTime, archive)
		default:
			err = a.add(h.Name, fs.ModeIrregular, h.ModTime, archive)
		}
		if err != nil {
			return err
		}
	}
}

// checkRest reads what follows a tar archive's end: a compressor's checksum comes last, and anything
// but padding would be entries lost.
func checkRest(ctx context.Context, r io.Reader) error {
	buf := make([]byte, 32<<10)
	for ctx.Err() == nil {
		n, err := r.Read(buf)
		switch {
		case len(bytes.Trim(buf[:n], "\x00")) > 0:
			return errors.New("there is more data after the end of the archive")
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		}
	}
	return context.Cause(ctx)
}

func unzip(a *assembler, f archiveFile) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("a zip archive is read from its end, so it must be a file and not a pipe")
	}
	archive, err := zip.NewReader(f, info.Size())
	if errors.Is(err, zip.ErrFormat) {
		return fmt.Errorf("%w or damaged: its index is missing", errCutShort)
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	if len(archive.File) > maxArchiveEntries {
		return errTooManyEntries
	}
	for _, file := range archive.File {
		if file.Flags&1 != 0 {
			return fmt.Errorf("entry %.300q is encrypted", file.Name)
		}
		name, mode := file.Name, file.Mode()
		if creator := file.CreatorVersion >> 8; creator != zipUnix && creator != zipMacOS {
			// Windows has no modes to keep, and some of its tools write backslashes.
			name, mode = strings.ReplaceAll(name, `\`, "/"), 0o644
			if strings.HasSuffix(name, "/") || file.Mode().IsDir() {
				mode = fs.ModeDir | 0o755
			}
		}
		r, err := file.Open()
		if err != nil {
			return fmt.Errorf("entry %.300q: %w", file.Name, err)
		}
		if err := errors.Join(a.add(name, mode, zipTime(file, a.opts.Zone), r), r.Close()); err != nil {
			return err
		}
	}
	return nil
}

// zipTime takes a time that has no zone as local, as unzip does. Package zip calls it UTC.
func zipTime(file *zip.File, local *time.Location) time.Time {
	t := file.Modified
	if t.Location() != time.UTC {
		return t
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, local)
}

// The systems whose zip entries carry modes.
const (
	zipUnix  = 3
	zipMacOS = 19
)
