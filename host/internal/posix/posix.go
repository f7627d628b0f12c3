// Package posix has the few rules about modes, paths and errors that the doors share.
package posix

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
)

// special is in the order of the bits from 0o1000 up.
var special = [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid}

// Bits returns a mode's permissions as chmod takes them.
func Bits(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for i, flag := range special {
		if mode&flag != 0 {
			bits |= 0o1000 << i
		}
	}
	return bits
}

// Perm is the reverse of Bits. It leaves out the kind of file.
func Perm(bits uint32) fs.FileMode {
	perm := fs.FileMode(bits).Perm()
	for i, flag := range special {
		if bits&(0o1000<<i) != 0 {
			perm |= flag
		}
	}
	return perm
}

// Within reports whether a clean, absolute path is dir or is below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && path != "" && (rest == "" || rest[0] == '/')
}

// IsMissing reports whether an error says that a name does not lead where it did. A refusal says nothing of that.
func IsMissing(err error) bool {
	return err != nil && !errors.Is(err, fs.ErrPermission) &&
		(errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP))
}
