package proc

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/parent"
)

// Stream is what a descriptor stands for: a file, an end of a pipe or a device. It is counted, and safe for
// concurrent use. A nil Stream is a descriptor that is closed.
type Stream struct {
	// IsTerminal is set on the job's standard input, if a person types it.
	IsTerminal bool
	// IsNull is set on one that never has anything to read, and was not redirected so.
	IsNull bool

	read  func(context.Context, []byte) (int, error)
	write func(context.Context, []byte) (int, error)
	close func()
	file  *parent.File // may be nil
	mode  fs.FileMode  // unless it is a file
	more  atomic.Int32 // holders but the first

	mu     sync.Mutex
	unread []byte
}

// Standard returns the job's three streams.
func Standard(c *parent.Client) Table {
	output := func(n uint32) *Stream {
		return &Stream{mode: fs.ModeNamedPipe, write: func(_ context.Context, p []byte) (int, error) { return len(p), c.Print(n, p) }}
	}
	return Table{{mode: fs.ModeNamedPipe, read: c.ReadInput}, output(1), output(2)}
}

// Text returns a stream that reads as text.
func Text(text string) *Stream {
	s := device(func([]byte) (int, error) { return 0, io.EOF })
	s.unread, s.mode = []byte(text), fs.ModeNamedPipe
	return s
}

// Null returns a stream like /dev/null.
func Null() *Stream { return device(func([]byte) (int, error) { return 0, io.EOF }) }

func device(read func([]byte) (int, error)) *Stream {
	return &Stream{
		mode:  fs.ModeDevice | fs.ModeCharDevice,
		read:  func(_ context.Context, p []byte) (int, error) { return read(p) },
		write: func(_ context.Context, p []byte) (int, error) { return len(p), nil },
	}
}

// Hold adds a holder.
func (s *Stream) Hold() *Stream {
	if s != nil {
		s.more.Add(1)
	}
	return s
}

// Release takes a holder away, closes s after the last, and reports whether it did.
func (s *Stream) Release() (closed bool) {
	if closed = s != nil && s.more.Add(-1) == -1; closed && s.close != nil {
		s.close()
	}
	return closed
}

func (s *Stream) Read(ctx context.Context, p []byte) (int, error) {
	if s == nil || s.read == nil {
		return 0, syscall.EBADF
	}
	s.mu.Lock()
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	s.mu.Unlock()
	if n > 0 || len(p) == 0 {
		return n, nil
	}
	return s.read(ctx, p)
}

// Unread gives back the end of what was read, for whoever reads next.
func (s *Stream) Unread(p []byte) {
	if len(p) > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unread = slices.Concat(p, s.unread)
	}
}

// NextByte reads one byte, and keeps what else it got for whoever reads next.
func (s *Stream) NextByte(ctx context.Context) (byte, error) {
	if s == nil || s.read == nil {
		return 0, syscall.EBADF
	}
	for {
		s.mu.Lock()
		if len(s.unread) > 0 {
			defer s.mu.Unlock()
			b := s.unread[0]
			s.unread = s.unread[1:]
			return b, nil
		}
		s.mu.Unlock()
		buf := make([]byte, 8<<10)
		n, err := s.read(ctx, buf)
		if s.Unread(buf[:n]); n == 0 && err != nil {
			return 0, err
		}
	}
}

func (s *Stream) Write(ctx context.Context, p []byte) (int, error) {
	if s == nil || s.write == nil {
		return 0, syscall.EBADF
	}
	if s.file != nil {
		s.rewind()
	}
	return s.write(ctx, p)
}

// rewind puts a file's offset where its readers think it is.
func (s *Stream) rewind() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unread) > 0 {
		_, _ = s.file.Seek(-int64(len(s.unread)), io.SeekCurrent) // cannot fail
		s.unread = nil
	}
}

// Stat describes s.
func (s *Stream) Stat() (vfs.Info, error) {
	switch {
	case s == nil:
		return vfs.Info{}, syscall.EBADF
	case s.file != nil:
		return s.file.Stat()
	}
	return vfs.Info{Mode: s.mode | 0o666, Links: 1}, nil
}

// MaxDescriptor is the highest that a script can use.
const MaxDescriptor = 255

// Table has a stream for each descriptor.
type Table []*Stream

// Get returns a descriptor's stream, which is nil if it is closed.
func (t Table) Get(fd int) *Stream {
	if fd < 0 || fd >= len(t) {
		return nil
	}
	return t[fd]
}

// Say writes text to standard error. There is nowhere to report a failure.
func (t Table) Say(ctx context.Context, text string) { _, _ = t.Get(2).Write(ctx, []byte(text)) }

// Swap gives a descriptor another stream, and returns the one that it had. It counts no holders.
func (t *Table) Swap(fd int, s *Stream) *Stream {
	for len(*t) <= fd {
		*t = append(*t, nil)
	}
	old := (*t)[fd]
	(*t)[fd] = s
	return old
}

// Hold returns a copy of t that holds its streams too.
func (t Table) Hold() Table {
	for _, s := range t {
		s.Hold()
	}
	return slices.Clone(t)
}

// Release undoes Hold.
func (t Table) Release() {
	for _, s := range t {
		s.Release()
	}
}
