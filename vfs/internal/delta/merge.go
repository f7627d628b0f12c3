package delta

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Rules say how a merge goes. It always has a result, and the caller decides whether conflicts spoil it.
type Rules struct {
	Settle     lines.Settle
	WholeFiles bool      // a file whose lines clash is taken whole from one side
	NoMoves    bool      // a move is only a removal and an addition
	Names      [2]string // of our side and theirs, for the reasons of conflicts
}

// A Conflict is a path where the two sides cannot both have their way.
type Conflict struct{ Path, Reason string }

// Merge makes the changes from base to theirs in ours. All three are whole trees.
func (w *Walk) Merge(base, ours, theirs tree.Entry, rules Rules) (tree.Entry, []Conflict, error) {
	if base.Mode == ours.Mode && base.Ref == ours.Ref {
		return theirs, nil, nil // with its hard links and inode numbers
	}
	m := &merger{Walk: w, Rules: rules, links: map[uint64]uint64{}}
	err := m.merge("/", &base, &ours, &theirs)
	if err == nil && m.mayHaveMoved && !rules.NoMoves {
		m = &merger{Walk: w, Rules: rules, links: map[uint64]uint64{}}
		if err = m.followMoves(&base, &ours, &theirs); err == nil {
			err = m.merge("/", &base, &ours, &theirs)
		}
	}
	if err != nil {
		return ours, nil, err
	}
	merged, err := m.draft.Apply(w.Store, &ours)
	if err != nil {
		return ours, nil, err
	}
	if m.relink {
		*merged, err = tree.Recount(w.Store, *merged, nil)
	}
	slices.SortStableFunc(m.conflicts, func(a, b Conflict) int { return strings.Compare(a.Path, b.Path) })
	return *merged, slices.CompactFunc(m.conflicts, func(a, b Conflict) bool { return a.Path == b.Path }), err
}

type merger struct {
	*Walk
	Rules
	draft        tree.Draft
	conflicts    []Conflict
	mayHaveMoved bool              // one side lacks a file that the other did not leave alone
	links        map[uint64]uint64 // the fresh ids of their hard links
	relink       bool
}

func (m *merger) merge(at string, base, ours, theirs *tree.Entry) error {
	if ours.IsDir() && theirs.IsDir() {
		if mode := mergeModes(base, ours, theirs); mode != ours.Mode {
			changed := *ours
			changed.Mode = mode
			m.draft.At(at).Set(&changed)
		}
		if ours.Ref == theirs.Ref {
			m.mayHaveMoved = m.mayHaveMoved || base.IsDir() && base.Ref != ours.Ref
			return nil
		}
		return m.mergeChildren(at, base, ours, theirs)
	}
	if same, err := m.Equal(base, theirs); same || err != nil {
		return err
	}
	if same, err := m.Equal(base, ours); err != nil {
		return err
	} else if same {
		return m.take(at, ours, theirs)
	}
	m.mayHaveMoved = m.mayHaveMoved || base != nil && (ours == nil || theirs == nil)
	if same, err := m.Equal(ours, theirs); same || err != nil {
		return err
	}
	switch {
	case base.IsDir() && ours == nil && theirs.IsDir(): // what they added in it stays
		m.draft.At(at).MakeLike(theirs)
		return m.mergeChildren(at, base, nil, theirs)
	case base.IsDir() && ours.IsDir() && theirs == nil: // and what we did
		m.draft.At(at).Prune()
		return m.mergeChildren(at, base, ours, nil)
	case isFile(ours) && isFile(theirs):
		return m.mergeFiles(at, base, ours, theirs)
	}
	return m.clash(at, m.reason(base, ours, theirs), ours, theirs)
}

func isFile(e *tree.Entry) bool { return e != nil && e.Mode.IsRegular() }

func (m *merger) mergeChildren(at string, base, ours, theirs *tree.Entry) error {
	return m.Children(base, theirs, func(name string, b, t *tree.Entry) error {
		o, err := tree.Child(m.Store, ours, name)
		if err != nil {
			return err
		}
		return m.merge(m.Join(at, name), b, o, t)
	})
}

// mergeModes goes bit by bit, so it cannot clash. Without a base of that kind, ours stands.
func mergeModes(base, ours, theirs *tree.Entry) fs.FileMode {
	if base == nil || base.Mode.Type() != ours.Mode.Type() {
		return ours.Mode
	}
	changed := base.Mode ^ theirs.Mode
	return ours.Mode&^changed | theirs.Mode&changed
}

