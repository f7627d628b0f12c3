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
)

const (
	filePerm = 0o644
	dirPerm  = 0o755
)

// Import copies a host file or directory to path, making its parents, and commits. A directory's
// contents are merged into path. A file goes inside path if that is a directory or ends in a slash.
// Opts may be nil. If it fails or is cancelled, nothing has changed. Like Put, it leaves a checkpoint.
func (w *Workspace) Import(ctx context.Context, from, path string, opts *source.Options) error {
	defer w.Use()()
	quota, room, err := w.roomToImport(from, path)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t, err := source.Import(ctx, w.host.store, from, withinRoom(*cmp.Or(opts, &source.Options{}), quota, room, stop))
	if err != nil {
		return err
	}
	if info, _ := w.Stat(path); !t.Mode().IsDir() && (info.IsDir() || strings.HasSuffix(path, "/")) {
		path = strings.TrimRight(path, "/") + "/" + filepath.Base(from)
	}
	return w.commit("import", path, func(files *vfs.Files) error { return files.Graft(path, t) })
}

func (w *Workspace) commit(verb, path string, change func(*vfs.Files) error) error {
	return w.Record(verb+" "+path, func(files *vfs.Files) error {
		return files.WithParents(path, func() error { return change(files) })
	})
}

// Put makes all of r the content of a file, making it and its parents if need be, and commits.
// It streams r into the store first, so if r fails or ctx ends, nothing has changed.
func (w *Workspace) Put(ctx context.Context, path string, r io.Reader) error {
	defer w.Use()()
	t, err := w.spool(ctx, w.Files, path, r)
	if err != nil {
		return err
	}
	return w.commit("write", path, func(files *vfs.Files) error { return files.Graft(path, t) })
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

// spool stores r as a file with the mode that path has or will have. It reads no more than could fit.
func (w *Workspace) spool(ctx context.Context, files *vfs.Files, path string, r io.Reader) (t vfs.Tree, err error) {
	info, err := files.Stat(path)
	switch {
	case info.IsDir():
		return t, &fs.PathError{Op: "write", Path: path, Err: syscall.EISDIR}
	case errors.Is(err, syscall.ENOENT):
		info.Mode = filePerm
	case err != nil:
		return t, &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	quota, room, err := w.roomAt(w.resolve(path), info.Size)
	if err != nil {
		return t, err
	}
	t, err = source.Read(ctx, w.host.store, io.LimitReader(r, room+1), info.Mode)
	if err == nil && t.Usage().Bytes > room {
		err = overQuota(quota)
	}
	if err != nil {
		err = &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return t, cmp.Or(context.Cause(ctx), err) // what ended ctx may also have cut r short
}

func (w *Workspace) putInto(ctx context.Context, path string, r io.Reader, flag int, offset int64) error {
	defer w.Use()()
	t, err := w.spool(ctx, w.Files, path, r)
	if err != nil {
		return err
	}
	return w.commit("write", path, func(files *vfs.Files) error {
		f, err := files.OpenFile(path, os.O_WRONLY|flag, 0)
		made := errors.Is(err, syscall.ENOENT)
		if made {
			f, err = files.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, filePerm)
		}
		if err != nil {
			return err
		}
		defer f.Close()
		if _, err = f.Seek(offset, io.SeekStart); err == nil {
			err = f.WriteTree(t)
		}
		if info, _ := f.Stat(); err != nil && made && info.Size == 0 {
			_ = files.Unlink(f.Handle().Path())
		}
		return err
	})
}
