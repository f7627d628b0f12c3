//go:build unix

package memory

import (
	"math"

	"golang.org/x/sys/unix"
)

// A region reserves its addresses once, so growing copies nothing and the Go heap holds none of it.
type region struct{ mapped []byte }

func (r *region) grow(size, limit uint64) []byte {
	if size == 0 {
		return []byte{}
	}
	if r.mapped == nil {
		r.mapped, _ = unix.Mmap(-1, 0, int(min(limit, math.MaxInt)), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
		preferHugePages(r.mapped)
	}
	if size > uint64(len(r.mapped)) || unix.Mprotect(r.mapped[:size], unix.PROT_READ|unix.PROT_WRITE) != nil {
		return nil
	}
	return r.mapped[:size:size]
}

func (r *region) free() {
	if r.mapped != nil {
		_ = unix.Munmap(r.mapped) // fails only for what was not mapped
		r.mapped = nil
	}
}
