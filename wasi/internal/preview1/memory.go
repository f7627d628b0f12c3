package preview1

import (
	"encoding/binary"
	"reflect"
	"syscall"

	"github.com/tetratelabs/wazero/api"
)

const maxIovecs = 1024

var le = binary.LittleEndian

// memory is a guest's memory, for the length of one call. What is kept longer must be copied.
// An access outside it panics with a fault, which becomes the call's EFAULT.
type memory []byte

type fault struct{}

func memoryOf(guest api.Module) memory {
	m := guest.Memory()
	if reflect.ValueOf(m).IsNil() { // wazero gives a nil pointer in the interface
		return nil
	}
	// Size overflows at 4 GiB, so count pages, and do without the last byte there.
	pages, _ := m.Grow(0)
	b, _ := m.Read(0, uint32(min(uint64(pages)<<16, 1<<32-1)))
	return b
}

func (m memory) bytes(ptr uint32, n uint64) []byte {
	end := uint64(ptr) + n
	if end > uint64(len(m)) {
		panic(fault{})
	}
	return m[ptr:end:end]
}

// slice returns the buffer whose address and length are parameters i and i+1.
func (m memory) slice(a args, i int) []byte { return m.bytes(a.u32(i), uint64(a.u32(i+1))) }

// zeroed returns a cleared struct of n bytes to fill in.
func (m memory) zeroed(ptr uint32, n uint64) []byte {
	b := m.bytes(ptr, n)
	clear(b)
	return b
}

// iovecs returns the buffers listed by parameters 1 and 2, without the empty ones.
func (p *Process) iovecs(a args) ([][]byte, error) {
	if a.u32(2) > maxIovecs {
		return nil, syscall.EINVAL
	}
	p.buffers = p.buffers[:0]
	var total uint64
	for list := p.mem.bytes(a.u32(1), 8*uint64(a.u32(2))); len(list) > 0; list = list[8:] {
		if n := uint64(le.Uint32(list[4:])); n > 0 {
			p.buffers, total = append(p.buffers, p.mem.bytes(le.Uint32(list), n)), total+n
		}
	}
	if total >= 1<<31 { // the count would not fit the guest's ssize_t
		return nil, syscall.EINVAL
	}
	return p.buffers, nil
}
