package preview1

import (
	"syscall"
	"time"

	"github.com/cairn/cairn/wasi/internal/wire"
)

func (p *Process) putFilestat(ptr uint32, device uint64, stat wire.FileStat) {
	out := p.mem.zeroed(ptr, 64)
	le.PutUint64(out, device)
	le.PutUint64(out[8:], stat.Inode)
	out[16] = stat.Type
	le.PutUint64(out[24:], stat.Links)
	le.PutUint64(out[32:], stat.Size)
	le.PutUint64(out[40:], stat.AccessTime)
	le.PutUint64(out[48:], stat.ModTime)
	le.PutUint64(out[56:], stat.ModTime) // no time of the last change of status is kept
}

const (
	streamDevice = 0
	fileDevice   = 1
)

func (p *Process) fdFilestatGet(a args) error {
	d, err := p.descriptor(a.u32(0))
	if err == nil {
		err = d.need(rightStat)
	}
	if err != nil {
		return err
	}
	if d.isStream {
		p.putFilestat(a.u32(1), streamDevice, wire.FileStat{Inode: uint64(d.handle) + 1, Links: 1})
		return nil
	}
	stat, err := p.statOf(d)
	if err == nil {
		p.putFilestat(a.u32(1), fileDevice, stat)
	}
	return err
}

func (p *Process) pathFilestatGet(a args) error {
	dir, path, err := p.path(a, 0, 2, rightPathStat)
	if err != nil {
		return err
	}
	reply, err := p.call(wire.Message{Op: wire.Stat, Handle: dir.handle, Path: path, Flag: follow(a)})
	if err == nil {
		p.putFilestat(a.u32(4), fileDevice, reply.Stat)
	}
	return err
}

// setTimes adds to a request the two times and their flags, from parameter i on, and makes it.
func (p *Process) setTimes(a args, i int, request wire.Message) error {
	const given, now = 1, 2
	for n, field := range [...]*uint64{&request.Stat.AccessTime, &request.Stat.ModTime} {
		switch a.u32(i+2) >> (2 * n) & (given | now) {
		case 0:
			continue
		case given:
			*field = a[i+n]
		case now:
			*field = uint64(time.Now().UnixNano())
		default:
			return syscall.EINVAL
		}
		request.Flag |= wire.FlagAccessTime << n
	}
	return p.do(request)
}

func (p *Process) fdFilestatSetTimes(a args) error {
	d, err := p.file(a.u32(0), rightSetTimes, syscall.EPERM)
	if err != nil {
		return err
	}
	return p.setTimes(a, 1, wire.Message{Op: wire.SetTimes, Handle: d.handle, Flag: wire.FlagSelf})
}

func (p *Process) pathFilestatSetTimes(a args) error {
	dir, path, err := p.path(a, 0, 2, rightPathSetTimes)
	if err != nil {
		return err
	}
	return p.setTimes(a, 4, wire.Message{Op: wire.SetTimes, Handle: dir.handle, Path: path, Flag: follow(a)})
}
