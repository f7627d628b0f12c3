package preview1

import (
	"io/fs"
	"math"
	"syscall"
	"time"

	"github.com/cairn/cairn/vfs"
)

// File types. The streams' is 0, unknown, as for a pipe.
const (
	typeCharDevice = 2
	typeDirectory  = 3
	typeFile       = 4
	typeSymlink    = 7
)

func filetype(mode fs.FileMode) byte {
	switch {
	case mode.IsDir():
		return typeDirectory
	case mode.IsRegular():
		return typeFile
	case mode&fs.ModeSymlink != 0:
		return typeSymlink
	}
	return typeCharDevice
}

var epoch = time.Unix(0, 0)

// timestamp gives the nearest time that WASI can tell.
func timestamp(t time.Time) uint64 { return uint64(max(t.Sub(epoch), 0)) }

func (p *Process) putFilestat(ptr uint32, info vfs.Info) {
	const device = 1
	out := p.mem.zeroed(ptr, 64)
	le.PutUint64(out, device)
	le.PutUint64(out[8:], info.Inode)
	out[16] = filetype(info.Mode)
	le.PutUint64(out[24:], uint64(info.Links))
	le.PutUint64(out[32:], uint64(info.Size))
	le.PutUint64(out[40:], timestamp(info.AccessTime))
	le.PutUint64(out[48:], timestamp(info.ModTime))
	le.PutUint64(out[56:], timestamp(info.ModTime)) // no time of the last change of status is kept
}

func (p *Process) fdFilestatGet(a args) error {
	d, err := p.descriptor(a.u32(0))
	if err != nil {
		return err
	}
	if d.file == nil {
		out := p.mem.zeroed(a.u32(1), 64)
		le.PutUint64(out[8:], uint64(a.u32(0))+1)
		le.PutUint64(out[24:], 1)
		return nil
	}
	info, err := d.file.Stat()
	if err == nil {
		p.putFilestat(a.u32(1), info)
	}
	return err
}

func (p *Process) pathFilestatGet(a args) error {
	files, path, err := p.path(a, 0, 2)
	if err != nil {
		return err
	}
	stat := files.Lstat
	if a.u32(1)&lookupFollow != 0 {
		stat = files.Stat
	}
	info, err := stat(path)
	if err == nil {
		p.putFilestat(a.u32(4), info)
	}
	return err
}

// times reads the two times and their flags, from parameter i on. One that is not to be set is zero.
func times(a args, i int) (atime, mtime time.Time, err error) {
	const given, now = 1, 2
	var result [2]time.Time
	for n := range result {
		switch a.u32(i+2) >> (2 * n) & (given | now) {
		case given:
			result[n] = time.Unix(0, int64(min(a[i+n], math.MaxInt64)))
		case now:
			result[n] = time.Now()
		case given | now:
			err = syscall.EINVAL
		}
	}
	return result[0], result[1], err
}

func (p *Process) fdFilestatSetTimes(a args) error {
	d, err := p.file(a.u32(0), syscall.EPERM)
	if err != nil {
		return err
	}
	atime, mtime, err := times(a, 1)
	if err != nil {
		return err
	}
	return d.file.Handle().SetAttr(vfs.Attr{AccessTime: atime, ModTime: mtime})
}

func (p *Process) pathFilestatSetTimes(a args) error {
	files, path, err := p.path(a, 0, 2)
	if err != nil {
		return err
	}
	atime, mtime, err := times(a, 4)
	if err != nil {
		return err
	}
	if a.u32(1)&lookupFollow != 0 {
		return files.Chtimes(path, atime, mtime)
	}
	return files.Lchtimes(path, atime, mtime)
}
