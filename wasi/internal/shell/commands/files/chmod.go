package files

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

type modeChanger struct {
	*proc.Proc
	change           meta.Change
	tells            string // v or c
	recursive, quiet bool
	warnsOfUmask     bool
}

func chmod(p *proc.Proc) {
	// A mode such as -x looks like an option.
	var modes []string
	end := slices.Index(slices.Concat(p.Args, []string{"--"}), "--")
	p.Args = append(slices.DeleteFunc(slices.Clone(p.Args[:end]), func(arg string) bool {
		isMode := len(arg) > 1 && arg[0] == '-' && strings.ContainsAny(arg[1:2], "rwxXstugo01234567")
		if isMode {
			modes = append(modes, arg)
		}
		return isMode
	}), p.Args[end:]...)
	opts, names := p.Parse("R,recursive v,verbose c,changes f,silent,quiet reference=")
	meta.NeedOperands(p, names)
	mode := strings.Join(modes, ",")
	if name := opts.Value("reference", ""); opts.Has("reference") {
		info, err := p.Stat(name)
		if err != nil {
			p.Fatalf("failed to get attributes of %s: %v", proc.Quote(name), err)
		}
		mode = fmt.Sprintf("%05o", meta.Bits(info.Mode))
	} else if mode == "" {
		if mode, names = names[0], names[1:]; len(names) == 0 {
			meta.Usagef(p, "missing operand after %s", meta.Curly(mode))
		}
	}
	change, ok := meta.ParseChange(mode)
	if !ok {
		meta.Usagef(p, "invalid mode: %s", meta.Curly(mode))
	}
	c := modeChanger{p, change, opts.Last("v", "c"), opts.Has("R"), opts.Has("f"), modes != nil}
	for _, name := range names {
		info, err := p.Stat(name)
		if err == nil {
			c.apply(name, info)
			continue
		}
		if _, linkErr := p.Lstat(name); linkErr == nil && errors.Is(err, syscall.ENOENT) {
			c.fail("cannot operate on dangling symlink %s", proc.Quote(name))
		} else {
			c.fail("cannot access %s: %v", proc.Quote(name), err)
		}
		if c.tells == "v" {
			p.Stdout.Print(proc.Quote(name), " could not be accessed\n")
		}
	}
}

func (c modeChanger) fail(format string, args ...any) {
	if c.Status = 1; !c.quiet {
		c.Warnf(format, args...)
	}
}

func (c modeChanger) apply(name string, info vfs.Info) {
	if meta.IsLink(info) {
		if c.tells == "v" {
			c.Stdout.Print("neither symbolic link ", proc.Quote(name), " nor referent has been changed\n")
		}
		return
	}
	show := func(mode fs.FileMode) string {
		return fmt.Sprintf("%04o (%s)", meta.Bits(mode), meta.ModeText(mode)[1:])
	}
	mode := c.change.Apply(info.Mode, c.Umask)
	if meta.Bits(mode) == meta.Bits(info.Mode) {
		if c.tells == "v" {
			c.Stdout.Print("mode of ", proc.Quote(name), " retained as ", show(mode), "\n")
		}
	} else if err := c.Chmod(name, mode); err != nil {
		c.fail("changing permissions of %s: %v", proc.Quote(name), err)
	} else if c.tells != "" {
		c.Stdout.Print("mode of ", proc.Quote(name), " changed from ", show(info.Mode), " to ", show(mode), "\n")
	}
	if meant := c.change.Apply(info.Mode, 0); c.warnsOfUmask && mode&^meant != 0 {
		c.Errorf("%s: new permissions are %s, not %s", proc.QuoteIfNeeded(name), meta.ModeText(mode)[1:], meta.ModeText(meant)[1:])
	}
	if !c.recursive || !info.IsDir() {
		return
	}
	infos, err := c.WalkDir(name)
	if err != nil {
		c.fail("cannot read directory %s: %v", proc.Quote(name), err)
	}
	for _, info := range infos {
		c.apply(proc.Join(name, info.Name), info)
	}
}
