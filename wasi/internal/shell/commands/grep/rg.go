package grep

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/commands/regex"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

const rgOptions = `e,regexp= f,file= F,fixed-strings no-fixed-strings P,pcre2 engine= i,ignore-case S,smart-case s,case-sensitive
	w,word-regexp x,line-regexp v,invert-match U,multiline no-multiline multiline-dotall m,max-count= a,text binary null-data
	A,after-context= B,before-context= C,context= passthru,passthrough context-separator= no-context-separator
	l,files-with-matches files-without-match c,count count-matches include-zero q,quiet json stats files type-list
	n,line-number N,no-line-number H,with-filename I,no-filename heading no-heading column no-column b,byte-offset vimgrep
	o,only-matching r,replace= M,max-columns= max-columns-preview trim 0,null color= p,pretty field-match-separator=
	field-context-separator= line-buffered no-messages g,glob= iglob= glob-case-insensitive t,type= T,type-not= type-add=
	hidden,. no-hidden u,unrestricted no-ignore no-ignore-vcs no-ignore-dot no-ignore-parent no-ignore-exclude
	no-ignore-global no-require-git ignore-file= L,follow no-follow max-depth,maxdepth,d= max-filesize= sort= sortr=
	sort-files j,threads= no-config mmap no-mmap`

func runRg(p *proc.Proc) {
	p.Trouble = 2
	o, operands := p.Parse(rgOptions)
	if o.Has("type-list") {
		listTypes(p, o)
		return
	}
	s := &scanner{p: p, invert: o.Has("v"), window: 64 << 10, decode: func(r io.Reader) io.Reader { return &decoder{r: r} }}
	s.max, s.everything = int64(p.Int(o, "m", math.MaxInt64)), o.Last("passthru", "A", "B", "C") == "passthru"
	if !s.everything {
		s.before, s.after = int64(p.Int(o, "B", p.Int(o, "C", 0))), int64(p.Int(o, "A", p.Int(o, "C", 0)))
	}
	var patterns []string
	if !o.Has("files") {
		if !o.Has("e", "f") && len(operands) == 0 {
			p.Fatalf("ripgrep requires at least one pattern to execute a search")
		}
		patterns, operands = readPatterns(p, o, operands, func(name string, err error) { p.Fatalf("%s: %s", name, rustReason(err)) })
		s.matcher = rgMatcher(p, o, patterns)
	}
	out := newRgOutput(p, o, s, patterns)
	if s.max == 0 || len(patterns) == 0 && !o.Has("files") && !s.invert {
		p.Exit(1)
	}
	b := &batch{p: p, s: s, out: out}
	defer b.stop()
	newRgFiles(p, o, out).search(b, operands)
	if out.finish(); out.found && o.Has("q") {
		p.Status = 0
	} else if p.Status == 0 && !out.found {
		p.Status = 1
	}
}

func rgMatcher(p *proc.Proc, o proc.Options, patterns []string) *matcher {
	engine := cmp.Or(meta.Choice(p, o, "engine", "default pcre2 auto"), "default")
	how := matching{syntax: regex.Perl, unicode: true, word: o.Last("w", "x") == "w", line: o.Last("w", "x") == "x", eol: '\n'}
	how.multiline = o.Last("U", "no-multiline") == "U"
	if o.Has("null-data") {
		how.eol = 0
	}
	patterns = slices.Clone(patterns)
	for i, pattern := range patterns {
		switch {
		case o.Last("F", "no-fixed-strings") == "F":
			how.syntax = regex.Fixed
		case how.multiline && o.Has("multiline-dotall"):
			patterns[i] = "(?s)" + pattern
		case !how.multiline && how.eol == '\n' && !o.Has("P") && engine == "default" && hasToken(pattern, `\n`):
			p.Fatalf(`the literal "\n" is not allowed in a regex` + "\n\nConsider enabling multiline mode with the --multiline flag (or -U for short).")
		}
	}
	switch o.Last("i", "S", "s") {
	case "i":
		how.ignoreCase = true
	case "S":
		how.ignoreCase = !slices.ContainsFunc(patterns, how.hasCapital)
	}
	how.multiline = how.multiline && slices.ContainsFunc(patterns, how.spansLines)
	m, err := newMatcher(p, patterns, how)
	if err != nil {
		p.Fatalf("regex parse error: %v", err)
	}
	return m
}

// A decoder drops a byte-order mark, and turns UTF-16 that has one into UTF-8.
type decoder struct {
	r       io.Reader
	started bool
}

func (d *decoder) Read(p []byte) (int, error) {
	n, err := d.r.Read(p)
	if d.started || n == 0 {
		return n, err
	}
	d.started = true
	if text, ok := bytes.CutPrefix(p[:n], []byte("\ufeff")); ok {
		return copy(p, text), err
	}
	if bytes.HasPrefix(p[:n], []byte("\xff\xfe")) || bytes.HasPrefix(p[:n], []byte("\xfe\xff")) {
		all := io.MultiReader(bytes.NewReader(bytes.Clone(p[:n])), d.r)
		d.r = transform.NewReader(all, unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder())
		return d.r.Read(p)
	}
	return n, err
}
