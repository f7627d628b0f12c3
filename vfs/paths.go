package vfs

import (
	"errors"
	"iter"
	"path/filepath"
	"strings"
	"syscall"
)

// within reports whether a clean path is dir, or is below it.
func within(at, dir string) bool {
	rest, ok := strings.CutPrefix(at, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// namesIn yields the names of a path.
func namesIn(at string) iter.Seq[string] {
	return strings.FieldsFuncSeq(at, func(r rune) bool { return r == '/' })
}

// parentOf cuts the last name off path, without cleaning it. It is "" if there is only one.
func parentOf(path string) string {
	path = strings.TrimRight(path, "/")
	return strings.TrimRight(path[:max(0, strings.LastIndexByte(path, '/'))], "/")
}

// hostWithin is within for two paths of the host, which have no symlinks.
func hostWithin(at, dir string) bool {
	rel, err := filepath.Rel(dir, at)
	return err == nil && filepath.IsLocal(rel)
}

// enter opens a directory, which with create set it makes if need be. Anything else of that name is ENOENT.
func enter(fsys FS, dir Handle, name string, create bool) (Handle, error) {
	next, err := fsys.Open(dir, name, OpenDirectory, 0)
	if create && errors.Is(err, syscall.ENOENT) {
		if err = fsys.Mkdir(dir, name, defaultDirPerm); err == nil || errors.Is(err, syscall.EEXIST) {
			next, err = fsys.Open(dir, name, OpenDirectory, 0)
		}
	}
	if errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENOTDIR) {
		return nil, syscall.ENOENT
	}
	return next, err
}
