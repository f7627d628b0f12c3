//go:build unix

package vfs

import (
	"io/fs"
	"syscall"
)

func hostIdentity(info fs.FileInfo) (inode uint64, links int) {
	st := info.Sys().(*syscall.Stat_t)
	return max(1, st.Ino^uint64(st.Dev)<<40), int(st.Nlink) //nolint:unconvert // Dev's type varies
}
