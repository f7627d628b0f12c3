package search

import (
	"bytes"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/filter"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const (
	// maxLearned is how many bytes one search makes filters for.
	maxLearned = 1 << 30
	// A larger file is planned only by the worker that searches it.
	maxPlannedEarly = 16 << 20
)

// filtersOf returns nil for a masked file: what filters say of its secrets would show in a search's time.
func (g *grep) filtersOf(content tree.Stored) *storeFilters {
	s, c, mask := content.Parts()
	if c == nil || mask != 0 || c.Ref.IsZero() || g.Invert {
		return nil
	}
	if filters := g.filters.Load(); filters != nil && filters.store.Is(s) {
		return filters
	}
	return g.switchTo(s)
}

type storeFilters struct {
	store *store.Store
	*filter.Sieve
}

func (g *grep) switchTo(s *store.Store) *storeFilters {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.IndexFunc(g.stores, func(f *storeFilters) bool { return f.store.Is(s) })
	if i < 0 {
		i, g.stores = len(g.stores), append(g.stores, &storeFilters{s, g.trigrams.Sieve(s)})
	}
	g.filters.Store(g.stores[i])
	return g.stores[i]
}

func (g *grep) close() {
	for _, f := range g.stores {
		f.Close()
	}
}

// narrow returns the only ranges of a file that need be searched, if it can tell.
func (g *grep) narrow(content tree.Stored, named bool) (form filter.Form, ranges []filter.Range, ok bool) {
	filters := g.filtersOf(content)
	if filters == nil {
		return filter.Unusual, nil, false
	}
	s, c, _ := content.Parts()
	switch form, ranges = filters.Plan(s, c); {
	case form != filter.Plain && g.Decoder != nil, form > filter.Binary, form == filter.Binary && named:
		return form, nil, false
	}
	return form, ranges, len(ranges) == 0 || g.Before+g.After == 0
}

// rulesOut reports whether a file need not even be opened.
func (g *grep) rulesOut(ctx context.Context, e entry, scratch *block) bool {
	if _, c, mask := e.content.Parts(); c != nil && c.Inline != "" && mask == 0 && !g.Invert {
		scratch.data, scratch.hits = append(scratch.data[:0], c.Inline...), scratch.hits[:0]
		if text := scratch.data; !utf8.Valid(text) || c.Newlines == 0 || bytes.IndexByte(text, 0) >= 0 || bytes.HasPrefix(text, []byte("\ufeff")) {
			return false
		}
		g.matcher.match(ctx, scratch)
		return len(scratch.hits) == 0
	}
	if e.Size > maxPlannedEarly {
		return false
	}
	_, ranges, ok := g.narrow(e.content, false)
	return ok && len(ranges) == 0
}

func (g *grep) learn(ctx context.Context, content tree.Stored) {
	s, c, _ := content.Parts()
	g.filtersOf(content).Learn(ctx, s, c, func(n int64) bool { return g.learned.Add(n) <= maxLearned })
}
