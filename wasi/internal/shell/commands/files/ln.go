package files

import (
	"errors"
	"syscall"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

type linker struct {
	replacer
	symbolic, relative, follows bool
}

func ln(p *proc.Proc) {
	opts, operands := p.Parse("s,symbolic r,relative n,no-dereference L,logical P,physical" + targetOptions)
	l := linker{newReplacer(p, opts, "f", "i"), opts.Has("s"), opts.Has("r"), opts.Last("L", "P") == "L"}
	if l.relative && !l.symbolic {
		p.Fatalf("cannot do --relative without --symbolic")
	}
	if len(operands) == 1 && !opts.Has("t", "T") {
		operands = append(operands, ".")
	}
	sources, target, isDir := targets(p, opts, operands, !opts.Has("n"))
	for _, src := range sources {
		if isDir {
			l.link(src, proc.Join(target, meta.Base(src)))
		} else {
			l.link(src, target)
		}
	}
}

func (l *linker) link(src, dst string) {
	info, err := l.Describe(src, l.follows || l.symbolic)
	switch {
	case l.symbolic:
	case err != nil:
		l.Errorf("failed to access %s: %v", proc.Quote(src), err)
		return
	case info.IsDir():
		l.Errorf("%s: hard link not allowed for directory", proc.QuoteIfNeeded(src))
		return
	}
	replaces, backup := false, ""
	if old, err := l.Lstat(dst); err == nil && (l.manner != "" || l.backups != "") {
		switch {
		case old.IsDir():
			l.Errorf("%s: cannot overwrite directory", proc.QuoteIfNeeded(dst))
			return
		case meta.Same(info, old) && (info.Links == 1 || isSameName(l.Proc, src, dst)):
			l.Errorf("%s and %s are the same file", proc.Quote(src), proc.Quote(dst))
			return
		case l.manner == "i" && !confirm(l.Proc, "replace %s", proc.Quote(dst)), meta.Same(info, old) && !l.symbolic:
			return
		case l.backups != "":
			var ok bool
			if backup, ok = l.backUp(dst, info); !ok {
				return
			}
		default:
			replaces = true
		}
	}
	kind, arrow := "hard", " => "
	create := func(at string) error { return hardLink(l.Proc, src, at, l.follows) }
	if l.symbolic {
		if kind, arrow = "symbolic", " -> "; l.relative {
			from, _ := l.RealPath(meta.Dir(dst), proc.MissingAny)
			if target, err := l.RealPath(src, proc.MissingAny); err == nil {
				src = relative(from, target)
			}
		}
		create = func(at string) error { return l.Symlink(src, at) }
	}
	if replaces {
		err = l.Relink(dst, create)
	} else {
		err = create(dst)
	}
	both := proc.Quote(dst) + arrow + proc.Quote(src)
	switch {
	case err == nil && l.verbose && backup != "":
		l.Stdout.Print(proc.Quote(backup), " ~ ", both, "\n")
	case err == nil && l.verbose:
		l.Stdout.Print(both, "\n")
	case err != nil:
		if errors.Is(err, syscall.EEXIST) || l.symbolic && src != "" {
			both = proc.Quote(dst)
		}
		l.Errorf("failed to create %s link %s: %v", kind, both, err)
		l.putBack(backup, dst)
	}
}

func hardLink(p *proc.Proc, src, dst string, follow bool) (err error) {
	if follow {
		if src, err = p.RealPath(src, proc.MissingNone); err != nil {
			return err
		}
	}
	return p.Link(src, dst)
}
