package preview1

import (
	"math"
	"syscall"
	"time"

	"github.com/cairn/cairn/wasi/internal/wire"
)

const (
	subscriptionSize = 48
	eventSize        = 32
	maxSubscriptions = 4096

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

	for start, hasInput := time.Now(), false; ; {
		ready, wait := 0, wire.Message{Op: wire.Wait, Count: math.MaxInt64}
		for list := subscriptions; len(list) > 0; list = list[subscriptionSize:] {
			var left time.Duration
			var isInput bool
			var err error
			switch kind := list[8]; kind {
			case eventClock:
				left, err = p.timeLeft(list[16:], start)
			case eventRead, eventWrite:
				isInput, err = p.waitsForInput(le.Uint32(list[16:]), kind)
			default:
				return syscall.EINVAL
			}
			switch {
			case left > 0:
				wait.Count = min(wait.Count, int64(left))
			case isInput && !hasInput:
				wait.Flag = wire.FlagInput
			default:
				event := events[ready*eventSize:][:eventSize]
				clear(event)
				copy(event, list[:8])
				le.PutUint16(event[8:], uint16(wire.ErrnoOf(err)))
				event[10] = list[8]
				ready++
			}
		}
		if ready > 0 {
			wait.Count = 0
		}
		if ready == 0 || wait.Flag != 0 {
			reply, err := p.call(wait)
			if err != nil {
				return err
			}
			if hasInput = reply.Flag != 0; hasInput || ready == 0 {
				continue
			}
		}
		le.PutUint32(result, uint32(ready))
		return nil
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

// waitsForInput is false for a descriptor that is always ready, as all but the input are.
func (p *Process) waitsForInput(fd uint32, kind byte) (bool, error) {
	d, err := p.descriptor(fd)
	if err == nil {
		err = d.need(rightPoll)
	}
	return err == nil && d.isStream && d.handle == 0 && kind == eventRead, err
}
