package preview1

import (
	"context"
	"slices"
	"syscall"
	"time"

	"github.com/cairn/cairn/wasi/internal/wire"
)

// A descriptor's flags.
const (
	flagAppend   = 1 << 0
	flagDsync    = 1 << 1
	flagNonblock = 1 << 2
	flagSync     = 1 << 4
	flagsAll     = 1<<5 - 1
)

// Process is the state of one guest. It is for that guest's goroutine alone.
type Process struct {
	parent  wire.Parent
	request wire.Message
	err     error
	fds     []*descriptor
	started time.Time
	heard   time.Time // when the last reply came
	loans   [wire.Slots]loan

	mem     memory
	buffers [][]byte
	gather  []byte
}

// A descriptor is a file or a stream.
type descriptor struct {
	handle   uint32 // the parent's handle, or the stream's number
	isStream bool

	filetype        byte
	flags           uint16
	rights, inherit uint64
	preopen         bool
	offset          int64
	listEnd         uint64 // a directory's last cookie, once that has been reached
}

type processKey struct{}

// NewProcess returns a process with three streams and, if it has files, with "/" preopened.
func NewProcess(parent wire.Parent, hasFiles bool) *Process {
	p := &Process{parent: parent, started: time.Now(), fds: []*descriptor{
		{handle: 0, isStream: true, rights: rightsOfStream | rightRead},
		{handle: 1, isStream: true, rights: rightsOfStream | rightWrite},
		{handle: 2, isStream: true, rights: rightsOfStream | rightWrite},
	}}
	if hasFiles {
		p.fds = append(p.fds, &descriptor{handle: wire.Root, filetype: wire.TypeDirectory, rights: rightsOfDir, inherit: rightsAll, preopen: true})
	}
	return p
}

// Attach returns the context to call the guest with.
func (p *Process) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, processKey{}, p)
}

// Nanotime is the guest's monotonic clock. It starts above zero, which Go's runtime insists on.
func (p *Process) Nanotime() int64 { return int64(time.Since(p.started) + time.Second) }

// Err returns why the guest was ended from within a call, if it was.
func (p *Process) Err() error { return p.err }

// call makes a request. If the job is over it does not return.
func (p *Process) call(request wire.Message) (*wire.Message, error) {
	p.request = request // so that it is not allocated
	reply, err := p.parent.Call(&p.request)
	if err != nil {
		p.err = err
		exit()
	}
	if reply == nil {
		return nil, nil
	}
	if p.recall(reply.Stale); reply.Errno != 0 {
		return nil, reply.Errno
	}
	return reply, nil
}

// do is call for a request that gives nothing.
func (p *Process) do(request wire.Message) error {
	_, err := p.call(request)
	return err
}

func (p *Process) descriptor(fd uint32) (*descriptor, error) {
	if uint64(fd) >= uint64(len(p.fds)) || p.fds[fd] == nil {
		return nil, syscall.EBADF
	}
	return p.fds[fd], nil
}

// file returns a descriptor of the filesystem's that has the rights, or ifStream for one of the streams.
func (p *Process) file(fd uint32, rights uint64, ifStream syscall.Errno) (*descriptor, error) {
	switch d, err := p.descriptor(fd); {
	case err != nil:
		return nil, err
	case d.isStream:
		return nil, ifStream
	case d.filetype == wire.TypeDirectory && rights&rightsFileAlone != 0:
		return nil, syscall.EISDIR
	case d.filetype != wire.TypeDirectory && rights&^rightsOfFile != 0:
		return nil, syscall.ENOTDIR
	default:
		return d, d.need(rights)
	}
}

// install gives d the lowest number that is not in use. The parent bounds how many there are.
func (p *Process) install(d *descriptor) uint32 {
	fd := slices.Index(p.fds, nil)
	if fd < 0 {
		fd, p.fds = len(p.fds), append(p.fds, nil)
	}
	p.fds[fd] = d
	return uint32(fd)
}

func (p *Process) release(d *descriptor) error {
	if d.isStream {
		return nil
	}
	return p.do(wire.Message{Op: wire.Close, Handle: d.handle})
}

func (p *Process) fdClose(a args) error {
	d, err := p.descriptor(a.u32(0))
	if err != nil {
		return err
	}
	p.fds[a.u32(0)] = nil
	return p.release(d)
}

// fdRenumber moves a descriptor onto another that is open, so it cannot grow the table.
func (p *Process) fdRenumber(a args) error {
	from, err := p.descriptor(a.u32(0))
	if err != nil {
		return err
	}
	to, err := p.descriptor(a.u32(1))
	if err != nil || from == to {
		return err
	}
	p.fds[a.u32(0)], p.fds[a.u32(1)] = nil, from
	return p.release(to)
}

func (p *Process) fdFdstatGet(a args) error {
	d, err := p.descriptor(a.u32(0))
	if err != nil {
		return err
	}
	out := p.mem.zeroed(a.u32(1), 24)
	out[0] = d.filetype
	le.PutUint16(out[2:], d.flags)
	le.PutUint64(out[8:], d.rights)
	le.PutUint64(out[16:], d.inherit)
	return nil
}

func (p *Process) fdFdstatSetFlags(a args) error {
	d, err := p.descriptor(a.u32(0))
	if err == nil {
		err = d.need(rightSetFlags)
	}
	if err != nil {
		return err
	}
	if a.u32(1)&^flagsAll != 0 {
		return syscall.EINVAL
	}
	d.flags = uint16(a[1])
	return nil
}

func (p *Process) checkPreopen(fd uint32) error {
	d, err := p.descriptor(fd)
	if err == nil && !d.preopen {
		err = syscall.EBADF
	}
	return err
}

func (p *Process) fdPrestatGet(a args) error {
	if err := p.checkPreopen(a.u32(0)); err != nil {
		return err
	}
	le.PutUint32(p.mem.zeroed(a.u32(1), 8)[4:], uint32(len("/")))
	return nil
}

func (p *Process) fdPrestatDirName(a args) error {
	if err := p.checkPreopen(a.u32(0)); err != nil {
		return err
	}
	if copy(p.mem.slice(a, 1), "/") == 0 {
		return syscall.ENAMETOOLONG
	}
	return nil
}

func (p *Process) notSocket(a args) error {
	if _, err := p.descriptor(a.u32(0)); err != nil {
		return err
	}
	return wire.ENOTSOCK
}
