package tree

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/store"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newStore(t *testing.T) *store.Store {
	s := must(store.OpenMemory(&store.Options{Codec: store.S2}))
	t.Cleanup(func() { must(0, s.Close()) })
	return s
}

func noise(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func readAll(s *store.Store, c Content) []byte {
	r := NewReader(s, c)
	defer r.Release()
	var b bytes.Buffer
	must(io.CopyBuffer(struct{ io.Writer }{&b}, r.Section(0, c.Size), make([]byte, 50_000)))
	return b.Bytes()
}

func TestBufferAgreesWithASlice(t *testing.T) {
	s := newStore(t)
	source := slices.Concat(noise(1, 3<<20), make([]byte, 300_000), bytes.Repeat([]byte("line\n"), 100_000))
	whole := must(ReadContent(s, bytes.NewReader(source)))
	size := func(t *rapid.T, label string) int {
		return rapid.IntRange(0, rapid.SampledFrom([]int{10, 600, 70_000, len(source)}).Draw(t, "scale")).Draw(t, label)
	}
	rapid.Check(t, func(t *rapid.T) {
		var b Buffer
		var want []byte
		if rapid.Bool().Draw(t, "large") {
			b.Reset(whole)
			want = slices.Clone(source)
		}
		grow := func(n int) { want = append(want, make([]byte, max(0, n-len(want)))...) }
		offset := func(t *rapid.T) int {
			return max(0, rapid.SampledFrom([]int{0, len(want) - 300, len(want)}).Draw(t, "from")+size(t, "offset")) % (6 << 20)
		}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				off, data := offset(t), source[rapid.IntRange(0, len(source)-1).Draw(t, "data"):]
				data = data[:min(len(data), size(t, "length")%400_000+1)]
				b.WriteAt(data, int64(off))
				grow(off + len(data))
				copy(want[off:], data)
			},
			"truncate": func(t *rapid.T) {
				n := offset(t)
				b.Truncate(int64(n))
				grow(n)
				want = want[:n]
			},
			"read": func(t *rapid.T) {
				off, got := size(t, "offset"), make([]byte, size(t, "length"))
				n, err := b.ReadAt(s, new(Ahead), got, int64(off))
				if !bytes.Equal(got[:n], want[min(off, len(want)):min(off+len(got), len(want))]) || errors.Is(err, io.EOF) != (n < len(got)) {
					t.Fatalf("read %d bytes: %v", n, err)
				}
			},
			"flush": func(t *rapid.T) {
				c := must(b.Flush(s))
				if !bytes.Equal(readAll(s, c), want) || c.Newlines != int64(bytes.Count(want, []byte("\n"))) || b.Cost() != 0 {
					t.Fatalf("flushed %+v", c)
				}
			},
		})
	})
}

