package wasi

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const maxCacheSize = 1 << 30

// trimCache removes the oldest of wazero's files in dir until the rest fit in size.
// It does what it can: a file that stays costs only disk.
func trimCache(dir string, size int64) {
	if dir == "" {
		return
	}
	type file struct {
		path string
		fs.FileInfo
	}
	var files []file
	names, _ := fs.Glob(os.DirFS(dir), "wazero-*/*")
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil {
			files = append(files, file{path, info})
		}
	}
	slices.SortFunc(files, func(a, b file) int { return b.ModTime().Compare(a.ModTime()) })
	for _, f := range files {
		if size -= f.Size(); size < 0 {
			_ = os.Remove(f.path)
		}
	}
}
