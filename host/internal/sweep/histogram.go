package sweep

import (
	"math"
	"math/bits"
	"time"
)

// precision is how many leading bits of a duration are kept, which is to within 2%.
const precision = 6

// A histogram counts durations without allocating.
type histogram struct {
	count   int64
	buckets [(64 - precision) << precision]uint32
}

func (h *histogram) add(d time.Duration) {
	shift := max(0, bits.Len64(uint64(d))-precision)
	h.buckets[shift<<precision|int(d>>shift)]++
	h.count++
}

func (h *histogram) merge(other *histogram) {
	for i, n := range other.buckets {
		h.buckets[i] += n
	}
	h.count += other.count
}

func (h *histogram) quantile(q float64) time.Duration {
	left := int64(math.Ceil(q * float64(h.count)))
	for i, n := range h.buckets {
		if left -= int64(n); left <= 0 {
			shift := i >> precision
			return time.Duration(i&(1<<precision-1))<<shift + 1<<shift/2
		}
	}
	return 0
}
