// Package grep has grep and rg. They share a matcher, a scanner and a way to have the parent sift files, and differ
// in their options, in the files that they choose and in what they print.
package grep

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/commands/regex"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// Commands are by name.
var Commands = map[string]proc.Command{"grep": runGrep, "egrep": alias("-E"), "fgrep": alias("-F"), "rg": runRg}

func alias(flag string) proc.Command {
	return func(p *proc.Proc) {
		p.Name, p.Args = "grep", slices.Concat([]string{flag}, p.Args)
		runGrep(p)
	}
}

const grepOptions = `E,extended-regexp F,fixed-strings G,basic-regexp P,perl-regexp e,regexp= f,file= i,y,ignore-case
	no-ignore-case w,word-regexp x,line-regexp z,null-data s,no-messages v,invert-match m,max-count= b,byte-offset
	n,line-number line-buffered H,with-filename h,no-filename label= o,only-matching q,quiet,silent binary-files= a,text I
	d,directories= D,devices= r,recursive R,dereference-recursive include= exclude= exclude-from= exclude-dir=
	L,files-without-match l,files-with-matches c,count T,initial-tab Z,null B,before-context= A,after-context=
	C,#,context= group-separator= no-group-separator color,colour? U,binary`

func runGrep(p *proc.Proc) {
	p.Trouble = 2
	o, operands := p.Parse(grepOptions)
	if !o.Has("e", "f") && len(operands) == 0 {
		p.Stderr("Usage: grep [OPTION]... PATTERNS [FILE]...\nTry 'grep --help' for more information.\n")
		p.Exit(2)
	}
	patterns, operands := readPatterns(p, o, operands, func(name string, err error) { p.Fatalf("%s: %v", name, err) })
	how := matching{syntax: grepSyntax(p, o), ignoreCase: o.Last("i", "no-ignore-case") == "i", word: o.Has("w"), line: o.Has("x"), eol: meta.LineEnd(o)}
	if how.syntax == regex.Perl && len(patterns) > 1 {
		p.Fatalf("the -P option only supports a single pattern")
	}
	s := &scanner{p: p, invert: o.Has("v"), numbered: o.Has("n"), offsets: o.Has("b"), window: 96 << 10, max: math.MaxInt64}
	if o.Has("m") {
		if n, ok := number(o.Value("m", "")); !ok {
			p.Fatalf("invalid max count")
		} else if n >= 0 {
			s.max = n
		}
	}
	length := func(name string, otherwise int64) int64 {
		n, ok := number(o.Value(name, strconv.FormatInt(otherwise, 10)))
		if !ok || n < 0 {
			p.Fatalf("%s: invalid context length argument", o.Value(name, ""))
		}
		return n
	}
	s.before, s.after = length("B", length("C", 0)), length("A", length("C", 0))
	out := newGrepOutput(p, o, s)

	matchesAll := slices.Equal(patterns, []string{""}) && !how.word && !how.line
	if (s.max == 0 || len(patterns) == 0 && !s.invert || matchesAll && s.invert) && out.mode != "L" {
		p.Exit(1)
	}
	var err error
	if s.matcher, err = newMatcher(p, patterns, how); err != nil {
		p.Fatalf("%v", err)
	}
	b := &batch{p: p, s: s, out: out}
	defer b.stop()
	newGrepFiles(p, o, out).search(b, operands)
	if p.Status == 0 && !out.found {
		p.Status = 1
	}
}

// number takes one that is too large as the largest.
func number(text string) (n int64, ok bool) {
	n, err := strconv.ParseInt(strings.TrimLeft(text, " "), 10, 64)
	return n, err == nil || n != 0
}

func grepSyntax(p *proc.Proc, o proc.Options) regex.Syntax {
	syntaxes := map[string]regex.Syntax{"G": regex.Basic, "E": regex.Extended, "F": regex.Fixed, "P": regex.Perl}
	last := o.Last("G", "E", "F", "P")
	for name := range syntaxes {
		if name != last && o.Has(name) {
			p.Fatalf("conflicting matchers specified")
		}
	}
	return syntaxes[last]
}

// readPatterns returns those of -e and -f, or else the first operand, one for each line.
func readPatterns(p *proc.Proc, o proc.Options, operands []string, fail func(string, error)) (patterns, rest []string) {
	if !o.Has("e", "f") {
		o, operands = proc.Options{{Name: "e", Value: operands[0]}}, operands[1:]
	}
	for _, opt := range o {
		switch opt.Name {
		case "e":
			patterns = append(patterns, strings.Split(opt.Value, "\n")...)
		case "f":
			patterns = append(patterns, readLines(p, opt.Value, fail)...)
		}
	}
	return slices.Compact(patterns), operands
}

func readLines(p *proc.Proc, name string, fail func(string, error)) (lines []string) {
	data, err := p.ReadFile(name)
	if err != nil {
		fail(name, err)
	}
	for line := range strings.Lines(string(data)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}
