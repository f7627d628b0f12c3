package tree

import "github.com/cairn/cairn/store"

// Relink returns e with a fresh id and a true count for each group of hard links in it, so that it
// shares no file with the place it came from. It costs nothing where there are no links.
func Relink(s *store.Store, e Entry) (Entry, error) {
	return relinker{s, func(first Entry) Entry {
		first.Link = NewInode()
		return first
	}, map[uint64]*Entry{}}.run(e)
}

// MapLinks returns e with the ids of its hard links replaced by those in ids, which gains any that it lacks.
// The counts hold only once the whole tree has been through [Recount].
func MapLinks(s *store.Store, e Entry, ids map[uint64]uint64) (Entry, error) {
	return eachLinked(s, e, func(file Entry) Entry {
		if ids[file.Link] == 0 {
			ids[file.Link] = NewInode()
		}
		file.Link = ids[file.Link]
		return file
	})
}

// Recount returns a whole tree with a true count for each group of hard links, and with all the names of a
// group alike: as in prefer if it is there, and otherwise as the first.
func Recount(s *store.Store, top Entry, prefer map[uint64]Entry) (Entry, error) {
	return relinker{s, func(first Entry) Entry {
		if e, ok := prefer[first.Link]; ok {
			return e
		}
		return first
	}, map[uint64]*Entry{}}.run(top)
}

type relinker struct {
	store  *store.Store
	group  func(first Entry) Entry
	groups map[uint64]*Entry // by old id: what each name of the group becomes
}

func (r relinker) run(e Entry) (Entry, error) {
	if err := r.count(&e); err != nil {
		return e, err
	}
	return eachLinked(r.store, e, func(file Entry) Entry {
		linked := *r.groups[file.Link]
		if linked.Name = file.Name; linked.Nlink == 1 {
			linked.Salt, linked.Link, linked.Nlink = linked.Link, 0, 0
		}
		return linked
	})
}

func (r relinker) count(e *Entry) error {
	if e.Sum().Linked == 0 {
		return nil
	}
	if !e.Mode.IsDir() {
		if r.groups[e.Link] == nil {
			first := r.group(*e)
			first.Nlink = 0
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

// eachLinked returns e with each hard-linked file in it rewritten.
func eachLinked(s *store.Store, e Entry, rewrite func(Entry) Entry) (Entry, error) {
	if e.Sum().Linked == 0 {
		return e, nil
	}
	if !e.Mode.IsDir() {
		return rewrite(e), nil
	}
	var changes []Change
	for child, err := range ListLinked(s, e.Ref) {
		if err != nil {
			return e, err
		}
		changed, err := eachLinked(s, *child, rewrite)
		if err != nil {
			return e, err
		}
		if changed != *child {
			changes = append(changes, Change{Entry: changed})
		}
	}
	return Edit(s, e, changes)
}
