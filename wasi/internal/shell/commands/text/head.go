package text

import (
	"bytes"
	"io"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

const partOptions = "n,lines,#= c,bytes= q,quiet,silent v,verbose z,zero-terminated"

// part is how much of each file head or tail was asked for.
type part struct {
	count   int64
	inBytes bool
	sign    string // written before the count
	delim   byte
}

func parsePart(p *proc.Proc, opts proc.Options) part {
	name := opts.Last("n", "c")
	value := opts.Value(name, "10")
	t := part{inBytes: name == "c", delim: meta.LineEnd(opts)}
	if strings.HasPrefix(value, "+") {
		t.sign = "+"
	} else if rest, ok := strings.CutPrefix(value, "-"); ok {
		t.sign, value = "-", rest
	}
	var ok bool
	if t.count, ok = parseSize(value); !ok && t.inBytes {
		p.Fatalf("invalid number of bytes: %s", meta.Curly(value))
	} else if !ok {
		p.Fatalf("invalid number of lines: %s", meta.Curly(value))
	}
	return t
}

// eachHeaded is eachFile with the headings and the messages of head and tail.
func eachHeaded(p *proc.Proc, opts proc.Options, names []string, use func(*proc.File) error) {
	headed, gap := opts.Last("q", "v") == "v" || len(names) > 1 && !opts.Has("q"), ""
	for _, name := range meta.OrStdin(names) {
		f, err := p.Open(name)
		if err != nil {
			p.Errorf("cannot open %s for reading: %v", proc.Quote(name), err)
			continue
		}
		if name == "-" {
			name = "standard input"
		}
		if headed {
			p.Stdout.Print(gap, "==> ", name, " <==\n")
			gap = "\n"
		}
		if err := use(f); err != nil {
			p.Errorf("error reading %s: %v", proc.Quote(name), err)
		}
		f.Close()
	}
}

func head(p *proc.Proc) {
	opts, names := p.Parse(partOptions)
	t := parsePart(p, opts)
	eachHeaded(p, opts, names, func(f *proc.File) error {
		switch {
		case t.sign == "-":
			return t.copyAllButLast(p.Stdout, f)
		case t.inBytes:
			return copyAll(p.Stdout, io.LimitReader(f, t.count))
		case t.count == 0:
			return nil
		}
		return t.copyFirstLines(p.Stdout, f)
	})
}

func (t part) copyFirstLines(w *proc.Writer, f *proc.File) error {
	return chunks(f, func(chunk []byte) bool {
		n := passLines(chunk, t.delim, &t.count)
		if w.Bytes(chunk[:n]); t.count > 0 {
			return true
		}
		if _, err := f.Seek(int64(n-len(chunk)), io.SeekCurrent); err != nil {
			const block = 8 << 10 // the next reader of a pipe loses no more than it would to GNU's
			f.Stream().Unread(chunk[min(len(chunk), (n+block-1)/block*block):])
		}
		return false
	})
}

func (t part) copyAllButLast(w *proc.Writer, f *proc.File) error {
	at, end, isRegular := span(f)
	if !isRegular {
		_, err := t.holdLast(w, f)
		return err
	}
	start, err := t.findLast(f, at, end)
	if err != nil {
		return err
	}
	return copyRange(w, f, at, start)
}

// passLines returns the length of the first *left lines of chunk, or of all of it, and counts them off.
func passLines(chunk []byte, delim byte, left *int64) (n int) {
	if all := int64(bytes.Count(chunk, []byte{delim})); all < *left {
		*left -= all
		return len(chunk)
	}
	for ; *left > 0; *left-- {
		n += bytes.IndexByte(chunk[n:], delim) + 1
	}
	return n
}
