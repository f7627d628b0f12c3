package search

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/pattern"
)

// scope is what a directory passes down to its entries.
type scope struct {
	ignore *pattern.Ignore
	chosen bool // a glob matched a directory above
}

// plan opens the files to search and passes them to start, in order. Start takes over their handles.
func (g *grep) plan(ctx context.Context, start func(*task) bool) error {
	top, err := g.files.Open(cmp.Or(g.Path, "/"))
	if err != nil {
		return err
	}
	info, err := top.Stat()
	if err != nil {
		return errors.Join(err, top.Close())
	}
	t := &task{}
	submit := func() bool {
		full := t
		t, full.results = &task{}, make(chan []Line, 4)
		return len(full.files) == 0 || start(full)
	}
	defer submit()
	if !info.IsDir() {
		t.files = []target{{top.Handle(), top.Handle().Path(), info.Size, true}}
		return nil
	}
	defer top.Close()
	topPath := dirPath(top.Handle())

	fsys, scratch := g.files.Unwrap(), &block{}
	var w walker[scope]
	w = walker[scope]{
		ctx: ctx, fs: fsys, unavailable: g.Unavailable,
		list: func(dir vfs.Handle, path string, in *scope) iter.Seq2[entry, error] {
			if g.GitIgnore {
				in.ignore = addIgnoresAt(g.files, in.ignore, dir, path)
			}
			return entriesOf(dir, !g.Invert)
		},
		visit: func(dir vfs.Handle, path string, e entry, in scope) (scope, bool, error) {
			info := e.Info
			if !g.wanted(&in, path[1:], info) {
				return in, false, nil
			}
			if !info.Mode.IsRegular() || info.Size == 0 && !unread(info) || g.rulesOut(ctx, e, scratch) {
				return in, true, nil
			}
			file, err := fsys.Open(dir, info.Name, os.O_RDONLY, 0)
			if vanished(err) || w.isDown(path, err) {
				return in, false, nil
			} else if err != nil {
				return in, false, &fs.PathError{Op: "open", Path: path, Err: err}
			}
			t.files, t.size = append(t.files, target{file, path, info.Size, false}), t.size+info.Size
			if (len(t.files) == taskFiles || t.size >= taskBytes) && !submit() {
				return in, false, errStop
			}
			return in, false, nil
		},
	}
	var in scope
	if g.GitIgnore {
		in.ignore, _ = ignoresAbove(g.files, topPath)
	}
	return w.walk(top.Handle(), topPath, in)
}

func (g *grep) wanted(in *scope, path string, info vfs.Info) bool {
	matched, negated := g.globs.Match(path, info.IsDir())
	in.chosen = in.chosen || matched
	switch {
	case negated:
		return false
	case g.GitIgnore && passesOver(in.ignore, path, info):
		return false
	}
	return in.chosen || info.IsDir() || !g.globs.Selects()
}

// unread reports whether a file may be a route's that has not been opened yet, and so has neither size nor time.
func unread(info vfs.Info) bool { return info.ModTime.Unix() == 0 }
