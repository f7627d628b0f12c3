package files

import (
	"cmp"
	"errors"
	"path"
	"strings"
	"syscall"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func basename(p *proc.Proc) {
	opts, names := p.Parse("+ a,multiple s,suffix= z,zero")
	meta.NeedOperands(p, names)
	suffix := opts.Value("s", "")
	if !opts.Has("a", "s") && len(names) > 1 {
		meta.WantOperands(p, names, 2, 2)
		names, suffix = names[:1], names[1]
	}
	for _, name := range names {
		base := meta.Base(name)
		p.Stdout.Print(cmp.Or(strings.TrimSuffix(base, suffix), base), string(meta.LineEnd(opts)))
	}
}

func dirname(p *proc.Proc) {
	opts, names := p.Parse("z,zero")
	meta.NeedOperands(p, names)
	for _, name := range names {
		p.Stdout.Print(meta.Dir(name), string(meta.LineEnd(opts)))
	}
}

func mayBeMissing(opts proc.Options) proc.Missing {
	switch opts.Last("e", "f", "m") {
	case "e":
		return proc.MissingNone
	case "m":
		return proc.MissingAny
	}
	return proc.MissingLast
}

func readlink(p *proc.Proc) {
	opts, names := p.Parse("f,canonicalize e,canonicalize-existing m,canonicalize-missing n,no-newline q,s,quiet,silent v,verbose z,zero")
	meta.NeedOperands(p, names)
	end, resolve := string(meta.LineEnd(opts)), p.Readlink
	if opts.Has("n") && len(names) > 1 {
		p.Warnf("ignoring --no-newline with multiple arguments")
	} else if opts.Has("n") {
		end = ""
	}
	if opts.Has("e", "f", "m") {
		resolve = func(name string) (string, error) { return p.RealPath(name, mayBeMissing(opts)) }
	}
	for _, name := range names {
		if target, err := resolve(name); err == nil {
			p.Stdout.Print(target, end)
		} else if p.Status = 1; opts.Last("q", "v") == "v" {
			p.Warnf("%s: %v", proc.QuoteIfNeeded(name), err)
		}
	}
}

func realpath(p *proc.Proc) {
	opts, names := p.Parse("e,canonicalize-existing m,canonicalize-missing s,strip,no-symlinks L,logical P,physical " +
		"q,quiet relative-to= relative-base= z,zero")
	meta.NeedOperands(p, names)
	how, missing := opts.Last("s", "L", "P"), mayBeMissing(opts)
	resolve := func(name string) (string, error) {
		if name == "" || how != "s" && how != "L" {
			return p.RealPath(name, missing)
		}
		clean := path.Clean(p.Abs(name))
		if how == "L" {
			return p.RealPath(clean, missing)
		}
		if _, err := p.Stat(clean); missing == proc.MissingNone || missing == proc.MissingLast && !errors.Is(err, syscall.ENOENT) {
			return clean, err
		}
		return clean, nil
	}
	dir := func(option, otherwise string) string {
		if !opts.Has(option) {
			return otherwise
		}
		resolved, err := resolve(opts.Value(option, ""))
		if err != nil {
			p.Fatalf("%s: %v", proc.QuoteIfNeeded(opts.Value(option, "")), err)
		}
		return resolved
	}
	base := dir("relative-base", "")
	from := dir("relative-to", base)
	inBase := func(name string) bool { return strings.HasPrefix(name+"/", proc.Join(base, "")) }
	for _, name := range names {
		resolved, err := resolve(name)
		if err != nil {
			if p.Status = 1; !opts.Has("q") {
				p.Warnf("%s: %v", proc.QuoteIfNeeded(name), err)
			}
			continue
		}
		if from != "" && inBase(from) && inBase(resolved) {
			resolved = relative(from, resolved)
		}
		p.Stdout.Print(resolved, string(meta.LineEnd(opts)))
	}
}

// relative returns the way from a directory to a name. Both are clean, and start from "/".
func relative(dir, name string) string {
	up := ""
	for ; dir != "/" && !strings.HasPrefix(name+"/", dir+"/"); dir = path.Dir(dir) {
		up += "../"
	}
	return path.Clean(up + strings.TrimPrefix(name[len(dir):], "/"))
}