// take puts e, which may be nil, in place of ours.
func (m *merger) take(at string, ours, e *tree.Entry) error {
	m.relink = m.relink || ours != nil && ours.Sum().Linked > 0 || e != nil && e.Sum().Linked > 0
	if e == nil {
		m.draft.At(at).Set(nil)
		return nil
	}
	taken, err := tree.MapLinks(m.Store, *e, m.links)
	// Its own salt may give the number of a file that we have moved.
	if taken.Salt = tree.NewInode(); isFile(ours) && isFile(e) && ours.Link == 0 {
		taken.Salt = ours.Salt
	}
	if isFile(e) && e.Link == 0 { // so that a build sees it as changed
		taken.Mtime = time.Now().Round(0)
		taken.Atime = taken.Mtime
	}
	m.draft.At(at).Set(&taken)
	return err
}

func (m *merger) mergeFiles(at string, base, ours, theirs *tree.Entry) error {
	reason := m.reason(base, ours, theirs)
	if !isFile(base) {
		base = &tree.Entry{Mode: ours.Mode}
		if ours.Mode != theirs.Mode {
			m.note(at, reason+", with different modes")
			if m.Settle != lines.Theirs {
				base.Mode = theirs.Mode
			}
		}
	}
	merged := tree.Entry{Mode: mergeModes(base, ours, theirs)}
	for _, c := range [][3]*tree.Entry{{base, ours, theirs}, {base, theirs, ours}, {ours, theirs, ours}} {
		if same, err := tree.SameBytes(m.Store, c[0].Content, c[1].Content); err != nil {
			return err
		} else if same {
			merged.Content = c[2].Content
			return m.take(at, ours, &merged)
		}
	}
	var texts [3]string
	for i, e := range []*tree.Entry{base, ours, theirs} {
		text, ok, err := Text(m.Store, e)
		if !ok {
			return cmp.Or(err, m.clash(at, reason+", and is too large to merge", ours, theirs))
		}
		texts[i] = text
	}
	text, clashes, ok := lines.Merge(texts[0], texts[1], texts[2], m.Settle)
	switch {
	case !ok:
		return m.clash(at, reason+", and is binary", ours, theirs)
	case clashes > 0 && m.WholeFiles:
		return m.clash(at, reason+", in the same lines", ours, theirs)
	case clashes > 0:
		m.note(at, reason+", in the same lines")
	}
	var err error
	if merged.Content, err = tree.ReadContent(m.Store, strings.NewReader(text)); err != nil || merged.Content == ours.Content && merged.Mode == ours.Mode {
		return err
	}
	return m.take(at, ours, &merged)
}

func (m *merger) note(at, reason string) { m.conflicts = append(m.conflicts, Conflict{at, reason}) }

// clash settles a conflict of whole entries. Where markers are wanted, nothing is lost: a change outlives
// a removal, and theirs goes beside ours.
func (m *merger) clash(at, reason string, ours, theirs *tree.Entry) error {
	const suffix = "~theirs"
	switch {
	case m.Settle == lines.Theirs, m.Settle == lines.Markers && ours == nil:
		m.note(at, reason)
		return m.take(at, ours, theirs)
	case m.Settle == lines.Markers && theirs != nil:
		dir, name := path.Split(at)
		beside := dir + name[:min(len(name), tree.MaxName-len(suffix)-9)] + suffix + "-" + theirs.Version()[:8]
		m.note(at, reason+"; theirs is at "+beside)
		m.relink = true // in case one is there already
		return m.take(beside, nil, theirs)
	}
	m.note(at, reason)
	return nil
}

func (m *merger) reason(base, ours, theirs *tree.Entry) string {
	did := func(e *tree.Entry) string {
		switch {
		case e == nil:
			return "removed"
		case ours != nil && theirs != nil && ours.Mode.Type() != theirs.Mode.Type():
			return "made " + map[fs.FileMode]string{0: "a file", fs.ModeDir: "a directory", fs.ModeSymlink: "a symlink"}[e.Mode.Type()]
		case base == nil:
			return "added"
		}
		return "changed"
	}
	return m.both(did(ours), did(theirs))
}

func (m *merger) both(we, they string) string {
	if we == they {
		return we + " in both " + m.Names[0] + " and " + m.Names[1]
	}
	return we + " in " + m.Names[0] + " and " + they + " in " + m.Names[1]
}
