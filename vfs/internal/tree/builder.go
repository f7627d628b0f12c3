package tree

// Directories and files are both trees whose nodes end where their content says: at the first marked
// item past minWeight. So equal runs of items give equal nodes wherever they stand, and an insertion
// changes one node of each height.
const (
	minWeight  = 4 << 10
	maxWeight  = 32 << 10
	itemWeight = 64 // the least that an item weighs
	markEvery  = 32

	maxItems  = maxWeight / itemWeight
	maxHeight = 32

	// maxRetries is how many old nodes or chunks are cut again in the hope of meeting an old
	// boundary. Repetitive data never meets one.
	maxRetries = 4
)

// shape is what a builder must know about its items. An item above height 0 stands for a node.
type shape[T any] interface {
	measure(height int, item *T) (weight int, marked bool)
	put(height int, items []T) (T, error)
}

// builder makes a tree from items in order, in memory that grows with its height alone.
type builder[T any] struct {
	shape  shape[T]
	levels []level[T]
}

type level[T any] struct {
	items   []T
	weight  int
	retries int
}

// add appends an item at a height, ending the nodes below it.
func (b *builder[T]) add(height int, item T) error {
	b.reach(height)
	for h := range height {
		if err := b.end(h); err != nil {
			return err
		}
	}
	l := &b.levels[height]
	l.items = append(l.items, item)
	weight, marked := b.shape.measure(height, &l.items[len(l.items)-1])
	l.weight += weight
	if l.weight >= maxWeight || marked && l.weight >= minWeight && len(l.items) > 1 {
		return b.end(height)
	}
	return nil
}

// takes reports whether an unchanged node should be added as one item at this height. If not, its
// items should be, to fill the nodes that are under way.
func (b *builder[T]) takes(height int) bool {
	b.reach(height)
	l := &b.levels[height]
	for _, below := range b.levels[:height] {
		if len(below.items) > 0 && l.retries < maxRetries {
			l.retries++
			return false
		}
	}
	l.retries = 0
	return true
}

func (b *builder[T]) reach(height int) {
	for len(b.levels) <= height {
		b.levels = append(b.levels, level[T]{})
	}
}

func (b *builder[T]) end(height int) error {
	l := &b.levels[height]
	if len(l.items) == 0 {
		return nil
	}
	item, err := b.shape.put(height, l.items)
	if err != nil {
		return err
	}
	l.items, l.weight = l.items[:0], 0
	return b.add(height+1, item)
}

// finish returns the one item, at minHeight or above, that stands for all the others.
// It is the zero T if there were none.
func (b *builder[T]) finish(minHeight int) (top T, height int, err error) {
	for h := 0; h < len(b.levels); h++ {
		for len(b.levels) > h+1 && len(b.levels[len(b.levels)-1].items) == 0 {
			b.levels = b.levels[:len(b.levels)-1]
		}
		if items := b.levels[h].items; h >= minHeight && h == len(b.levels)-1 && len(items) == 1 {
			return items[0], h, nil
		}
		if err := b.end(h); err != nil {
			return top, 0, err
		}
	}
	return top, 0, nil
}
