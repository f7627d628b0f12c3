package preview1

import (
	"io"
	"syscall"
)

// input reads a stream on another goroutine, and only when the guest asks, so that a read that never
// returns can be polled and does not outlast the time limit.
type input struct {
	r      io.Reader
	buf    []byte
	unread []byte
	err    error
	filled chan struct{} // not nil while a read is under way, when it owns the fields above
}

func newInput(r io.Reader) *input {
	if r == nil {
		return &input{err: io.EOF}
	}
	return &input{r: r}
}

// pending returns nil if there is data or an end to report, and otherwise a channel to wait on.
func (in *input) pending() <-chan struct{} {
	if in.filled != nil {
		select {
		case <-in.filled:
			in.filled = nil
		default:
			return in.filled
		}
	}
	if len(in.unread) > 0 || in.err != nil {
		return nil
	}
	if in.buf == nil {
		in.buf = make([]byte, 64<<10)
	}
	filled := make(chan struct{})
	in.filled = filled
	go func() {
		defer close(filled)
		n, err := in.r.Read(in.buf)
		in.unread, in.err = in.buf[:n], err
	}()
	return filled
}

func (p *Process) readInput(d *descriptor, buffers [][]byte) (total int, err error) {
	if len(buffers) == 0 {
		return 0, nil
	}
	in := d.input
	for wait := in.pending(); wait != nil; wait = in.pending() {
		if d.flags&flagNonblock != 0 {
			return 0, syscall.EAGAIN
		}
		select {
		case <-wait:
		case <-p.ctx.Done():
			exit(statusStopped)
		}
	}
	for _, buf := range buffers {
		n := copy(buf, in.unread)
		total, in.unread = total+n, in.unread[n:]
	}
	return total, in.err
}
