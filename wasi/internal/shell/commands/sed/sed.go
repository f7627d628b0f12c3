// Package sed is a sed that follows GNU's.
package sed

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/commands/regex"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// Commands are by name.
var Commands = map[string]proc.Command{"sed": sed}

// Statuses, besides 1 for a mistake in the script or the options.
const (
	statusUnreadable = 2
	statusFailure    = 4
)

// Output is always sent on before a wait for input, and input is given back at the end, so -u has nothing to add.
const options = "n,quiet,silent e,expression= f,file= E,r,regexp-extended i,in-place? s,separate z,null-data,zero-terminated " +
	"l,line-length= follow-symlinks sandbox u,unbuffered b,binary"

func sed(p *proc.Proc) {
	opts, operands := p.Parse(options)
	e := &editor{p: p, delim: meta.LineEnd(opts), quiet: opts.Has("n"), width: p.Int(opts, "l", 70), hold: space{ended: true}}
	locale := cmp.Or(p.Getenv("LC_ALL"), p.Getenv("LC_CTYPE"), p.Getenv("LANG"))
	e.bytewise = locale == "C" || locale == "POSIX"
	e.files = &files{p: p, delim: e.delim}
	defer e.files.flush()
	e.out = &output{Writer: p.Stdout, delim: e.delim}
	e.in = &input{p: p, delim: e.delim, out: e.out, separate: opts.Has("i", "s")}
	if opts.Has("i") {
		e.in.inPlace = &inPlace{p: p, suffix: opts.Value("i", ""), follow: opts.Has("follow-symlinks")}
		defer e.in.inPlace.release()
	}
	e.in.names = e.load(opts, operands)

	p.Trouble = statusFailure
	if len(e.in.names) == 0 && opts.Has("i") {
		p.Fatalf("no input files")
	} else if len(e.in.names) == 0 {
		e.in.names = []string{"-"}
	}
	e.run()
}

// load parses the script, and returns the operands that are not part of it.
func (e *editor) load(opts proc.Options, operands []string) []string {
	p := e.p
	if !opts.Has("e", "f") {
		if len(operands) == 0 {
			p.Stderr("Usage: sed [OPTION]... {script-only-if-no-other-script} [input-file]...\n")
			p.Exit(1)
		}
		opts, operands = append(opts, proc.Option{Name: "e", Value: operands[0]}), operands[1:]
	}
	r := &parser{p: p, files: e.files, sandbox: opts.Has("sandbox"), labels: map[string]int{}}
	r.syntax = regex.Options{Strict: true, Bytes: e.bytewise, Owner: p}
	if opts.Has("E") {
		r.syntax.Syntax = regex.Extended
	}
	expressions := 0
	for _, opt := range opts {
		part := source{script: opt.Value}
		switch opt.Name {
		case "e":
			expressions++
			part.name = "-e expression #" + strconv.Itoa(expressions)
		case "f":
			script, err := p.ReadFile(opt.Value)
			if err != nil {
				fail(p, "couldn't open file %s: %v", opt.Value, err)
			}
			part = source{script: string(script), name: "file " + opt.Value, isFile: true}
		default:
			continue
		}
		if first, _, _ := strings.Cut(part.script, "\n"); r.name == "" && first == "#n" {
			e.quiet = true
		}
		r.parse(part)
	}
	e.program, e.end = r.finish(), r.place(0)
	return operands
}

func fail(p *proc.Proc, format string, args ...any) {
	p.Trouble = statusFailure
	p.Fatalf(format, args...)
}
