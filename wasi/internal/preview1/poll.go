package preview1

import (
	"math"
	"syscall"
	"time"
)

const (
	subscriptionSize = 48
	eventSize        = 32
	maxSubscriptions = 4 * maxDescriptors

	eventClock = 0
	eventRead  = 1
	eventWrite = 2

	clockRealtime  = 0
	clockMonotonic = 1
)

func (p *Process) pollOneoff(a args) error {
	count := uint64(a.u32(2))
	if count == 0 || count > maxSubscriptions {
		return syscall.EINVAL
	}
	// The two lists may overlap.
	subscriptions := append([]byte(nil), p.mem.bytes(a.u32(0), count*subscriptionSize)...)
	events, result := p.mem.bytes(a.u32(1), count*eventSize), p.mem.bytes(a.u32(3), 4)

	for start := time.Now(); ; {
		ready, sleep := 0, time.Duration(math.MaxInt64)
		var input <-chan struct{}
		for list := subscriptions; len(list) > 0; list = list[subscriptionSize:] {
			var left time.Duration
			var wait <-chan struct{}
			var err error
			switch kind := list[8]; kind {
			case eventClock:
				left, err = p.timeLeft(list[16:], start)
			case eventRead, eventWrite:
				wait, err = p.pending(le.Uint32(list[16:]), kind)
			default:
				return syscall.EINVAL
			}
			switch {
			case left > 0:
				sleep = min(sleep, left)
			case wait != nil:
				input = wait
			default:
				event := events[ready*eventSize:][:eventSize]
				clear(event)
				copy(event, list[:8])
				le.PutUint16(event[8:], uint16(errnoOf(err)))
				event[10] = list[8]
				ready++
			}
		}
		if ready > 0 {
			le.PutUint32(result, uint32(ready))
			return nil
		}
		select {
		case <-time.After(sleep):
		case <-input:
		case <-p.ctx.Done():
			exit(statusStopped)
		}
	}
}

// timeLeft returns how long a clock's subscription has yet to wait.
func (p *Process) timeLeft(clock []byte, start time.Time) (time.Duration, error) {
	timeout := time.Duration(min(le.Uint64(clock[8:]), math.MaxInt64))
	switch id, absolute := le.Uint32(clock), clock[24]&1 != 0; {
	case id != clockRealtime && id != clockMonotonic:
		return 0, syscall.EINVAL
	case !absolute:
		return timeout - time.Since(start), nil
	case id == clockRealtime:
		return timeout - time.Duration(time.Now().UnixNano()), nil
	}
	return timeout - time.Duration(p.Nanotime()), nil
}

// pending returns nil for a descriptor that is ready, as all but the input always are.
func (p *Process) pending(fd uint32, kind byte) (<-chan struct{}, error) {
	d, err := p.descriptor(fd)
	if err != nil || d.input == nil || kind != eventRead {
		return nil, err
	}
	return d.input.pending(), nil
}
