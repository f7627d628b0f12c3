package preview1

import (
	"errors"
	"io"
	"math"
	"syscall"

	"github.com/cairn/cairn/wasi/internal/wire"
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
	case d.filetype == wire.TypeDirectory && right == rightRead:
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

func (d *descriptor) checkOffset(offset int64) error {
	switch {
	case d.isStream:
		return syscall.ESPIPE
	case offset < 0:
		return syscall.EINVAL
	}
	return d.need(rightSeek)
}

func (p *Process) read(d *descriptor, buffers [][]byte, offset int64) (total int, err error) {
	for _, buf := range buffers {
		n, err := p.readAt(d, buf, offset+int64(total))
		if total += n; err != nil {
			return total, err
		}
	}
	return total, nil
}

func (p *Process) readInput(d *descriptor, buffers [][]byte) (total int, err error) {
	request := wire.Message{Op: wire.Input}
	for _, buf := range buffers {
		request.Count += int64(len(buf))
	}
	if request.Count == 0 {
		return 0, nil
	}
	if d.flags&flagNonblock == 0 {
		request.Flag = wire.FlagInput
	}
	reply, err := p.call(request)
	if err != nil {
		return 0, err
	}
	for _, buf := range buffers {
		total += copy(buf, reply.Data[total:])
	}
	return total, nil
}

func (p *Process) fdRead(a args) error {
	return p.transfer(a, rightRead, 3, func(d *descriptor, buffers [][]byte) (int, error) {
		if d.isStream {
			return p.readInput(d, buffers)
		}
		n, err := p.read(d, buffers, d.offset)
		d.offset += int64(n)
		return n, err
	})
}

func (p *Process) fdPread(a args) error {
	return p.transfer(a, rightRead, 4, func(d *descriptor, buffers [][]byte) (int, error) {
		if err := d.checkOffset(int64(a[3])); err != nil {
			return 0, err
		}
		return p.read(d, buffers, int64(a[3]))
	})
}

// write sends buffers in requests like the one given, and moves offset past each.
func (p *Process) write(d *descriptor, buffers [][]byte, request wire.Message, offset *int64) (total int, err error) {
	request.Handle = d.handle
	for _, buf := range p.joined(buffers) {
		for len(buf) > 0 && err == nil {
			var reply *wire.Message
			request.Offset, request.Data = *offset, buf[:min(len(buf), wire.MaxData)]
			n := len(request.Data)
			if reply, err = p.call(request); err != nil {
				n = 0
			} else if reply != nil {
				n, *offset = int(reply.Count), reply.Offset
			}
			total, buf = total+n, buf[n:]
		}
	}
	if total > 0 && !d.isStream && d.flags&(flagSync|flagDsync) != 0 {
		if err := p.do(wire.Message{Op: wire.Sync, Handle: d.handle}); err != nil {
			return 0, err
		}
	}
	return total, err
}

func (p *Process) fdWrite(a args) error {
	return p.transfer(a, rightWrite, 3, func(d *descriptor, buffers [][]byte) (int, error) {
		request := wire.Message{Op: wire.Write}
		if d.isStream {
			request.Op = wire.Output
		} else if d.flags&flagAppend != 0 {
			request.Flag = wire.FlagAppend
		}
		return p.write(d, buffers, request, &d.offset)
	})
}

func (p *Process) fdPwrite(a args) error {
	return p.transfer(a, rightWrite, 4, func(d *descriptor, buffers [][]byte) (int, error) {
		offset := int64(a[3])
		if err := d.checkOffset(offset); err != nil {
			return 0, err
		}
		return p.write(d, buffers, wire.Message{Op: wire.Write}, &offset)
	})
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
	d, err := p.file(fd, rightSeek, syscall.ESPIPE)
	if errors.Is(err, wire.ENOTCAPABLE) && offset == 0 && whence == io.SeekCurrent {
		err = d.need(rightTell)
	}
	if err != nil {
		return err
	}
	out := p.mem.bytes(result, 8)
	var base int64
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		base = d.offset
	case io.SeekEnd:
		stat, err := p.statOf(d)
		if err != nil {
			return err
		}
		base = int64(stat.Size)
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

func (p *Process) fdSync(a args) error     { return p.sync(a, rightSync) }
func (p *Process) fdDatasync(a args) error { return p.sync(a, rightDatasync) }

func (p *Process) sync(a args, right uint64) error {
	d, err := p.file(a.u32(0), right, syscall.EINVAL)
	if err != nil {
		return err
	}
	return p.do(wire.Message{Op: wire.Sync, Handle: d.handle})
}

func (p *Process) fdAdvise(a args) error {
	const lastAdvice = 5
	_, err := p.file(a.u32(0), rightAdvise, syscall.ESPIPE)
	if err == nil && a.u32(3) > lastAdvice {
		err = syscall.EINVAL
	}
	return err
}

// fdAllocate only makes the file long enough: what compressed chunks will need cannot be set aside.
func (p *Process) fdAllocate(a args) error {
	d, err := p.file(a.u32(0), rightAllocate, syscall.ESPIPE)
	switch {
	case err != nil:
		return err
	case d.rights&rightWrite == 0:
		return syscall.EBADF
	case int64(a[1]) < 0 || int64(a[2]) < 0:
		return syscall.EINVAL
	}
	return p.do(wire.Message{Op: wire.Truncate, Handle: d.handle, Flag: wire.FlagGrow, Count: int64(min(a[1]+a[2], math.MaxInt64))})
}

func (p *Process) fdFilestatSetSize(a args) error {
	d, err := p.file(a.u32(0), rightSetSize, syscall.EINVAL)
	if err != nil {
		return err
	}
	return p.do(wire.Message{Op: wire.Truncate, Handle: d.handle, Count: int64(a[1])})
}
