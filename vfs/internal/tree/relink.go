package tree

import "github.com/cairn/cairn/store"

// Relink returns e with a fresh id and a true count for each group of hard links in it, so that it
// shares no file with the place it came from. It costs nothing where there are no links.
func Relink(s *store.Store, e Entry) (Entry, error) {
	if e.Sum().Linked == 0 {
		return e, nil
	}
	r := relinker{s, map[uint64]*Entry{}}
	if err := r.count(&e); err != nil {
		return e, err
	}
	return r.rewrite(e)
}

type relinker struct {
	store  *store.Store
	groups map[uint64]*Entry // by old id: what each name of the group becomes
}

func (r relinker) count(e *Entry) error {
	if !e.Mode.IsDir() {
		if r.groups[e.Link] == nil {
			first := *e
			first.Link, first.Nlink = NewInode(), 0
			r.groups[e.Link] = &first
		}
		r.groups[e.Link].Nlink++
		return nil
	}
	for child, err := range ListLinked(r.store, e.Ref) {
		if err == nil {
			err = r.count(child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r relinker) rewrite(e Entry) (Entry, error) {
	if !e.Mode.IsDir() {
		linked := *r.groups[e.Link]
		if linked.Name = e.Name; linked.Nlink == 1 {
			linked.Salt, linked.Link, linked.Nlink = linked.Link, 0, 0
		}
		return linked, nil
	}
	var changes []Change
	for child, err := range ListLinked(r.store, e.Ref) {
		if err != nil {
			return e, err
		}
		changed, err := r.rewrite(*child)
		if err != nil {
			return e, err
		}
		changes = append(changes, Change{Entry: changed})
	}
	return Edit(r.store, e, changes)
}
