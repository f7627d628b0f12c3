package search

import (
	"io"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/pattern"
)

// Ignored reports whether a search of "/" with GitIgnore would pass over what a path leads to.
func Ignored(files *vfs.Files, path string) bool {
	f, err := files.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	at := f.Handle().Path()
	if info, _ := f.Stat(); info.IsDir() {
		at = strings.TrimSuffix(at, "/") + "/"
	}
	_, ignored := ignoresAbove(files, at)
	return ignored
}

// ignoresAbove returns the rules of the directories above a path, and whether they pass over it. A directory's
// path ends in a slash. Scratch space is no part of the project.
func ignoresAbove(files *vfs.Files, path string) (ignore *pattern.Ignore, ignored bool) {
	end := 1
	if strings.HasPrefix(path, vfs.ScratchDir+"/") {
		end += len(vfs.ScratchDir)
	}
	for end < len(path) {
		ignore = addIgnores(files, ignore, path[:end])
		name, _, isDir := strings.Cut(path[end:], "/")
		ignored = ignored || name == ".git" || ignore.Ignores(path[1:end]+name, isDir)
		end += len(name) + 1
	}
	return ignore, ignored
}

// passesOver takes a path without its first slash.
func passesOver(ignore *pattern.Ignore, path string, info vfs.Info) bool {
	return info.Name == ".git" || ignore.Ignores(path, info.IsDir())
}

// addIgnores adds the rules of a directory, whose path ends in a slash. Like git, it goes on without a
// file that it cannot read.
func addIgnores(files *vfs.Files, ignore *pattern.Ignore, dir string) *pattern.Ignore {
	for _, name := range []string{".git/info/exclude", ".gitignore"} {
		if f, err := files.OpenFile(dir+name, vfs.OpenNoFollow, 0); err == nil {
			data, _ := io.ReadAll(io.LimitReader(f, pattern.MaxIgnoreSize))
			ignore = ignore.With(dir[1:], data)
			_ = f.Close()
		}
	}
	return ignore
}
