package db

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pebble takes damage near the end of a log or a manifest for a write that a crash cut short. It carries on
// without what follows, and deletes the tables that only that names. So closing leaves the checksums of those
// files, which never change again: the next opening starts new ones.

func (d *DB) sealPath() string { return d.fs.PathJoin(d.dir, "seal") }

func (d *DB) readFile(path string) ([]byte, error) {
	f, err := d.fs.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// seal need not succeed, nor last: without it, the database opens as after a crash.
func (d *DB) seal() {
	names, _ := d.fs.List(d.dir)
	var text []byte
	for _, name := range names {
		if !strings.HasSuffix(name, ".log") && !strings.HasPrefix(name, "MANIFEST-") {
			continue
		}
		if data, err := d.readFile(d.fs.PathJoin(d.dir, name)); err == nil {
			text = fmt.Appendf(text, "%s %08x\n", name, crc32.ChecksumIEEE(data))
		}
	}
	if f, err := d.fs.Create(d.sealPath(), vfs.WriteCategoryUnspecified); err == nil {
		_, _ = fmt.Fprintf(f, "%s%08x", text, crc32.ChecksumIEEE(text))
		_ = f.Close()
	}
}

func (d *DB) checkSeal() error {
	text, _ := d.readFile(d.sealPath())
	text, sum := text[:max(0, len(text)-8)], text[max(0, len(text)-8):]
	if !bytes.Equal(sum, fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(text))) {
		return nil
	}
	for line := range strings.Lines(string(text)) {
		name, want, _ := strings.Cut(strings.TrimSpace(line), " ")
		if data, err := d.readFile(d.fs.PathJoin(d.dir, name)); err == nil && fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)) != want {
			return fmt.Errorf("%w: %s has changed since it was closed; to save what can be, copy the store, and in the copy delete %s",
				ErrDamaged, name, d.fs.PathJoin(d.fs.PathBase(d.dir), "seal"))
		}
	}
	return nil
}
