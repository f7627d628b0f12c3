package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"sort"

	"github.com/cairn/cairn/store"
)

const anyHeight = -1

// loadPage checks a page's height against its parent's, which bounds every descent.
func loadPage(s *store.Store, ref store.Digest, height int) (*page, error) {
	p, err := store.Load(s, ref, parsePage)
	if err == nil && height != anyHeight && p.height != height {
		return nil, fmt.Errorf("object %s: %w: a page at the wrong height", ref, store.ErrDamaged)
	}
	return p, err
}

var errOutOfOrder = errors.New("a page's names are not those that its parent leaves to it")

// A nameRange is the names that a page may have: from the first, and unless that is empty, up to the limit.
// Held to it, no name comes twice in a directory, and a listing loads no page twice.
type nameRange struct{ first, limit string }

func (within nameRange) has(first, last string) bool {
	return first >= within.first && (within.limit == "" || last < within.limit)
}

// load is loadPage for one that must be within the range.
func (within nameRange) load(s *store.Store, ref store.Digest, height int) (*page, error) {
	p, err := loadPage(s, ref, height)
	if err == nil && !within.has(p.entries[0].Name, p.entries[len(p.entries)-1].Name) {
		return nil, fmt.Errorf("object %s: %w: %w", ref, store.ErrDamaged, errOutOfOrder)
	}
	return p, err
}

// below returns the range of the page that an entry of p stands for.
func (within nameRange) below(p *page, i int) nameRange {
	if within.first = p.entries[i].Name; i+1 < len(p.entries) {
		within.limit = p.entries[i+1].Name
	}
	return within
}

// after returns the index of the first entry whose name sorts after name.
func (p *page) after(name string) int {
	return sort.Search(len(p.entries), func(i int) bool { return p.entries[i].Name > name })
}

// Lookup finds name in the directory whose top page is dir.
func Lookup(s *store.Store, dir store.Digest, name string) (e Entry, found bool, err error) {
	for height := anyHeight; !dir.IsZero(); {
		p, err := loadPage(s, dir, height)
		if err != nil {
			return e, false, err
		}
		i := p.after(name) - 1
		if i < 0 || p.height == 0 && p.entries[i].Name != name {
			break
		}
		if p.height == 0 {
			return p.entries[i], true, nil
		}
		dir, height = p.entries[i].Ref, p.height-1
	}
	return e, false, nil
}

// List yields a directory's entries whose names sort after the given one. They must not be changed.
func List(s *store.Store, dir store.Digest, after string) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) { lister{s, after, false, yield}.list(dir, anyHeight, nameRange{}) }
}

// ListFrom is List from a name on, or from a little before.
func ListFrom(s *store.Store, dir store.Digest, name string) iter.Seq2[*Entry, error] {
	if last := len(name) - 1; last >= 0 && name[last] > 0 {
		name = name[:last] + string([]byte{name[last] - 1, 0xff})
	}
	return List(s, dir, name)
}

var errMoreLinks = fmt.Errorf("%w: a directory has more hard links, or is deeper, than its entry says", store.ErrDamaged)

// ListLinked yields a directory's hard-linked files, and its subdirectories that hold any. It holds them to the
// directory's totals, which so bound a walk of all its links: nothing can cancel one.
func ListLinked(s *store.Store, dir Entry) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		var seen Totals
		lister{s, "", true, func(e *Entry, err error) bool {
			if err == nil {
				if seen.add(e.Sum()); seen.Linked > dir.Totals.Linked || seen.Depth > dir.Totals.Depth {
					e, err = nil, errMoreLinks
				}
			}
			return yield(e, err) && err == nil
		}}.list(dir.Ref, anyHeight, nameRange{})
	}
}

type lister struct {
	store      *store.Store
	after      string
	onlyLinked bool
	yield      func(*Entry, error) bool
}

