//go:build !unix

package memory

type region struct{ buf []byte }

func (r *region) grow(size, limit uint64) []byte {
	if r.buf == nil || size > uint64(cap(r.buf)) {
		r.buf = append(make([]byte, 0, min(2*size, limit)), r.buf...)
	}
	r.buf = r.buf[:size]
	return r.buf
}

func (r *region) free() { r.buf = nil }
