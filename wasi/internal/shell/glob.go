package shell

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/match"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// glob returns the names that a field stands for, unless it stands for itself.
func (s *shell) glob(pieces []piece) (names []string, isGlob bool) {
	if s.has(noGlob) || !slices.ContainsFunc(pieces, func(p piece) bool { return !p.isQuoted && strings.ContainsAny(p.text, "*?[(") }) {
		return nil, false
	}
	pattern := s.patternOf(pieces)
	if _, isLiteral := match.Literal(pattern); isLiteral {
		return nil, false
	}
	if names = s.matches(pattern); len(names) == 0 && s.has(failGlob) {
		s.abortf("no match: %s", join(pieces, nil))
	}
	return names, len(names) > 0 || s.has(nullGlob)
}

// matches returns the paths that fit a pattern, in order.
func (s *shell) matches(pattern string) []string {
	ignored := s.text("GLOBIGNORE")
	g := globber{shell: s, paths: s.proc(), showsDots: s.has(dotGlob) || ignored != ""}
	g.walk("", strings.Split(pattern, "/"))
	for source := range strings.FieldsFuncSeq(ignored, func(r rune) bool { return r == ':' }) {
		unwanted := match.Compile(source, s.has(noCaseGlob))
		g.found = slices.DeleteFunc(g.found, func(name string) bool {
			return unwanted.Match(name) && (strings.HasSuffix(source, "*") || strings.Count(name, "/") == strings.Count(source, "/"))
		})
	}
	slices.Sort(g.found)
	return slices.Compact(g.found)
}

type globber struct {
	*shell
	paths     *proc.Proc
	showsDots bool
	found     []string
}

func (g *globber) add(name string) {
	if g.found = append(g.found, name); len(g.found) > maxWords {
		g.exceed(tooManyWords)
	}
}

// walk matches the rest of a pattern in dir, which is empty or ends in a slash.
func (g *globber) walk(dir string, rest []string) {
	if g.check(); len(dir) > wire.MaxPath {
		return
	}
	segment, isLast := rest[0], len(rest) == 1
	if name, isLiteral := match.Literal(segment); isLiteral {
		if !isLast {
			g.walk(dir+name+"/", rest[1:])
		} else if _, err := g.paths.Lstat(dir + name); err == nil {
			g.add(dir + name)
		}
		return
	}
	if segment == "**" && g.has(globStar) {
		if dir != "" && (isLast || len(rest) == 2 && rest[1] == "") {
			g.walk(dir, []string{""})
		}
		g.descend(dir, rest[1:])
		return
	}
	entries, _ := g.paths.ReadDir(dir + ".") // what cannot be listed has no matches
	g.matchIn(dir, entries, rest)
}

func (g *globber) matchIn(dir string, entries []vfs.Info, rest []string) {
	pattern, showsDots := match.Compile(rest[0], g.has(noCaseGlob)), g.showsDots || strings.HasPrefix(strings.TrimPrefix(rest[0], `\`), ".")
	for _, entry := range entries {
		switch {
		case entry.Name[0] == '.' && !showsDots || !pattern.Match(entry.Name):
		case len(rest) == 1:
			g.add(dir + entry.Name)
		case entry.IsDir() || entry.Mode&fs.ModeSymlink != 0:
			g.walk(dir+entry.Name+"/", rest[1:])
		}
	}
}

// descend is "**", which follows no symlink.
func (g *globber) descend(dir string, rest []string) {
	g.check()
	entries, _ := g.paths.WalkDir(cmp.Or(strings.TrimSuffix(g.paths.Abs(cmp.Or(dir, g.dir)), "/"), "/"))
	switch {
	case len(rest) == 0 || len(rest) == 1 && rest[0] == "":
		g.matchIn(dir, entries, append([]string{"*"}, rest...))
	case rest[0] == "" || rest[0] == "." || rest[0] == ".." || rest[0] == "**":
		g.walk(dir, rest)
	default:
		g.matchIn(dir, entries, rest)
	}
	for _, entry := range entries {
		if entry.IsDir() && (entry.Name[0] != '.' || g.showsDots) {
			g.descend(dir+entry.Name+"/", rest)
		}
	}
}
