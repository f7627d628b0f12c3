// Package memory gives a guest its linear memory, up to a limit, and remembers refusing it more.
package memory

import "github.com/tetratelabs/wazero/experimental"

// Memory is the allocator of one instance, and that instance's memory.
type Memory struct {
	limit   uint64
	refused bool
	region  region
}

// New returns a Memory that grows to limit bytes.
func New(limit int64) *Memory { return &Memory{limit: min(uint64(limit), 1<<32)} }

// Refused reports whether the guest ever asked for more than it could have.
func (m *Memory) Refused() bool { return m.refused }

// Allocate implements [experimental.MemoryAllocator].
func (m *Memory) Allocate(_, _ uint64) experimental.LinearMemory { return linear{m} }

// Free releases the memory. The guest must have returned.
func (m *Memory) Free() { m.region.free() }

type linear struct{ *Memory }

func (l linear) Reallocate(size uint64) (buf []byte) {
	if size <= l.limit {
		buf = l.region.grow(size, l.limit)
	}
	l.refused = l.refused || buf == nil
	return buf
}

// Free does nothing: wazero may call it while the guest, or a host function, is still running.
func (linear) Free() {}
