//go:build unix

package hoststat

import (
	"io/fs"
	"os"
	"syscall"
)

// Identity returns a number for the file, which is never zero, and how many names it has.
func Identity(info fs.FileInfo) (inode uint64, links int) {
	st := info.Sys().(*syscall.Stat_t)
	return max(1, st.Ino^uint64(st.Dev)<<40), int(st.Nlink) //nolint:unconvert // Dev's type varies
}

// CopyOwner gives a file the owner of another, or failing that its group, if the process may.
func CopyOwner(f *os.File, from fs.FileInfo) {
	if st := from.Sys().(*syscall.Stat_t); f.Chown(int(st.Uid), int(st.Gid)) != nil {
		_ = f.Chown(-1, int(st.Gid))
	}
}
