package wazerofs

import (
	"io"

	exsys "github.com/tetratelabs/wazero/experimental/sys"
	"github.com/tetratelabs/wazero/sys"

	"github.com/cairn/cairn/vfs"
)

type file struct {
	f         *vfs.File
	appending bool
}

func counted(n int, err error) (int, exsys.Errno) { return n, errnoOf(err) }

func (f *file) Stat() (sys.Stat_t, exsys.Errno) { return statOf(f.f.Stat()) }

func (f *file) Dev() (uint64, exsys.Errno) {
	st, errno := f.Stat()
	return st.Dev, errno
}

func (f *file) Ino() (sys.Inode, exsys.Errno) {
	st, errno := f.Stat()
	return st.Ino, errno
}

func (f *file) IsDir() (bool, exsys.Errno) {
	st, errno := f.Stat()
	return st.Mode.IsDir(), errno
}

func (f *file) IsAppend() bool { return f.appending }

func (f *file) SetAppend(enable bool) exsys.Errno {
	f.appending = enable
	return 0
}

func (f *file) Read(buf []byte) (int, exsys.Errno) { return counted(f.f.Read(buf)) }

func (f *file) Pread(buf []byte, off int64) (int, exsys.Errno) { return counted(f.f.ReadAt(buf, off)) }

func (f *file) Write(buf []byte) (int, exsys.Errno) {
	if !f.appending {
		return counted(f.f.Write(buf))
	}
	size, err := f.f.Handle().Append(buf)
	if err != nil {
		return 0, errnoOf(err)
	}
	_, err = f.f.Seek(size, io.SeekStart)
	return len(buf), errnoOf(err)
}

func (f *file) Pwrite(buf []byte, off int64) (int, exsys.Errno) {
	return counted(f.f.WriteAt(buf, off))
}

// A type of its own, or vet would take Seek for a mistaken io.Seeker.
type offset = int64

func (f *file) Seek(off offset, whence int) (int64, exsys.Errno) {
	off, err := f.f.Seek(off, whence)
	return off, errnoOf(err)
}

// Readdir gets the guest's own count, however large. Only the entries that there are take memory.
func (f *file) Readdir(n int) ([]exsys.Dirent, exsys.Errno) {
	infos, err := f.f.ReadDir(n)
	dirents := make([]exsys.Dirent, len(infos))
	for i, info := range infos {
		dirents[i] = exsys.Dirent{Ino: info.Inode, Name: info.Name, Type: info.Mode.Type()}
	}
	return dirents, errnoOf(err)
}

func (f *file) Truncate(size int64) exsys.Errno { return errnoOf(f.f.Truncate(size)) }

func (f *file) Sync() exsys.Errno { return errnoOf(f.f.Sync()) }

func (f *file) Datasync() exsys.Errno { return f.Sync() }

func (f *file) Utimens(atime, mtime int64) exsys.Errno {
	return errnoOf(f.f.Handle().SetAttr(vfs.Attr{AccessTime: timeOf(atime), ModTime: timeOf(mtime)}))
}

// Close may be called twice.
func (f *file) Close() exsys.Errno {
	_ = f.f.Close()
	return 0
}
