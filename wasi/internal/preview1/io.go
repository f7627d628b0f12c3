package preview1

import (
	"errors"
	"io"
	"math"
	"syscall"

	"github.com/cairn/cairn/vfs"
)

// maxGather is how much of a call's buffers is joined, so that a line reaches a stream or a log whole.
const maxGather = 64 << 10

// transfer does the part that reads and writes share. It calls move with the descriptor, which has the
// right, and the buffers, and reports the count at parameter result. An error after some bytes is kept
// for the next call to meet.
func (p *Process) transfer(a args, right uint64, result int, move func(*descriptor, [][]byte) (int, error)) error {
	d, err := p.descriptor(a.u32(0))
	switch {
	case err != nil:
		return err
	case d.filetype == typeDirectory && right == rightRead:
		return syscall.EISDIR
	case d.rights&right == 0:
		return syscall.EBADF
	}
	out := p.mem.bytes(a.u32(result), 4)
	buffers, err := p.iovecs(a)
	if err != nil {
		return err
	}
	n, err := move(d, buffers)
	if le.PutUint32(out, uint32(n)); n > 0 || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// each moves buffers at increasing offsets, and stops at the first that is not moved whole.
func each(buffers [][]byte, off int64, move func([]byte, int64) (int, error)) (total int, err error) {
	if off < 0 {
		return 0, syscall.EINVAL
	}
	for _, buf := range buffers {
		n, err := move(buf, off+int64(total))
		if total += n; err != nil {
			return total, err
		}
	}
	return total, nil
}

func (p *Process) fdRead(a args) error {
	return p.transfer(a, rightRead, 3, func(d *descriptor, buffers [][]byte) (int, error) {
		if d.input != nil {
			return p.readInput(d, buffers)
		}
		n, err := each(buffers, d.offset, d.file.ReadAt)
		d.offset += int64(n)
		return n, err
	})
}

func (p *Process) fdPread(a args) error {
	return p.transfer(a, rightRead, 4, func(d *descriptor, buffers [][]byte) (int, error) {
		if d.file == nil {
			return 0, syscall.ESPIPE
		}
		return each(buffers, int64(a[3]), d.file.ReadAt)
	})
}

func (p *Process) fdWrite(a args) error {
	return p.transfer(a, rightWrite, 3, func(d *descriptor, buffers [][]byte) (n int, err error) {
		switch {
		case d.output != nil:
			return each(p.joined(buffers), 0, func(buf []byte, _ int64) (int, error) {
				n, err := d.output.Write(buf)
				if errors.Is(err, syscall.EPIPE) || errors.Is(err, io.ErrClosedPipe) {
					exit(statusBrokenPipe)
				}
				return n, err
			})
		case d.flags&flagAppend != 0:
			return d.synced(each(p.joined(buffers), 0, func(buf []byte, _ int64) (int, error) {
				size, err := d.file.Handle().Append(buf)
				if err != nil {
					return 0, err
				}
				d.offset = size
				return len(buf), nil
			}))
		}
		n, err = d.synced(each(buffers, d.offset, d.file.WriteAt))
		d.offset += int64(n)
		return n, err
	})
}

func (p *Process) fdPwrite(a args) error {
	return p.transfer(a, rightWrite, 4, func(d *descriptor, buffers [][]byte) (int, error) {
		if d.file == nil {
			return 0, syscall.ESPIPE
		}
		return d.synced(each(buffers, int64(a[3]), d.file.WriteAt))
	})
}

func (d *descriptor) synced(n int, err error) (int, error) {
	if n > 0 && d.flags&(flagSync|flagDsync) != 0 {
		if err := d.file.Sync(); err != nil {
			return 0, err
		}
	}
	return n, err
}

func (p *Process) joined(buffers [][]byte) [][]byte {
	if len(buffers) < 2 {
		return buffers
	}
	p.gather = p.gather[:0]
	for _, buf := range buffers {
		if len(p.gather)+len(buf) > maxGather {
			return buffers
		}
		p.gather = append(p.gather, buf...)
	}
	return append(buffers[:0], p.gather)
}

func (p *Process) fdSeek(a args) error { return p.seek(a.u32(0), int64(a[1]), a.u32(2), a.u32(3)) }

func (p *Process) fdTell(a args) error { return p.seek(a.u32(0), 0, io.SeekCurrent, a.u32(1)) }

func (p *Process) seek(fd uint32, offset int64, whence, result uint32) error {
	d, err := p.file(fd, syscall.ESPIPE)
	if err != nil {
		return err
	}
	if d.filetype == typeDirectory {
		return syscall.EISDIR
	}
	out := p.mem.bytes(result, 8)
	var base int64
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		base = d.offset
	case io.SeekEnd:
		info, err := d.file.Stat()
		if err != nil {
			return err
		}
		base = info.Size
	default:
		return syscall.EINVAL
	}
	if offset < -base || offset > math.MaxInt64-base {
		return syscall.EINVAL
	}
	d.offset = base + offset
	le.PutUint64(out, uint64(d.offset))
	return nil
}

func (p *Process) fdSync(a args) error {
	d, err := p.file(a.u32(0), syscall.EINVAL)
	if err != nil {
		return err
	}
	return d.file.Sync()
}

func (p *Process) fdAdvise(a args) error {
	const lastAdvice = 5
	_, err := p.file(a.u32(0), syscall.ESPIPE)
	if err == nil && a.u32(3) > lastAdvice {
		err = syscall.EINVAL
	}
	return err
}

// fdAllocate only makes the file long enough: what compressed chunks will need cannot be set aside.
func (p *Process) fdAllocate(a args) error {
	d, err := p.file(a.u32(0), syscall.ESPIPE)
	switch {
	case err != nil:
		return err
	case d.rights&rightWrite == 0:
		return syscall.EBADF
	case int64(a[1]) < 0 || int64(a[2]) < 0:
		return syscall.EINVAL
	case a[1]+a[2] > vfs.MaxFileSize:
		return syscall.EFBIG
	}
	info, err := d.file.Stat()
	if end := int64(a[1] + a[2]); err == nil && end > info.Size {
		err = d.file.Truncate(end)
	}
	return err
}

func (p *Process) fdFilestatSetSize(a args) error {
	d, err := p.file(a.u32(0), syscall.EINVAL)
	if err != nil {
		return err
	}
	return d.file.Truncate(int64(a[1]))
}
