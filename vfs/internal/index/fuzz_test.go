package index

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cairn/cairn/vfs/internal/matter"
	"github.com/cairn/cairn/vfs/internal/words"
)

// FuzzRecords takes bytes both as a text to index and as what a store has kept of one.
func FuzzRecords(f *testing.F) {
	for _, text := range []string{
		"parseHTTPRequest max_len URLs dying\n\nCafé Straße ﬁn ﷺ soft\u00adly a\xffb", "华东区Q1，表。ﾃﾞｰﾀ \u1112\u1161\u11ab", strings.Repeat("go ", 600),
	} {
		f.Add([]byte(text), "the parsed Requests 华东")
		f.Add([]byte(NewRecord(new(words.Cutter), []byte(text), matter.Matter{Title: "Go", Fields: []matter.Field{{Key: "a", Value: "b"}}})), "go")
	}
	f.Add([]byte(Vectors(nil).Append(7, []float32{1, -2, 3})), "abc")
	f.Fuzz(func(t *testing.T, data []byte, query string) {
		q := words.ParseQuery(query)
		checkStored(t, data, q)
		checkRecord(t, data, query, q)
		checkPassages(t, data)
	})
}

func checkStored(t *testing.T, data []byte, q *words.Query) {
	Vectors(data).Nearest(make([]float32, len(q.Terms)))
	r := Record(data)
	if !r.IsValid() {
		return
	}
	body, title := r.Terms()
	for _, term := range q.Terms {
		if n := body.Count(term) + title.Count(term); !(n >= 0 && n < 1e5) {
			t.Errorf("a count of %v", n)
		}
	}
	m := r.Matter()
	size := len(m.Warning) + len(body.list) + len(title.list)
	for _, f := range m.Fields {
		size += 1 + len(f.Key) + len(f.Value)
	}
	if size > len(data) {
		t.Errorf("%d bytes hold %d", len(data), size)
	}
}

func checkRecord(t *testing.T, text []byte, query string, q *words.Query) {
	var c words.Cutter
	var want, got [][2]int
	counts := map[uint32]float64{}
	length := c.Cut(text, func(token words.Token) {
		if counts[shorten(token.Term)]++; token.At >= len(text) || text[token.At] == '\n' {
			t.Fatalf("a word starts at %d", token.At)
		}
		if i := slices.Index(q.Terms, token.Term); i >= 0 {
			want = append(want, [2]int{i, token.At})
		}
	})
	if c.Find(q, text, func(term, at int) { got = append(got, [2]int{term, at}) }) != length || !slices.Equal(got, want) {
		t.Errorf("found %v, want %v", got, want)
	}
	m := matter.Matter{Warning: query, Fields: []matter.Field{{Key: string(text)}, {Value: query}}}
	r := NewRecord(&c, text, m)
	body, _ := r.Terms()
	if !r.IsValid() || body.Length != length || !reflect.DeepEqual(r.Matter(), m) {
		t.Errorf("%d words of %d, and %+v", body.Length, length, r.Matter())
	}
	for _, term := range q.Terms {
		counts[shorten(term)] += 0
	}
	for term, want := range counts {
		if got := float64(body.Count(uint64(term) << 32)); got != want && (want <= exactCounts || want < 5000 && math.Abs(got/want-1) > 0.25) {
			t.Errorf("a count of %v, want %v", got, want)
		}
	}
}

func checkPassages(t *testing.T, text []byte) {
	last := -1
	for _, p := range Passages(text) {
		if p.At <= last || p.At >= len(text) || !utf8.ValidString(p.Text) || strings.TrimSpace(p.Text) == "" ||
			utf8.Valid(text) && (len(p.Text) > passageSize || !bytes.HasPrefix(text[p.At:], []byte(p.Text))) {
			t.Errorf("%+v", p)
		}
		last = p.At
	}
}
