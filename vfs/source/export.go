package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/tree"
)

var errCollides = fmt.Errorf("%w, perhaps spelled in another case or form", fs.ErrExist)

// Export writes t to the host: as an archive if dest ends in .tar, .tar.gz, .tgz, .tar.zst or .zip, and
// otherwise into the directory dest, which it makes if need be. A file is written under its own name.
//
// It never writes outside dest and never replaces anything. If a name is taken there, or two names are
// one to the host's filesystem, or it fails in any other way, it removes all that it wrote.
func Export(ctx context.Context, t vfs.Tree, dest string, opts *Options) error {
	s, top := tree.Tree(t).Parts()
	if s == nil {
		top = newEntry("", t.Mode(), time.Now())
	}
	tr, err := newTransfer(ctx, s, opts)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(s)
	ex := &exporter{transfer: tr, top: &top}
	switch format := archiveFormat(dest); {
	case s != nil && isInside(dest, s.Dir()):
		err = errOwnStore
	case format != nil:
		err = ex.toArchive(dest, format)
	default:
		err = ex.toDir(dest)
	}
	if err != nil {
		return &fs.PathError{Op: "export to", Path: dest, Err: bare(err)}
	}
	return nil
}

// hostParent cuts the last name off a host path. It does not clean it: "link/.." is the system's to resolve.
func hostParent(name string) string {
	dir, _ := filepath.Split(strings.TrimRight(filepath.FromSlash(name), string(filepath.Separator)))
	return cmp.Or(dir, ".")
}

// isInside reports whether a host path, which need not exist, is at or below dir.
func isInside(name, dir string) bool {
	top, err := os.Stat(dir)
	if err != nil {
		return false
	}
	info, err := os.Stat(name)
	for ; (err != nil || !info.IsDir()) && name != hostParent(name); info, err = os.Stat(name) {
		name = hostParent(name)
	}
	for below := fs.FileInfo(nil); err == nil && !os.SameFile(info, below); info, err = os.Stat(name) {
		if os.SameFile(info, top) {
			return true
		}
		below, name = info, name+"/.."
	}
	return false
}

type exporter struct {
	*transfer
	top *tree.Entry
}

func (ex *exporter) masked(perm fs.FileMode) fs.FileMode {
	if ex.opts.Umask == nil {
		return perm
	}
	return perm &^ *ex.opts.Umask
}

// unmask gives back what the process's own umask took from a new file. Some filesystems have no modes to set.
func (ex *exporter) unmask(name string, perm fs.FileMode) {
	if info, err := os.Lstat(name); err == nil && ex.opts.Umask != nil && info.Mode().Perm() != ex.masked(perm) {
		_ = os.Chmod(name, info.Mode()&fs.ModeSetgid|ex.masked(perm))
	}
}

// children yields what is in a directory. A file at the top stands for a directory that holds only it.
func (ex *exporter) children(e *tree.Entry) iter.Seq2[*tree.Entry, error] {
	if e.Mode.IsDir() {
		return tree.List(ex.store, e.Ref, "")
	}
	return func(yield func(*tree.Entry, error) bool) {
		file := *e
		file.Name = cmp.Or(file.Name, "file")
		yield(&file, nil)
	}
}

type visitor func(name string, e *tree.Entry) error

// walk visits all that is below dir, calling before on the way down and after on the way up.
// Either may be nil.
func (ex *exporter) walk(dirName string, dir *tree.Entry, before, after visitor) error {
	for e, err := range ex.children(dir) {
		if err = cmp.Or(err, context.Cause(ex.ctx)); err != nil {
			return err
		}
		name := path.Join(dirName, e.Name)
		if before != nil {
			if err := before(name, e); err != nil {
				return entryError(name, err)
			}
		}
		if e.Mode.IsDir() {
			if err := ex.walk(name, e, before, after); err != nil {
				return err
			}
		}
		if after != nil {
			if err := after(name, e); err != nil {
				return entryError(name, err)
			}
		}
	}
	return nil
}

func entryError(name string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		err = errCollides
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, bare(err))
}

var copyBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// copyRange writes part of a file to w.
func (ex *exporter) copyRange(w io.Writer, r *tree.Reader, start, end int64) error {
	buf := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buf)
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, &meter{t: ex.transfer, r: r.Section(start, end)}, buf[:])
	return err
}