func TestEditsGiveTheTreeThatAnImportWould(t *testing.T) {
	s := newStore(t)
	data := noise(2, 40<<20)
	var b Buffer
	for part := range slices.Chunk(data, 3<<20+11) {
		b.WriteAt(part, b.Size())
		must(b.Flush(s))
	}
	before := must(s.Stats())
	copy(data[20<<20:], "a small write")
	b.WriteAt([]byte("a small write"), 20<<20)
	got := must(b.Flush(s))
	if after := must(s.Stats()); after.UniqueBytes-before.UniqueBytes > 128<<10 {
		t.Errorf("a small write took the store from %+v to %+v", before, after)
	}
	if want := must(ReadContent(s, bytes.NewReader(data))); got != want || got.Height != 2 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// Equal chunks never fall on a marked boundary, so nothing would stop the rewriting but its own limit.
func TestASmallWriteIntoRepetitiveDataStaysSmall(t *testing.T) {
	s := newStore(t)
	chunk := must(ReadContent(s, bytes.NewReader(bytes.Repeat([]byte{0xff}, 64<<10))))
	w := NewWriter(s)
	for range 200_000 {
		if err := w.add(0, chunk.top()); err != nil {
			t.Fatal(err)
		}
	}
	var b Buffer
	b.Reset(must(w.Finish()))
	const off = 1 << 30
	b.WriteAt(noise(3, 100_000), off)
	c := must(b.Flush(s))
	got := make([]byte, 100_002)
	must(NewReader(s, c).ReadAt(got, off-1))
	if !bytes.Equal(got, slices.Concat([]byte{0xff}, noise(3, 100_000), []byte{0xff})) || c.Size != 200_000*64<<10 {
		t.Error("wrong bytes")
	}
	if st := must(s.Stats()); st.Objects > 40 {
		t.Errorf("%d objects", st.Objects)
	}
}

func TestDirectoryAgreesWithAMap(t *testing.T) {
	s := newStore(t)
	r := rand.New(rand.NewPCG(1, 1))
	dir, want := Entry{Mode: fs.ModeDir}, map[string]int64{}
	for round := range 60 {
		changes := map[string]Change{}
		from, span := r.IntN(40_000), 1<<r.IntN(16)
		for range 1 << r.IntN(15) {
			c := Change{Entry: Entry{Name: fmt.Sprintf("%06d", from+r.IntN(span))}, Remove: round%3 == 2}
			c.Size = r.Int64N(100)
			changes[c.Name] = c
		}
		if round == 59 {
			for name := range want {
				changes[name] = Change{Entry{Name: name}, true}
			}
		}
		var sorted []Change
		for _, name := range slices.Sorted(maps.Keys(changes)) {
			c := changes[name]
			if sorted, want[name] = append(sorted, c), c.Size; c.Remove {
				delete(want, name)
			}
		}
		dir = must(Edit(s, dir, sorted))

		after, total := fmt.Sprintf("%06d", r.IntN(50_000)), int64(0)
		var got, wantAfter []string
		for e, err := range List(s, dir.Ref, after) {
			got = append(got, must(e, err).Name)
		}
		for _, name := range slices.Sorted(maps.Keys(want)) {
			if total += want[name]; name > after {
				wantAfter = append(wantAfter, name)
			}
		}
		if !slices.Equal(got, wantAfter) || dir.Totals.Files != int64(len(want)) || dir.Totals.Bytes != total {
			t.Fatalf("round %d: %d names for %d, totals %+v", round, len(got), len(wantAfter), dir.Totals)
		}
		for _, c := range sorted {
			if e, found, err := Lookup(s, dir.Ref, c.Name); err != nil || found == c.Remove || found && e.Size != c.Size {
				t.Fatalf("round %d: lookup %s: %v %v", round, c.Name, found, err)
			}
		}
	}
	if !dir.Ref.IsZero() {
		t.Error("an empty directory has a page")
	}
}

func samplePage() []Entry {
	when := time.Unix(-1e10, 999_999_999)
	return []Entry{
		{Name: "a\xff", Mode: fs.ModeSetuid | 0o751, Mtime: when, Atime: time.Unix(1e11, 1), Salt: 7, Content: inline("x\n")},
		{Name: "b", Mode: fs.ModeDir | fs.ModeSticky, Mtime: when, Atime: when, Content: Content{Ref: store.Digest{1}}, Totals: Totals{1, 2, 3, 4, 5}},
		{Name: "c", Mtime: when, Atime: when, Link: 9, Nlink: 2, Content: Content{Size: 1 << 40, Newlines: 3, Ref: store.Digest{2}, Height: 3}},
		{Name: "d", Mode: fs.ModeSymlink | 0o777, Mtime: when, Atime: when, Content: inline("../target")},
	}
}

func TestPagesRoundTrip(t *testing.T) {
	if got := must(parsePage(encodePage(0, samplePage()))).entries; !slices.Equal(got, samplePage()) {
		t.Errorf("got %+v", got)
	}
}
