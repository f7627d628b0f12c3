package delta

import (
	"cmp"
	"context"
	"hash/maphash"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// Limits on the search for files that were both moved and edited.
const (
	maxSimilarSize  = 4 << 20  // of one file
	maxSimilarBytes = 32 << 20 // of all that are read, on each side
	maxSharers      = 32       // files that have a line, before it says nothing of any
)

// FindMoves joins each removed file to an added one that has the same bytes, or at least half of the same
// lines. Empty files are never joined.
func (w *Walk) FindMoves(changes []Change) ([]Change, error) {
	var gone, come []*Change
	for i := range changes {
		switch c := &changes[i]; {
		case c.New == nil && c.Old.Size > 0:
			gone = append(gone, c)
		case c.Old == nil && c.New.Size > 0:
			come = append(come, c)
		}
	}
	if len(gone) == 0 || len(come) == 0 {
		return changes, nil
	}
	joinEqual(gone, come, path.Base)
	joinEqual(gone, come, func(string) string { return "" })
	if err := w.joinSimilar(gone, come); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Old == nil && c.New == nil }), nil
}

// join leaves the removal empty.
func join(gone, come *Change) { come.From, come.Old, gone.Old = gone.Path, gone.Old, nil }

// joinEqual joins files with the same bytes whose paths also agree in something.
func joinEqual(gone, come []*Change, something func(path string) string) {
	type key struct {
		content tree.Content
		regular bool
		also    string
	}
	waiting := map[key][]*Change{}
	for _, c := range gone {
		if c.Old != nil {
			k := key{c.Old.Content, c.Old.Mode.IsRegular(), something(c.Path)}
			waiting[k] = append(waiting[k], c)
		}
	}
	for _, c := range come {
		if k := (key{c.New.Content, c.New.Mode.IsRegular(), something(c.Path)}); c.Old == nil && len(waiting[k]) > 0 {
			join(waiting[k][0], c)
			waiting[k] = waiting[k][1:]
		}
	}
}

func (w *Walk) joinSimilar(gone, come []*Change) error {
	type share struct{ file, bytes int }
	type pair struct {
		gone, come int
		score      float64
	}
	seed, sharers := maphash.MakeSeed(), map[uint64][]share{}
	budget := int64(maxSimilarBytes)
	for i, c := range gone {
		sizes, err := w.lineSizes(seed, c.Old, &budget)
		if err != nil {
			return err
		}
		for line, n := range sizes {
			if len(sharers[line]) <= maxSharers {
				sharers[line] = append(sharers[line], share{i, n})
			}
		}
	}
	var pairs []pair
	budget = maxSimilarBytes
	for j, c := range come {
		if c.Old != nil || len(sharers) == 0 {
			continue
		}
		sizes, err := w.lineSizes(seed, c.New, &budget)
		if err != nil {
			return err
		}
		common := map[int]int{}
		for line, n := range sizes {
			if with := sharers[line]; len(with) <= maxSharers {
				for _, s := range with {
					common[s.file] += min(n, s.bytes)
				}
			}
		}
		for i, n := range common {
			if score := float64(n) / float64(max(c.New.Size, gone[i].Old.Size)); score >= 0.5 {
				pairs = append(pairs, pair{i, j, score})
			}
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Or(cmp.Compare(b.score, a.score), a.gone-b.gone, a.come-b.come) })
	for _, p := range pairs {
		if gone[p.gone].Old != nil && come[p.come].Old == nil {
			join(gone[p.gone], come[p.come])
		}
	}
	return nil
}

// lineSizes returns how many of a file's bytes each distinct line makes up, or nothing if it is not read.
func (w *Walk) lineSizes(seed maphash.Seed, e *tree.Entry, budget *int64) (map[uint64]int, error) {
	if e == nil || !e.Mode.IsRegular() || e.Size > min(maxSimilarSize, *budget) {
		return nil, context.Cause(w.ctx)
	}
	*budget -= e.Size
	text, err := e.Text(w.Store)
	sizes := map[uint64]int{}
	for line := range strings.Lines(text) {
		sizes[maphash.String(seed, line)] += len(line)
	}
	return sizes, cmp.Or(err, context.Cause(w.ctx))
}
