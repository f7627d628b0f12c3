package preview1

import (
	"context"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/cairn/cairn/vfs"
)

const maxDescriptors = 1024

// Rights, as far as they are told apart.
const (
	rightDatasync   = 1 << 0
	rightRead       = 1 << 1
	rightSeek       = 1 << 2
	rightSetFlags   = 1 << 3
	rightSync       = 1 << 4
	rightTell       = 1 << 5
	rightWrite      = 1 << 6
	rightAdvise     = 1 << 7
	rightAllocate   = 1 << 8
	rightStat       = 1 << 21
	rightSetSize    = 1 << 22
	rightSetTimes   = 1 << 23
	rightPoll       = 1 << 27
	rightsAll       = 1<<28 - 1
	rightsOfStream  = rightSetFlags | rightStat | rightPoll
	rightsFileAlone = rightRead | rightSeek | rightTell | rightWrite | rightAllocate | rightSetSize | rightPoll
	rightsOfFile    = rightsFileAlone | rightsOfStream | rightDatasync | rightSync | rightAdvise | rightSetTimes
	rightsOfDir     = rightsAll &^ rightsFileAlone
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
	ctx     context.Context
	files   *vfs.Files
	fds     []*descriptor
	started time.Time

	mem     memory
	buffers [][]byte
	gather  []byte
}

// A descriptor is one of a file, the input or an output.
type descriptor struct {
	file   *vfs.File
	input  *input
	output io.Writer

	filetype        byte
	flags           uint16
	rights, inherit uint64
	preopen         bool
	offset          int64
	listing         listing
}

type processKey struct{}

// NewProcess returns a process with its streams, any of which may be nil, and with "/" preopened.
// Once ctx is done, the guest's next call ends it.
func NewProcess(ctx context.Context, files *vfs.Files, stdin io.Reader, stdout, stderr io.Writer) (*Process, error) {
	root, err := files.Open("/")
	if err != nil {
		return nil, err
	}
	output := func(w io.Writer) *descriptor {
		if w == nil {
			w = io.Discard
		}
		return &descriptor{output: w, rights: rightsOfStream | rightWrite}
	}
	return &Process{ctx: ctx, files: files, started: time.Now(), fds: []*descriptor{
		{input: newInput(stdin), rights: rightsOfStream | rightRead},
		output(stdout),
		output(stderr),
		{file: root, filetype: typeDirectory, rights: rightsOfDir, inherit: rightsAll, preopen: true},
	}}, nil
}

// Attach returns the context to call the guest with.
func (p *Process) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, processKey{}, p)
}

// Nanotime is the guest's monotonic clock. It starts above zero, which Go's runtime insists on.
func (p *Process) Nanotime() int64 { return int64(time.Since(p.started) + time.Second) }

// Close closes what the guest left open.
func (p *Process) Close() {
	for _, d := range p.fds {
		_ = d.close() // closing a file loses nothing
	}
	p.fds = nil
}

func (d *descriptor) close() error {
	if d == nil || d.file == nil {
		return nil
	}
	return d.file.Close()
}

func (p *Process) descriptor(fd uint32) (*descriptor, error) {
	if uint64(fd) >= uint64(len(p.fds)) || p.fds[fd] == nil {
		return nil, syscall.EBADF
	}
	return p.fds[fd], nil
}

// file returns a descriptor of the filesystem's, or ifStream for one of the three streams.
func (p *Process) file(fd uint32, ifStream syscall.Errno) (*descriptor, error) {
	d, err := p.descriptor(fd)
	if err == nil && d.file == nil {
		err = ifStream
	}
	return d, err
}

// freeSlot returns the lowest number that is not in use.
func (p *Process) freeSlot() (int, error) {
	if fd := slices.Index(p.fds, nil); fd >= 0 {
		return fd, nil
	}
	if len(p.fds) == maxDescriptors {
		return 0, syscall.EMFILE
	}
	p.fds = append(p.fds, nil)
	return len(p.fds) - 1, nil
}

func (p *Process) fdClose(a args) error {
	d, err := p.descriptor(a.u32(0))
	if err != nil {
		return err
	}
	p.fds[a.u32(0)] = nil
	return d.close()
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
	return to.close()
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
	if err != nil {
		return err
	}
	if a.u32(1)&^flagsAll != 0 {
		return syscall.EINVAL
	}
	d.flags = uint16(a[1])
	return nil
}

func (p *Process) fdFdstatSetRights(a args) error {
	d, err := p.descriptor(a.u32(0))
	if err != nil {
		return err
	}
	if a[1]&^d.rights != 0 || a[2]&^d.inherit != 0 {
		return errNotCapable
	}
	d.rights, d.inherit = a[1], a[2]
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
	return errNotSocket
}
