package grep

import (
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// rgFiles chooses the files that rg searches.
type rgFiles struct {
	p   *proc.Proc
	o   proc.Options
	out *rgOutput

	globs, types, extra rules // extra are of --ignore-file
	hidden, ignores     bool
	maxDepth            int
	maxSize             int64
	own                 uint64 // the inode of standard output
}

func newRgFiles(p *proc.Proc, o proc.Options, out *rgOutput) *rgFiles {
	f := &rgFiles{
		p: p, o: o, out: out, types: typeRules(p, o), ignores: !o.Has("no-ignore", "u"),
		hidden:   o.Last("hidden", "no-hidden") == "hidden" || len(o.Values("u")) > 1,
		maxDepth: p.Int(o, "max-depth", math.MaxInt), maxSize: math.MaxInt64,
	}
	for _, option := range []string{"g", "iglob"} {
		for _, glob := range o.Values(option) {
			if !f.globs.add(glob, option == "iglob" || o.Has("glob-case-insensitive")) {
				p.Fatalf("error parsing glob '%s': it has an unclosed [ or {, or ends in a backslash", glob)
			}
		}
	}
	for _, name := range o.Values("ignore-file") {
		for _, line := range readLines(p, name, func(name string, err error) { p.Warnf("%s: %s", name, rustReason(err)) }) {
			f.extra.add(line, false)
		}
	}
	if size := o.Value("max-filesize", ""); size != "" {
		unit := strings.IndexByte("KMG", size[len(size)-1]) + 1
		n, ok := number(size[:len(size)-min(unit, 1)])
		if !ok || n < 0 {
			p.Fatalf("invalid size '%s': it is a number, and then K, M or G if need be", size)
		}
		f.maxSize = min(n, math.MaxInt64>>(10*unit)) << (10 * unit)
	}
	if stdout, err := p.Stdout.File().Stat(); err == nil && !o.Has("files") {
		f.own = stdout.Inode
	}
	return f
}

// wanted goes by globs, then ignore files, then types. A name that any of them asks for is not hidden.
func (f *rgFiles) wanted(in *ignoreScope, name string, info vfs.Info) bool {
	isDir, name := info.IsDir(), strings.TrimPrefix(name, "./")
	if isDir && in.depth >= f.maxDepth || !isDir && (info.Size > f.maxSize || info.Inode == f.own) {
		return false
	}
	switch v := f.globs.match(f.fromHere(name), isDir); {
	case v != unmatched:
		return v == matched
	case !isDir && f.globs.selects:
		return false
	}
	ignore := in.match(info.Name, isDir)
	if ignore == unmatched {
		ignore = f.extra.match(f.fromHere(name), isDir)
	}
	if ignore == matched {
		return false
	}
	if !isDir {
		if v := f.types.match(info.Name, false); v != unmatched || f.types.selects {
			return v == matched
		}
	}
	return f.hidden || info.Name[0] != '.' || ignore == negated
}

func (f *rgFiles) fromHere(name string) string {
	if name[0] == '/' {
		return strings.TrimPrefix(strings.TrimPrefix(name, proc.Join(f.p.Dir, "")), "/")
	}
	return name
}

func (f *rgFiles) search(b *batch, operands []string) {
	found, count := b.add, 0
	if f.o.Has("files") {
		found = f.out.list
	}
	sorted, compare := []target{}, f.order()
	w := walker[*ignoreScope]{
		batch: b, follow: f.o.Last("L", "no-follow") == "L", enter: f.enter, wanted: f.wanted,
		found: func(t target) {
			if count++; compare == nil {
				found(t)
			} else {
				sorted = append(sorted, t)
			}
		},
		loop: func(name, above string) {
			f.out.complain("File system loop found: %s points to an ancestor %s", name, above)
		},
	}
	walk := func(dir string) {
		if f.out.showName = f.o.Last("H", "I") != "I"; f.maxDepth > 0 {
			w.walk(dir, f.above(dir))
		}
	}
	f.out.showName = (len(operands) > 1 || f.o.Has("H", "vimgrep")) && f.o.Last("H", "I") != "I"
	if len(operands) == 0 && f.readsInput() {
		operands = []string{"-"}
	} else if len(operands) == 0 {
		walk("")
	}
	for _, name := range operands {
		if info, ok := b.stat(name); info.IsDir() {
			walk(proc.Join(name, ""))
		} else if ok {
			w.found(target{name, info, true})
		}
	}
	slices.SortStableFunc(sorted, compare)
	for _, t := range sorted {
		found(t)
	}
	if b.flush(); count == 0 && len(operands) == 0 && !f.o.Has("files") {
		f.out.complain("No files were searched, which means ripgrep probably applied a filter you didn't expect.")
	}
}

func (f *rgFiles) readsInput() bool {
	in := f.p.Files.Get(0)
	info, err := in.Stat()
	return err == nil && !in.IsNull && !in.IsTerminal && info.Mode&(fs.ModeDevice|fs.ModeDir) == 0 &&
		!f.o.Has("files") && !slices.Contains(f.o.Values("f"), "-")
}

// order returns nil for that of a walk, which is by path.
func (f *rgFiles) order() func(a, b target) int {
	option, sign := "sort", 1
	if f.o.Last("sort", "sortr", "sort-files") == "sortr" {
		option, sign = "sortr", -1
	}
	switch key := meta.Choice(f.p, f.o, option, "none path modified accessed"); {
	case key == "modified":
		return func(a, b target) int { return sign * a.info.ModTime.Compare(b.info.ModTime) }
	case key == "accessed":
		return func(a, b target) int { return sign * a.info.AccessTime.Compare(b.info.AccessTime) }
	case key == "path" && sign < 0:
		return func(a, b target) int { return slices.Compare(strings.Split(b.name, "/"), strings.Split(a.name, "/")) }
	}
	return nil
}
