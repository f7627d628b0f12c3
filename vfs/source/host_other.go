//go:build !(linux || darwin || freebsd)

package source

import (
	"io/fs"
	"os"
	"time"
)

// Here an import sees no hard links and reads through holes, and a symlink's times cannot be set.

const readFlags = os.O_RDONLY

func linkID(fs.FileInfo) uint64 { return 0 }

func isSparse(fs.FileInfo) bool { return false }

func nextData(_ *os.File, off, size int64) (start, end int64) { return off, size }

func setTimes(root *os.Root, name string, atime, mtime time.Time, symlink bool) error {
	if symlink {
		return nil
	}
	return root.Chtimes(name, atime, mtime)
}

func identity(info fs.FileInfo) (device, inode uint64, changed time.Time) {
	return 0, 0, info.ModTime()
}

func copyOwner(*os.Root, string, fs.FileInfo) {}

func syncDir(*os.Root) error { return nil }

func checkWritable(string) error { return nil }
