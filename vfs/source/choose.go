package source

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// An applier is one apply or revert. Its store is a hold on every tree that it meets.
type applier struct {
	*importer
	ApplyOptions
	w    *vfs.Workspace
	walk *delta.Walk
	done Applied
}

func newApplier(ctx context.Context, w *vfs.Workspace, opts *ApplyOptions) (*applier, error) {
	base, err := w.FindSnapshot("base")
	if err != nil {
		return nil, err
	}
	s, _ := tree.Tree(base.Tree).Parts()
	t, err := newTransfer(ctx, s, withRules(nil, w))
	return &applier{importer: &importer{transfer: t}, ApplyOptions: *cmp.Or(opts, &ApplyOptions{}), w: w, walk: delta.NewWalk(ctx, t.store)}, err
}

func (a *applier) entry(t vfs.Tree) tree.Entry {
	s, e := tree.Tree(t).Parts()
	a.store.Keep(e.Ref)
	runtime.KeepAlive(s)
	return e
}

func (a *applier) tree(e tree.Entry) vfs.Tree { return vfs.Tree(tree.New(a.store.Hold(e.Ref), e)) }

// choose returns a snapshot's base, and that with the changes that are wanted.
func (a *applier) choose(snapshot string) (base, chosen tree.Entry, err error) {
	baseTree, files, err := a.w.SinceBase(snapshot)
	if err != nil {
		return base, chosen, err
	}
	base, chosen = a.entry(baseTree), a.entry(files)
	if len(a.Paths) > 0 {
		if chosen, err = a.choosePaths(base, chosen); err != nil {
			return base, chosen, err
		}
	}
	if a.IncludeGit {
		return base, chosen, nil
	}
	changes, err := a.walk.Diff(&base, &chosen)
	if err != nil {
		return base, chosen, err
	}
	var held []string
	for _, c := range changes {
		if dir := gitPart(c.Path); dir != "" && (len(held) == 0 || held[len(held)-1] != dir) {
			held, a.done.HeldBack = append(held, dir), append(a.done.HeldBack, HeldBack{dir, true})
		}
	}
	chosen, err = a.copyPaths(chosen, base, held)
	return base, chosen, err
}

func (a *applier) choosePaths(base, files tree.Entry) (tree.Entry, error) {
	var paths []string
	for _, name := range a.Paths {
		at := path.Clean("/" + name)
		old, errOld := tree.Find(a.store, &base, at)
		now, errNow := tree.Find(a.store, &files, at)
		if err := cmp.Or(errOld, errNow); err != nil {
			return base, err
		} else if name == "" || old == nil && now == nil {
			return base, fmt.Errorf("%q is in neither the workspace nor its base: %w", name, fs.ErrNotExist)
		}
		paths = append(paths, at)
	}
	changes, err := a.walk.Diff(&base, &files)
	if err == nil {
		changes, err = a.walk.FindMoves(changes)
	}
	if err != nil {
		return base, err
	}
	named := func(at string) bool {
		return slices.ContainsFunc(paths[:len(a.Paths)], func(p string) bool { return strings.HasPrefix(at+"/", strings.TrimSuffix(p, "/")+"/") })
	}
	for _, c := range changes {
		if c.From != "" && named(c.From) != named(c.Path) {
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
	return *top, nil
}

// gitPart returns a path up to its first name that some filesystem would take for ".git", or "".
func gitPart(at string) string {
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
		if plain = strings.TrimRight(plain, ". "); strings.EqualFold(plain, ".git") || strings.EqualFold(plain, "git~1") {
			return at[:end-1]
		}
	}
	return ""
}
