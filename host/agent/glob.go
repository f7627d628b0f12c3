package agent

import (
	"path"
	"strings"

	"github.com/cairn/cairn/vfs/search"
)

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
	var missed unavailable
	q.Unavailable = missed.note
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
		text = "No files match." + when(q.GitIgnore, passedOver) + "\n"
	}
	return text + string(missed), d, nil
}

// names takes a pattern from dir, unless it starts with dir. One that spells out an ignored directory has named it.
func (c *call) names(dir, pattern string) search.FindQuery {
	pattern = relative(dir, c.unhost(pattern))
	if pattern != "" && !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		pattern = "**/" + pattern
	}
	literal := pattern[:strings.IndexAny(pattern+"*", `*?[{\`)]
	if literal != pattern {
		literal = path.Dir(literal + "x")
	}
	ignored := search.Ignored(c.Unlogged(), dir) || search.Ignored(c.Unlogged(), path.Join(dir, literal))
	return search.FindQuery{Glob: pattern, Path: dir, GitIgnore: !ignored}
}

func relative(dir, pattern string) string {
	if rest, ok := strings.CutPrefix(pattern, strings.TrimSuffix(dir, "/")+"/"); ok {
		return "/" + strings.TrimLeft(rest, "/")
	}
	return pattern
}
