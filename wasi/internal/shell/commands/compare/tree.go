package compare

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/glob"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// entry is one of two files to compare.
type entry struct {
	name   string
	info   vfs.Info
	absent bool   // it counts as empty
	parent *entry // nil for an operand
}

func (d *differ) stat(e *entry) (err error) {
	if e.name == "-" {
		e.info, err = d.p.Stdin.Stat()
	} else {
		e.info, err = d.p.Describe(e.name, !d.noFollow)
	}
	if e.name == "-" || !e.info.Mode.IsRegular() {
		e.info.ModTime = time.Now()
	}
	return err
}

// ok reports an error, if there is one.
func (d *differ) ok(e *entry, err error) bool {
	if err != nil {
		d.p.Errorf("%s: %v", e.name, err)
	}
	return err == nil
}

func (d *differ) operands(nameA, nameB string) {
	pair := [2]*entry{{name: nameA}, {name: nameB}}
	errs := [2]error{d.stat(pair[0]), d.stat(pair[1])}
	for i, e := range pair {
		other := pair[1-i]
		switch {
		case errs[1-i] != nil:
		case d.newFile && errors.Is(errs[i], syscall.ENOENT):
			e.absent, errs[i] = true, nil
		case e.info.IsDir() && other.name == "-":
			d.p.Fatalf("cannot compare '-' to a directory")
		case e.info.IsDir() && !other.info.IsDir() && !other.absent:
			e.name = proc.Join(e.name, path.Base(other.name))
			errs[i] = d.stat(e)
		}
	}
	if okA, okB := d.ok(pair[0], errs[0]), d.ok(pair[1], errs[1]); okA && okB {
		d.entries(pair)
	}
}

func (d *differ) entries(pair [2]*entry) {
	for i, e := range pair {
		if e.absent {
			e.info = vfs.Info{Mode: pair[1-i].info.Mode, ModTime: time.Unix(0, 0)}
		}
	}
	a, b := pair[0], pair[1]
	switch nested := a.parent != nil; {
	case a.info.IsDir() && b.info.IsDir() && nested && !d.recursive:
		d.out.Printf("Common subdirectories: %s and %s\n", a.name, b.name)
	case a.info.IsDir() && b.info.IsDir():
		d.directories(pair)
	case meta.IsLink(a.info) && meta.IsLink(b.info) && !a.absent && !b.absent:
		d.links(pair)
	case nested && (a.absent || b.absent) && !a.info.Mode.IsRegular():
		if a.absent {
			a = b
		}
		d.onlyIn(a.parent, path.Base(a.name))
	case a.info.IsDir() || b.info.IsDir() || meta.IsLink(a.info) || meta.IsLink(b.info) || nested && a.info.Mode.Type()|b.info.Mode.Type() != 0:
		d.out.Printf("File %s is a %s while file %s is a %s\n", d.label(pair, 0), meta.KindText(a.info), d.label(pair, 1), meta.KindText(b.info))
		d.differs()
	default:
		d.files(pair)
	}
}

func (d *differ) label(pair [2]*entry, i int) string {
	if i < len(d.labels) {
		return d.labels[i]
	}
	return pair[i].name
}

func (d *differ) onlyIn(dir *entry, name string) {
	d.out.Printf("Only in %s: %s\n", dir.name, name)
	d.differs()
}

func (d *differ) links(pair [2]*entry) {
	a, errA := d.p.Readlink(pair[0].name)
	b, errB := d.p.Readlink(pair[1].name)
	if d.ok(pair[0], errA) && d.ok(pair[1], errB) {
		d.verdict(pair, a == b, "Symbolic links")
	}
}

// verdict says in a line how a pair compares.
func (d *differ) verdict(pair [2]*entry, same bool, what string) {
	if !same {
		d.out.Printf("%s %s and %s differ\n", what, d.label(pair, 0), d.label(pair, 1))
		d.differs()
	} else if d.reportSame {
		d.out.Printf("Files %s and %s are identical\n", d.label(pair, 0), d.label(pair, 1))
	}
}

// loops reports whether a directory is its own ancestor.
func (d *differ) loops(e *entry) bool {
	for up := e.parent; up != nil && !e.absent; up = up.parent {
		if up.info.Inode == e.info.Inode { // which in different routes proves nothing
			a, _ := d.p.RealPath(up.name, proc.MissingNone)
			if b, _ := d.p.RealPath(e.name, proc.MissingNone); a == b {
				return true
			}
		}
	}
	return false
}

func (d *differ) directories(pair [2]*entry) {
	for i, e := range pair {
		if other := pair[1-i]; d.loops(e) && (other.absent || d.loops(other)) {
			d.p.Errorf("%s: recursive directory loop", e.name)
			return
		}
	}
	children := map[string][2]*vfs.Info{}
	for i, e := range pair {
		if e.absent {
			continue
		}
		infos, err := d.p.ReadDir(e.name)
		if !d.ok(e, err) {
			return
		}
		for j, info := range infos {
			both := children[info.Name]
			both[i] = &infos[j]
			children[info.Name] = both
		}
	}
	for _, name := range slices.Sorted(maps.Keys(children)) {
		if !slices.ContainsFunc(d.excluded, func(pattern string) bool { return glob.Match(pattern, name, false) }) {
			d.child(pair, name, children[name])
		}
	}
}

func (d *differ) child(dirs [2]*entry, name string, infos [2]*vfs.Info) {
	if i := slices.Index(infos[:], nil); i >= 0 && !d.newFile {
		d.onlyIn(dirs[1-i], name)
		return
	}
	var pair [2]*entry
	ok := true
	for i, dir := range dirs {
		e := &entry{name: strings.TrimRight(dir.name, "/") + "/" + name, parent: dir, absent: infos[i] == nil}
		if pair[i] = e; !e.absent {
			if e.info = *infos[i]; meta.IsLink(e.info) {
				ok = d.ok(e, d.stat(e)) && ok
			}
		}
	}
	if ok {
		d.entries(pair)
	}
}
