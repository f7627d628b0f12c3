package files

import (
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

type remover struct {
	*proc.Proc
	recursive, dirs, verbose, asks bool
}

func rm(p *proc.Proc) {
	opts, names := p.Parse("f,force i I r,R,recursive d,dir v,verbose preserve-root no-preserve-root")
	manner := opts.Last("f", "i", "I")
	r := remover{p, opts.Has("r"), opts.Has("d"), opts.Has("v"), manner == "i"}
	if manner != "f" {
		meta.NeedOperands(p, names)
	}
	if manner == "I" && (r.recursive || len(names) > 3) {
		question := "remove %d argument"
		if len(names) > 1 {
			question += "s"
		}
		if r.recursive {
			question += " recursively"
		}
		if !confirm(p, question, len(names)) {
			return
		}
	}
	for _, name := range names {
		info, err := p.Lstat(name)
		base := meta.Base(name)
		switch {
		case err != nil:
			if manner != "f" || !isMissing(err) {
				r.report(name, info, err)
			}
		case !info.IsDir() || !r.recursive:
			r.remove(name, info)
		case base == "." || base == "..":
			p.Errorf("refusing to remove '.' or '..' directory: skipping %s", proc.Quote(name))
		case opts.Last("preserve-root", "no-preserve-root") != "no-preserve-root" && r.refusesRoot(name, info):
		case r.verbose || r.asks:
			r.remove(name, info)
		default:
			r.report(name, info, p.RemoveAll(name))
		}
	}
}

func (r remover) refusesRoot(name string, info vfs.Info) bool {
	if root, _ := r.Stat("/"); !meta.Same(root, info) {
		return false
	}
	alias := ""
	if name != "/" {
		alias = " (same as '/')"
	}
	r.Errorf("it is dangerous to operate recursively on %s%s", proc.Quote(name), alias)
	r.Errorf("use --no-preserve-root to override this failsafe")
	return true
}

// remove goes file by file, and reports whether nothing was in its way.
func (r remover) remove(name string, info vfs.Info) bool {
	remove := r.Unlink
	if info.IsDir() {
		if !r.recursive && !r.dirs {
			return r.report(name, info, syscall.EISDIR)
		}
		if remove = r.Rmdir; r.recursive && !r.empty(name, info) {
			return false
		}
	}
	if r.asks && !confirm(r.Proc, "remove %s %s", meta.KindText(info), proc.Quote(name)) {
		return true
	}
	return r.report(name, info, remove(name))
}

func (r remover) empty(dir string, info vfs.Info) bool {
	infos, err := r.ReadDir(dir)
	if err != nil {
		return r.report(dir, info, err)
	}
	if r.asks && len(infos) > 0 && !confirm(r.Proc, "descend into directory %s", proc.Quote(dir)) {
		return false
	}
	ok := true
	for _, info := range infos {
		ok = r.remove(proc.Join(dir, info.Name), info) && ok
	}
	return ok
}

func (r remover) report(name string, info vfs.Info, err error) bool {
	switch {
	case err != nil:
		r.Errorf("cannot remove %s: %v", proc.Quote(name), err)
	case r.verbose && info.IsDir():
		r.Stdout.Print("removed directory ", proc.Quote(name), "\n")
	case r.verbose:
		r.Stdout.Print("removed ", proc.Quote(name), "\n")
	}
	return err == nil
}

func unlink(p *proc.Proc) {
	_, names := p.Parse("")
	meta.WantOperands(p, names, 1, 1)
	if err := p.Unlink(names[0]); err != nil {
		p.Errorf("cannot unlink %s: %v", proc.Quote(names[0]), err)
	}
}
