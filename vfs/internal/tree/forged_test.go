package tree

import (
	"errors"
	"io/fs"
	"syscall"
	"testing"

	"github.com/cairn/cairn/store"
)

// putPage returns the entry that stands for a page, under any name.
func putPage(s *store.Store, name string, height int, entries ...Entry) Entry {
	ref := must(s.Put(encodePage(height, entries)))
	return Entry{Name: name, Mode: fs.ModeDir, Content: Content{Ref: ref}, Totals: totalsOf(height, entries)}
}

func TestADirectoryWhosePagesOverlapIsDamaged(t *testing.T) {
	s := newStore(t)
	leaf := func(as, name string) Entry { return putPage(s, as, 0, Entry{Name: name}) }
	for name, top := range map[string]Entry{
		"siblings": putPage(s, "", 1, leaf("a", "a"), leaf("b", "a")),
		"cousins":  putPage(s, "", 2, putPage(s, "a", 1, leaf("a", "a"), leaf("b", "d")), putPage(s, "c", 1, leaf("d", "d"))),
	} {
		var listed error
		for _, err := range List(s, top.Ref, "") {
			listed = err
		}
		compared := Changed(s, store.Digest{}, top.Ref, func(string, *Entry, *Entry) error { return nil })
		checked := (&Checker{Store: s, Visited: func(store.Info) {}}).Fault(t.Context(), top.Ref)
		for i, err := range []error{listed, compared, checked} {
			if !errors.Is(err, store.ErrDamaged) {
				t.Errorf("%s: reader %d gave %v", name, i, err)
			}
		}
	}
}

func TestACheckerGoesOnlySoDeep(t *testing.T) {
	s := newStore(t)
	o := store.Object{Kind: KindPin}
	for range maxNesting + 1 {
		o.Refs = []store.Digest{must(s.Put(o))}
	}
	if err := (&Checker{Store: s, Visited: func(store.Info) {}}).Fault(t.Context(), o.Refs[0]); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestAChunkCannotBeSaidToBeHuge(t *testing.T) {
	huge := store.Chunk{Digest: store.Digest{1}, Size: 1 << 40}
	_, inPage := parsePage(encodePage(0, []Entry{{Name: "a", Content: Content{Ref: huge.Digest, Size: huge.Size}}}))
	if _, inExtents := parseExtents(encodeExtents(0, []store.Chunk{huge})); inPage == nil || inExtents == nil {
		t.Errorf("got %v and %v", inPage, inExtents)
	}
}

func TestSharedSubtreesCannotMakeAWalkOfLinksEndless(t *testing.T) {
	s := newStore(t)
	for want, lie := range map[error]bool{syscall.EMLINK: false, store.ErrDamaged: true} {
		a := Entry{Name: "a", Link: 1, Nlink: 2}
		for range 60 {
			b := a
			b.Name = "b"
			if a = putPage(s, "a", 0, a, b); lie {
				a.Totals.Linked = 2
			}
		}
		if _, err := Relink(s, a); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
