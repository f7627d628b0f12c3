package search

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/index"
	"github.com/cairn/cairn/vfs/internal/matter"
	"github.com/cairn/cairn/vfs/internal/words"
)

const (
	defaultHits   = 10
	maxHits       = 10_000
	maxConditions = 32
)

// RankQuery says what Rank looks for, and where.
type RankQuery struct {
	// Text is plain words, and may be anything; its first 8 KiB and 128 terms are used. Without any, the files that
	// meet Where come in path order.
	Text string
	// Where has conditions that a Markdown file's front matter must all meet: a bare key, or as in status=active,
	// with =, !=, <, <=, > or >=. There may be 32.
	Where []string
	// Limit is the most hits: 10 by default, and up to 10,000.
	Limit int

	// Path is the file or directory to search. The default is "/". Below it, .git is passed over, and so is what git
	// ignores unless it ignores Path too.
	Path string
	// Skip has the clean paths of directories below Path that are not entered.
	Skip []string
	// Decoding is how files that are not UTF-8 are read.
	Decoding Decoding

	// Embedder, unless nil, is sent Text and passages of the files, so that hits are ranked by meaning too.
	Embedder Embedder
	// EmbedTime is how long a search goes on sending it files. The default is 10 seconds.
	EmbedTime time.Duration
}

// Hit is a file that Rank found.
type Hit struct {
	Path           string
	Score          float64 // higher is better; it means nothing beside another search's
	Line           int64   // the best one, from 1; 0 if the file has no text
	Snippet        string  // that line, or a part of it, in valid UTF-8
	Title, Summary string
}

// Ranking is the answer to a RankQuery.
type Ranking struct {
	Hits     []Hit
	More     bool      // there are files beyond the limit
	Warnings []Warning // up to 10 about files, and a few about the search
}

// A Warning is a reason to doubt that an answer is whole.
type Warning struct {
	Path string // empty if it is not about one file
	Text string
}

// Rank returns the files that best match some words, by BM25F over their paths, names, titles and first MiB of text.
//
// It keeps in the store a record of each content that it had to read, so there is no index to bring up to date. Only
// what can be read through files has any effect on the answer, or is sent to an Embedder.
func Rank(ctx context.Context, files *vfs.Files, req RankQuery) (Ranking, error) {
	r, err := newRanker(files, req)
	if err != nil {
		return Ranking{}, err
	}
	defer r.flush()
	all, err := r.survey(ctx)
	if err != nil {
		return Ranking{}, err
	}
	found := r.score(all)
	if r.Embedder != nil {
		if found, err = r.addMeaning(ctx, found); err != nil {
			return Ranking{}, err
		}
	}
	ranking, err := r.show(ctx, found, &all.doubts)
	if err != nil {
		return Ranking{}, err
	}
	if !r.hasWords() && strings.TrimSpace(r.Text) != "" {
		r.note("the query has no letters or digits, so it was not used; grep finds symbols")
	}
	if len(ranking.Hits) == 0 {
		r.explainNone(all)
	}
	ranking.Warnings = append(r.warnings(&all.doubts), r.notes...)
	return ranking, nil
}

// explainNone notes why a search may have found nothing.
func (r *ranker) explainNone(all *census) {
	if all.long > 0 && r.hasWords() {
		r.note("only the first %d MiB of a file is searched, and %d had more; grep reads it all", maxRanked>>20, all.long)
	}
	for i, c := range r.conditions {
		if hint := c.Hint(all.keyed[i]); hint != "" {
			r.note("%s", hint)
			return
		}
	}
}

// A ranker is one search.
type ranker struct {
	RankQuery
	files           *vfs.Files
	query           *words.Query
	conditions      []matter.Condition
	plain, markdown index.Recipe
	weights         []float64 // of the query's terms
	notes           []Warning
	written         sync.Map // of *store.Derived
}

func newRanker(files *vfs.Files, req RankQuery) (*ranker, error) {
	switch req.Limit = cmp.Or(req.Limit, defaultHits); {
	case req.Limit < 0 || req.Limit > maxHits:
		return nil, fmt.Errorf("%w: the limit may be 1 to %d", fs.ErrInvalid, maxHits)
	case len(req.Where) > maxConditions:
		return nil, fmt.Errorf("%w: there may be %d conditions", fs.ErrInvalid, maxConditions)
	case (req.Decoding.Decoder == nil) != (req.Decoding.Name == ""):
		return nil, fmt.Errorf("%w: a decoder and its name go together", fs.ErrInvalid)
	}
	r := &ranker{
		RankQuery: req, files: files, query: words.ParseQuery(req.Text),
		plain: index.NewRecipe(index.Version, req.Decoding.Name, false), markdown: index.NewRecipe(index.Version, req.Decoding.Name, true),
	}
	for _, text := range req.Where {
		c, err := matter.ParseCondition(text)
		if err != nil {
			return nil, err
		}
		r.conditions = append(r.conditions, c)
	}
	if !r.hasWords() {
		r.Embedder = nil
	}
	return r, nil
}

func (r *ranker) hasWords() bool { return len(r.query.Terms) > 0 }

// meets also returns what may have kept a file from meeting the conditions.
func (r *ranker) meets(m matter.Matter) (ok bool, doubt string) {
	for _, c := range r.conditions {
		holds, warning := c.Holds(m.Fields)
		if !holds && warning == "" {
			return false, m.Warning
		}
		doubt = cmp.Or(doubt, warning)
	}
	return doubt == "", cmp.Or(m.Warning, doubt)
}

func (r *ranker) note(format string, args ...any) {
	r.notes = append(r.notes, Warning{Text: fmt.Sprintf(format, args...)})
}

func (r *ranker) keep(slot index.Slot, value []byte) {
	if slot.In != nil {
		slot.In.Put(slot.Key, value)
		r.written.LoadOrStore(slot.In, nil)
	}
}

func (r *ranker) flush() {
	for d := range r.written.Range {
		d.(*store.Derived).Flush()
	}
}
