package text

import (
	"strconv"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func writeLine(w *proc.Writer, line []byte, delim byte) {
	w.Bytes(line)
	w.Byte(delim)
}

// writeNumber writes n at the right of a column. Zeros go after the sign, and spaces before it.
func writeNumber(w *proc.Writer, n int64, width int, pad byte) {
	var buf [20]byte
	text := strconv.AppendInt(buf[:0], n, 10)
	if width -= len(text); n < 0 && pad == '0' {
		w.Byte('-')
		text = text[1:]
	}
	w.Repeat(pad, width)
	for _, digit := range text { // Bytes would move buf to the heap
		w.Byte(digit)
	}
}

// outputTo returns a file to write, which the caller must flush. "-" is standard output.
func outputTo(p *proc.Proc, name string) *proc.Writer {
	if name == "-" {
		return p.Stdout
	}
	f, err := p.Create(name)
	mustUse(p, name, err)
	return f.Buffer()
}