func (l lister) list(ref store.Digest, height int, within nameRange) (more bool) {
	if ref.IsZero() {
		return true
	}
	p, err := within.load(l.store, ref, height)
	if err != nil {
		l.yield(nil, err)
		return false
	}
	i := p.after(l.after)
	if p.height > 0 {
		i = max(i-1, 0)
	}
	for more = true; more && i < len(p.entries); i++ {
		switch e := &p.entries[i]; {
		case l.onlyLinked && e.Link == 0 && e.Totals.Linked == 0:
		case p.height == 0:
			more = l.yield(e, nil)
		default:
			more = l.list(e.Ref, p.height-1, within.below(p, i))
		}
	}
	return more
}

// Change sets the entry of a name, or removes it.
type Change struct {
	Entry
	Remove bool
}

// Edit returns dir with changes made, which must be sorted by name. It rewrites only the pages that
// they fall in.
func Edit(s *store.Store, dir Entry, changes []Change) (Entry, error) {
	return edit(pageShape{s, 1}, dir, changes)
}

func edit(shape pageShape, dir Entry, changes []Change) (Entry, error) {
	if len(changes) == 0 {
		return dir, nil
	}
	ed := dirEditor{shape.store, builder[Entry]{shape: shape}}
	var err error
	if dir.Ref.IsZero() {
		err = ed.mergeLeaf(nil, changes)
	} else {
		err = ed.merge(dir.Ref, anyHeight, changes)
	}
	if err != nil {
		return dir, err
	}
	top, _, err := ed.finish(1)
	if err != nil {
		return dir, err
	}
	dir.Ref, dir.Totals = top.Ref, top.Totals
	return dir, nil
}

type dirEditor struct {
	store *store.Store
	builder[Entry]
}

func (ed *dirEditor) merge(ref store.Digest, height int, changes []Change) error {
	p, err := loadPage(ed.store, ref, height)
	if err != nil {
		return err
	}
	if p.height == 0 {
		return ed.mergeLeaf(p.entries, changes)
	}
	for i := 0; i < len(p.entries) && err == nil; i++ {
		n := len(changes)
		if i+1 < len(p.entries) {
			n = sort.Search(n, func(j int) bool { return changes[j].Name >= p.entries[i+1].Name })
		}
		if n == 0 && ed.takes(p.height) {
			err = ed.add(p.height, p.entries[i])
		} else {
			err = ed.merge(p.entries[i].Ref, p.height-1, changes[:n])
		}
		changes = changes[n:]
	}
	return err
}

func (ed *dirEditor) mergeLeaf(old []Entry, changes []Change) (err error) {
	ed.reach(0)
	ed.levels[0].items = slices.Grow(ed.levels[0].items, min(len(old)+len(changes), maxItems))
	for err == nil && len(old)+len(changes) > 0 {
		if len(changes) == 0 || len(old) > 0 && old[0].Name < changes[0].Name {
			err, old = ed.add(0, old[0]), old[1:]
			continue
		}
		if len(old) > 0 && old[0].Name == changes[0].Name {
			old = old[1:]
		}
		if !changes[0].Remove {
			err = ed.add(0, changes[0].Entry)
		}
		changes = changes[1:]
	}
	return err
}

type pageShape struct {
	store   *store.Store
	smaller int // how many times smaller than a directory's its pages are
}

func (ps pageShape) measure(height int, e *Entry) (weight int, marked bool) {
	return ps.smaller * (itemWeight + len(e.Name) + len(e.Inline)), hash(uint64(height), e.Name)%uint64(markEvery/ps.smaller) == 0
}

func totalsOf(height int, entries []Entry) (sum Totals) {
	for i := range entries {
		if height == 0 {
			sum.add(entries[i].Sum())
		} else {
			sum.add(entries[i].Totals)
		}
	}
	return sum
}

func (ps pageShape) put(height int, entries []Entry) (ref Entry, err error) {
	ref = Entry{Name: entries[0].Name, Mode: fs.ModeDir, Totals: totalsOf(height, entries)}
	if ref.Totals.Depth > MaxDepth {
		return ref, ErrTooDeep
	}
	ref.Ref, err = ps.store.Put(encodePage(height, entries))
	return ref, err
}
