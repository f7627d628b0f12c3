package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/vfs/internal/tree"
)

var errSetuid = errors.New("written without its setuid and setgid bits, since it has a new owner")

// dirWriter writes a tree under a host directory. It creates every name exclusively, so it never writes
// through a symlink, and a collision is an error whatever the filesystem counts as one name.
type dirWriter struct {
	*exporter
	root    *os.Root
	workers errgroup.Group
	linked  map[uint64]string // where each hard-linked file was written

	mu   sync.Mutex
	made []string // names at the top, to remove on failure
}

func (ex *exporter) toDir(dest string) (err error) {
	created, err := ex.makeDirs(dest)
	defer func() {
		for i := len(created) - 1; i >= 0 && err != nil; i-- {
			_ = os.Remove(created[i]) // one that has come into use stays
		}
	}()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dest)
	if err != nil {
		return err
	}
	defer root.Close()
	// Most collisions can be seen before anything is written.
	for e, err := range ex.children(ex.top) {
		if err != nil {
			return err
		}
		if _, err := root.Lstat(e.Name); err == nil {
			return fmt.Errorf("%s: %w; name a new or empty directory", e.Name, fs.ErrExist)
		}
	}

	ctx, cancel := context.WithCancelCause(ex.ctx)
	defer cancel(nil)
	ex.ctx = ctx
	w := &dirWriter{exporter: ex, root: root, linked: map[uint64]string{}}
	w.workers.SetLimit(runtime.GOMAXPROCS(0) + 2)
	cancelOn := func(err error) error {
		if err != nil {
			cancel(err)
		}
		return err
	}
	_ = cancelOn(ex.walk("", ex.top, func(name string, e *tree.Entry) error { return w.write(name, e, cancelOn) }, nil))
	_ = w.workers.Wait() // the context has the first error
	// Directories get their modes and times last: writing in them needs the one and moves the other.
	err = cmp.Or(context.Cause(ctx), ex.walk("", ex.top, nil, w.finishDir))
	if err == nil && len(created) > 0 {
		err = w.finishDir(".", ex.top)
	}
	if err != nil {
		for _, name := range w.made {
			err = errors.Join(err, root.RemoveAll(name))
		}
	}
	return err
}

// makeDirs is os.MkdirAll, and returns the directories that it made, outermost first.
func (ex *exporter) makeDirs(dir string) (made []string, err error) {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == hostParent(dir) {
		return nil, err
	}
	if made, err = ex.makeDirs(hostParent(dir)); err != nil {
		return made, err
	}
	if err := os.Mkdir(dir, ex.masked(0o777)); err != nil {
		return made, err
	}
	ex.unmask(dir, 0o777)
	return append(made, dir), nil
}

// created notes the outcome of making a name.
func (w *dirWriter) created(name string, err error) error {
	if err == nil && !strings.Contains(name, "/") {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.made = append(w.made, name)
	}
	return err
}

func checkHostName(name string) error {
	if _, err := filepath.Localize(name); runtime.GOOS == "windows" && (err != nil || strings.TrimRight(name, ". ") != name) {
		return errors.New("this name cannot be used on Windows")
	}
	return nil
}

func (w *dirWriter) write(name string, e *tree.Entry, onError func(error) error) error {
	if err := checkHostName(e.Name); err != nil {
		return err
	}
	if first, ok := w.linked[e.Link]; ok {
		w.advance(1, e.Size)
		return w.created(name, w.root.Link(first, name))
	}
	if e.Link != 0 {
		w.linked[e.Link] = name
	}
	switch {
	case e.Mode.IsDir():
		return w.created(name, w.root.Mkdir(name, 0o700))
	case !e.Mode.IsRegular():
		if err := w.created(name, w.root.Symlink(filepath.FromSlash(e.Inline), name)); err != nil {
			return err
		}
		w.advance(1, e.Size)
		return setTimes(w.root, name, e.Atime, e.Mtime, true)
	case e.Link != 0:
		return w.writeFile(name, e) // it must be there before its next name
	}
	w.workers.Go(func() error { return onError(entryError(name, w.writeFile(name, e))) })
	return nil
}

func (w *dirWriter) writeFile(name string, e *tree.Entry) error {
	f, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if w.created(name, err) != nil {
		return err
	}
	mode := e.Mode &^ setIDs
	if mode != e.Mode {
		w.warn(name, errSetuid)
	}
	if err := cmp.Or(w.writeContent(f, e.Content), f.Chmod(mode), f.Close()); err != nil {
		return err
	}
	w.advance(1, 0)
	return setTimes(w.root, name, e.Atime, e.Mtime, false)
}

// writeContent leaves holes as holes.
func (ex *exporter) writeContent(f *os.File, c tree.Content) error {
	r := tree.NewReader(ex.store, c)
	defer r.Release()
	for off := int64(0); off < c.Size; {
		start, end, err := c.NextData(ex.store, off)
		if err != nil {
			return err
		}
		if ex.advance(0, start-off); start == end {
			return f.Truncate(c.Size)
		}
		if err := ex.copyRange(io.NewOffsetWriter(f, start), r, start, end); err != nil {
			return err
		}
		off = end
	}
	return nil
}

func (w *dirWriter) finishDir(name string, e *tree.Entry) error {
	if !e.Mode.IsDir() {
		return nil
	}
	if err := setTimes(w.root, name, e.Atime, e.Mtime, false); err != nil {
		return err
	}
	return w.root.Chmod(name, e.Mode)
}
