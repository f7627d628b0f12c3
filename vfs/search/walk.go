package search

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// errStop ends a walk that its reader has left.
var errStop = errors.New("stopped")

// A walker goes through a tree in path order, carrying a state of type S down each branch.
type walker[S any] struct {
	ctx context.Context
	fs  vfs.FS
	// unavailable may be nil: see GrepQuery.
	unavailable func(path string, err error)
	// list returns a directory's entries in order. It may change the state that they get.
	list func(dir vfs.Handle, path string, state *S) iter.Seq2[entry, error]
	// visit sees an entry, and says whether to enter it.
	visit func(dir vfs.Handle, path string, e entry, state S) (below S, enter bool, err error)
}

// walk visits what is below dir, whose path ends in a slash.
func (w *walker[S]) walk(dir vfs.Handle, path string, state S) error {
	// "a/b" sorts after "a.go", so a directory waits until the listing has passed its name and a slash.
	type waiting struct {
		key   string
		state S
	}
	var stack []waiting
	enterBefore := func(name string) error {
		for len(stack) > 0 && (name == "" || stack[len(stack)-1].key < name) {
			next := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if err := w.enter(dir, path, next.key, next.state); err != nil {
				return err
			}
		}
		return nil
	}
	for e, err := range w.list(dir, path, &state) {
		if w.isDown(path, err) {
			break
		} else if err != nil {
			return &fs.PathError{Op: "list", Path: path, Err: err}
		}
		if w.ctx.Err() != nil {
			return context.Cause(w.ctx)
		}
		if err := enterBefore(e.Name); err != nil {
			return err
		}
		below, enter, err := w.visit(dir, path+e.Name, e, state)
		if err != nil {
			return err
		}
		if enter && e.IsDir() {
			stack = append(stack, waiting{e.Name + "/", below})
		}
	}
	return enterBefore("")
}

func (w *walker[S]) enter(dir vfs.Handle, path, key string, state S) error {
	sub, err := w.fs.Open(dir, strings.TrimSuffix(key, "/"), vfs.OpenDirectory, 0)
	if vanished(err) || w.isDown(path+key, err) {
		return nil
	} else if err != nil {
		return &fs.PathError{Op: "open", Path: path + key, Err: err}
	}
	defer sub.Close()
	return w.walk(sub, path+key, state)
}

// isDown reports whether the walk goes on without a path whose source is down, and if so tells of it.
func (w *walker[S]) isDown(path string, err error) bool {
	if err == nil || w.unavailable == nil || !errors.Is(err, syscall.EHOSTUNREACH) && !errors.Is(err, syscall.ETIMEDOUT) {
		return false
	}
	w.unavailable(path, err)
	return true
}

// dirPath returns a directory's path, ending in a slash.
func dirPath(dir vfs.Handle) string { return strings.TrimSuffix(dir.Path(), "/") + "/" }

// vanished reports whether a name was removed or replaced after it was listed, or may not be read.
func vanished(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.EACCES)
}

// An entry is one of a directory, and what is known of its bytes.
type entry struct {
	vfs.Info
	content tree.Stored
}

// entriesOf is [vfs.Entries] with their contents, if those are wanted.
func entriesOf(dir vfs.Handle, withContents bool) iter.Seq2[entry, error] {
	const page = 256
	return func(yield func(entry, error) bool) {
		for after := ""; ; {
			infos, err := dir.ReadDir(after, page)
			if err != nil {
				yield(entry{}, err)
				return
			}
			var contents []vfs.Content
			if withContents {
				contents = vfs.Contents(dir, infos)
			}
			for i := range infos {
				e := entry{Info: infos[i]}
				if i < len(contents) {
					e.content = tree.Stored(contents[i])
				}
				if !yield(e, nil) {
					return
				}
			}
			if len(infos) < page {
				return
			}
			after = infos[page-1].Name
		}
	}
}

// contentOf returns an open file's, which stays readable for as long as it is kept.
func contentOf(file vfs.Handle) tree.Stored {
	return tree.Stored(vfs.Contents(file, []vfs.Info{{Name: "."}})[0])
}
