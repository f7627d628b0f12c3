package text

import (
	"bytes"
	"cmp"
	"io"
	"unicode/utf8"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// rev takes a byte that is not UTF-8 as a character.
func rev(p *proc.Proc) {
	_, names := p.Parse("")
	var reversed []byte
	for _, name := range meta.OrStdin(names) {
		f, err := p.Open(name)
		if err != nil {
			p.Errorf("cannot open %s: %v", name, err)
			continue
		}
		lines := f.Lines('\n')
		for line, ended, ok := lines.Next(); ok; line, ended, ok = lines.Next() {
			for reversed = reversed[:0]; len(line) > 0; {
				size := 1
				if c := line[len(line)-1]; c < utf8.RuneSelf {
					reversed = append(reversed, c)
				} else {
					_, size = utf8.DecodeLastRune(line)
					reversed = append(reversed, line[len(line)-size:]...)
				}
				line = line[:len(line)-size]
			}
			if p.Stdout.Bytes(reversed); ended {
				p.Stdout.Byte('\n')
			}
		}
		if f.Close(); lines.Err() != nil {
			p.Errorf("%s: %v", name, lines.Err())
		}
	}
}

func tac(p *proc.Proc) {
	opts, names := p.Parse("b,before s,separator=")
	separator := []byte(cmp.Or(opts.Value("s", "\n"), "\x00"))
	for _, name := range meta.OrStdin(names) {
		f, err := p.Open(name)
		if err != nil {
			p.Errorf("failed to open %s for reading: %v", proc.Quote(name), err)
			continue
		}
		if err := writeBackwards(p.Stdout, f, separator, opts.Has("b")); err != nil {
			p.Errorf("%s: read error: %v", proc.QuoteIfNeeded(name), err)
		}
		f.Close()
	}
}

// writeBackwards reads a regular file from its end. Anything else it must hold whole.
func writeBackwards(w *proc.Writer, f *proc.File, separator []byte, before bool) (err error) {
	var held []byte // what is from end on, and has not been written
	start, end, isRegular := span(f)
	if !isRegular {
		held, err = io.ReadAll(f)
	}
	for unsearched := len(held); err == nil; {
		if i := bytes.LastIndex(held[:unsearched], separator); i >= 0 {
			if unsearched = i; !before {
				i += len(separator)
			}
			w.Bytes(held[i:])
			held = held[:i]
			continue
		}
		if end == start {
			w.Bytes(held)
			break
		}
		n := int(min(end-start, int64(max(chunkSize, len(held)))))
		held, unsearched, end = append(make([]byte, n, n+len(held)), held...), n+unsearched, end-int64(n)
		if _, err = f.Seek(end, io.SeekStart); err == nil {
			_, err = io.ReadFull(f, held[:n])
		}
	}
	_, _ = f.Seek(0, io.SeekEnd) // a pipe is there already
	return err
}
