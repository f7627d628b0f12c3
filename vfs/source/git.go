package source

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/pattern"
)

// gitDir is git's view of a host directory. It reads git's files itself, since running git in a
// repository can run that repository's commands. A nil *gitDir leaves nothing out.
type gitDir struct {
	hostPath string
	prefix   string // from the top of the repository: "", or ends in a slash
	rules    *pattern.Ignore
	tracked  []string // sorted
	ignored  bool     // the directory is, and was entered only for the tracked files in it

	// A workspace's changes to .gitignore files reach the host, and must not uncover what was left out. So
	// what the first import's files ignore is ignored too.
	first      *firstImport // nil in that import
	firstRules *pattern.Ignore
}

type firstImport struct {
	hostPath    string
	ignoreFiles *vfs.Files
}

// check refuses an import that has lost rules, since what they ignore may be secret. An apply takes all such files for ignored.
func (g *gitDir) check() error {
	if g == nil || g.ignored || g.rules.Check() == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", filepath.Join(g.hostPath, ".gitignore"), g.rules.Check())
}

func (g *gitDir) ignores(name string, isDir bool) bool {
	return g.ignored || g.rules.Check() != nil || g.rules.Ignores(g.prefix+name, isDir) || g.first != nil && g.firstRules.Ignores(g.prefix+name, isDir)
}

// ignoreFile returns the one that a host directory had, given the one that it has.
func (f *firstImport) ignoreFile(dir string, now []byte) []byte {
	rel, err := filepath.Rel(f.hostPath, dir)
	if err != nil || !filepath.IsLocal(rel) {
		return now
	}
	then, _ := f.ignoreFiles.ReadFile(filepath.ToSlash(rel) + "/.gitignore")
	return then[:min(len(then), pattern.MaxIgnoreSize)]
}

// findGit returns the view of dir from the repository that holds it, or from dir itself if none does.
func findGit(dir string, firstIgnores *vfs.Files) (*gitDir, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	var first *firstImport
	if firstIgnores != nil {
		first = &firstImport{dir, firstIgnores}
	}
	var below []string
	top := dir
	for ; !isRepository(top); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			return (&gitDir{hostPath: dir, first: first}).load()
		}
		below = append(below, filepath.Base(top))
	}
	g, err := (&gitDir{hostPath: top, first: first}).load()
	for i := len(below) - 1; i >= 0 && err == nil; i-- {
		if g, err = g.enter(below[i]); err == nil {
			g.ignored = false // the user named it
		}
	}
	return g, err
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

func (g *gitDir) enter(name string) (*gitDir, error) {
	if g == nil || name == ".git" {
		return nil, nil
	}
	sub := *g
	sub.hostPath, sub.prefix = filepath.Join(g.hostPath, name), g.prefix+name+"/"
	sub.ignored = g.ignores(name, true)
	return sub.load()
}

// load reads the directory's ignore file, and starts afresh if it is the top of a repository.
func (g *gitDir) load() (*gitDir, error) {
	if isRepository(g.hostPath) {
		g = &gitDir{hostPath: g.hostPath, first: g.first}
		own := follow(filepath.Join(g.hostPath, ".git"), "", "gitdir:")
		common := follow(own, "commondir", "")
		g.rules = g.rules.With("", readSmall(filepath.Join(common, "info", "exclude"), pattern.MaxIgnoreSize))
		g.firstRules = g.rules
		hashSize := 20
		if bytes.Contains(readSmall(filepath.Join(common, "config"), 1<<20), []byte("objectformat = sha256")) {
			hashSize = 32
		}
		var err error
		if g.tracked, err = readTracked(own, hashSize); err != nil {
			return nil, err
		}
	}
	text := readSmall(filepath.Join(g.hostPath, ".gitignore"), pattern.MaxIgnoreSize)
	if g.rules = g.rules.With(g.prefix, text); g.first != nil {
		g.firstRules = g.firstRules.With(g.prefix, g.first.ignoreFile(g.hostPath, text))
	}
	return g, nil
}

// follow returns the directory that the file at dir/name points to, or dir if there is no such file.
func follow(dir, name, prefix string) string {
	file := filepath.Join(dir, name)
	target := strings.TrimSpace(strings.TrimPrefix(string(readSmall(file, 4096)), prefix))
	switch {
	case target == "":
		return dir
	case filepath.IsAbs(target):
		return target
	}
	return filepath.Join(filepath.Dir(file), target)
}

// readSmall returns the start of a regular file, or nothing: git too goes on without such files.
func readSmall(name string, limit int64) []byte {
	if info, err := os.Lstat(name); err != nil || info.Mode()&fs.ModeType != 0 {
		return nil
	}
	f, err := os.OpenFile(name, readFlags, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, limit))
	return data
}

func (g *gitDir) leavesOut(name string, isDir bool) bool {
	if g == nil || name == ".git" || !g.ignores(name, isDir) {
		return false
	}
	if _, tracked := slices.BinarySearch(g.tracked, g.prefix+name); tracked {
		return false
	}
	inside := g.prefix + name + "/"
	i, _ := slices.BinarySearch(g.tracked, inside)
	return i == len(g.tracked) || !strings.HasPrefix(g.tracked[i], inside)
}
