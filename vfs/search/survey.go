package search

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"path"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/index"
	"github.com/cairn/cairn/vfs/internal/matter"
	"github.com/cairn/cairn/vfs/internal/pattern"
	"github.com/cairn/cairn/vfs/internal/tree"
	"github.com/cairn/cairn/vfs/internal/words"
)

const (
	surveyBatch = 64
	// maxSurveyed bounds the memory of the files that may be hits.
	maxSurveyed   = 256 << 20
	candidateSize = 256 // with its content, and without its path and uses
	useSize       = 20
)

// A listed file has not been opened.
type listed struct {
	path    string
	size    int64
	content tree.Stored
}

// survey goes through the files, on every core, and counts the query's terms in each.
func (r *ranker) survey(ctx context.Context) (*census, error) {
	group, ctx := errgroup.WithContext(ctx)
	surveyors := make([]surveyor, runtime.GOMAXPROCS(0))
	batches := make(chan []listed, 4*len(surveyors))
	var held atomic.Int64
	for i := range surveyors {
		s := &surveyors[i]
		s.ranker, s.having, s.uses = r, make([]int, len(r.query.Terms)), make([]use, len(r.query.Terms))
		group.Go(func() error {
			for batch := range batches {
				for _, f := range batch {
					if ctx.Err() != nil {
						return context.Cause(ctx)
					}
					if err := s.count(f); err != nil {
						return err
					}
				}
				held.Add(s.held)
				s.held = 0
			}
			return nil
		})
	}
	group.Go(func() error {
		defer close(batches)
		var batch []listed
		err := r.list(ctx, func(f listed) error {
			if batch = append(batch, f); len(batch) < surveyBatch {
				return nil
			}
			if held.Load() > maxSurveyed {
				r.note("too many files match, so the search ended at %.300q; give a narrower path", f.path)
				return errStop
			}
			send(ctx, batches, batch)
			batch = make([]listed, 0, surveyBatch)
			return nil
		})
		if send(ctx, batches, batch); errors.Is(err, errStop) {
			err = nil
		}
		return cmp.Or(err, context.Cause(ctx))
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := &surveyors[0].census
	for i := range surveyors[1:] {
		all.add(&surveyors[i+1].census)
	}
	return all, nil
}

func (r *ranker) list(ctx context.Context, found func(listed) error) error {
	top, err := r.files.Open(cmp.Or(r.Path, "/"))
	if err != nil {
		return err
	}
	defer top.Close()
	info, err := top.Stat()
	switch {
	case err != nil || !r.hasWords() && len(r.conditions) == 0:
		return err
	case !info.IsDir():
		return found(listed{path: top.Handle().Path(), size: info.Size})
	}
	topPath := dirPath(top.Handle())
	ignore, isIgnored := ignoresAbove(r.files, topPath)
	if isIgnored {
		ignore = nil
	}
	w := walker[*pattern.Ignore]{
		ctx: ctx, fs: r.files.Unwrap(),
		list: func(dir vfs.Handle, path string, ignore **pattern.Ignore) iter.Seq2[entry, error] {
			if !isIgnored {
				*ignore = addIgnoresAt(r.files, *ignore, dir, path)
			}
			return entriesOf(dir, true)
		},
		visit: func(_ vfs.Handle, path string, e entry, ignore *pattern.Ignore) (*pattern.Ignore, bool, error) {
			switch {
			case passesOver(ignore, path[1:], e.Info):
				return nil, false, nil
			case e.Mode.IsRegular():
				return nil, false, found(listed{path, e.Size, e.content})
			}
			return ignore, !slices.Contains(r.Skip, path), nil
		},
	}
	return w.walk(top.Handle(), topPath, ignore)
}

// A surveyor is one core's part of a survey.
type surveyor struct {
	*ranker
	census
	cutter words.Cutter
	held   int64

	dir       string // the last file's
	dirLength int
	uses      []use // of each term; those in dir are kept from file to file
	buffer    []byte
}

// record returns nil for a file that cannot be read. It brings f up to date if it has to open it.
func (s *surveyor) record(f *listed, isMarkdown bool) (index.Record, error) {
	recipe := s.plain
	if isMarkdown {
		recipe = s.markdown
	}
	if record := index.Record(index.SlotOf(f.content, index.RecordKind, recipe).Get()); record.IsValid() {
		return record, nil
	}
	doc, err := openDocument(s.files, f.path)
	if doc == nil {
		return nil, err
	}
	defer doc.Close()
	f.content, f.size = doc.content, doc.size
	slot := index.SlotOf(doc.content, index.RecordKind, recipe)
	if record := index.Record(slot.Get()); record.IsValid() {
		return record, nil
	}
	text, err := doc.text(s.Decoding, maxRanked)
	if err != nil {
		return nil, err
	}
	record := index.NewRecord(&s.cutter, text, doc.matter(text))
	s.keep(slot, record)
	return record, nil
}

// countIn adds up the query's terms in a part of a path, and returns its length.
func (s *surveyor) countIn(field field, text string) int {
	for i := range s.uses {
		s.uses[i].counts[field] = 0
	}
	s.buffer = append(s.buffer[:0], text...)
	return s.cutter.Find(s.query, s.buffer, func(term, _ int) { s.uses[term].counts[field]++ })
}

func (s *surveyor) count(f listed) error {
	dir, name := path.Split(f.path)
	isMarkdown := matter.IsMarkdown(name)
	if !isMarkdown && !s.hasWords() {
		return nil
	}
	record, err := s.record(&f, isMarkdown)
	if record == nil {
		return err
	}
	if dir != s.dir {
		s.dir, s.dirLength = dir, s.countIn(inDir, dir)
	}
	body, title := record.Terms()
	c := candidate{listed: f, lengths: [fields]int{inBody: body.Length, inTitle: title.Length, inName: s.countIn(inName, name), inDir: s.dirLength}}
	for i, term := range s.query.Terms {
		u := &s.uses[i]
		if u.counts[inBody], u.counts[inTitle] = body.Count(term), title.Count(term); u.counts != [fields]float32{} {
			u.term, s.having[i] = int32(i), s.having[i]+1
			c.uses = append(c.uses, *u)
		}
	}
	s.measure(&c)
	if len(s.conditions) > 0 {
		if !isMarkdown {
			return nil
		}
		m := record.Matter()
		for i, condition := range s.conditions {
			s.keyed[i] = s.keyed[i] || condition.HasKey(m.Fields)
		}
		ok, doubt := s.meets(m)
		if s.doubts.add(f.path, doubt); !ok {
			return nil
		}
	}
	if len(c.uses) > 0 || !s.hasWords() || s.Embedder != nil && body.Length > 0 {
		kept := c
		s.candidates = append(s.candidates, &kept)
		s.held += int64(candidateSize + len(f.path) + useSize*cap(c.uses))
	}
	return nil
}
