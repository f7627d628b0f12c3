package files

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// targetOptions are those that cp, mv and ln share.
const targetOptions = " f,force i,interactive v,verbose t,target-directory= T,no-target-directory b backup? S,suffix="

// targets splits the operands of cp, mv or ln. With isDir, each source goes into target under its own name.
func targets(p *proc.Proc, opts proc.Options, operands []string, follow bool) (sources []string, target string, isDir bool) {
	what, last := "target", len(operands)-1
	switch {
	case last < 0:
		meta.Usagef(p, "missing file operand")
	case opts.Has("t") && opts.Has("T"):
		p.Fatalf("cannot combine --target-directory (-t) and --no-target-directory (-T)")
	case opts.Has("t"):
		what, sources, target = "target directory", operands, opts.Value("t", "")
	case last == 0:
		meta.Usagef(p, "missing destination file operand after %s", proc.Quote(operands[0]))
	case opts.Has("T") && last > 1:
		meta.Usagef(p, "extra operand %s", proc.Quote(operands[2]))
	case opts.Has("T"):
		return operands[:1], operands[1], false
	default:
		sources, target = operands[:last], operands[last]
	}
	info, err := p.Describe(target, follow)
	if err == nil && !info.IsDir() {
		err = syscall.ENOTDIR
	}
	if err != nil && (len(sources) > 1 || opts.Has("t")) {
		p.Fatalf("%s %s: %v", what, proc.Quote(target), err)
	}
	return sources, target, err == nil
}

// inside returns the name that source gets in dir.
func inside(dir, source string) string {
	base := meta.Base(source)
	if base == ".." || base == "/" {
		base = "."
	}
	return proc.Join(dir, base)
}

// A replacer decides what becomes of a file that is in the way.
type replacer struct {
	*proc.Proc
	manner  string // the last of f, i and n
	update  bool
	verbose bool
	backups string // "" for none
	suffix  string
	made    map[string]bool // by this command, for its earlier operands
}

func newReplacer(p *proc.Proc, opts proc.Options, manners ...string) replacer {
	r := replacer{
		Proc: p, manner: opts.Last(manners...), update: opts.Has("u"), verbose: opts.Has("v"),
		suffix: cmp.Or(opts.Value("S", ""), "~"), made: map[string]bool{},
	}
	kind := meta.Choice(p, opts, "backup", "none off simple never existing nil numbered t")
	if opts.Has("b", "backup", "S") && kind != "none" && kind != "off" {
		r.backups = cmp.Or(kind, "existing")
	}
	return r
}

// mayReplace reports whether src goes over dst, and if not, whether that is as the user wants.
func (r *replacer) mayReplace(src, dst string, info, old vfs.Info, same bool) (may, ok bool) {
	from, to := proc.Quote(src), proc.Quote(dst)
	asked := !info.IsDir() || r.Name == "mv"
	switch {
	case asked && r.manner == "n":
		return false, true
	case same:
		r.Errorf("%s and %s are the same file", from, to)
	case r.update && !info.IsDir() && !info.ModTime.After(old.ModTime),
		asked && r.manner == "i" && !confirm(r.Proc, "overwrite %s", to):
		return false, true
	case r.backups != "" && r.Name == "mv" && !r.made[dst]:
		return true, true
	case info.IsDir() && !old.IsDir():
		r.Errorf("cannot overwrite non-directory %s with directory %s", to, from)
	case !info.IsDir() && old.IsDir():
		r.Errorf("cannot overwrite directory %s with non-directory", to)
	case !old.IsDir() && r.made[dst] && r.backups != "numbered" && r.backups != "t":
		r.Errorf("will not overwrite just-created %s with %s", to, from)
	default:
		return true, true
	}
	return false, false
}

// backUp moves name aside, unless that would be over source, and returns where it went.
func (r *replacer) backUp(name string, source vfs.Info) (backup string, ok bool) {
	name = strings.TrimRight(name, "/")
	backup = name + r.suffix
	if r.backups != "simple" && r.backups != "never" {
		last := 0
		infos, _ := r.ReadDir(meta.Dir(name)) // the rename meets any error
		for _, info := range infos {
			if rest, ok := strings.CutPrefix(info.Name, meta.Base(name)+".~"); ok {
				n, _ := strconv.Atoi(strings.TrimSuffix(rest, "~"))
				last = max(last, n)
			}
		}
		if last > 0 || r.backups == "numbered" || r.backups == "t" {
			backup = fmt.Sprintf("%s.~%d~", name, last+1)
		}
	}
	if old, err := r.Lstat(backup); err == nil && meta.Same(old, source) {
		r.Errorf("backing up %s might destroy source", proc.Quote(name))
		return "", false
	}
	if err := r.Rename(name, backup); err != nil {
		r.Errorf("cannot backup %s: %v", proc.Quote(name), err)
		return "", false
	}
	return backup, true
}

// putBack undoes backUp, if there was one.
func (r *replacer) putBack(backup, name string) {
	if backup == "" {
		return
	}
	if err := r.Rename(backup, name); err != nil {
		r.Errorf("cannot un-backup %s: %v", proc.Quote(name), err)
	}
}

func (r *replacer) tell(verb, src, dst, backup string) {
	if !r.verbose {
		return
	}
	if r.Stdout.Print(verb, proc.Quote(src), " -> ", proc.Quote(dst)); backup != "" {
		r.Stdout.Print(" (backup: ", proc.Quote(backup), ")")
	}
	r.Stdout.Byte('\n')
}
