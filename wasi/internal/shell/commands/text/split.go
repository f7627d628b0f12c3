package text

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

type splitter struct {
	p              *proc.Proc
	input          uint64 // its inode
	prefix, ending string
	alphabet       string
	suffix         []int // places in the alphabet
	widens         bool
	verbose        bool
	file           *proc.File // nil between pieces
	name           string     // of the latest piece
}

func split(p *proc.Proc) {
	opts, args := p.Parse("a,suffix-length= additional-suffix= b,bytes= d numeric-suffixes? l,lines,#= n,number= verbose")
	meta.WantOperands(p, args, 0, 2)
	way := opts.Last("b", "l", "n")
	if len(opts.Values("b"))+len(opts.Values("l"))+len(opts.Values("n")) > 1 {
		meta.Usagef(p, "cannot split in more than one way")
	}
	arg, byLines := opts.Value(way, "1000"), way != "b"
	if way == "n" {
		arg, byLines = strings.CutPrefix(arg, "l/")
	}
	size, ok := parseSize(arg)
	if what := map[string]string{"b": "bytes", "l": "lines", "n": "chunks"}[way]; !ok {
		p.Fatalf("invalid number of %s: %s", what, meta.Curly(arg))
	} else if size == 0 {
		p.Fatalf("invalid number of %s: %s: Numerical result out of range", what, meta.Curly(arg))
	}
	name := meta.OrStdin(args)[0]
	in, err := p.Open(name)
	if err != nil {
		p.Fatalf("cannot open %s for reading: %v", proc.Quote(name), err)
	}
	s := newSplitter(p, opts, size)
	if info, err := in.Stat(); err == nil {
		s.input = info.Inode
	}
	if len(args) == 2 {
		s.prefix = args[1]
	}
	if way != "n" {
		err = s.every(in, size, byLines)
	} else if at, end, isRegular := span(in); isRegular {
		err = s.into(in, size, end-at, byLines)
	} else {
		p.Fatalf("%s: cannot determine file size", proc.QuoteIfNeeded(name))
	}
	mustUse(p, name, err)
}

func newSplitter(p *proc.Proc, opts proc.Options, pieces int64) *splitter {
	const maxLength = 255
	s := &splitter{
		p: p, prefix: "x", ending: opts.Value("additional-suffix", ""), alphabet: "abcdefghijklmnopqrstuvwxyz",
		widens: !opts.Has("a", "n") && opts.Value("numeric-suffixes", "") == "", verbose: opts.Has("verbose"),
	}
	if opts.Has("d", "numeric-suffixes") {
		s.alphabet = digits
	}
	length, start := number(p, opts, "a", "suffix length", 1, 2), 0
	if opts.Value("numeric-suffixes", "") != "" {
		start = p.Int(opts, "numeric-suffixes", 0)
	}
	if opts.Has("n") && !opts.Has("a") {
		length = max(length, len(strconv.FormatInt(pieces-1, len(s.alphabet))))
	}
	s.suffix = make([]int, min(length, maxLength+1)) // the name is then refused
	for i := range slices.Backward(s.suffix) {
		s.suffix[i], start = start%10, start/10
	}
	if start > 0 {
		meta.Usagef(p, "numerical suffix start value is too large for the suffix length")
	}
	return s
}

// every starts a piece after so many lines or bytes.
func (s *splitter) every(in *proc.File, size int64, byLines bool) error {
	left := size
	return chunks(in, func(chunk []byte) bool {
		for len(chunk) > 0 {
			n := int(min(left, int64(len(chunk))))
			if byLines {
				n = passLines(chunk, '\n', &left)
			} else {
				left -= int64(n)
			}
			if s.write(chunk[:n]); left == 0 {
				s.finish()
				left = size
			}
			chunk = chunk[n:]
		}
		return true
	})
}

// into makes so many pieces, of which the last has what is left over.
func (s *splitter) into(in *proc.File, pieces, total int64, byLines bool) error {
	size, at, done := max(total/pieces, 1), int64(0), int64(0)
	finish := func() {
		s.finish()
		done++
	}
	err := chunks(in, func(chunk []byte) bool {
		for len(chunk) > 0 {
			for at >= (done+1)*size && done < pieces-1 && s.file == nil { // a line took all of this one's share
				finish()
			}
			n, ends := len(chunk), false
			if last := max((done+1)*size-1-at, 0); done < pieces-1 && last < int64(n) {
				if !byLines {
					n, ends = int(last)+1, true
				} else if i := bytes.IndexByte(chunk[last:], '\n'); i >= 0 {
					n, ends = int(last)+i+1, true
				}
			}
			if s.write(chunk[:n]); ends {
				finish()
			}
			chunk, at = chunk[n:], at+int64(n)
		}
		return true
	})
	for err == nil && done < pieces {
		finish()
	}
	return err
}

func (s *splitter) write(data []byte) {
	if s.file == nil {
		s.nextName()
		if info, err := s.p.Stat(s.name); err == nil && info.Inode == s.input {
			s.p.Fatalf("%s would overwrite input; aborting", proc.Quote(s.name))
		}
		if s.verbose {
			s.p.Stdout.Print("creating file ", proc.Quote(s.name), "\n")
		}
		var err error
		s.file, err = s.p.Create(s.name)
		mustUse(s.p, s.name, err)
	}
	_, err := s.file.Write(data)
	mustUse(s.p, s.name, err)
}

// finish ends a piece, even one that is empty.
func (s *splitter) finish() {
	s.write(nil)
	s.file.Close()
	s.file = nil
}

// nextName counts up. If names may widen, "yz" is followed by "zaaa", so that they stay in order.
func (s *splitter) nextName() {
	last := len(s.alphabet) - 1
	if s.name != "" {
		i := len(s.suffix) - 1
		for ; i >= 0 && s.suffix[i] == last; i-- {
			s.suffix[i] = 0
		}
		if i < 0 {
			s.p.Fatalf("output file suffixes exhausted")
		}
		if s.suffix[i]++; s.widens && s.suffix[0] == last {
			s.prefix, s.suffix = s.prefix+s.alphabet[last:], make([]int, len(s.suffix)+1)
		}
	}
	name := []byte(s.prefix)
	for _, place := range s.suffix {
		name = append(name, s.alphabet[place])
	}
	s.name = string(name) + s.ending
}
