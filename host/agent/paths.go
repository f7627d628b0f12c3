package agent

import (
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxPath = 4096

// path returns what a model means by one: from the root, with what show quoted read back, and with the directory
// that the workspace came from taken for its root.
func (c *call) path(given string) (string, error) {
	if plain, err := strconv.Unquote(given); err == nil && show(plain) == given {
		given = plain
	}
	switch {
	case given == "":
		return "", invalid("the path is empty")
	case len(given) > maxPath:
		return "", invalid("a path may be %d bytes", maxPath)
	case strings.Contains(given, "\x00"):
		return "", invalid("a path cannot have a NUL")
	}
	return tidy(c.unhost(given)), nil
}

// dir is path, with the root for one that is left out.
func (c *call) dir(given string) (string, error) {
	if given == "" {
		return "/", nil
	}
	return c.path(given)
}

// tidy leaves ".." and a final slash, whose meanings depend on what is there.
func tidy(p string) string {
	if p = "/" + strings.TrimLeft(p, "/"); strings.Contains(p+"/", "/../") {
		return p
	}
	if cleaned := path.Clean(p); cleaned == "/" || !strings.HasSuffix(p, "/") {
		return cleaned
	}
	return path.Clean(p) + "/"
}

// unhost leaves a path alone if the workspace has a directory like the host's.
func (c *call) unhost(given string) string {
	if !filepath.IsAbs(given) {
		return given
	}
	source, where := filepath.ToSlash(c.workspace.Source().Dir), "on the host"
	if c.shell != nil && strings.HasPrefix(given+"/", c.shell.Root()+"/") { // as a compiler's message has it
		source, where = c.shell.Root(), "in the shell"
	}
	rest, ok := strings.CutPrefix(filepath.ToSlash(given), source)
	if !ok || len(source) <= 1 || rest != "" && rest[0] != '/' {
		return given
	}
	if _, err := c.Unlogged().Lstat(source); err == nil {
		return given
	}
	if c.notes == "" {
		c.notes = fmt.Sprintf("(%s is a path %s, and was taken for %s in the workspace.)\n", clip(show(given), 300), where, clip(show(tidy(rest)), 300))
		c.budget -= len(c.notes)
	}
	return "/" + strings.TrimLeft(rest, "/")
}

// show quotes a path, as in Go, if it would break a line or is not UTF-8.
func show(path string) string {
	if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}
