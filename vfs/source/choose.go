package source

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// choose returns a snapshot's base, and that with the changes that are wanted.
func (a *applier) choose(snapshot string) (base, chosen tree.Entry, err error) {
	baseTree, files, err := a.w.SinceBase(snapshot)
	if err != nil {
		return base, chosen, err
	}
	base, chosen = a.entry(baseTree), a.entry(files)
	if snapshot != "" {
		if base, err = a.catchUp(base); err != nil {
			return base, chosen, err
		}
	}
	if len(a.Paths) > 0 {
		if chosen, err = a.choosePaths(base, chosen); err != nil {
			return base, chosen, err
		}
	}
	changes, err := a.walk.Diff(&base, &chosen)
	if err != nil {
		return base, chosen, err
	}
	var held []HeldBack
	for _, c := range changes {
		if h := forbidden(c.Path, a.IncludeGit); h.Path != "" && (len(held) == 0 || held[len(held)-1] != h) {
			held = append(held, h)
		}
	}
	chosen, err = a.holdBack(base, chosen, held)
	return base, chosen, err
}

// catchUp moves a snapshot's base for what the workspace has applied since, and not for what it has refreshed,
// which the snapshot knows nothing of.
func (a *applier) catchUp(base tree.Entry) (tree.Entry, error) {
	j, err := readJournal(a.w)
	applied := base
	for i := 0; i < len(j) && err == nil; i++ {
		applied, err = a.walk.Advance(applied, a.entry(j[i].base), a.entry(j[i].target), func(delta.Change) bool { return true })
	}
	now, findErr := a.w.FindSnapshot("base")
	if err = cmp.Or(err, findErr); err != nil {
		return base, err
	}
	return a.walk.Advance(base, base, a.entry(now.Tree), func(c delta.Change) bool { return a.walk.Has(&applied, c.Path, c.New) })
}

// forbidden returns the part of a path that is never written, if it has one.
func forbidden(at string, includeGit bool) HeldBack {
	if top := upTo(at, ".git", "git~1"); top != "" && !includeGit {
		return HeldBack{top, "hooks there would run on the host", true}
	}
	return HeldBack{Path: upTo(at, tempName), Reason: "apply keeps that name for itself"}
}

// holdBack returns target without some changes, and without those that would be wrong alone: the other end
// of a move, and the rest of a directory that a file is to replace.
func (a *applier) holdBack(base, target tree.Entry, held []HeldBack) (tree.Entry, error) {
	if len(held) == 0 {
		return target, nil
	}
	changes, err := a.walk.Diff(&base, &target)
	if err != nil {
		return target, err
	}
	paths := map[string]bool{}
	for _, h := range held {
		paths[h.Path] = true
		for dir := path.Dir(h.Path); dir != "/"; dir = path.Dir(dir) {
			if e, _ := tree.Find(a.store, &target, dir); e != nil && !e.IsDir() && !paths[dir] { // the diff has read it
				paths[dir], held = true, append(held, HeldBack{dir, "it would replace " + h.Path, h.Git})
			}
		}
	}
	if changes, err = a.walk.FindMoves(changes); err != nil {
		return target, err
	}
	for _, c := range changes {
		if c.From != "" && covers(paths, c.Path) && !covers(paths, c.From) {
			paths[c.From], held = true, append(held, HeldBack{Path: c.From, Reason: "it moved to " + c.Path})
		}
	}
	a.done.HeldBack = append(a.done.HeldBack, held...)
	return a.copyPaths(target, base, slices.Sorted(maps.Keys(paths)))
}

// covers reports whether a path is at or below any of some.
func covers(paths map[string]bool, at string) bool {
	for ; !paths[at] && at != "/"; at = path.Dir(at) {
		continue
	}
	return paths[at]
}

func (a *applier) choosePaths(base, files tree.Entry) (tree.Entry, error) {
	named := map[string]bool{}
	for _, name := range a.Paths {
		at := path.Clean("/" + name)
		old, errOld := tree.Find(a.store, &base, at)
		now, errNow := tree.Find(a.store, &files, at)
		if err := cmp.Or(errOld, errNow); err != nil {
			return base, err
		} else if name == "" || old == nil && now == nil {
			return base, fmt.Errorf("%q is in neither the workspace nor its base: %w", name, fs.ErrNotExist)
		}
		named[at] = true
	}
	changes, err := a.walk.Diff(&base, &files)
	if err == nil {
		changes, err = a.walk.FindMoves(changes)
	}
	if err != nil {
		return base, err
	}
	paths := slices.Sorted(maps.Keys(named))
	for _, c := range changes {
		if c.From != "" && covers(named, c.From) != covers(named, c.Path) {
			paths = append(paths, c.From, c.Path)
		}
	}
	return a.copyPaths(base, files, paths)
}

// copyPaths returns into with some paths as they are in from.
func (a *applier) copyPaths(into, from tree.Entry, paths []string) (tree.Entry, error) {
	var draft tree.Draft
	for _, at := range paths {
		e, err := tree.Find(a.store, &from, at)
		if err = cmp.Or(err, draft.MakeParents(a.store, &from, at)); err != nil {
			return into, err
		}
		draft.At(at).Set(e)
	}
	top, err := draft.Apply(a.store, &into)
	if err != nil {
		return into, err
	}
	return tree.Recount(a.store, *top, nil)
}

// upTo returns a path up to its first name that some filesystem would take for one of those given, or "".
func upTo(at string, names ...string) string {
	end := 0
	for name := range strings.SplitSeq(at, "/") {
		end += len(name) + 1
		plain, _, _ := strings.Cut(name, ":") // NTFS has streams and short names, and HFS+ ignores some characters
		plain = strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Cf, r) {
				return -1
			}
			return r
		}, plain)
		if plain = strings.TrimRight(plain, ". "); slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(plain, n) }) {
			return at[:end-1]
		}
	}
	return ""
}
