package sweep

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestColdReadersVisitEachPlaceOnce(t *testing.T) {
	for _, span := range []int64{MinSize, 1<<20 + 1, 9 << 20} {
		for _, c := range (&Sweep{Original: io.NewSectionReader(nil, 0, span)}).cells() {
			if c.Cache == warm {
				continue
			}
			var offsets []int64
			for _, p := range c.plans(span, 7) {
				for off, ok := p.next(); ok; off, ok = p.next() {
					offsets = append(offsets, off)
				}
			}
			if sorted := slices.IsSorted(offsets); len(offsets) > 4 && sorted == (c.Pattern == random) {
				t.Errorf("%v of %d: in order is %v", c, span, sorted)
			}
			slices.Sort(offsets)
			for i, off := range offsets {
				if off != int64(i)*c.step() {
					t.Fatalf("%v of %d: place %d is at %d", c, span, i, off)
				}
			}
			if last := offsets[len(offsets)-1]; last+c.Size > span || last+c.step()+c.Size <= span {
				t.Errorf("%v of %d: the last read is at %d", c, span, last)
			}
		}
	}
}

func TestQuantiles(t *testing.T) {
	var h histogram
	for d := range 10_000 {
		h.add(time.Duration(d+1) * time.Microsecond)
	}
	for q, want := range map[float64]time.Duration{0.5: 5 * time.Millisecond, 0.99: 9900 * time.Microsecond} {
		if got := h.quantile(q); (got - want).Abs() > want/50 {
			t.Errorf("quantile %v is %v, and not about %v", q, got, want)
		}
	}
}

// wrongWhenSmall passes the first check of the whole file.
type wrongWhenSmall struct{ io.ReaderAt }

func (w wrongWhenSmall) ReadAt(p []byte, off int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, off)
	if len(p) == MinSize {
		p[100]++
	}
	return n, err
}

func TestWrongBytesAreFound(t *testing.T) {
	data := make([]byte, 20_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	flipped := bytes.Clone(data)
	flipped[len(data)-1]++
	for name, test := range map[string]struct {
		f    io.ReaderAt
		want error
	}{
		"right":            {bytes.NewReader(data), nil},
		"its last byte":    {bytes.NewReader(flipped), ErrWrongBytes},
		"short":            {bytes.NewReader(data[:19_999]), io.ErrUnexpectedEOF},
		"only while timed": {wrongWhenSmall{bytes.NewReader(data)}, ErrWrongBytes},
	} {
		open := func(readers int) ([]io.ReaderAt, func() error, error) {
			return slices.Repeat([]io.ReaderAt{test.f}, readers), func() error { return nil }, nil
		}
		s := Sweep{Original: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), Subjects: []Subject{{Name: name, Open: open}}}
		reported := 0
		err := s.Run(t.Context(), func(rows []Row) error {
			if reported++; rows[0].Reads == 0 || rows[0].Throughput <= 0 {
				t.Errorf("%s: %+v", name, rows[0])
			}
			return nil
		})
		if !errors.Is(err, test.want) || (reported == len(s.cells())) != (test.want == nil) {
			t.Errorf("%s: %v, after %d cells", name, err, reported)
		}
	}
}

func TestCellsKeepToABudget(t *testing.T) {
	s := Sweep{Original: io.NewSectionReader(nil, 0, 1<<30)}
	if n := len(s.cells()); n != 2*3*5*3 {
		t.Errorf("a large file has %d cells", n)
	}
	s.Memory = 64 << 20
	for _, c := range s.cells() {
		if c.Size*int64(c.Readers) > 8<<20 || c.Size > s.span(c) || c.Cache == warm && s.span(c) > 4<<20 {
			t.Errorf("%v reads within %d bytes", c, s.span(c))
		}
	}
	if !slices.Contains(s.cells(), Cell{warm, random, 2 << 20, 4}) {
		t.Error("a cell that fits is left out")
	}
}
