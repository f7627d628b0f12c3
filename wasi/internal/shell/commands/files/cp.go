package files

import (
	"cmp"
	"io/fs"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func cp(p *proc.Proc) {
	opts, operands := p.Parse("r,R,recursive a,archive p preserve? no-preserve= d P,no-dereference L,dereference H n,no-clobber u,update " +
		"l,link s,symbolic-link parents remove-destination reflink?" + targetOptions)
	c := copier{
		replacer: newReplacer(p, opts, "i", "n"), recursive: opts.Has("r", "a"), force: opts.Has("f"),
		unlinks: opts.Has("remove-destination"), link: opts.Last("l", "s"), copies: map[uint64]string{},
	}
	meta.Choice(p, opts, "reflink", "auto")
	c.readPreserved(opts)
	follow := opts.Last("a", "d", "P", "L", "H")
	c.follows = follow == "L" || follow == "" && c.link == "l"
	followsOperands := c.follows || follow == "H" || follow == "" && !c.recursive

	sources, target, isDir := targets(p, opts, operands, true)
	if opts.Has("parents") && !isDir {
		meta.Usagef(p, "with --parents, the destination must be a directory")
	}
	given := map[vfs.Info]bool{}
	for _, src := range sources {
		info, err := p.Describe(src, followsOperands)
		if err != nil {
			p.Errorf("cannot stat %s: %v", proc.Quote(src), err)
			continue
		}
		if given[info] && !info.IsDir() && !opts.Has("parents") {
			p.Warnf("warning: source file %s specified more than once", proc.Quote(src))
			continue
		}
		dst := target
		if opts.Has("parents") {
			dst = proc.Join(target, strings.TrimLeft(src, "/"))
			if at, err := makeParents(p, dst, func(dir string) { c.madeParent(src, dst, dir) }); err != nil {
				p.Errorf("cannot make directory %s: %v", proc.Quote(at), err)
				continue
			}
		} else if isDir {
			dst = inside(target, src)
		}
		given[info] = true
		if c.copyOperand(src, dst, info) {
			c.made[dst] = true
		}
	}
}

func (c *copier) readPreserved(opts proc.Options) {
	for _, opt := range opts {
		list := opt.Value
		switch opt.Name {
		case "a":
			list = "all"
		case "d":
			list = "links"
		case "p", "preserve", "no-preserve":
			list = cmp.Or(list, "mode,timestamps")
		default:
			continue
		}
		keep := opt.Name != "no-preserve"
		for word := range strings.SplitSeq(strings.Replace(list, "all", "mode,timestamps,links", 1), ",") {
			switch word {
			case "mode":
				c.keepsMode, c.dropsMode = keep, !keep
			case "timestamps":
				c.keepsTimes = keep
			case "links":
				c.keepsLinks = keep
			case "ownership", "xattr", "context": // there is one owner, and none of the others
			default:
				c.Fatalf("invalid argument %s for '--%s'", meta.Curly(word), opt.Name)
			}
		}
	}
}

// madeParent gives a directory on the way to dst the mode of the one on the way to src.
func (c *copier) madeParent(src, dst, dir string) {
	like := src[:max(0, len(src)-len(dst)+len(dir))]
	if c.verbose {
		c.Stdout.Print(like, " -> ", dir, "\n")
	}
	if info, err := c.Stat(like); err == nil {
		c.setMode(dir, fs.ModePerm&^c.Umask, c.modeFor(info))
	}
}
