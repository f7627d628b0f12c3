package agent

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
)

const (
	maxDepth   = 20
	maxCounted = 1000
)

type entry struct {
	Path     string `json:"path"`
	Type     string `json:"type" jsonschema:"file, directory, symlink or other"`
	Size     int64  `json:"size"`
	Modified string `json:"modified" jsonschema:"in RFC 3339"`
	Target   string `json:"target,omitempty" jsonschema:"a symlink's"`
	Folded   int    `json:"folded,omitempty" jsonschema:"the entries of a directory that is not opened, counted up to 1000"`
}

func newEntry(path string, info vfs.Info) entry {
	e := entry{Path: show(path), Type: "other", Size: info.Size, Modified: info.ModTime.UTC().Format(time.RFC3339)}
	switch info.Mode.Type() {
	case 0:
		e.Type = "file"
	case fs.ModeDir:
		e.Type = "directory"
	case fs.ModeSymlink:
		e.Type = "symlink"
	}
	return e
}

type entriesData struct {
	Entries []entry `json:"entries"`
	cut
}

type lsArgs struct {
	Path  string `json:"path,omitempty" jsonschema:"a directory; the default is /"`
	Depth int    `json:"depth,omitempty" jsonschema:"levels to show as a tree, from 1 to 20"`
}

// A lister is one listing. With no depth it is flat, and counts nothing.
type lister struct {
	output[entry]
	depth int
}

func (c *call) ls(args lsArgs) (text string, d entriesData, err error) {
	at, err := c.dir(args.Path)
	if err != nil {
		return "", d, err
	}
	if args.Depth < 0 || args.Depth > maxDepth {
		return "", d, invalid("depth must be from 1 to %d", maxDepth)
	}
	top, err := c.Open(at)
	if err != nil {
		return "", d, err
	}
	defer top.Close()
	l, at := &lister{output[entry]{call: c}, args.Depth}, path.Join(at)
	if strings.Contains(args.Path, "..") {
		at = top.Handle().Path()
	}
	info, err := top.Stat()
	if err == nil && info.IsDir() {
		err = l.list(top, at, 1)
	} else if err == nil {
		l.add(newEntry(at, info), describe(newEntry(at, info), show(at)))
	}
	if err != nil {
		return "", d, err
	}
	if text, d.Entries, d.cut = l.finish("list less at a time, or use glob"); l.count == 0 {
		text = clip(show(at), 500) + " is empty\n"
	} else if args.Depth > 0 && info.IsDir() {
		text = clip(show(strings.TrimSuffix(at, "/")+"/"), 300) + "\n" + text
	}
	return text, d, nil
}

func describe(e entry, name string) string {
	switch modified := strings.Replace(e.Modified, "T", " ", 1); {
	case e.Type == "symlink":
		return name + " -> " + e.Target
	case e.Type != "directory":
		return fmt.Sprintf("%s  %s  %s", name, plural(e.Size, "byte", "bytes"), modified)
	case e.Folded == maxCounted:
		return fmt.Sprintf("%s/  (%d entries or more)", name, e.Folded)
	case e.Folded > 0:
		return fmt.Sprintf("%s/  (%s)", name, plural(e.Folded, "entry", "entries"))
	}
	return name + "/"
}

func (l *lister) list(dir *vfs.File, at string, level int) error {
	files := l.Unlogged().In(dir)
	for info, err := range vfs.Entries(dir.Handle()) {
		if err != nil {
			return &fs.PathError{Op: "list", Path: at, Err: err}
		}
		if err = l.ctx.Err(); err == nil {
			err = l.entry(files, path.Join(at, info.Name), info, level)
		}
		if err != nil || l.full {
			return err
		}
	}
	return nil
}

func (l *lister) entry(files *vfs.Files, at string, info vfs.Info, level int) error {
	e, name := newEntry(at, info), show(at)
	if l.depth > 0 {
		name = strings.Repeat("  ", level) + show(info.Name)
	}
	if e.Type == "symlink" {
		target, _ := files.Readlink(info.Name) // it may have just gone
		e.Target = show(target)
	}
	var sub *vfs.File
	if info.IsDir() && l.depth > 0 {
		if sub, _ = files.OpenFile(info.Name, vfs.OpenDirectory|vfs.OpenNoFollow, 0); sub != nil { // or it shows as empty
			defer sub.Close()
		}
	}
	if sub != nil && (level == l.depth || search.Ignored(l.Unlogged(), at) && !search.Ignored(l.Unlogged(), path.Dir(at))) {
		infos, _ := sub.ReadDir(maxCounted)
		e.Folded, sub = len(infos), nil
	}
	if !l.add(e, describe(e, name)) || sub == nil {
		return nil
	}
	return l.list(sub, at, level+1)
}

type globArgs struct {
	Pattern string `json:"pattern" jsonschema:"with *, **, ?, [a-z] and {a,b}; one without a slash matches names at any depth, and one that ends in a slash, directories"`
	Path    string `json:"path,omitempty" jsonschema:"the directory to search; the default is /"`
}

const passedOver = " .git and what .gitignore matches were passed over; to search such a place, give it as path."

func (c *call) glob(args globArgs) (text string, d entriesData, err error) {
	at, err := c.dir(args.Path)
	if err != nil {
		return "", d, err
	}
	top, err := c.Open(at)
	if err != nil {
		return "", d, err
	}
	defer top.Close()
	q := c.names(top.Handle().Path(), args.Pattern)
	out, dirs := output[entry]{call: c}, strings.HasSuffix(args.Pattern, "/")
	for found, err := range search.Find(c.ctx, c.Unlogged(), q) {
		if err != nil {
			return "", d, err
		}
		if found.IsDir() == dirs && !out.add(newEntry(found.Path, found.Info), show(found.Path)) {
			break
		}
	}
	if text, d.Entries, d.cut = out.finish("give a narrower pattern or path"); out.count == 0 {
		text = "No files match." + map[bool]string{true: passedOver}[q.GitIgnore] + "\n"
	}
	return text, d, nil
}

// names takes a pattern from dir, unless it starts with dir. One that spells out an ignored directory has named it.
func (c *call) names(dir, pattern string) search.Names {
	pattern = relative(dir, c.unhost(pattern))
	if pattern != "" && !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		pattern = "**/" + pattern
	}
	literal := pattern[:strings.IndexAny(pattern+"*", `*?[{\`)]
	if literal != pattern {
		literal = path.Dir(literal + "x")
	}
	ignored := search.Ignored(c.Unlogged(), dir) || search.Ignored(c.Unlogged(), path.Join(dir, literal))
	return search.Names{Glob: pattern, Path: dir, GitIgnore: !ignored}
}

func relative(dir, pattern string) string {
	if rest, ok := strings.CutPrefix(pattern, strings.TrimSuffix(dir, "/")+"/"); ok {
		return "/" + strings.TrimLeft(rest, "/")
	}
	return pattern
}
