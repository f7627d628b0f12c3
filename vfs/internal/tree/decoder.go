package tree

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/cairn/cairn/store"
)

const anyCount = math.MaxInt64

func appendCounts(b []byte, counts ...int64) []byte {
	for _, n := range counts {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return b
}

// decoder reads an object's data and references. After a fault it yields zeros, and finish reports it.
// The strings that it returns share one allocation.
type decoder struct {
	data string
	refs []store.Digest
	bad  bool
}

func (d *decoder) require(ok bool) { d.bad = d.bad || !ok }

func (d *decoder) finish() error {
	if d.bad || len(d.data) > 0 || len(d.refs) > 0 {
		return errors.New("malformed node")
	}
	return nil
}

func (d *decoder) uvarint() uint64 {
	v, n := binary.Uvarint([]byte(d.data[:min(len(d.data), binary.MaxVarintLen64)]))
	if d.require(n > 0); d.bad {
		return 0
	}
	d.data = d.data[n:]
	return v
}

func (d *decoder) count(limit int64) int64 {
	v := d.uvarint()
	if d.require(v <= uint64(limit)); d.bad {
		return 0
	}
	return int64(v)
}

func (d *decoder) text(n int64) (s string) {
	if d.require(n <= int64(len(d.data))); !d.bad {
		s, d.data = d.data[:n], d.data[n:]
	}
	return s
}

func (d *decoder) uint64() uint64 {
	var b [8]byte
	copy(b[:], d.text(8))
	return binary.LittleEndian.Uint64(b[:])
}

func (d *decoder) time() time.Time {
	zigzag := d.uvarint()
	return time.Unix(int64(zigzag>>1)^-int64(zigzag&1), d.count(1e9-1))
}

func (d *decoder) ref() (ref store.Digest) {
	if d.require(len(d.refs) > 0); !d.bad {
		ref, d.refs = d.refs[0], d.refs[1:]
	}
	return ref
}
