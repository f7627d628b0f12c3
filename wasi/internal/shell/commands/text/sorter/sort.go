// Package sorter is the sort command.
//
// Each line becomes an entry: its keys, encoded so that their byte order is the order asked for, and then the line.
// Nothing after that knows of fields or numbers. Blocks of entries are sorted into runs, on every core, while more are
// read. The runs are merged at the end, and into a scratch file whenever they take too much memory.
package sorter

import (
	"bytes"
	"runtime"
	"strconv"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

const (
	blockSize = 8 << 20   // of lines and their records, sorted at once
	maxHeld   = 256 << 20 // of runs in memory. Two sorts of a pipeline may both hold this much.
	minHeld   = 1 << 20
	maxCores  = 4 // more would wait for the reader
)

type sorter struct {
	p *proc.Proc
	*order
	budget, cores int

	pending []chan []byte // blocks being sorted, oldest first
	held    []*run
	size    int // of held
	scratch scratch
}

// Main is the command.
func Main(p *proc.Proc) {
	p.Trouble = 2
	opts, names := p.Parse("b,ignore-leading-blanks d,dictionary-order f,ignore-case g,general-numeric-sort i,ignore-nonprinting " +
		"M,month-sort h,human-numeric-sort n,numeric-sort R,random-sort r,reverse V,version-sort sort= c C check? k,key= m,merge " +
		"o,output= s,stable S,buffer-size= t,field-separator= T,temporary-directory= parallel= u,unique z,zero-terminated")
	names = meta.OrStdin(names)
	s := &sorter{
		p: p, order: parseOrder(p, opts), budget: parseBudget(p, opts.Value("S", "100%")),
		cores:   max(1, min(p.Int(opts, "parallel", maxCores), runtime.GOMAXPROCS(0))),
		scratch: scratch{p: p, dir: opts.Value("T", vfs.ScratchDir)},
	}
	if opts.Has("c", "C", "check") {
		s.check(opts, names)
		return
	}
	if opts.Has("m") {
		for _, name := range names {
			s.held = append(s.held, s.runOf(name))
		}
		if opts.Has("o") { // which may be one of them
			s.spill()
		}
	} else {
		s.sortFiles(names)
	}
	if name := opts.Value("o", ""); !opts.Has("o") {
		s.write(p.Stdout)
	} else if err := p.WriteOutput(name, names, s.write); err != nil {
		p.Fatalf("open failed: %s: %v", proc.QuoteIfNeeded(name), err)
	}
}

// parseBudget reads -S, which can only lower the limit.
func parseBudget(p *proc.Proc, arg string) int {
	unit := strings.TrimLeft(arg, "0123456789")
	n, err := strconv.ParseFloat(arg[:len(arg)-len(unit)], 64)
	power := strings.Index("BKMGTPE%", strings.ToUpper(unit))
	if unit == "" {
		power = 1
	}
	if err != nil || power < 0 || len(unit) > 1 {
		p.Fatalf("invalid -S argument '%s'", arg)
	}
	for range power {
		n *= 1024
	}
	return int(max(minHeld, min(n, maxHeld)))
}

// blocksOf returns what reads a file's next whole lines, and nil at its end. The last may lack its delimiter.
func (s *sorter) blocksOf(name string) func() []byte {
	f, err := s.p.Open(name)
	if err != nil {
		s.p.Fatalf("cannot read: %s: %v", proc.QuoteIfNeeded(name), err)
	}
	lines := f.Lines(s.delim)
	return func() []byte {
		if block, ok := lines.Block(); ok {
			return block
		}
		if f.Close(); lines.Err() != nil {
			s.p.Fatalf("read failed: %s: %v", proc.QuoteIfNeeded(name), lines.Err())
		}
		return nil
	}
}

// runOf returns a file as it is, unsorted.
func (s *sorter) runOf(name string) *run {
	next := s.blocksOf(name)
	var b block
	return &run{more: func([]byte) []byte {
		b.entries, b.records = b.entries[:0], b.records[:0]
		b.add(s.order, next())
		return b.entries
	}}
}

func (s *sorter) sortFiles(names []string) {
	b, size := newBlock(), 0
	for _, name := range names {
		next := s.blocksOf(name)
		for lines := next(); lines != nil; lines = next() {
			if b.text = append(b.text, lines...); lines[len(lines)-1] != s.delim {
				b.text = append(b.text, s.delim)
			}
			if size += len(lines) + recordSize*bytes.Count(lines, []byte{s.delim}); size >= min(blockSize, s.budget) {
				s.start(b)
				b, size = newBlock(), 0
			}
		}
	}
	last := b.sort(s.order)
	for len(s.pending) > 0 {
		s.collect()
	}
	s.held = append(s.held, &run{data: last})
}

// start sorts a block in the background, once a core is free.
func (s *sorter) start(b *block) {
	if len(s.pending) == s.cores {
		s.collect()
	}
	done := make(chan []byte, 1)
	s.pending = append(s.pending, done)
	go func() { done <- b.sort(s.order) }()
}

func (s *sorter) collect() {
	data := <-s.pending[0]
	s.pending, s.held = s.pending[1:], append(s.held, &run{data: data})
	if s.size += len(data); s.size >= s.budget {
		s.spill()
	}
}

func (s *sorter) spill() {
	s.scratch.add(func(w *proc.Writer) {
		var buf []byte
		s.merge(s.p, s.held, func(e *entry) {
			buf = e.appendTo(buf[:0])
			w.Bytes(buf)
		})
	})
	s.held, s.size = nil, 0
}

func (s *sorter) write(w *proc.Writer) {
	s.merge(s.p, append(s.scratch.runs, s.held...), func(e *entry) {
		for range e.count {
			w.Bytes(e.line())
			w.Byte(s.delim)
		}
	})
}

func (s *sorter) check(opts proc.Options, names []string) {
	mode := opts.Value("check", "")
	flag := "c"
	if opts.Has("C") || mode == "quiet" || mode == "silent" {
		flag = "C"
	} else if mode != "" && mode != "diagnose-first" {
		s.p.Fatalf("invalid argument ‘%s’ for ‘--check’", mode)
	}
	if len(names) > 1 {
		s.p.Fatalf("extra operand %s not allowed with -%s", proc.Quote(names[1]), flag)
	} else if opts.Has("o") {
		s.p.Fatalf("options '-%so' are incompatible", flag)
	}
	var previous []byte
	for r, n := s.runOf(names[0]), 1; r.next(s.order); n++ {
		if c := s.compare(previous, r.rank); n > 1 && (c > 0 || c == 0 && s.unique) {
			if flag == "c" {
				s.p.Stderr(proc.Sprintf("%s: %s:%d: disorder: %s%c", s.p.Name, names[0], n, r.line(), s.delim))
			}
			s.p.Exit(1)
		}
		previous = append(previous[:0], r.rank...)
	}
}
