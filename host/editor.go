package host

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/cairn/cairn/host/internal/policy"
	"github.com/cairn/cairn/vfs"
)

// Limits on what a plan's edits read.
const (
	maxEditSize  = 64 << 20
	maxEditTotal = 1 << 30
)

// An editor does ops.
type editor struct {
	files    *vfs.Files
	unmasked *vfs.Files // the same files, for edits to keep their secrets
	policy   *policy.Policy
}

// A wrapper calls fn with an editor of a transaction's files.
type wrapper func(files *vfs.Files, fn func(editor) error) error

func asOwner(files *vfs.Files, fn func(editor) error) error { return fn(editor{files, files, nil}) }

// Version returns the version of what a path leads to, or [Absent], for [Op.IfVersion].
// Equal versions prove equal bytes: see [vfs.Version].
func Version(files *vfs.Files, path string) (string, error) {
	f, err := files.OpenFile(path, vfs.OpenFrozen|vfs.OpenPeek, 0)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) {
		return Absent, nil
	}
	if err != nil {
		return "", err
	}
	defer f.Close()
	return vfs.Version(f.Handle())
}

func (e editor) checkVersions(ops []Op) error {
	var failed []vfs.Conflict
	for _, op := range ops {
		if op.IfVersion == nil {
			continue
		}
		if version, err := Version(e.files, op.Path); err != nil {
			return err
		} else if version != *op.IfVersion {
			failed = append(failed, vfs.Conflict{Path: op.Path, Reason: fmt.Sprintf("its version is %s, and not %.40s", version, *op.IfVersion)})
		}
	}
	if failed != nil {
		return &vfs.ConflictError{Conflicts: failed}
	}
	return nil
}

func (e editor) do(op *Op, budget *int64) (done OpResult, err error) {
	switch files := e.files; op.Op {
	case "write":
		err = e.write(op)
	case "edit":
		return e.edit(op, budget)
	case "move":
		if _, err := files.Lstat(op.Path); err != nil {
			return done, &fs.PathError{Op: "move", Path: op.Path, Err: errors.Unwrap(err)}
		}
		if info, err := files.Lstat(op.To); info.IsDir() && !op.Overwrite {
			return done, fmt.Errorf("move to %s: %w, as a directory; give the whole new path", op.To, syscall.EEXIST)
		} else if err == nil && !op.Overwrite {
			return done, fmt.Errorf(`move to %s: %w; "overwrite" replaces it`, op.To, syscall.EEXIST)
		}
		err = files.WithParents(op.To, func() error { return files.Move(op.Path, op.To) })
	case "delete":
		if _, err := files.Lstat(op.Path); err != nil {
			return done, &fs.PathError{Op: "delete", Path: op.Path, Err: errors.Unwrap(err)}
		}
		err = files.RemoveAll(op.Path)
	case "mkdir":
		err = files.MkdirAll(op.Path, dirPerm)
	}
	return done, err
}

func (e editor) write(op *Op) error {
	data := op.ContentBase64
	if op.Content != nil {
		data = []byte(*op.Content)
	}
	err := e.files.WithParents(op.Path, func() error { return e.files.WriteFile(op.Path, data, filePerm) })
	if perm, ok := op.perm(); ok && err == nil {
		err = e.files.Chmod(op.Path, perm)
	}
	return err
}

func (e editor) edit(op *Op, budget *int64) (done OpResult, err error) {
	info, _ := e.files.Stat(op.Path) // reading says what is wrong
	if *budget -= info.Size; info.Size > maxEditSize || *budget < 0 {
		return done, fmt.Errorf("edit %s: %w: the limit is %d MiB, and %d MiB in one plan", op.Path, syscall.EFBIG, maxEditSize>>20, maxEditTotal>>20)
	}
	data, err := e.unmasked.ReadFile(op.Path)
	if err != nil {
		return done, err
	}
	data, edit, err := e.policy.Edit(data, op.OldString, *op.NewString, op.ReplaceAll, maxEditSize)
	if err != nil {
		return done, &fs.PathError{Op: "edit", Path: op.Path, Err: err}
	}
	*budget -= max(0, int64(len(data))-info.Size)
	return OpResult{Replaced: len(edit.Splices), Line: edit.Line, Encoding: edit.Encoding.String()}, e.unmasked.WriteFile(op.Path, data, filePerm)
}
