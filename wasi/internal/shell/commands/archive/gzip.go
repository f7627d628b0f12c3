package archive

import (
	"errors"
	"io"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// gzipper is a run of gzip.
type gzipper struct {
	p    *proc.Proc
	opts proc.Options
	codec

	suffix           string
	unpacks, inPlace bool
	listed           int
	total            sizes
}

func gunzip(p *proc.Proc) { runGzip(p, "-d") }
func zcat(p *proc.Proc)   { runGzip(p, "-dc") }

func runGzip(p *proc.Proc, flags string) {
	p.Name, p.Args = "gzip", append([]string{flags}, p.Args...)
	gzipCommand(p)
}

func gzipCommand(p *proc.Proc) {
	opts, names := p.Parse("c,stdout,to-stdout d,decompress,uncompress f,force k,keep l,list n,no-name q,quiet r,recursive " +
		"S,suffix= t,test v,verbose 1,fast 2 3 4 5 6 7 8 9,best")
	g := &gzipper{
		p: p, opts: opts, codec: codec{p: p, level: level(opts)},
		suffix: opts.Value("S", ".gz"), unpacks: opts.Has("d", "t", "l"), inPlace: !opts.Has("c", "t", "l"),
	}
	if p.Umask = 0; g.suffix == "" { // results get the permissions of their originals
		p.Fatalf("invalid suffix ''")
	}
	names = meta.OrStdin(names)
	for _, name := range names {
		if name == "-" {
			g.standard()
		} else {
			g.file(name, false)
		}
	}
	if len(names) > 1 && g.total.plain > 0 && !opts.Has("q") {
		g.list(g.total, "(totals)")
	}
}

// level returns the last of -0 to -9.
func level(opts proc.Options) int {
	if digit := opts.Last(strings.Split("0123456789", "")...); digit != "" {
		return int(digit[0] - '0')
	}
	return usualLevel
}

func (g *gzipper) warnf(format string, args ...any) {
	if !g.opts.Has("q") {
		g.p.Warnf(format, args...)
	}
	if g.p.Status == 0 {
		g.p.Status = 2
	}
}

// report says what went wrong with a file, and returns whether its result is whole.
func (g *gzipper) report(name string, err error) bool {
	if errors.Is(err, errGarbage) {
		if !g.opts.Has("q") {
			g.p.Stderr("\n")
		}
		g.warnf("%s: %v", name, err)
		return true
	}
	if why := damage(err); why != "" {
		g.p.Stderr("\n")
		g.p.Errorf("%s: %s", name, why)
	} else if err != nil {
		g.p.Errorf("%s: %v", name, err)
	}
	return err == nil
}

func (g *gzipper) standard() {
	if !g.unpacks && !g.opts.Has("f") && g.p.Files.Get(1) != nil && g.p.Files.Get(1).IsTerminal {
		g.p.Fatalf("compressed data not written to a terminal. Use -f to force compression.")
	}
	g.stream(g.p.Stdin, vfs.Info{}, "stdin", "stdout")
}

func (g *gzipper) convert(w io.Writer, f *proc.File, info vfs.Info) (sizes, error) {
	if g.unpacks {
		return g.unpack(w, f, g.opts.Has("f") && !g.inPlace || g.opts.Has("f") && f == g.p.Stdin)
	}
	if g.opts.Has("n") {
		info = vfs.Info{}
	}
	return g.pack(w, f, gzipHeader(info.Name, info.ModTime))
}

// stream converts a file to standard output, or tests or lists it.
func (g *gzipper) stream(f *proc.File, info vfs.Info, name, result string) {
	var w io.Writer = g.p.Stdout
	if g.opts.Has("t", "l") {
		w = io.Discard
	}
	switch s, err := g.convert(w, f, info); {
	case !g.report(name, err):
	case g.opts.Has("l"):
		g.list(s, result)
		g.total = sizes{g.total.plain + s.plain, g.total.packed + s.packed, s.framing}
	case g.opts.Has("v") && g.opts.Has("t"):
		g.p.Stderr(name + ":\t OK\n")
	case g.opts.Has("v"):
		g.p.Stderr(name + ":\t" + s.ratio() + " -- replaced with stdout\n")
	}
}

func (g *gzipper) list(s sizes, name string) {
	if g.listed++; g.listed == 1 && !g.opts.Has("q") {
		g.p.Stdout.Printf("%19s %19s  ratio uncompressed_name\n", "compressed", "uncompressed")
	}
	g.p.Stdout.Printf("%19d %19d %s %s\n", s.packed, s.plain, s.ratio(), name)
}

// cutSuffix returns the name that a file would be unpacked to, and the suffix that says so, if there is one.
func (g *gzipper) cutSuffix(name string) (plain, suffix string) {
	for _, suffix := range []string{g.suffix, ".gz", ".z", "-gz", "-z", "_z", ".tgz", ".taz"} {
		if n := len(name) - len(suffix); n > 0 && name[n-1] != '/' && strings.EqualFold(name[n:], suffix) {
			if suffix == ".tgz" || suffix == ".taz" {
				return name[:n] + ".tar", name[n:]
			}
			return name[:n], name[n:]
		}
	}
	return name, ""
}

func (g *gzipper) file(name string, below bool) {
	p, follow := g.p, !g.inPlace || g.opts.Has("f")
	info, err := p.Describe(name, follow)
	if _, suffix := g.cutSuffix(name); g.unpacks && suffix == "" && errors.Is(err, syscall.ENOENT) {
		name += g.suffix
		info, err = p.Describe(name, follow)
	}
	result, suffix := g.cutSuffix(name)
	if !g.unpacks {
		result = name + g.suffix
	}
	switch {
	case err != nil:
		g.report(name, err)
	case meta.IsLink(info):
		g.report(name, syscall.ELOOP)
	case info.IsDir() && g.opts.Has("r"):
		entries, err := p.ReadDir(name)
		g.report(name, err)
		for _, entry := range entries {
			g.file(proc.Join(name, entry.Name), true)
		}
	case info.IsDir():
		g.warnf("%s is a directory -- ignored", name)
	case below && !g.opts.Has("c") && g.unpacks == (suffix == ""):
	case g.inPlace && !info.Mode.IsRegular():
		g.warnf("%s is not a directory or a regular file - ignored", name)
	case g.inPlace && info.Links > 1 && !g.opts.Has("f"):
		g.warnf("%s has %d other link%s -- file ignored", name, info.Links-1, plural(info.Links-1))
	case g.inPlace && g.unpacks && suffix == "":
		if !g.opts.Has("q") {
			g.warnf("%s: unknown suffix -- ignored", name)
		}
	case g.inPlace && !g.unpacks && suffix != "" && !g.opts.Has("f"):
		if !g.opts.Has("q") {
			p.Warnf("%s already has %s suffix -- unchanged", name, suffix)
		}
	default:
		f, err := p.Open(name)
		if !g.report(name, err) {
			return
		}
		defer f.Close()
		if g.inPlace {
			g.replace(f, info, name, result)
		} else {
			g.stream(f, info, name, result)
		}
	}
}

func plural(n int) string {
	if n == 1 {
		return ""
	}
	return "s"
}

// replace removes the original only once the result is whole.
func (g *gzipper) replace(f *proc.File, info vfs.Info, name, result string) {
	var s sizes
	var converting error
	err := writeWhole(g.p, result, info.Mode.Perm(), g.opts.Has("f"), proc.PartLinks, func(w *proc.File) error {
		if s, converting = g.convert(w, f, info); errors.Is(converting, errGarbage) {
			return nil
		}
		return converting
	})
	if errors.Is(err, syscall.EEXIST) {
		g.p.Warnf("%s already exists;\tnot overwritten", result)
		if g.p.Status == 0 {
			g.p.Status = 2
		}
		return
	}
	if !g.report(name, converting) || !g.report(result, err) {
		return
	}
	g.report(result, g.p.Chtimes(result, info.AccessTime, info.ModTime, false))
	did := "created"
	if !g.opts.Has("k") && g.report(name, g.p.Unlink(name)) {
		did = "replaced with"
	}
	if g.opts.Has("v") {
		g.p.Stderr(proc.Sprintf("%s:\t%s -- %s %s\n", name, s.ratio(), did, result))
	}
}
