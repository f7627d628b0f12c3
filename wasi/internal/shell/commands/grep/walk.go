package grep

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
)

// A walker finds the regular files below a directory, in the order of their names, and carries a state of type S down
// each branch. Directories are named by what goes before their entries: "", or a path and a slash.
type walker[S any] struct {
	*batch
	follow bool
	enter  func(outer S, dir string, entries []vfs.Info) S // may be nil
	wanted func(in S, name string, info vfs.Info) bool
	found  func(target)
	loop   func(name, ancestor string)

	above []ancestor // kept only when following symlinks
}

type ancestor struct {
	name  string
	inode uint64
}

func (w *walker[S]) walk(dir string, state S) {
	name := cmp.Or(strings.TrimSuffix(dir, "/"), dir, ".")
	if w.follow {
		info, ok := w.stat(cmp.Or(dir, "."))
		if !ok {
			return
		}
		if i := slices.IndexFunc(w.above, func(a ancestor) bool { return a.inode == info.Inode }); i >= 0 {
			w.flush()
			w.loop(name, w.above[i].name)
			return
		}
		w.above = append(w.above, ancestor{name, info.Inode})
		defer func() { w.above = w.above[:len(w.above)-1] }()
	}
	entries, err := w.p.WalkDir(cmp.Or(strings.TrimSuffix(dir, "/"), dir, w.p.Dir))
	if err != nil {
		w.fail(name, err)
		return
	}
	if w.enter != nil {
		state = w.enter(state, dir, entries)
	}
	for _, info := range entries {
		path := dir + info.Name
		if w.follow && meta.IsLink(info) {
			target, err := w.p.Stat(path)
			if err == nil {
				info = target
			} else if w.wanted(state, path, info) {
				w.fail(path, err)
			}
		}
		switch {
		case !info.IsDir() && !info.Mode.IsRegular(), !w.wanted(state, path, info):
		case info.IsDir():
			w.walk(path+"/", state)
		default:
			w.found(target{name: path, info: info})
		}
	}
}
