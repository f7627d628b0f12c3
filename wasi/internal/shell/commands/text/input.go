package text

import (
	"errors"
	"io"
	"sync"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

const chunkSize = 256 << 10

var chunkPool = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// chunks shows use what r has, as it comes, until use returns false. Use may change a chunk, but not keep it.
func chunks(r io.Reader, use func([]byte) bool) error {
	buf := chunkPool.Get().(*[chunkSize]byte)
	defer chunkPool.Put(buf)
	for {
		n, err := r.Read(buf[:])
		if n > 0 && !use(buf[:n]) || errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func copyAll(w io.Writer, r io.Reader) error {
	return chunks(r, func(chunk []byte) bool {
		_, _ = w.Write(chunk) // a hash cannot fail, and a proc.Writer ends the command
		return true
	})
}

// withFile shows use an open file.
func withFile(p *proc.Proc, name string, use func(*proc.File) error) error {
	f, err := p.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

// eachFile shows use the files that are named, or else standard input. It reports those that fail, and goes on.
func eachFile(p *proc.Proc, names []string, use func(*proc.File) error) {
	for _, name := range meta.OrStdin(names) {
		if err := withFile(p, name, use); err != nil {
			p.Errorf("%s: %v", proc.QuoteIfNeeded(name), err)
		}
	}
}

// eachLine is eachFile for every line, without its delimiter.
func eachLine(p *proc.Proc, names []string, delim byte, use func(line []byte, ended bool)) {
	eachFile(p, names, func(f *proc.File) error {
		lines := f.Lines(delim)
		for line, ended, ok := lines.Next(); ok; line, ended, ok = lines.Next() {
			use(line, ended)
		}
		return lines.Err()
	})
}

// span returns where a regular file is being read, and where it ends.
func span(f *proc.File) (at, end int64, isRegular bool) {
	info, err := f.Stat()
	if err != nil || !info.Mode.IsRegular() {
		return 0, 0, false
	}
	at, err = f.Seek(0, io.SeekCurrent)
	return at, max(at, info.Size), err == nil
}

// skipBytes moves n bytes on, or to the end, and returns how far that was.
func skipBytes(f *proc.File, n int64) (int64, error) {
	at, end, isRegular := span(f)
	if !isRegular {
		return io.Copy(io.Discard, io.LimitReader(f, n))
	}
	n = min(n, end-at)
	_, err := f.Seek(n, io.SeekCurrent)
	return n, err
}

// mustOpen is for a command that cannot go on without a file.
func mustOpen(p *proc.Proc, name string) *proc.File {
	f, err := p.Open(name)
	mustUse(p, name, err)
	return f
}

// mustUse ends the command if a file has failed.
func mustUse(p *proc.Proc, name string, err error) {
	if err != nil {
		p.Fatalf("%s: %v", proc.QuoteIfNeeded(name), err)
	}
}

// lineReader returns what reads a file's next line, and ends the command if it cannot. A line is good until the next.
func lineReader(p *proc.Proc, name string, delim byte) func() (line []byte, ok bool) {
	f := mustOpen(p, name)
	lines := f.Lines(delim)
	return func() ([]byte, bool) {
		line, _, ok := lines.Next()
		if !ok {
			f.Close()
			mustUse(p, name, lines.Err())
		}
		return line, ok
	}
}
