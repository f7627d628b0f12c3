package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A sample is the file that bench measures: on the host, or in a workspace.
type sample struct {
	size  int64
	write func(io.Writer) error
}

func (b *benchRun) findSample(name string) (sample, error) {
	path := physical(b.absolute(name))
	info, err := os.Stat(path)
	if ref, inside, isRef := strings.Cut(name, ":"); isRef && errors.Is(err, fs.ErrNotExist) && !strings.Contains(ref, "/") {
		return b.findStoredSample(ref, inside)
	} else if err != nil {
		return sample{}, err
	} else if !info.Mode().IsRegular() {
		return sample{}, fmt.Errorf("bench %s: not a regular file", b.quote(name))
	}
	return sample{info.Size(), func(w io.Writer) error {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		p := b.progress("copying", info.Size())
		defer p.clear()
		_, err = io.CopyBuffer(w, p.reader(io.LimitReader(f, info.Size())), make([]byte, 256<<10))
		return err
	}}, nil
}

func (b *benchRun) findStoredSample(ref, path string) (sample, error) {
	const maxSymlinks = 40
	at := path
	for range maxSymlinks + 1 { // stat follows none at the end of a path
		var out bytes.Buffer
		var row fileRow
		switch err := cmp.Or(b.ask(&out, "stat", "--json", "--", ref, at), json.Unmarshal(out.Bytes(), &row)); {
		case err != nil:
			return sample{}, err
		case row.Type == "file":
			return sample{row.Size, func(w io.Writer) error { return b.ask(w, "cat", fmt.Sprint("--length=", row.Size), "--", ref, path) }}, nil
		case row.Type != "symlink":
			return sample{}, fmt.Errorf("bench %s: not a regular file", b.quote(ref+":"+path))
		case strings.HasPrefix(row.Target, "/"):
			at = row.Target
		default:
			at = at[:strings.LastIndexByte(at, '/')+1] + row.Target
		}
	}
	return sample{}, fmt.Errorf("bench %s: %w", b.quote(ref+":"+path), syscall.ELOOP)
}

// ask runs another verb on the user's store, which reports its own errors.
func (b *benchRun) ask(stdout io.Writer, args ...string) error {
	dir, err := b.storePath()
	if err != nil {
		return err
	}
	other := *b.invocation
	other.args = append([]string{"--store=" + dir, fmt.Sprint("--no-daemon=", b.inPlace)}, args...)
	other.stdout, other.stdoutIsTerminal, other.stdoutIsFile = stdout, false, true
	if status := execute(&other); status != 0 {
		return exit{status: status}
	}
	return nil
}

// copySample makes the plain file, beside the store so that both are on one disk.
func (b *benchRun) copySample(s sample) (*os.File, error) {
	f, err := os.OpenFile(filepath.Join(b.work, "plain"), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	w := &sparseWriter{f: f}
	if err := cmp.Or(s.write(w), f.Truncate(w.size), f.Sync()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// A sparseWriter leaves a hole for a write of zeros, as the store does.
type sparseWriter struct {
	f    *os.File
	size int64
}

func (w *sparseWriter) Write(p []byte) (int, error) {
	if len(bytes.TrimLeft(p, "\x00")) > 0 {
		if _, err := w.f.WriteAt(p, w.size); err != nil {
			return 0, err
		}
	}
	w.size += int64(len(p))
	return len(p), nil
}
