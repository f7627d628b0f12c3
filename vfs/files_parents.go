package vfs

import (
	"errors"
	"io/fs"
	"slices"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// MkdirAll makes a directory and any missing parents. If it fails, it removes those that it made.
func (f *Files) MkdirAll(path string, perm fs.FileMode) error {
	_, err := f.mkdirAll(path, perm, MaxDepth)
	return err
}

// mkdirAll returns the directories that it made, outermost first. Each costs a walk of the path, so it makes none if
// more than most names are missing.
func (f *Files) mkdirAll(path string, perm fs.FileMode, most int) (made []string, err error) {
	if most == 0 {
		return nil, pathError("mkdir", path, tree.ErrTooDeep)
	}
	err = f.Mkdir(path, perm)
	if parent := parentOf(path); errors.Is(err, syscall.ENOENT) && parent != "" {
		if made, err = f.mkdirAll(parent, perm, most-1); err == nil {
			err = f.Mkdir(path, perm)
		}
	}
	if err == nil {
		return append(made, path), nil
	}
	if errors.Is(err, syscall.EEXIST) {
		if info, statErr := f.Stat(path); statErr == nil && info.IsDir() {
			return made, nil
		} else if statErr == nil {
			err = pathError("mkdir", path, syscall.ENOTDIR)
		}
	}
	f.unmake(made)
	return nil, err
}

func (f *Files) unmake(dirs []string) {
	for _, dir := range slices.Backward(dirs) {
		_ = f.Rmdir(dir) // one that has come into use stays
	}
}

// WithParents calls op, and if that finds a directory above path missing, makes them all and calls op
// again. If op still fails, they are removed.
func (f *Files) WithParents(path string, op func() error) error {
	err := op()
	if parent := parentOf(path); errors.Is(err, syscall.ENOENT) && parent != "" {
		made, mkdirErr := f.mkdirAll(parent, defaultDirPerm, MaxDepth)
		if mkdirErr != nil {
			return mkdirErr
		}
		if err = op(); err != nil {
			f.unmake(made)
		}
	}
	return err
}
