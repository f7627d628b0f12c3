package source

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cairn/cairn/vfs"
)

// maxApplies is how many can be reverted.
const maxApplies = 16

// A journal is a workspace's latest applies, oldest first. It is kept in notes named "apply NUMBER PART".
type journal []*application

// An application is one apply. Its host trees are true only at the paths that it looked at.
type application struct {
	number        int
	before, after vfs.Tree // the host
	base, target  vfs.Tree // the changes that it was for
	stamp         vfs.Tree // an empty directory, made when it began
	pending       bool     // it has begun to write, and not moved the base
}

func (a *application) parts() map[string]*vfs.Tree {
	return map[string]*vfs.Tree{"before": &a.before, "after": &a.after, "base": &a.base, "target": &a.target, "stamp": &a.stamp}
}

const pendingPart = "pending"

func readJournal(w *vfs.Workspace) (j journal, err error) {
	notes, err := keeperOf(w).Notes()
	byNumber := map[int]*application{}
	for name, t := range notes {
		var number int
		var part string
		if _, err := fmt.Sscanf(name, "apply %d %s", &number, &part); err != nil {
			continue
		}
		if byNumber[number] == nil {
			byNumber[number] = &application{number: number}
		}
		if a := byNumber[number]; part == pendingPart {
			a.pending = true
		} else if into := a.parts()[part]; into != nil {
			*into = t
		}
	}
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		j = append(j, byNumber[number])
	}
	return j, err
}

func (j journal) last() *application {
	if len(j) == 0 {
		return nil
	}
	return j[len(j)-1]
}

func (j journal) unfinished() *application {
	if a := j.last(); a != nil && a.pending {
		return a
	}
	return nil
}

func (a *application) note(part string) string { return fmt.Sprintf("apply %d %s", a.number, part) }

// begin returns the notes that add a to the journal, as pending.
func (j journal) begin(a *application) map[string]*vfs.Tree {
	if last := j.last(); last != nil {
		a.number = last.number + 1
	}
	notes := a.finish()
	if notes[a.note(pendingPart)] = new(vfs.Tree); len(j) >= maxApplies {
		maps.Copy(notes, j[0].forget())
	}
	return notes
}

func (a *application) finish() map[string]*vfs.Tree {
	notes := map[string]*vfs.Tree{a.note(pendingPart): nil}
	for part, t := range a.parts() {
		notes[a.note(part)] = t
	}
	return notes
}

func (a *application) forget() map[string]*vfs.Tree {
	notes := a.finish()
	for part := range a.parts() {
		notes[a.note(part)] = nil
	}
	return notes
}
