package filter

import "github.com/cairn/cairn/store"

// A Sieve is one search's use of a store's filters. It is safe for concurrent use.
type Sieve struct {
	query   *Query
	filters *store.Derived
	setSize int // in a summary, which is a filter up to atHead and then its findings
	get     func(store.Digest) (value []byte, isSummary bool)
	end     func()
}

// findings are the query's trigrams that may be in a chunk, before its first newline, and after its last.
type findings struct{ all, head, tail set }

// Sieve must be closed.
func (q *Query) Sieve(s *store.Store) *Sieve {
	v := &Sieve{query: q, filters: s.Derived(Kind), setSize: (len(q.trigrams) + 7) / 8}
	v.get, v.end = v.filters.Summaries(atHead+3*v.setSize, v.summarize)
	return v
}

// Close writes the filters that were made.
func (v *Sieve) Close() {
	v.end()
	v.filters.Flush()
}

func (q *Query) findingsIn(f filter) findings {
	all := q.in(f[atBitmap:])
	return findings{all, all & q.in(f[atHead:atTail]), all & q.in(f[atTail:atBitmap])}
}

func (v *Sieve) summarize(into, value []byte) bool {
	if !filter(value).isWhole() {
		return false
	}
	found, sets := v.query.findingsIn(value), into[copy(into, value[:atHead]):]
	for i := range v.setSize {
		sets[3*i], sets[3*i+1], sets[3*i+2] = byte(found.all>>(8*i)), byte(found.head>>(8*i)), byte(found.tail>>(8*i))
	}
	return true
}

// lookUp returns a chunk's filter up to atHead, or nil.
func (v *Sieve) lookUp(chunk store.Digest) (f filter, found findings) {
	f, isSummary := v.get(chunk)
	switch {
	case isSummary:
		for i, sets := 0, f[atHead:]; i < v.setSize; i, sets = i+1, sets[3:] {
			found = findings{found.all | set(sets[0])<<(8*i), found.head | set(sets[1])<<(8*i), found.tail | set(sets[2])<<(8*i)}
		}
	case f.isWhole():
		found = v.query.findingsIn(f)
	default:
		return nil, found
	}
	return f[:atHead:atHead], found
}
