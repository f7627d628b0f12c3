//go:build !unix

package hoststat

import (
	"hash/fnv"
	"io/fs"
	"os"
)

// Identity returns a number for the file, which is never zero, and how many names it has.
func Identity(info fs.FileInfo) (inode uint64, links int) {
	h := fnv.New64a()
	_, _ = h.Write([]byte(info.Name() + info.ModTime().String()))
	return max(1, h.Sum64()), 1
}

// CopyOwner does nothing here.
func CopyOwner(*os.File, fs.FileInfo) {}
