package archive

import (
	"archive/zip"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/glob"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// Statuses of zip.
const (
	zipDamaged     = 3
	zipNothing     = 12
	zipCannotWrite = 15
	zipUsage       = 16
	zipUnreadable  = 18
)

// zipper is a run of zip.
type zipper struct {
	p       *proc.Proc
	opts    proc.Options
	lists   map[string][]string
	self    vfs.Info
	order   []string
	sources map[string]source // by member

	say      func(string)
	zone     *time.Location
	buf      []byte
	deflater *flate.Writer
	packed   counter
}

type source struct {
	at   string
	info vfs.Info
}

// operandLists returns the operands that follow each of some options, up to the next option. The others are under "".
func operandLists(opts proc.Options, names ...string) map[string][]string {
	lists, current := map[string][]string{}, ""
	for _, opt := range opts {
		if opt.Name == "" {
			lists[current] = append(lists[current], opt.Value)
		} else if current = ""; slices.Contains(names, opt.Name) {
			current = opt.Name
			lists[current] = append(lists[current], opt.Value)
		}
	}
	return lists
}

func matching(name string) func(pattern string) bool {
	return func(pattern string) bool { return glob.Match(pattern, name, false) }
}

func zipCommand(p *proc.Proc) {
	p.Trouble = zipUsage
	opts := parseInOrder(p, "r,recurse-paths q,quiet j,junk-paths y,symlinks D,no-dir-entries @ x,exclude= i,include= 0 1 2 3 4 5 6 7 8 9")
	z := &zipper{p: p, opts: opts, lists: operandLists(opts, "x", "i"), sources: map[string]source{}, zone: p.Location(), buf: make([]byte, bufferSize)}
	z.say = func(text string) { p.Stdout.Print(text) }
	if len(z.lists[""]) == 0 || slices.Contains(z.lists[""][1:], "-") {
		p.Fatalf("name an archive, then files; standard input cannot be one")
	}
	archive, names := z.lists[""][0], z.lists[""][1:]
	if archive == "-" {
		z.say = p.Stderr
	} else if !strings.Contains(path.Base(archive), ".") {
		archive += ".zip"
	}
	if opts.Has("@") {
		data, _ := p.ReadFile("-") // without names, there is nothing to do
		names = append(names, strings.FieldsFunc(string(data), func(c rune) bool { return c == '\n' })...)
	}
	old, perm := z.existing(archive)
	for _, name := range names {
		z.find(name)
	}
	if len(z.order) == 0 {
		z.fail(zipNothing, "Nothing to do! (%s)", archive)
	}
	var err error
	if archive == "-" {
		err = z.write(p.Stdout, old)
	} else {
		err = writeWhole(p, z.realName(archive), perm, true, proc.KeepLinks, func(f *proc.File) error { return z.write(f, old) })
	}
	if err != nil {
		z.say(proc.Sprintf("zip I/O error: %v", err))
		z.fail(zipCannotWrite, "Could not create output file (%s)", archive)
	}
}

func (z *zipper) notef(format string, args ...any) {
	if !z.opts.Has("q") {
		z.say(proc.Sprintf(format, args...))
	}
}

func (z *zipper) fail(status int, format string, args ...any) {
	z.say("\nzip error: " + proc.Sprintf(format, args...) + "\n")
	z.p.Exit(status)
}

// realName keeps a symlink to the archive from being replaced.
func (z *zipper) realName(archive string) string {
	if resolved, err := z.p.RealPath(archive, proc.MissingLast); err == nil {
		return resolved
	}
	return archive
}

// existing returns the archive that is to be updated, which may be empty, and the permissions for its successor.
func (z *zipper) existing(archive string) (*zip.Reader, fs.FileMode) {
	old, info, err := openZip(z.p, archive)
	if archive == "-" || errors.Is(err, syscall.ENOENT) {
		return &zip.Reader{}, 0o666
	} else if err != nil {
		z.fail(zipDamaged, "Zip file structure invalid (%s)", archive)
	}
	z.self, z.p.Umask = info, 0
	return old, info.Mode.Perm()
}

// find notes a file, and what is below it, as members to be written.
func (z *zipper) find(name string) {
	if info, err := z.p.Describe(name, !z.opts.Has("y")); err != nil {
		z.notef("\tzip warning: name not matched: %s\n", name)
	} else {
		z.note(name, info)
	}
}

func (z *zipper) note(at string, info vfs.Info) {
	member := strings.TrimLeft(path.Clean(at), "/")
	if info.IsDir() {
		member += "/"
	}
	matches := func(pattern string) bool { return matching(member)(strings.TrimPrefix(pattern, "./")) }
	wanted := !slices.ContainsFunc(z.lists["x"], matches) && (!z.opts.Has("i") || slices.ContainsFunc(z.lists["i"], matches))
	if info.IsDir() {
		wanted = wanted && member != "./" && member != "/" && !z.opts.Has("j", "D")
	} else if wanted = wanted && info.Inode != z.self.Inode; z.opts.Has("j") {
		member = path.Base(member)
	}
	if first, seen := z.sources[member]; wanted && !seen {
		z.sources[member], z.order = source{at, info}, append(z.order, member)
	} else if wanted && path.Clean(first.at) != path.Clean(at) {
		z.fail(zipUsage, "Invalid command arguments (cannot repeat names in zip file)")
	}
	if !info.IsDir() || !z.opts.Has("r") {
		return
	}
	entries, err := z.p.WalkDir(at)
	z.unreadable(at, err)
	for _, entry := range entries {
		if meta.IsLink(entry) {
			z.find(proc.Join(at, entry.Name))
		} else {
			z.note(proc.Join(at, entry.Name), entry)
		}
	}
}

func (z *zipper) unreadable(name string, err error) bool {
	if err != nil {
		z.say(proc.Sprintf("\tzip warning: could not open for reading: %s: %v\n", name, err))
		z.p.Status = zipUnreadable
	}
	return err != nil
}
