// Package search finds files by name and lines by content, in any [vfs.Files].
//
// Results come as they are found, in the byte order of their paths, which start with "/". Stopping the
// loop stops the work. Symlinks are not followed below the starting point, and names that start with a
// dot are like any other.
package search

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs"
)

// errStop ends a walk that its reader has left.
var errStop = errors.New("stopped")

// A walker goes through a tree in path order, carrying a state of type S down each branch.
type walker[S any] struct {
	ctx context.Context
	fs  vfs.FS
	// list returns a directory's entries in order. It may change the state that they get.
	list func(dir vfs.Handle, path string, state *S) iter.Seq2[vfs.Info, error]
	// visit sees an entry, and says whether to enter it.
	visit func(dir vfs.Handle, path string, info vfs.Info, state S) (below S, enter bool, err error)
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
	for info, err := range w.list(dir, path, &state) {
		if err != nil {
			return &fs.PathError{Op: "list", Path: path, Err: err}
		}
		if w.ctx.Err() != nil {
			return context.Cause(w.ctx)
		}
		if err := enterBefore(info.Name); err != nil {
			return err
		}
		below, enter, err := w.visit(dir, path+info.Name, info, state)
		if err != nil {
			return err
		}
		if enter && info.IsDir() {
			stack = append(stack, waiting{info.Name + "/", below})
		}
	}
	return enterBefore("")
}

func (w *walker[S]) enter(dir vfs.Handle, path, key string, state S) error {
	sub, err := w.fs.Open(dir, strings.TrimSuffix(key, "/"), vfs.OpenDirectory, 0)
	if vanished(err) {
		return nil
	} else if err != nil {
		return &fs.PathError{Op: "open", Path: path + key, Err: err}
	}
	defer sub.Close()
	return w.walk(sub, path+key, state)
}

// vanished reports whether a name was removed or replaced after it was listed, or may not be read.
func vanished(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.EACCES)
}
