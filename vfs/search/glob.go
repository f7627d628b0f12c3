package search

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/pattern"
)

// Glob yields the paths that match a doublestar pattern, taken from the root: "*", "?", "[a-z]" and
// "{a,b}" within a name, and "**" for any number of directories. A final slash matches only directories.
// It enters only directories that can match, and lists only those where the pattern has a wildcard.
// An error is the last thing yielded.
func Glob(ctx context.Context, files *vfs.Files, glob string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for found, err := range Find(ctx, files, FindQuery{Glob: glob}) {
			if !yield(found.Path, err) {
				return
			}
		}
	}
}

// FindQuery says what Find looks for, and where.
type FindQuery struct {
	Glob string // as for [Glob]
	Path string // the directory that Glob is taken from; the default is "/"
	// These are as in a GrepQuery.
	GitIgnore   bool
	Unavailable func(path string, err error)
}

// Found is a path that [Find] matched, and what is there. A symlink is not followed.
type Found struct {
	Path string
	vfs.Info
}

// Find is [Glob] from any directory, with git's ignore rules if they are wanted, and with the [vfs.Info] of each match.
func Find(ctx context.Context, files *vfs.Files, q FindQuery) iter.Seq2[Found, error] {
	return func(yield func(Found, error) bool) {
		if err := find(ctx, files, q, yield); err != nil && !errors.Is(err, errStop) {
			yield(Found{}, err)
		}
	}
}

func find(ctx context.Context, files *vfs.Files, q FindQuery, yield func(Found, error) bool) error {
	type level struct {
		at     states
		ignore *pattern.Ignore
	}
	g, start, err := compileGlob(q.Glob)
	if err != nil {
		return err
	}
	fsys := files.Unwrap()
	top := fsys.Root()
	if q.Path != "" {
		dir, err := files.OpenFile(q.Path, vfs.OpenDirectory, 0)
		if err != nil {
			return err
		}
		defer dir.Close()
		top = dir.Handle()
	}
	topPath, first := dirPath(top), level{at: start}
	if q.GitIgnore {
		first.ignore, _ = ignoresAbove(files, topPath)
	}
	w := walker[level]{
		ctx: ctx, fs: fsys, unavailable: q.Unavailable,
		list: func(dir vfs.Handle, path string, in *level) iter.Seq2[entry, error] {
			if q.GitIgnore {
				in.ignore = addIgnoresAt(files, in.ignore, dir, path)
			}
			return g.list(fsys, dir, in.at)
		},
		visit: func(_ vfs.Handle, path string, e entry, in level) (level, bool, error) {
			info := e.Info
			if q.GitIgnore && passesOver(in.ignore, path[1:], info) {
				return in, false, nil
			}
			below, matched := g.step(in.at, info.Name, info.IsDir())
			if matched && !yield(Found{path, info}, nil) {
				return in, false, errStop
			}
			return level{below, in.ignore}, len(below) > 0, nil
		},
	}
	return w.walk(top, topPath, first)
}

// A globber matches one name at a time. It holds the segments of every alternative, end to end.
type globber []segment

type segment struct {
	glob    string
	literal bool
	last    bool
	dirOnly bool
}

// states are the segments that the next name may match, in order.
type states []int

func compileGlob(glob string) (g globber, start states, err error) {
	alternatives, err := pattern.Expand(glob)
	for _, alternative := range alternatives {
		first := len(g)
		for part := range strings.SplitSeq(alternative, "/") {
			if part != "" && part != "." && (part != "**" || len(g) == first || g[len(g)-1].glob != "**") {
				g = append(g, segment{glob: part, literal: !strings.ContainsAny(part, `*?[\`)})
			}
		}
		if len(g) > first {
			g[len(g)-1].last, g[len(g)-1].dirOnly = true, strings.HasSuffix(alternative, "/")
			start = g.add(start, first)
		}
	}
	return g, start, err
}

// add includes segment i and, since "**" may match nothing, the one after that. States are reached in
// order, so one that is not past the last is there already.
func (g globber) add(s states, i int) states {
	if len(s) == 0 || s[len(s)-1] < i {
		s = append(s, i)
	}
	if g[i].glob == "**" && !g[i].last {
		return g.add(s, i+1)
	}
	return s
}

// step returns whether a name completes a match, and for a directory, the states inside it.
func (g globber) step(at states, name string, isDir bool) (below states, matched bool) {
	for _, i := range at {
		seg, next := g[i], i+1
		if seg.glob == "**" {
			next = i
		} else if seg.literal && seg.glob != name || !seg.literal && !doublestar.MatchUnvalidated(seg.glob, name) {
			continue
		}
		matched = matched || seg.last && (isDir || !seg.dirOnly)
		if isDir && (!seg.last || next == i) {
			below = g.add(below, next)
			matched = matched || g[next].glob == "**" && g[next].last // "a/**" matches a too
		}
	}
	return below, matched
}

// list looks names up, if the pattern spells them all out.
func (g globber) list(fsys vfs.FS, dir vfs.Handle, at states) iter.Seq2[entry, error] {
	var names []string
	for _, i := range at {
		if !g[i].literal {
			return entriesOf(dir, false)
		}
		names = append(names, g[i].glob)
	}
	slices.Sort(names)
	return func(yield func(entry, error) bool) {
		for _, name := range slices.Compact(names) {
			info, err := fsys.Lookup(dir, name)
			if vanished(err) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENAMETOOLONG) {
				continue
			}
			if info.Name = name; !yield(entry{Info: info}, err) {
				return
			}
		}
	}
}
