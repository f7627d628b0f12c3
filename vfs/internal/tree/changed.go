package tree

import (
	"github.com/cairn/cairn/store"
)

// Changed calls fn, in order, for each name whose entry is not the very same in two directories. An entry
// that one lacks is nil. It skips the pages that they share, and the entries must not be changed.
func Changed(s *store.Store, dirA, dirB store.Digest, fn func(name string, a, b *Entry) error) (err error) {
	a, b := newCursor(dirA), newCursor(dirB)
	for err == nil {
		x, xHeight := a.peek()
		y, yHeight := b.peek()
		tie := x != nil && y != nil && x.Name == y.Name
		aFirst := y == nil || x != nil && (x.Name < y.Name || tie && xHeight >= yHeight)
		switch {
		case x == nil && y == nil:
			return nil
		case tie && (xHeight > 0 && yHeight > 0 && x.Ref == y.Ref || xHeight+yHeight == 0 && *x == *y):
			a.skip()
			b.skip()
		case tie && xHeight+yHeight == 0:
			err = fn(x.Name, a.skip(), b.skip())
		case aFirst && xHeight > 0:
			err = a.descend(s)
		case aFirst:
			err = fn(x.Name, a.skip(), nil)
		case yHeight > 0:
			err = b.descend(s)
		default:
			err = fn(y.Name, nil, b.skip())
		}
	}
	return err
}

// A cursor is what is left of each page on the way down to an entry.
type cursor []page

const aboveAll = maxHeight + 2

func newCursor(dir store.Digest) cursor {
	if dir.IsZero() {
		return nil
	}
	return cursor{{aboveAll, []Entry{{Content: Content{Ref: dir}}}}}
}

func (c *cursor) peek() (e *Entry, height int) {
	for ; len(*c) > 0; *c = (*c)[:len(*c)-1] {
		if p := (*c)[len(*c)-1]; len(p.entries) > 0 {
			return &p.entries[0], p.height
		}
	}
	return nil, 0
}

func (c cursor) skip() (e *Entry) {
	p := &c[len(c)-1]
	e, p.entries = &p.entries[0], p.entries[1:]
	return e
}

func (c *cursor) descend(s *store.Store) error {
	height := (*c)[len(*c)-1].height - 1
	if height > maxHeight {
		height = anyHeight
	}
	e := c.skip()
	within := nameRange{first: e.Name}
	if next, _ := c.peek(); next != nil {
		within.limit = next.Name
	}
	p, err := within.load(s, e.Ref, height)
	if err == nil {
		*c = append(*c, *p)
	}
	return err
}
