package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A plan is a merge into the host. Only the paths that the changes touch are read from there.
type plan struct {
	target tree.Entry // the changes, less those that are held back
	host   tree.Entry // their base, with those paths as the host has them
	merged tree.Entry
	writes []delta.Change

	seen    map[string]fs.FileInfo // what the host said of each before it was read
	blocked []vfs.Conflict         // these no force settles
}

func (a *applier) plan(base, target tree.Entry, replaying, force bool) (*plan, error) {
	p, err := a.probe(base, target, &prober{replaying: replaying})
	if err != nil {
		return nil, err
	}
	rules := delta.Rules{Settle: lines.Theirs, WholeFiles: true, NoMoves: replaying, Names: [2]string{"the source", a.w.Name()}}
	if replaying {
		rules.Names[1] = "the apply"
	}
	var found []delta.Conflict
	if p.merged, found, err = a.walk.Merge(base, p.host, p.target, rules); err != nil {
		return nil, err
	}
	var conflicts []vfs.Conflict
	for _, c := range found {
		if !replaying || !a.halfReplaced(c.Path, &base, &p.host, &p.target) {
			conflicts = append(conflicts, vfs.Conflict(c))
		}
	}
	if force && len(p.blocked) == 0 {
		a.done.Forced, conflicts = append(a.done.Forced, conflicts...), nil
	}
	if conflicts = slices.Concat(p.blocked, conflicts); len(conflicts) > 0 {
		return nil, conflictError(conflicts)
	}
	if p.writes, err = a.walk.Diff(&p.host, &p.merged); err != nil {
		return nil, err
	}
	return p, a.vet(p, replaying)
}

// conflictError keeps the first conflict of each path, in path order.
func conflictError(conflicts []vfs.Conflict) error {
	slices.SortStableFunc(conflicts, func(a, b vfs.Conflict) int { return strings.Compare(a.Path, b.Path) })
	return &vfs.ConflictError{Conflicts: slices.CompactFunc(conflicts, func(a, b vfs.Conflict) bool { return a.Path == b.Path })}
}

// vet refuses, before anything is written, what could not be or must not be.
func (a *applier) vet(p *plan, replaying bool) error {
	passed := map[string]bool{}
	for _, c := range p.writes {
		if h := forbidden(c.Path, a.IncludeGit); h.Path != "" && !replaying {
			return fmt.Errorf("%s: %w: %s", c.Path, fs.ErrPermission, h.Reason)
		}
		if dir := path.Dir(c.Path); c.New.IsDir() && c.Old != nil {
			passed[c.Path] = true // its new mode lets its owner write
		} else if !passed[dir] {
			if err := checkWritable(filepath.Join(a.w.Source().Dir, dir)); errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
				return entryError(dir, err)
			}
			passed[dir] = true
		}
	}
	return nil
}

// halfReplaced reports whether a path is on its way between a file and a directory, which takes several
// steps, and has no file that is not from one end or the other.
func (a *applier) halfReplaced(at string, tops ...*tree.Entry) bool {
	var found [3]*tree.Entry
	for i, top := range tops {
		found[i], _ = tree.Find(a.store, top, at) // the merge has read these
	}
	from, host, dir := found[0], found[1], found[2]
	if from == nil || dir == nil || from.IsDir() == dir.IsDir() || host != nil && !host.IsDir() {
		return false
	}
	if from.IsDir() {
		dir = from
	}
	changes, err := a.walk.Diff(dir, host)
	return err == nil && !slices.ContainsFunc(changes, func(c delta.Change) bool { return c.New != nil && !c.New.IsDir() })
}
