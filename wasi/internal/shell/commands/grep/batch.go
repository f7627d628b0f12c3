package grep

import (
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/parent"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// A target is a file to search.
type target struct {
	name  string
	info  vfs.Info
	named bool // it is an operand, and "-" is standard input
}

// output is what grep and rg each do about a file. Its lines go to [scanner.show].
type output interface {
	binaryMode(target) binaryMode
	// begin reports whether the file is to be searched.
	begin(target) bool
	end(result)
	fail(name string, err error)
}

// A batch gathers files, so that the parent can sift many at once for the texts that a match must hold. Only the
// lines that it finds cross to the worker, or the files that have any, if more of them is to be printed.
type batch struct {
	p   *proc.Proc
	s   *scanner
	out output

	targets []target
	size    int // of their paths

	sent   []target       // those before, which the parent sifts while more are gathered
	search *parent.Search // nil if it was not asked
}

const firstBatch = 256

// Less is sooner read than asked about.
const (
	minSiftedFiles = 4
	minSiftedBytes = 1 << 20
)

func (b *batch) add(t target) {
	b.targets, b.size = append(b.targets, t), b.size+len(b.p.Dir)+len(t.name)
	if len(b.targets) == min(2*len(b.sent)+firstBatch, wire.MaxQueryFiles) || b.size > wire.MaxData/2 {
		b.advance()
	}
}

// fail reports an error in its turn.
func (b *batch) fail(name string, err error) {
	b.flush()
	b.out.fail(name, err)
}

// stat says nothing of standard input, which is described when it is read.
func (b *batch) stat(name string) (info vfs.Info, ok bool) {
	if name == "-" {
		return info, true
	}
	info, err := b.p.Stat(name)
	if err != nil {
		b.fail(name, err)
	}
	return info, err == nil
}

// sifts reports whether the parent is asked about t. It would go through all of a large file of which the start may do.
func (b *batch) sifts(t target) bool {
	return t.info.Mode.IsRegular() && t.info.Size > 0 && (t.info.Size < minSiftedBytes || !b.s.stopsEarly()) && !b.p.IsSpecial(t.name)
}

// query returns nil if it is of no use to ask.
func (b *batch) query() *wire.Query {
	if len(b.targets) == 0 || len(b.s.matcher.needles.all) == 0 || b.s.invert || b.s.everything {
		return nil
	}
	texts := &b.s.matcher.needles
	q := &wire.Query{IgnoreCase: texts.folded, SkipBinary: b.s.matcher.eol != 0}
	for _, text := range texts.all {
		q.Texts = append(q.Texts, string(text))
	}
	size, firstWillDo := int64(0), b.s.matcher.plain && b.s.max == 1 && b.s.show == nil
	for _, t := range b.targets {
		if b.sifts(t) {
			q.Files, size = append(q.Files, wire.QueryFile{Path: b.p.Abs(t.name), Size: t.info.Size}), size+t.info.Size
			skips := b.out.binaryMode(t) == binarySkipped
			q.SkipBinary, firstWillDo = q.SkipBinary && skips, firstWillDo && !skips
		}
	}
	if q.FirstLine = firstWillDo || !b.s.takesLines(); len(q.Files) < minSiftedFiles && size < minSiftedBytes {
		return nil
	}
	return q
}

// flush searches all that has been added.
func (b *batch) flush() {
	b.advance()
	b.advance()
}

// advance finishes with the files that were sent, and sends those gathered since.
func (b *batch) advance() {
	asked := 0
	for _, t := range b.sent {
		found := wire.Finding{Kind: wire.FoundUnsure}
		if b.search != nil && b.sifts(t) {
			found = b.search.Finding(b.p.Ctx, asked)
			asked++
		}
		b.p.Check()
		if found.Kind == wire.FoundUnsure || len(found.Lines) > 0 && !b.s.takesLines() {
			b.read(t)
		} else if b.out.begin(t) {
			b.out.end(b.s.sifted(found, t.info.Size, b.out.binaryMode(t)))
		}
	}
	b.stop()
	if q := b.query(); q != nil {
		b.search = b.p.System.Client().Search(q)
	}
	b.sent, b.targets, b.size = b.targets, b.sent[:0], 0
}

// stop must be called however the command ends.
func (b *batch) stop() {
	if b.search != nil {
		b.search.Stop()
		b.search = nil
	}
}

func (b *batch) read(t target) {
	name := t.name
	if name == "-" && !t.named {
		name = "./-"
	}
	f, err := b.p.Open(name)
	if err == nil {
		defer f.Close()
		t.info, err = f.Stat()
	}
	if err != nil {
		b.out.fail(t.name, err)
	} else if b.out.begin(t) {
		r, err := b.s.read(f, t.info, b.out.binaryMode(t))
		if err != nil {
			b.out.fail(t.name, err)
		}
		b.out.end(r)
	}
}
