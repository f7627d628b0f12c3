package vfs

import (
	"errors"
	"io/fs"
	"slices"
	"syscall"
)

// MkdirAll makes a directory and any missing parents. If it fails, it removes those that it made.
func (f *Files) MkdirAll(path string, perm fs.FileMode) error {
	_, err := f.mkdirAll(path, perm)
	return err
}

// mkdirAll returns the directories that it made, outermost first.
func (f *Files) mkdirAll(path string, perm fs.FileMode) (made []string, err error) {
	err = f.Mkdir(path, perm)
	if parent := parentOf(path); errors.Is(err, syscall.ENOENT) && parent != "" {
		if made, err = f.mkdirAll(parent, perm); err == nil {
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
		made, mkdirErr := f.mkdirAll(parent, defaultDirPerm)
		if mkdirErr != nil {
			return mkdirErr
		}
		if err = op(); err != nil {
			f.unmake(made)
		}
	}
	return err
}
