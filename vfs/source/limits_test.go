package source

import (
	"archive/tar"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/vfs/internal/tree"
)

func TestAGitIndexPastALimitIsRefused(t *testing.T) {
	repeated := indexOf(4, 20, slices.Repeat([]string{strings.Repeat("a", 20_000)}, 200))
	if _, _, err := parseIndex(repeated, 20); !errors.Is(err, errGitIndexSize) {
		t.Errorf("one long path, many times: %v", err)
	}
	dir := t.TempDir()
	name := filepath.Join(dir, "index")
	if err := errors.Join(os.WriteFile(name, nil, 0o644), os.Truncate(name, maxGitIndex+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := readTracked(dir, 20); !errors.Is(err, errGitIndexSize) {
		t.Errorf("a large file: %v", err)
	}
}

func TestAnArchivePastALimitIsRefused(t *testing.T) {
	s := openMemory(t)
	defer s.Close()
	a := newAssembler(&transfer{ctx: t.Context(), store: s})
	a.entries = maxArchiveEntries - 1
	for _, want := range []error{nil, errTooManyEntries} {
		if err := a.add("d", fs.ModeDir, time.Time{}, nil); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if !strings.Contains(errTooManyEntries.Error(), strconv.Itoa(maxArchiveEntries)) {
		t.Error(errTooManyEntries)
	}
	if _, err := unpackBytes(t, s, []byte("\x28\xb5\x2f\xfd\x00\x90\x01\x00\x00")); !errors.Is(err, zstd.ErrWindowSizeExceeded) && !errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		t.Errorf("a window of 256 MiB: %v", err)
	}
	var huge bytes.Buffer
	if err := tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "f", Size: 1<<44 + 1}); err != nil {
		t.Fatal(err)
	}
	if _, err := unpackBytes(t, s, huge.Bytes()); !errors.Is(err, tree.ErrTooLarge) {
		t.Errorf("a file of over 16 TiB: %v", err)
	}
}
