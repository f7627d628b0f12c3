package vfs

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
)

// These use a method that a Handle may have, and do without it otherwise.

// maxHashed is the largest file whose version is found by reading it.
const maxHashed = 16 << 20

// beneath returns the first of h and the handles that it wraps which is a T.
func beneath[T any](h Handle) (found T, ok bool) {
	for {
		if found, ok = h.(T); ok {
			return found, true
		}
		wrapper, ok := h.(interface{ Unwrap() Handle })
		if !ok {
			return found, false
		}
		h = wrapper.Unwrap()
	}
}

// Version names the bytes of an open file, or all that is in a directory. With OpenFrozen in a workspace, it is
// that of [Tree.Version], and costs nothing. Otherwise it is a hash of the bytes; or for a directory or a file over
// 16 MiB, of the size and time, which proves less.
func Version(h Handle) (string, error) {
	if v, ok := beneath[interface{ Version() (string, error) }](h); ok {
		return v.Version()
	}
	info, err := h.Stat()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	if info.IsDir() || info.Size > maxHashed {
		_, err = fmt.Fprint(sum, info.Inode, info.Size, info.ModTime.UnixNano())
	} else {
		_, err = io.Copy(sum, io.NewSectionReader(h, 0, info.Size))
	}
	return fmt.Sprintf("%.16x", sum.Sum(nil)), err
}

// Paths returns the names of an open file, as far as they are known: on the host, only the one that opened it.
func Paths(h Handle) ([]string, error) {
	if p, ok := beneath[interface{ Paths() ([]string, error) }](h); ok {
		return p.Paths()
	}
	return []string{h.Path()}, nil
}

// replace makes p the whole of a file, in one step if its handle can.
func replace(h Handle, p []byte) error {
	if r, ok := h.(interface{ replace([]byte) error }); ok {
		return r.replace(p)
	}
	return overwrite(h, io.NewSectionReader(bytes.NewReader(p), 0, int64(len(p))))
}
