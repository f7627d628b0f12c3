package tree

import (
	"io/fs"
	"slices"
	"testing"

	"github.com/cairn/cairn/store"
)

// FuzzNodes parses a node, and then reads a file or a directory of two forged levels, as a lazy workspace would.
// The low three bits of shape count the lower node's references, the next three the upper's, and the next is set for pages.
func FuzzNodes(f *testing.F) {
	const pages = 1 << 6
	text := store.Object{Data: []byte("two\nlines\n")}
	chunk := store.Chunk{Digest: text.Digest(), Size: 10, Newlines: 2}
	file := Entry{Name: "a", Link: 3, Nlink: 2, Content: Content{Ref: chunk.Digest, Size: 10, Newlines: 2}}
	dir := Entry{Name: "a", Mode: fs.ModeDir, Content: Content{Ref: chunk.Digest}, Totals: file.Sum()}
	whole := store.Chunk{Digest: chunk.Digest, Size: 25, Newlines: 4}
	f.Add(encodeExtents(0, []store.Chunk{chunk, {Size: 5}, chunk}).Data, encodeExtents(1, []store.Chunk{whole, whole}).Data, byte(2|2<<3))
	f.Add([]byte{}, encodeExtents(1, []store.Chunk{{Size: 5}}).Data, byte(0)) // a hole where a node must be
	f.Add(encodePage(0, []Entry{file}).Data, encodePage(0, []Entry{dir}).Data, byte(1|1<<3|pages))
	f.Add(encodePage(0, samplePage()).Data, encodePage(1, []Entry{dir}).Data, byte(2|1<<3|pages))
	var s *store.Store
	f.Cleanup(func() { _ = s.Close() })
	s, runs := must(store.OpenMemory(nil)), 0
	f.Fuzz(func(t *testing.T, lower, upper []byte, shape byte) {
		kind := kindExtents
		if shape&pages != 0 {
			kind = kindPage
		}
		below := store.Object{Kind: kind, Data: lower, Refs: slices.Repeat([]store.Digest{chunk.Digest}, int(shape&7))}
		above := store.Object{Kind: kind, Data: upper, Refs: slices.Repeat([]store.Digest{below.Digest()}, int(shape>>3&7))}
		roundTrip(t, below)
		top, ok := roundTrip(t, above)
		if !ok {
			return
		}
		if runs++; runs%5000 == 0 { // or it would keep every node
			_ = s.Close()
			s = must(store.OpenMemory(nil))
		}
		must(s.Put(text))
		must(s.Put(below))
		top.Ref = must(s.Put(above))
		fault := (&Checker{Store: s, Visited: func(store.Info) {}}).Fault(t.Context(), top.Ref)
		if err := readForged(t, s, &top); err != nil && fault == nil {
			t.Errorf("the checker passed what cannot be read: %v", err)
		}
	})
}

// roundTrip returns an entry for a node that can be parsed.
func roundTrip(t *testing.T, o store.Object) (e Entry, ok bool) {
	if p, err := parsePage(o); err == nil {
		if again, err := parsePage(encodePage(p.height, p.entries)); err != nil || !slices.Equal(again.entries, p.entries) {
			t.Errorf("a page does not round-trip: %v", err)
		}
		return Entry{Mode: fs.ModeDir, Totals: totalsOf(p.height, p.entries)}, true
	}
	n, err := parseExtents(o)
	if err != nil {
		return e, false
	}
	if again, err := parseExtents(encodeExtents(n.height, n.items)); err != nil || !slices.Equal(again.items, n.items) {
		t.Errorf("extents do not round-trip: %v", err)
	}
	e.Height, e.Size = uint8(n.height+1), n.ends[len(n.ends)-1]
	return e, true
}

// readForged lists a directory and all below it, or reads a file's ends and middle.
func readForged(t *testing.T, s *store.Store, e *Entry) error {
	if e.Mode == rowMode {
		return nil
	} else if !e.Mode.IsDir() {
		for _, off := range []int64{0, e.Size / 2, max(0, e.Size-40)} {
			if err := e.read(s, make([]byte, min(40, e.Size-off)), off); err != nil {
				return err
			}
			if at, err := e.SpanBefore(s, off, 3); err != nil {
				return err
			} else if at.Start < 0 || at.Start > e.Size {
				t.Errorf("a file of %d bytes has a span at %d", e.Size, at.Start)
			}
		}
		return nil
	}
	last := ""
	for child, err := range List(s, e.Ref, "") {
		if err != nil {
			return err
		}
		if found, _, err := Lookup(s, e.Ref, child.Name); err != nil || found != *child || child.Name <= last {
			t.Errorf("%q is listed after %q, and looked up as %+v, %v", child.Name, last, found, err)
		}
		if err := readForged(t, s, child); err != nil {
			return err
		}
		last = child.Name
	}
	return nil
}
