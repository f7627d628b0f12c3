package tree

import (
	"fmt"
	"path"
	"syscall"
	"time"

	"github.com/cairn/cairn/store"
)

// overlayBatch is how many changes to one directory are held at a time.
const overlayBatch = 4096

// InTheWay is the error for a directory where something else is to go, or the reverse.
func InTheWay(at string, isDir bool) error {
	if isDir {
		return fmt.Errorf("%s is in the way: %w", at, syscall.EISDIR)
	}
	return fmt.Errorf("%s is in the way: %w", at, syscall.ENOTDIR)
}

// Overlay returns dir, whose path is at, with the contents of top merged in, in bounded memory.
// Each entry of top is first offered to divert, with the one that it meets in dir or nil. If divert is
// nil or declines, that one must hold no hard links, whose counts would go wrong.
func Overlay(s *store.Store, at string, dir Entry, top store.Digest, divert func(e, old *Entry) (bool, error)) (Entry, error) {
	if divert == nil && dir.Ref == top {
		return dir, nil
	}
	before := dir.Ref
	var changes []Change
	for e, err := range List(s, top, "") {
		if err != nil {
			return dir, err
		}
		c, keep, err := overlayOne(s, path.Join(at, e.Name), before, e, divert)
		if keep {
			changes = append(changes, c)
		}
		if err == nil && len(changes) == overlayBatch {
			dir, err = Edit(s, dir, changes)
			changes = changes[:0]
		}
		if err != nil {
			return dir, err
		}
	}
	dir, err := Edit(s, dir, changes)
	if dir.Ref != before {
		dir.Mtime = time.Now().Round(0)
	}
	return dir, err
}

func overlayOne(s *store.Store, at string, dir store.Digest, e *Entry, divert func(e, old *Entry) (bool, error)) (c Change, keep bool, err error) {
	var old *Entry
	if entry, found, err := Lookup(s, dir, e.Name); err != nil {
		return c, false, err
	} else if found {
		old = &entry
	}
	if divert != nil {
		if diverted, err := divert(e, old); diverted || err != nil {
			return c, false, err
		}
	}
	c.Entry = *e
	switch {
	case old == nil:
		c.Salt = NewInode() // its own may give the number of a file that has moved out of here
	case old.Mode.IsDir() != e.Mode.IsDir():
		err = InTheWay(at, old.Mode.IsDir())
	case e.Mode.IsDir():
		c.Entry, err = Overlay(s, at, *old, e.Ref, nil)
	default:
		c.Salt = old.Salt
	}
	return c, err == nil, err
}
