package proc

import (
	"fmt"
	"sync"
)

const bufferSize = 64 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Writer buffers a file. A write that fails ends the command, with a message unless its reader has gone.
type Writer struct {
	file *File
	buf  []byte
}

// Buffer returns a Writer that the command must flush. It does so itself only for standard output.
func (f *File) Buffer() *Writer { return &Writer{file: f} }

// File returns what w writes to.
func (w *Writer) File() *File { return w.file }

func (w *Writer) send(p []byte) {
	if _, err := w.file.Write(p); err != nil {
		w.file.p.Fatalf("write error: %v", err)
	}
}

// Flush sends what is waiting.
func (w *Writer) Flush() {
	if data := w.buf; len(data) > 0 {
		w.buf = data[:0]
		w.send(data)
	}
}

func (w *Writer) release() {
	if w.buf != nil {
		buffers.Put((*[bufferSize]byte)(w.buf[:bufferSize]))
		w.buf = nil
	}
}

func (w *Writer) makeRoom() {
	if w.Flush(); w.buf == nil {
		w.buf = buffers.Get().(*[bufferSize]byte)[:0]
	}
}

// Bytes writes p.
func (w *Writer) Bytes(p []byte) {
	if len(p) > cap(w.buf)-len(w.buf) {
		if w.makeRoom(); len(p) > bufferSize/2 {
			w.send(p)
			return
		}
	}
	w.buf = append(w.buf, p...)
}

// Print writes texts.
func (w *Writer) Print(texts ...string) {
	for _, text := range texts {
		for len(text) > cap(w.buf)-len(w.buf) {
			n := cap(w.buf) - len(w.buf)
			w.buf, text = append(w.buf, text[:n]...), text[n:]
			w.makeRoom()
		}
		w.buf = append(w.buf, text...)
	}
}

// Byte writes b.
func (w *Writer) Byte(b byte) {
	if len(w.buf) == cap(w.buf) {
		w.makeRoom()
	}
	w.buf = append(w.buf, b)
}

// Repeat writes b n times, if n is above 0.
func (w *Writer) Repeat(b byte, n int) {
	for range n {
		w.Byte(b)
	}
}

// Printf is fmt's.
func (w *Writer) Printf(format string, args ...any) { w.Print(fmt.Sprintf(format, args...)) }

// Write is Bytes for an [io.Writer]. It never returns an error.
func (w *Writer) Write(p []byte) (int, error) {
	w.Bytes(p)
	return len(p), nil
}
