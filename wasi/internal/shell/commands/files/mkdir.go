package files

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func mkdir(p *proc.Proc) {
	opts, names := p.Parse("p,parents v,verbose m,mode=")
	meta.NeedOperands(p, names)
	change, ok := meta.ParseChange(opts.Value("m", "+"))
	if !ok {
		p.Fatalf("invalid mode %s", meta.Curly(opts.Value("m", "")))
	}
	made := func(name string) {
		if opts.Has("v") {
			p.Stdout.Print("mkdir: created directory ", proc.Quote(name), "\n")
		}
	}
	for _, name := range names {
		var err error
		if opts.Has("p") {
			// Making /tmp would hide the scratch space that answers to that name.
			if info, err := p.Stat(name); err == nil && info.IsDir() {
				continue
			}
			var at string
			if at, err = makeParents(p, name, made); err != nil {
				name = at
			}
		}
		if err == nil {
			err = p.Mkdir(name, fs.ModePerm)
		}
		if errors.Is(err, syscall.EEXIST) && opts.Has("p") {
			if info, err := p.Stat(name); err == nil && info.IsDir() {
				continue
			}
		}
		if err == nil && opts.Has("m") {
			err = p.Chmod(name, change.Apply(fs.ModeDir|fs.ModePerm, p.Umask))
		}
		if err != nil {
			p.Errorf("cannot create directory %s: %v", meta.Curly(name), err)
		} else {
			made(name)
		}
	}
}

// makeParents makes the directories on the way to name. If it fails, it says at which.
func makeParents(p *proc.Proc, name string, made func(string)) (at string, err error) {
	var missing []string
	for at = meta.Dir(name); at != "." && at != "/"; at = meta.Dir(at) {
		info, err := p.Stat(at)
		if err == nil && !info.IsDir() {
			return at, syscall.ENOTDIR
		} else if err == nil {
			break
		}
		missing = append(missing, at)
	}
	for _, at := range slices.Backward(missing) {
		if err := p.Mkdir(at, fs.ModePerm); err == nil {
			made(at)
		} else if info, _ := p.Stat(at); !info.IsDir() { // it may be "..", or another command's work
			return at, err
		}
	}
	return "", nil
}

func rmdir(p *proc.Proc) {
	opts, names := p.Parse("p,parents v,verbose ignore-fail-on-non-empty")
	meta.NeedOperands(p, names)
	for _, name := range names {
		for what := ""; ; name, what = meta.Dir(name), "directory " {
			if opts.Has("v") {
				p.Stdout.Print("rmdir: removing directory, ", proc.Quote(name), "\n")
			}
			err := p.Rmdir(name)
			if err != nil && (!errors.Is(err, syscall.ENOTEMPTY) || !opts.Has("ignore-fail-on-non-empty")) {
				p.Errorf("failed to remove %s%s: %v", what, proc.Quote(name), err)
			}
			if err != nil || !opts.Has("p") || !strings.Contains(strings.TrimRight(name, "/"), "/") {
				break
			}
		}
	}
}
