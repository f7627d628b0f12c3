package search

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/vfs/internal/index"
)

// An Embedder turns texts into vectors, as the client in package embed does. Searches that share one call it at once.
type Embedder interface {
	// Model names what makes the vectors, which are kept under that name.
	Model() string
	// Embed returns a vector for each text, all of one length. Its error wraps [fs.ErrInvalid] if the fault is a text's.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

const (
	defaultEmbedTime = 10 * time.Second
	queryTimeout     = 15 * time.Second
	// A batch that has been sent is paid for, so it is given time to finish.
	batchTimeout = 45 * time.Second
	embedBatch   = 32 // passages, and the rest of the last file's
	minNear      = 50 // files that are ranked by meaning, unless more hits are wanted
	fusionOffset = 60 // the usual one for reciprocal ranks
)

// addMeaning takes candidates in the order of their scores, and fuses that with the order of their vectors.
func (r *ranker) addMeaning(ctx context.Context, found []*candidate) ([]*candidate, error) {
	if len(found) == 0 {
		return nil, nil
	}
	m := &meaning{ranker: r, likeness: map[*candidate]float32{}}
	err := m.compare(ctx, found)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	case m.query == nil:
		r.note("ranked by words alone: %v", m.outage)
	case m.outage != nil:
		r.note("files not embedded yet, and ranked by words alone: %d; %v", m.missing, m.outage)
	case m.missing > 0:
		r.note("files not embedded yet, and ranked by words alone: %d; each search embeds more", m.missing)
	}
	if m.refused > 0 {
		r.note("files that the embeddings endpoint refused, and are ranked by words alone: %d", m.refused)
	}
	if m.query != nil {
		m.fuse(found)
	}
	return slices.DeleteFunc(found, func(c *candidate) bool { return c.score == 0 }), nil
}

// meaning is the part of one search that uses vectors.
type meaning struct {
	*ranker
	query    []float32
	recipe   index.Recipe
	likeness map[*candidate]float32

	outage           error
	missing, refused int
}

// unsent is a content, and the files that have it.
type unsent struct {
	slot     index.Slot
	passages []index.Passage
	files    []*candidate
}

func (m *meaning) compare(ctx context.Context, found []*candidate) error {
	vectors, err := m.embed(ctx, queryTimeout, index.Passages([]byte(m.Text))[:1])
	if m.outage = err; err != nil {
		return nil //nolint:nilerr // words still give an answer
	}
	m.query = vectors[0]
	m.recipe = index.NewRecipe(index.PassageVersion, m.Decoding.Name, m.Embedder.Model(), len(m.query))
	var todo []*candidate
	for _, c := range found {
		slot := index.SlotOf(c.content, index.VectorKind, m.recipe)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if slot.In != nil && c.lengths[inBody] > 0 && !m.rate(c, slot.Get()) {
			todo = append(todo, c)
		}
	}
	m.missing = len(todo)
	deadline := time.Now().Add(cmp.Or(m.EmbedTime, defaultEmbedTime))
	for goesOn := true; goesOn && len(todo) > 0; {
		var batch []*unsent
		if batch, todo, err = m.nextBatch(ctx, todo); err != nil {
			return err
		}
		m.outage = m.send(ctx, batch)
		goesOn = m.outage == nil && time.Now().Before(deadline)
	}
	return nil
}

// rate reports whether there was anything to rate by.
func (m *meaning) rate(c *candidate, v index.Vectors) bool {
	at, likeness, ok := v.Nearest(m.query)
	if c.passage = at; likeness > 0 {
		m.likeness[c] = likeness
	} else if !ok && v != nil {
		m.refused++
	}
	return v != nil
}

func (m *meaning) nextBatch(ctx context.Context, todo []*candidate) (batch []*unsent, rest []*candidate, err error) {
	for size := 0; size < embedBatch && len(todo) > 0; todo = todo[1:] {
		u, err := m.read(todo[0])
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, nil, err
		}
		if u == nil {
			m.missing--
		} else if i := slices.IndexFunc(batch, func(other *unsent) bool { return other.slot == u.slot }); i >= 0 {
			batch[i].files = append(batch[i].files, todo[0])
		} else {
			batch, size = append(batch, u), size+len(u.passages)
		}
	}
	return batch, todo, nil
}

// read returns nil if there is nothing to send.
func (m *meaning) read(c *candidate) (*unsent, error) {
	doc, err := openDocument(m.files, c.path)
	if doc == nil {
		return nil, err
	}
	defer doc.Close()
	slot := index.SlotOf(doc.content, index.VectorKind, m.recipe)
	if slot.In == nil || m.rate(c, slot.Get()) {
		return nil, nil
	}
	text, err := doc.text(m.Decoding, maxRanked)
	if passages := index.Passages(text); len(passages) > 0 {
		return &unsent{slot, passages, []*candidate{c}}, nil
	}
	return nil, err
}

// send keeps the vectors of a batch. It remembers a file that is refused, so that it holds up no later search.
func (m *meaning) send(ctx context.Context, batch []*unsent) error {
	var passages []index.Passage
	for _, u := range batch {
		passages = append(passages, u.passages...)
	}
	vectors, err := m.embed(ctx, batchTimeout, passages)
	switch {
	case err == nil:
	case !errors.Is(err, fs.ErrInvalid):
		return err
	case len(batch) > 1:
		if err := m.send(ctx, batch[:len(batch)/2]); err != nil {
			return err
		}
		return m.send(ctx, batch[len(batch)/2:])
	default: // a model with a small window may take the start of each
		for i, p := range passages {
			passages[i].Text = strings.ToValidUTF8(p.Text[:min(len(p.Text), 400)], "")
		}
		if vectors, err = m.embed(ctx, batchTimeout, passages); err != nil && !errors.Is(err, fs.ErrInvalid) {
			return err
		}
	}
	for _, u := range batch {
		value := index.Vectors{0}
		if err == nil {
			value = nil
			for _, p := range u.passages {
				value, vectors = value.Append(p.At, vectors[0]), vectors[1:]
			}
		}
		m.keep(u.slot, value)
		for _, c := range u.files {
			m.rate(c, value)
			m.missing--
		}
	}
	return nil
}

func (m *meaning) embed(ctx context.Context, timeout time.Duration, passages []index.Passage) ([][]float32, error) {
	if len(passages) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("the embeddings endpoint did not answer in "+timeout.String()))
	defer cancel()
	texts := make([]string, len(passages))
	for i, p := range passages {
		texts[i] = p.Text
	}
	vectors, err := m.Embedder.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	if len(vectors) != len(texts) || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || m.query != nil && len(v) != len(m.query) }) {
		return nil, errors.New("the embedder gave vectors of the wrong number or length")
	}
	return vectors, nil
}

func (m *meaning) fuse(found []*candidate) {
	var near []*candidate
	for i, c := range found {
		if c.score > 0 {
			c.score = 1 / float64(fusionOffset+i+1)
		}
		if m.likeness[c] > 0 {
			near = append(near, c)
		}
	}
	slices.SortStableFunc(near, func(a, b *candidate) int { return cmp.Compare(m.likeness[b], m.likeness[a]) })
	for i, c := range near[:min(len(near), max(minNear, m.Limit))] {
		c.score, c.isNear = c.score+1/float64(fusionOffset+i+1), true
	}
	slices.SortFunc(found, byScore)
}
