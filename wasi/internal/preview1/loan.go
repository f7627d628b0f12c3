package preview1

import (
	"io"
	"math/bits"
	"time"

	"github.com/cairn/cairn/wasi/internal/wire"
)

const (
	// firstBytes come with an open, so that most files are read in one round trip.
	firstBytes = 32 << 10
	// Reading in order fetches twice as much each time, between these.
	minAhead, maxAhead = 16 << 10, 256 << 10
	// maxSilence is how long loans are good without a reply that could have recalled them.
	maxSilence = 2 * time.Millisecond
)

// A loan is a file's attributes and some of its bytes: see wire.Slots.
type loan struct {
	owner   *descriptor
	stat    wire.FileStat
	data    []byte
	offset  int64
	fetched int  // the size of the read that data is the rest of
	atEnd   bool // the file ends where data does
}

func (p *Process) recall(slots uint32) {
	for p.heard = time.Now(); slots != 0; slots &= slots - 1 {
		p.loans[bits.TrailingZeros32(slots)].owner = nil
	}
}

// borrow keeps what a reply lends from offset, but for the bytes that are used already.
func (p *Process) borrow(d *descriptor, reply *wire.Message, offset int64, used int) *loan {
	l := &p.loans[d.handle%wire.Slots]
	*l = loan{d, reply.Stat, append(l.data[:0], reply.Data[used:]...), offset + int64(used), len(reply.Data), reply.Flag&wire.FlagEnd != 0}
	return l
}

// loan returns d's loan, or nil.
func (p *Process) loan(d *descriptor) *loan {
	l := &p.loans[d.handle%wire.Slots]
	if l.owner == d && time.Since(p.heard) > maxSilence {
		_ = p.do(wire.Message{Op: wire.Wait}) // cannot fail
	}
	if l.owner != d {
		return nil
	}
	return l
}

func (p *Process) statOf(d *descriptor) (wire.FileStat, error) {
	if l := p.loan(d); l != nil {
		return l.stat, nil
	}
	reply, err := p.call(wire.Message{Op: wire.Read, Handle: d.handle})
	if err != nil {
		return wire.FileStat{}, err
	}
	return p.borrow(d, reply, 0, 0).stat, nil
}

// readAt is [io.ReaderAt]'s. What is not on loan comes in one piece if it can, so a write does not tear it.
func (p *Process) readAt(d *descriptor, buf []byte, offset int64) (n int, err error) {
	ahead := 0
	if l := p.loan(d); l != nil && offset >= l.offset && offset-l.offset <= int64(len(l.data)) {
		switch rest := l.data[offset-l.offset:]; {
		case len(rest) >= len(buf):
			return copy(buf, rest), nil
		case l.atEnd:
			return copy(buf, rest), io.EOF
		}
		ahead = min(max(2*l.fetched, minAhead), maxAhead)
	}
	for n < len(buf) {
		at := offset + int64(n)
		reply, err := p.call(wire.Message{Op: wire.Read, Handle: d.handle, Offset: at, Count: int64(min(max(len(buf)-n, ahead), wire.MaxData))})
		if err != nil {
			return n, err
		}
		used := copy(buf[n:], reply.Data)
		if n += used; p.borrow(d, reply, at, used).atEnd && n < len(buf) {
			return n, io.EOF
		}
	}
	return n, nil
}
