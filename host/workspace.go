package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
	"github.com/cairn/cairn/wasi"
)

const filePerm = 0o644

// Workspace is a [vfs.Workspace] that can also run jobs and take in host files.
type Workspace struct {
	*vfs.Workspace
	host *Host
}

// Fork makes a new workspace from a snapshot, or from the files as they are now if snapshot is "".
func (w *Workspace) Fork(snapshot, name string) (*Workspace, error) {
	return w.host.wrap(w.Workspace.Fork(snapshot, name))
}

// Usage returns the size of the workspace's files, without its scratch space.
func (w *Workspace) Usage() (vfs.Usage, error) {
	t, err := w.Tree("/")
	return t.Usage(), err
}

// Run runs a job with the workspace as its "/", as [wasi.Runner.Run] describes, and with TMPDIR in its
// scratch space unless the job sets it. However the job ends, what it wrote is then committed; if that
// fails, that is the error.
func (w *Workspace) Run(ctx context.Context, job wasi.Job) error {
	job.Env = append([]string{"TMPDIR=" + vfs.ScratchDir + "/tmp"}, job.Env...)
	err := w.host.runner.Run(ctx, w.Unwrap(), job)
	return cmp.Or(w.Sync(), err)
}

// Import copies a host file or directory to path, making its parents, and commits. A directory's
// contents are merged into path. A file goes inside path if that is a directory or ends in a slash.
// Opts may be nil. If it fails or is cancelled, nothing has changed.
func (w *Workspace) Import(ctx context.Context, from, path string, opts *source.Options) error {
	t, err := source.Import(ctx, w.host.store, from, opts)
	if err != nil {
		return err
	}
	if info, _ := w.Stat(path); !t.Mode().IsDir() && (info.IsDir() || strings.HasSuffix(path, "/")) {
		path = strings.TrimRight(path, "/") + "/" + filepath.Base(from)
	}
	return w.commit(path, func() error { return w.Graft(path, t) })
}

func (w *Workspace) commit(path string, change func() error) error {
	if err := w.WithParents(path, change); err != nil {
		return err
	}
	return w.Sync()
}

// Put makes all of r the content of a file, making it and its parents if need be, and commits.
// It streams r into the store first, so if r fails or ctx ends, nothing has changed.
func (w *Workspace) Put(ctx context.Context, path string, r io.Reader) error {
	t, err := w.spool(ctx, path, r)
	if err != nil {
		return err
	}
	return w.commit(path, func() error { return w.Graft(path, t) })
}

// PutAt is Put, but writes over the file from an offset and keeps the rest of it.
func (w *Workspace) PutAt(ctx context.Context, path string, r io.Reader, offset int64) error {
	if offset < 0 {
		return &fs.PathError{Op: "write", Path: path, Err: syscall.EINVAL}
	}
	return w.putInto(ctx, path, r, 0, offset)
}

// Append is Put, but adds to the end of the file.
func (w *Workspace) Append(ctx context.Context, path string, r io.Reader) error {
	return w.putInto(ctx, path, r, os.O_APPEND, 0)
}

// spool stores r as a file with the mode that path has or will have.
func (w *Workspace) spool(ctx context.Context, path string, r io.Reader) (vfs.Tree, error) {
	info, err := w.Stat(path)
	switch {
	case info.IsDir():
		return vfs.Tree{}, &fs.PathError{Op: "write", Path: path, Err: syscall.EISDIR}
	case errors.Is(err, syscall.ENOENT):
		info.Mode = filePerm
	case err != nil:
		return vfs.Tree{}, &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	t, err := source.Read(ctx, w.host.store, r, info.Mode)
	return t, cmp.Or(context.Cause(ctx), err) // what ended ctx may also have cut r short
}

func (w *Workspace) putInto(ctx context.Context, path string, r io.Reader, flag int, offset int64) error {
	t, err := w.spool(ctx, path, r)
	if err != nil {
		return err
	}
	if offset > vfs.MaxFileSize-t.Usage().Bytes { // before the file is made
		return &fs.PathError{Op: "write", Path: path, Err: syscall.EFBIG}
	}
	return w.commit(path, func() error {
		f, err := w.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, filePerm)
		if err != nil {
			return err
		}
		defer f.Close()
		if _, err := f.Seek(offset, io.SeekStart); err != nil {
			return err
		}
		return f.WriteTree(t)
	})
}
