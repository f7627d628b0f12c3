package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/cairn/cairn/store"
)

// A Checker verifies objects and all below them. It reads each node once, and past the store's cache.
type Checker struct {
	Store    *store.Store
	ReadData bool // chunks are read and hashed, and not only looked up
	Visited  func(store.Info)

	nodes  map[store.Digest]verdict
	chunks map[store.Digest]verdict
	depth  int
}

// maxNesting bounds a Checker's stack. It is more than the deepest tree has.
const maxNesting = (MaxDepth + 4) * (maxHeight + 1)

// maxChunkVerdicts bounds a Checker's memory. Past it, a chunk that is shared may be read again.
const maxChunkVerdicts = 1 << 18

// A verdict is an object's first fault, at or below it, and what its parent must say of it.
type verdict struct {
	fault       error
	kind        byte
	height      int
	totals      Totals // of a file, only the bytes
	first, last string // of a page's names
	far         bool   // it is left to its remote
}

// Fault returns the first fault at or below d. If ctx ends, that is everything's fault.
func (c *Checker) Fault(ctx context.Context, d store.Digest) error { return c.judge(ctx, d).fault }

func (c *Checker) judge(ctx context.Context, d store.Digest) verdict {
	if c.nodes == nil {
		c.nodes = map[store.Digest]verdict{}
	}
	if c.chunks == nil || len(c.chunks) > maxChunkVerdicts {
		c.chunks = map[store.Digest]verdict{}
	}
	if v, ok := c.nodes[d]; ok {
		return v
	}
	if v, ok := c.chunks[d]; ok {
		return v
	}
	if ctx.Err() != nil {
		return verdict{fault: context.Cause(ctx)}
	}
	if c.depth == maxNesting {
		return verdict{fault: fmt.Errorf("object %s: %w: it is nested too deeply", d, store.ErrDamaged)}
	}
	info, err := c.Store.Stat(d)
	if err != nil && c.Store.Elsewhere(d) {
		return verdict{far: true}
	}
	v := verdict{fault: err, kind: info.Kind, totals: Totals{Bytes: info.Size}}
	if c.Visited(info); err == nil && (info.Kind != 0 || c.ReadData) {
		var o store.Object
		if o, v.fault = c.Store.Verify(d); v.fault == nil && o.Kind != 0 {
			c.depth++
			v = c.node(ctx, d, o)
			c.depth--
		}
	}
	if errors.Is(v.fault, store.ErrNotFound) && !errors.Is(v.fault, store.ErrDamaged) {
		v.fault = fmt.Errorf("%w: %w", store.ErrDamaged, v.fault)
	}
	if v.kind == 0 && v.fault == nil {
		c.chunks[d] = v
	} else {
		c.nodes[d] = v
	}
	return v
}

func (c *Checker) node(ctx context.Context, d store.Digest, o store.Object) verdict {
	v := verdict{kind: o.Kind}
	if o.Kind == KindSnapshot {
		v.fault = c.history(ctx, o.Refs)
		return v
	}
	for _, ref := range o.Refs {
		if fault := c.Fault(ctx, ref); v.fault == nil {
			v.fault = fault
		}
	}
	var err error
	switch {
	case v.fault != nil:
	case o.Kind == kindPage:
		err = c.page(ctx, o, &v)
	case o.Kind == kindExtents:
		err = c.extents(ctx, o, &v)
	}
	if err != nil {
		v.fault = fmt.Errorf("object %s: %w: %w", d, store.ErrDamaged, err)
	}
	return v
}

// history does not recurse, since it may be of any length.
func (c *Checker) history(ctx context.Context, todo []store.Digest) error {
	var seen []store.Digest
	var fault error
	for ; len(todo) > 0 && fault == nil; todo = todo[1:] {
		d := todo[0]
		if v, known := c.nodes[d]; known || c.Store.Elsewhere(d) {
			fault = v.fault
			continue
		}
		info, _ := c.Store.Stat(d)
		c.Visited(info)
		o, err := c.Store.Verify(d)
		if err == nil && o.Kind != KindSnapshot || errors.Is(err, store.ErrNotFound) {
			err = fmt.Errorf("object %s: %w: a snapshot's parent is missing", d, store.ErrDamaged)
		}
		seen, todo, fault = append(seen, d), append(todo, o.Refs...), cmp.Or(context.Cause(ctx), err)
		c.nodes[d] = verdict{kind: KindSnapshot}
	}
	for i := 0; i < len(seen) && fault != nil; i++ { // some of them may be whole
		delete(c.nodes, seen[i])
	}
	return fault
}

func (c *Checker) page(ctx context.Context, o store.Object, v *verdict) error {
	p, err := parsePage(o)
	if err != nil {
		return err
	}
	v.height, v.totals, v.first = p.height, totalsOf(p.height, p.entries), p.entries[0].Name
	for i := range p.entries {
		e := &p.entries[i]
		fits := c.describes(ctx, e)
		if v.last = e.Name; p.height > 0 {
			below := c.judge(ctx, e.Ref)
			fits = fits && (below.far || below.height == p.height-1 && nameRange{}.below(p, i).has(below.first, below.last))
			v.last = max(v.last, below.last)
		}
		if !fits {
			return fmt.Errorf("its entry %q does not match what it refers to", e.Name)
		}
	}
	return nil
}

func (c *Checker) describes(ctx context.Context, e *Entry) bool {
	switch {
	case e.Ref.IsZero():
		return e.Totals == Totals{} && e.Height == 0
	case e.Mode.IsDir():
		below := c.judge(ctx, e.Ref)
		return below.far || below.kind == kindPage && below.totals == e.Totals
	case e.Mode == rowMode:
		return true
	}
	return c.isExtent(ctx, e.top(), int(e.Height))
}

func (c *Checker) isExtent(ctx context.Context, item store.Chunk, height int) bool {
	below := c.judge(ctx, item.Digest)
	return below.far || below.totals.Bytes == item.Size && (height == 0 && below.kind == 0 || below.kind == kindExtents && below.height == height-1)
}

func (c *Checker) extents(ctx context.Context, o store.Object, v *verdict) error {
	n, err := parseExtents(o)
	if err != nil {
		return err
	}
	v.height, v.totals.Bytes = n.height, n.ends[len(n.ends)-1]
	for _, item := range n.items {
		if !item.Digest.IsZero() && !c.isExtent(ctx, item, n.height) {
			return errors.New("an extent does not match what it refers to")
		}
	}
	return nil
}

// Affected calls report, until that returns false, with each path at or below e that cannot be read whole.
func (c *Checker) Affected(ctx context.Context, at string, e *Entry, report func(path string, fault error) bool) (more bool) {
	if e.Ref.IsZero() || c.Fault(ctx, e.Ref) == nil {
		return true
	}
	if e.Mode.IsDir() {
		if o, err := c.Store.Verify(e.Ref); err == nil {
			if p, err := parsePage(o); err == nil {
				return c.affectedIn(ctx, at, p, c.Fault(ctx, e.Ref), report)
			}
		}
	}
	return report(at, c.Fault(ctx, e.Ref))
}

func (c *Checker) affectedIn(ctx context.Context, at string, p *page, fault error, report func(string, error) bool) (more bool) {
	below := false
	for i := range p.entries {
		e, name := &p.entries[i], at
		if p.height == 0 {
			name = path.Join(at, e.Name)
		}
		below = below || !e.Ref.IsZero() && c.Fault(ctx, e.Ref) != nil
		if !c.Affected(ctx, name, e, report) {
			return false
		}
	}
	return below || report(at, fault)
}
