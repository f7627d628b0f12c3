package list

import (
	"math"
	"path"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// A weigher counts a file's size once for each of its names, as the workspace's own totals do.
type weigher struct {
	*proc.Proc
	all, follows, separate, inodes bool
	maxDepth                       int
	threshold                      int64
	excluded                       []string
	scale                          meta.Scale
	end                            string

	// seen has the operands that have been counted and, if symlinks are followed, the directories.
	seen map[uint64]bool
	// overlaps is set while an earlier operand may lie below this one.
	overlaps bool
}

func du(p *proc.Proc) {
	opts, names := p.Parse("a,all s,summarize c,total d,max-depth= h,human-readable si k m b,bytes block-size,B= apparent-size " +
		"exclude= t,threshold= S,separate-dirs inodes L,dereference H,D,dereference-args P,no-dereference l,count-links x,one-file-system 0,null")
	w := weigher{
		Proc: p, all: opts.Has("a"), follows: opts.Last("L", "H", "P") == "L", separate: opts.Has("S"), inodes: opts.Has("inodes"),
		maxDepth: p.Int(opts, "d", math.MaxInt), excluded: opts.Values("exclude"), end: "\n", seen: map[uint64]bool{},
		scale: meta.ScaleOf(p, opts, 1024, "h", "si", "k", "m", "b", "block-size"),
	}
	switch {
	case !opts.Has("s"):
	case w.all:
		meta.Usagef(p, "cannot both summarize and show all entries")
	case opts.Has("d") && w.maxDepth != 0:
		meta.Usagef(p, "warning: summarizing conflicts with --max-depth=%d", w.maxDepth)
	default:
		w.maxDepth = 0
	}
	if w.inodes {
		w.scale = meta.ScaleOf(p, opts, 1, "h", "si")
	}
	if opts.Has("0") {
		w.end = "\x00"
	}
	threshold, atMost := strings.CutPrefix(opts.Value("t", "0"), "-")
	var err error
	if w.threshold, err = meta.ParseSize(threshold); err != nil {
		p.Fatalf("invalid -t argument '%s'", opts.Value("t", ""))
	} else if atMost {
		w.threshold = -w.threshold
	}
	if len(names) == 0 {
		names = []string{"."}
	}
	follow := w.follows || opts.Last("L", "H", "P") == "H"
	var total int64
	counted, holders := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		info, err := p.Describe(name, follow)
		if err != nil {
			p.Errorf("cannot access %s: %v", proc.Quote(name), err)
			continue
		}
		at := path.Clean(p.Abs(name))
		isCounted := counted[at]
		for dir := at; dir != "/"; {
			dir = path.Dir(dir)
			isCounted, holders[dir] = isCounted || counted[dir], true
		}
		if isCounted && !opts.Has("l") {
			continue
		}
		w.overlaps = holders[at]
		if total = add(total, w.weigh(name, info, 0)); !opts.Has("l") {
			counted[at], w.seen[info.Inode] = !meta.IsLink(info), true
		}
	}
	if opts.Has("c") {
		p.Stdout.Print(w.scale.Show(total), "\ttotal", w.end)
	}
}

// add does not overflow, which copies by reference could make it.
func add(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

func (w *weigher) excludes(name string) bool {
	for rest, more := name, len(w.excluded) > 0; more; _, rest, more = strings.Cut(rest, "/") {
		if matchesAny(w.excluded, rest) {
			return true
		}
	}
	return false
}

func (w *weigher) weigh(name string, info vfs.Info, depth int) int64 {
	if w.excludes(name) || w.seen[info.Inode] {
		return 0
	}
	own := info.Size
	if w.inodes {
		own = 1
	}
	if w.follows {
		w.seen[info.Inode] = true
	}
	var inDirs int64
	if info.IsDir() {
		var inFiles int64
		inFiles, inDirs = w.below(name, depth)
		own = add(own, inFiles)
	}
	shown := own
	if !w.separate {
		shown = add(own, inDirs)
	}
	if depth <= w.maxDepth && (info.IsDir() || w.all || depth == 0) && shown >= w.threshold && (w.threshold >= 0 || shown <= -w.threshold) {
		w.Stdout.Print(w.scale.Show(shown), "\t", name, w.end)
	}
	return add(own, inDirs)
}

func (w *weigher) below(dir string, depth int) (inFiles, inDirs int64) {
	read := w.WalkDir
	if w.excluded == nil && !w.follows && !w.separate && !w.overlaps {
		if depth+1 == w.maxDepth {
			read = w.ReadDir
		} else if depth == w.maxDepth {
			if usage, err := w.Usage(dir); err == nil && w.inodes {
				return usage.Files, usage.Dirs
			} else if err == nil {
				return usage.Bytes, 0
			}
		}
	}
	infos, err := read(dir)
	if err != nil {
		w.Errorf("cannot read directory %s: %v", proc.Quote(dir), err)
	}
	for _, info := range infos {
		name := proc.Join(dir, info.Name)
		if w.follows && meta.IsLink(info) {
			if info, err = w.Stat(name); err != nil {
				w.Errorf("cannot access %s", proc.Quote(name))
				continue
			}
		}
		if size := w.weigh(name, info, depth+1); info.IsDir() {
			inDirs = add(inDirs, size)
		} else {
			inFiles = add(inFiles, size)
		}
	}
	return inFiles, inDirs
}
