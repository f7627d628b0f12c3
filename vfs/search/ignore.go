package search

import (
	"io"
	"os"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/pattern"
)

// Ignored reports whether a search of "/" with GitIgnore would pass over what a path leads to.
// It is false for a path that cannot be opened.
func Ignored(files *vfs.Files, path string) bool {
	f, err := files.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	at := f.Handle().Path()
	if info, _ := f.Stat(); info.IsDir() {
		at = dirPath(f.Handle())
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

// addIgnores is addIgnoresAt for a directory that is not open.
func addIgnores(files *vfs.Files, ignore *pattern.Ignore, path string) *pattern.Ignore {
	dir, err := files.OpenFile(path, vfs.OpenDirectory, 0)
	if err != nil {
		return ignore
	}
	defer dir.Close()
	return addIgnoresAt(files, ignore, dir.Handle(), path)
}

// addIgnoresAt adds the rules of a directory, whose path ends in a slash. The rules from above end at the top of
// a repository. Like git, it goes on without a file that it cannot read, or a .gitignore that is a symlink.
func addIgnoresAt(files *vfs.Files, ignore *pattern.Ignore, dir vfs.Handle, path string) *pattern.Ignore {
	fsys := files.Unwrap()
	if _, err := fsys.Lookup(dir, ".git"); err == nil {
		own := follow(files, path, ".git", "gitdir: ", path+".git")
		common := follow(files, own+"/", "commondir", "", own)
		ignore = ignore.Afresh().With(path[1:], readSmall(files, common+"/info/exclude"))
	}
	f, err := fsys.Open(dir, ".gitignore", os.O_RDONLY, 0)
	if err != nil {
		return ignore
	}
	defer f.Close()
	text, _ := io.ReadAll(io.NewSectionReader(f, 0, pattern.MaxIgnoreSize))
	return ignore.With(path[1:], text)
}

// follow returns where the file dir/name points, as those of a submodule or a worktree do, or else otherwise.
// An absolute path is one on the host.
func follow(files *vfs.Files, dir, name, prefix, otherwise string) string {
	to, ok := strings.CutPrefix(strings.TrimRight(string(readSmall(files, dir+name)), "\r\n"), prefix)
	if !ok || to == "" || to[0] == '/' {
		return otherwise
	}
	return dir + to
}

func readSmall(files *vfs.Files, path string) []byte {
	f, err := files.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, pattern.MaxIgnoreSize))
	return text
}
