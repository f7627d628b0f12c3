package parent

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// firstBytes come with an open, so that most files are read in one round trip.
const firstBytes = 64 << 10

// File is an open file.
type File struct {
	c       *Client
	handle  uint32
	appends bool

	mu      sync.Mutex
	offset  int64
	info    vfs.Info
	first   []byte // good, like info, while c.changes is asOf
	isWhole bool
	asOf    uint64
}

// Open takes the flags of [os.OpenFile].
func (c *Client) Open(name string, flag int, perm fs.FileMode) (*File, error) {
	request := wire.Message{Op: wire.Open, Path: name, Flag: wire.FlagFollow | wire.FlagPerm, Stat: wire.FileStat{Perm: wire.Perm(perm)}}
	for bit, own := range map[int]uint32{
		os.O_WRONLY: wire.FlagWrite, os.O_RDWR: wire.FlagWrite, os.O_CREATE: wire.FlagCreate, os.O_TRUNC: wire.FlagTruncate, os.O_EXCL: wire.FlagExclusive,
	} {
		if flag&bit != 0 {
			request.Flag |= own
		}
	}
	call := c.change
	if flag&os.O_WRONLY == 0 {
		request.Flag |= wire.FlagRead
	}
	if flag == os.O_RDONLY {
		call, request.Count = c.call, firstBytes
	}
	f := &File{c: c, appends: flag&os.O_APPEND != 0, asOf: c.changes.Load()}
	err := call(request, func(m *wire.Message) {
		f.handle, f.info, f.first, f.isWhole = m.Handle, m.Stat.Info(path.Base(name)), bytes.Clone(m.Data), m.Flag&wire.FlagEnd != 0
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Stat describes the file.
func (f *File) Stat() (info vfs.Info, err error) {
	if f.asOf == f.c.changes.Load() {
		return f.info, nil
	}
	err = f.c.call(wire.Message{Op: wire.Read, Handle: f.handle}, func(m *wire.Message) { info = m.Stat.Info(f.info.Name) })
	return info, err
}

func (f *File) Read(p []byte) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.asOf == f.c.changes.Load() && (f.isWhole || f.offset < int64(len(f.first))) {
		n = copy(p, f.first[min(f.offset, int64(len(f.first))):])
	} else {
		request := wire.Message{Op: wire.Read, Handle: f.handle, Offset: f.offset, Count: int64(min(len(p), wire.MaxData))}
		err = f.c.call(request, func(m *wire.Message) { n = copy(p, m.Data) })
	}
	if f.offset += int64(n); n == 0 && err == nil && len(p) > 0 {
		f.isWhole = false // so that one who reads on sees what others add
		err = io.EOF
	}
	return n, err
}

func (f *File) Write(p []byte) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	request := wire.Message{Op: wire.Write, Handle: f.handle}
	if f.appends {
		request.Flag = wire.FlagAppend
	}
	for n < len(p) && err == nil {
		request.Offset, request.Data = f.offset, p[n:min(len(p), n+wire.MaxData)]
		err = f.c.change(request, func(m *wire.Message) { n, f.offset = n+int(m.Count), m.Offset })
	}
	return n, err
}

// Seek implements [io.Seeker].
func (f *File) Seek(offset int64, whence int) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch whence {
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		info, err := f.Stat()
		if err != nil {
			return 0, err
		}
		offset += info.Size
	}
	if offset < 0 {
		return 0, syscall.EINVAL
	}
	f.offset = offset
	return offset, nil
}

// Truncate sets the file's size.
func (f *File) Truncate(size int64) error {
	return f.c.change(wire.Message{Op: wire.Truncate, Handle: f.handle, Count: size}, nil)
}

// Close must be called once.
func (f *File) Close() { _ = f.c.call(wire.Message{Op: wire.Close, Handle: f.handle}, nil) } // fails only if the job is over
