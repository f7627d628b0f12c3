package proc

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/parent"
)

// Abs returns a path from "/". It does not clean it: "link/.." is the parent's to resolve.
func (s *Spec) Abs(name string) string {
	if name == "" || name[0] == '/' {
		return name
	}
	return Join(s.Dir, name)
}

// Join puts one slash between dir and name, and changes neither.
func Join(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// special returns, held, what a name under /dev stands for, if the workspace does not answer for it.
func (s *Spec) special(name string) (stream *Stream, ok bool) {
	if name = s.Abs(name); !strings.HasPrefix(name, "/dev/") {
		return nil, false
	}
	fd := -1
	switch name = path.Clean(name)[len("/dev"):]; name {
	case "/null":
		return Null(), true
	case "/zero":
		return device(func(p []byte) (int, error) { clear(p); return len(p), nil }), true
	case "/random", "/urandom":
		return device(rand.Read), true
	case "/stdin":
		fd = 0
	case "/stdout":
		fd = 1
	case "/stderr":
		fd = 2
	default:
		if n, err := strconv.ParseUint(strings.TrimPrefix(name, "/fd/"), 10, 16); err == nil {
			fd = int(n)
		}
	}
	return s.Files.Get(fd).Hold(), fd >= 0
}

// IsSpecial reports whether name stands for a device or a descriptor of the shell's own, which the parent cannot search.
func (s *Spec) IsSpecial(name string) bool {
	stream, ok := s.special(name)
	stream.Release()
	return ok
}

// OpenStream takes the flags of [os.OpenFile], and applies the umask.
func (s *Spec) OpenStream(c *parent.Client, name string, flag int, perm fs.FileMode) (*Stream, error) {
	if stream, ok := s.special(name); ok && stream == nil {
		return nil, syscall.ENOENT
	} else if ok {
		return stream, nil
	}
	f, err := c.Open(s.Abs(name), flag, perm&^s.Umask)
	if err != nil {
		return nil, err
	}
	return &Stream{
		file: f, close: f.Close,
		read:  func(_ context.Context, p []byte) (int, error) { return f.Read(p) },
		write: func(_ context.Context, p []byte) (int, error) { return f.Write(p) },
	}, nil
}

// File is a stream in a command's hands. It is not buffered. Its calls end the command if that has been killed.
type File struct {
	p      *Proc
	stream *Stream
}

// Adopt makes a file of a stream, such as an end of a [Pipe], and takes over its holder.
func (p *Proc) Adopt(s *Stream) *File {
	f := &File{p, s}
	if p.open == nil {
		p.open = map[*File]struct{}{}
	}
	p.open[f] = struct{}{}
	return f
}

// OpenFile takes the flags of [os.OpenFile], and applies the umask. A directory opens, and reading it is EISDIR.
func (p *Proc) OpenFile(name string, flag int, perm fs.FileMode) (*File, error) {
	s, err := p.OpenStream(p.client(), name, flag, perm)
	if err != nil {
		return nil, err
	}
	return p.Adopt(s), nil
}

// Open opens a file to read. "-" is standard input.
func (p *Proc) Open(name string) (*File, error) {
	if name == "-" {
		return p.Stdin, nil
	}
	return p.OpenFile(name, os.O_RDONLY, 0)
}

// Create makes or empties a file.
func (p *Proc) Create(name string) (*File, error) {
	return p.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
}

// ReadFile returns all of what Open opens.
func (p *Proc) ReadFile(name string) ([]byte, error) {
	f, err := p.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// Close does nothing to standard input, or to a file that is closed.
func (f *File) Close() {
	if _, ok := f.p.open[f]; ok {
		delete(f.p.open, f)
		f.stream.Release()
	}
}

// Stream returns what is beneath f, for a child's table or another goroutine.
func (f *File) Stream() *Stream { return f.stream }

// Read first sends standard output on if it may have to wait, so that commands stream.
func (f *File) Read(p []byte) (int, error) {
	if f.stream != nil && f.stream.file == nil {
		f.p.Stdout.Flush()
	}
	n, err := f.stream.Read(f.p.Ctx, p)
	f.p.Check()
	return n, err
}

// Write ends the command if it is to a pipe without a reader.
func (f *File) Write(p []byte) (int, error) {
	f.p.Check()
	n, err := f.stream.Write(f.p.Ctx, p)
	if f.p.Check(); errors.Is(err, syscall.EPIPE) {
		f.p.Exit(StatusBrokenPipe)
	}
	return n, err
}

// Stat describes f. Only a regular file has a size, and can seek.
func (f *File) Stat() (vfs.Info, error) { return f.stream.Stat() }

// Seek implements [io.Seeker].
func (f *File) Seek(offset int64, whence int) (int64, error) {
	if f.stream == nil || f.stream.file == nil {
		return 0, syscall.ESPIPE
	}
	f.stream.rewind()
	return f.stream.file.Seek(offset, whence)
}

// Truncate sets a file's size.
func (f *File) Truncate(size int64) error {
	if f.stream == nil || f.stream.file == nil {
		return syscall.EINVAL
	}
	return f.stream.file.Truncate(size)
}
