package search_test

import (
	"bytes"
	"errors"
	"io/fs"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/filter"
	"github.com/cairn/cairn/vfs/internal/tree"
	"github.com/cairn/cairn/vfs/search"
)

// FuzzGrep holds literals, the automaton and filters to package regexp, and then searches with a damaged filter.
func FuzzGrep(f *testing.F) {
	const text = "func (f *File) Close() error {\r\n\treturn ErrClosed // TODO: \u212aiſs дом 日本\n}\n\ncaf\xe9 x1"
	for i, pattern := range []string{
		"Close", "TODO|FIXME", `^func \(.*\) \w+`, "kiss", `\bErr(Closed|Exist)?\b`, `[а-я]{2,3} \p{Han}+$`, `(x[12]|\x{fffd})+`, `\Q() e`, `\{\r?$`, `^\s*$`,
	} {
		f.Add(pattern, text, uint16(i*0x1a3), uint8(i*9), []byte{0, 0, 0, byte(i), byte(i % 2)})
	}
	f.Add("a", "\xff\xfea\x00\n\x00", uint16(0), uint8(0), []byte(nil))
	s, runs := must(store.OpenMemory(nil)), 0
	f.Cleanup(func() { check(s.Close()) })
	f.Fuzz(func(t *testing.T, pattern, text string, flags uint16, chunkSize uint8, damage []byte) {
		if runs++; runs%2000 == 0 { // or it would only grow
			check(s.Close())
			s = must(store.OpenMemory(nil))
		}
		take := func(bits int) (n int) {
			n, flags = int(flags&(1<<bits-1)), flags>>bits
			return n
		}
		q := search.GrepQuery{
			Pattern: pattern, IgnoreCase: take(1) == 1, CRLF: take(1) == 1, Word: take(2) == 3,
			Literal: take(2) == 3, Invert: take(2) == 3, Before: take(2) / 3, After: take(2) / 3, MaxCount: take(2) / 3,
		}
		text = strings.Repeat(text, 1+take(2)/3*9) // enough for the automaton's lanes
		plain, ok := asRegexp(q, len(text))
		if !ok || text == "" {
			return
		}
		files := inChunks(s, text, func() int { return max(int(chunkSize)*int(chunkSize)/16+1, len(text)/32) })
		for _, err := range search.Grep(t.Context(), files, q) { // which makes the filters
			if errors.Is(err, fs.ErrInvalid) {
				return
			}
			check(err)
		}
		want := grep(unfiltered(files), q)
		if got := grep(files, q); !slices.Equal(got, want) {
			t.Fatalf("%+v: got %q, and without filters %q", q, got, want)
		}
		if !notPlain(text) && !slices.Equal(want, plainGrep(text, plain)) {
			t.Fatalf("%+v: got %q, want %q", q, want, plainGrep(text, plain))
		}
		if len(damage) > 0 {
			defer damageFilter(s, files, damage)()
			grep(files, q)
		}
	})
}

func notPlain(text string) bool {
	return strings.Contains(text, "\x00") || slices.ContainsFunc([]string{"\ufeff", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return strings.HasPrefix(text, mark) })
}

// asRegexp spells out what plainGrep does not know of. It fails if the pattern is not valid, or would be slow.
func asRegexp(q search.GrepQuery, textSize int) (_ search.GrepQuery, ok bool) {
	if q.Literal {
		q.Pattern = regexp.QuoteMeta(q.Pattern)
	}
	if len(q.Pattern) > 200 {
		return q, false
	}
	parsed, err := syntax.Parse(q.Pattern, syntax.Perl)
	if err != nil || len(must(syntax.Compile(parsed.Simplify())).Inst)*(textSize+100) > 1<<19 {
		return q, false
	}
	if q.Word {
		if _, err := syntax.Parse("("+q.Pattern+")", syntax.Perl); err != nil {
			q.Pattern += `\E`
		}
		const notWord = `(?-i:[^\pL\pM\p{Nd}\p{Pc}])`
		q.Pattern = "(^|" + notWord + ")(" + q.Pattern + ")($|" + notWord + ")"
	}
	return q, true
}

// damageFilter flips bits in the filter of the last chunk of "/f", and may change its length.
func damageFilter(s *store.Store, files *vfs.Files, damage []byte) (repair func()) {
	f := must(files.Open("/f"))
	defer f.Close()
	_, content, _ := tree.Stored(vfs.Contents(f.Handle(), []vfs.Info{{Name: "."}})[0]).Parts()
	if content == nil || content.Ref.IsZero() {
		return func() {}
	}
	var key store.DerivedKey
	for chunk, err := range content.Chunks(s) {
		key.Of = must(chunk, err).Digest
	}
	filters := s.Derived(filter.Kind)
	sound := filters.Get(key)
	if sound == nil {
		sound = []byte{0} // as good as none
	}
	damaged := bytes.Clone(damage)
	if len(damage) < 16 {
		damaged = append(damaged, make([]byte, max(0, len(sound)-len(damage)))...)
	}
	for i := range min(len(damaged), len(sound)) {
		damaged[i] ^= sound[i]
	}
	filters.Put(key, damaged)
	return func() { filters.Put(key, sound) }
}
