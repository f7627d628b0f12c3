package tree

import (
	"fmt"
	"io/fs"
	"syscall"

	"github.com/cairn/cairn/store"
)

// maxLinked is the most hard-linked names that one copy, import, push or pull brings. Each is held in memory.
const maxLinked = 1 << 22

// CheckLinks refuses a tree that has too many hard links to bring into a workspace.
func CheckLinks(e *Entry) error {
	if n := e.Sum().Linked; n > maxLinked {
		return fmt.Errorf("%w: it has %d hard-linked names, and the limit is %d", syscall.EMLINK, n, maxLinked)
	}
	return nil
}

// Relink returns e with a fresh id and a true count for each group of hard links in it, so that it
// shares no file with the place it came from. It costs nothing where there are no links.
func Relink(s *store.Store, e Entry) (Entry, error) {
	if err := CheckLinks(&e); err != nil {
		return e, err
	}
	return (&relinker{store: s, fresh: true}).run(e)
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

// Recount returns a whole tree with a true count for each group of hard links. All the names of a group in
// prefer become like that entry. In any other, names that differ are parted, so no file's bytes change.
func Recount(s *store.Store, top Entry, prefer map[uint64]Entry) (Entry, error) {
	return (&relinker{store: s, prefer: prefer}).run(top)
}

type relinker struct {
	store  *store.Store
	fresh  bool // no group keeps its id
	prefer map[uint64]Entry
	groups map[group]*Entry // what each name becomes
	taken  map[uint64]bool
}

type group struct {
	id      uint64
	mode    fs.FileMode
	content Content
}

func (r *relinker) groupOf(file *Entry) group {
	if _, ok := r.prefer[file.Link]; ok || r.fresh { // a host file may change between the reads of two names
		return group{id: file.Link}
	}
	return group{file.Link, file.Mode, file.Content}
}

func (r *relinker) run(e Entry) (Entry, error) {
	r.groups, r.taken = map[group]*Entry{}, map[uint64]bool{}
	if err := r.count(&e); err != nil {
		return e, err
	}
	return eachLinked(r.store, e, func(file Entry) Entry {
		linked := *r.groups[r.groupOf(&file)]
		if linked.Name = file.Name; linked.Nlink == 1 {
			linked.Salt, linked.Link, linked.Nlink = NewInode(), 0, 0
		}
		return linked
	})
}

func (r *relinker) count(e *Entry) error {
	if e.Sum().Linked == 0 {
		return nil
	}
	if !e.Mode.IsDir() {
		g := r.groupOf(e)
		if r.groups[g] == nil {
			first, ok := r.prefer[e.Link]
			if !ok {
				first = *e
			}
			if first.Nlink = 0; r.fresh || r.taken[e.Link] {
				first.Link = NewInode()
			}
			r.groups[g], r.taken[e.Link] = &first, true
		}
		r.groups[g].Nlink++
		return nil
	}
	for child, err := range ListLinked(r.store, *e) {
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
	for child, err := range ListLinked(s, e) {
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
