package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/tree"
)

func openMemory(t testing.TB) *store.Store {
	s, err := store.OpenMemory(nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// unpackBytes is Unpack without a host file. It gives up after 1 MiB.
func unpackBytes(t testing.TB, s *store.Store, data []byte) (vfs.Tree, error) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tr, _ := newTransfer(ctx, s, &Options{Zone: time.UTC, Progress: func(_, bytes int64) {
		if bytes > 1<<20 {
			cancel()
		}
	}})
	f, _ := fstest.MapFS{"archive": {Data: data}}.Open("archive")
	a := newAssembler(tr)
	top, err := a.finish(readArchive(a, f.(archiveFile)))
	if err != nil {
		return vfs.Tree{}, err
	}
	return tr.finish(top)
}

func exporterOf(t testing.TB, from vfs.Tree) *exporter {
	s, top := tree.Tree(from).Parts()
	return &exporter{&transfer{ctx: t.Context(), store: s, opts: Options{Zone: time.UTC}}, &top}
}

// describeTree gives for each path its mode, time, bytes, and the first name that it has.
func describeTree(t *testing.T, of vfs.Tree) map[string]string {
	ex, all, first := exporterOf(t, of), map[string]string{}, map[uint64]string{}
	err := ex.walk("", ex.top, func(name string, e *tree.Entry) (err error) {
		if first[e.Link] == "" || e.Link == 0 {
			first[e.Link] = name
		}
		if strings.Count(name, "/") >= tree.MaxDepth || name == vfs.ScratchDir[1:] || tree.CheckName(e.Name) != nil {
			t.Errorf("it has %q", name)
		}
		var data []byte
		if e.Mode.IsRegular() {
			data, err = of.Files().ReadFile(name)
		} else if !e.IsDir() {
			data = []byte(e.Inline)
		}
		if e.Mtime.IsZero() { // as package tar writes it
			e = &tree.Entry{Mode: e.Mode, Link: e.Link, Mtime: time.Unix(0, 0)}
		}
		all[name] = fmt.Sprintf("%v %d.%09d %q:%s", e.Mode, e.Mtime.Unix(), e.Mtime.Nanosecond(), first[e.Link], data)
		return err
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// FuzzUnpack wants of an archive that is taken the files that the standard library reads, in a tree that can be
// exported and taken again.
func FuzzUnpack(f *testing.F) {
	s, runs := openMemory(f), 0
	f.Cleanup(func() { _ = s.Close() })
	for _, seed := range archiveSeeds(f, s) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if runs++; runs%2000 == 0 { // or it would only grow
			_ = s.Close()
			s = openMemory(t)
		}
		data = withTarChecksums(data)
		taken, err := unpackBytes(t, s, data)
		if err != nil || taken.Usage().Bytes > 1<<20 {
			return
		}
		got := describeTree(t, taken)
		for name, want := range plainFiles(data) {
			if !strings.HasSuffix(got[name], `":`+want) {
				t.Errorf("%q is %.200q, want %.200q", name, got[name], want)
			}
		}
		var exported bytes.Buffer
		if err := exporterOf(t, taken).writeTar(&exported); err != nil {
			t.Fatal(err)
		}
		again, err := unpackBytes(t, s, exported.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		if again := describeTree(t, again); !maps.Equal(again, got) {
			t.Errorf("%.200q came back as %.200q", got, again)
		}
	})
}

func archiveSeeds(f *testing.F, s *store.Store) (seeds [][]byte) {
	for _, headers := range [][]tar.Header{
		{{Name: "./d/f", Size: 3, Mode: 0o4755}, {Name: "d/", Typeflag: tar.TypeDir, Mode: 0o700}, {Name: "d/f", Size: 1}},
		{{Name: "late", ModTime: time.Unix(math.MaxInt64, 0), Format: tar.FormatGNU}, {Name: "early", ModTime: time.Unix(math.MinInt64, 0), Format: tar.FormatGNU}},
		{{Name: "pipe", Typeflag: tar.TypeFifo}, {Name: "d/", Typeflag: gnuDumpDir, Format: tar.FormatGNU}},
		{{Name: "é", Size: 2, ModTime: time.Unix(1e9, 5), Format: tar.FormatPAX}, {Name: "d/h", Typeflag: tar.TypeLink, Linkname: "é"}, {Name: "l", Typeflag: tar.TypeSymlink, Linkname: "d"}},
	} {
		var b bytes.Buffer
		w := tar.NewWriter(&b)
		for _, h := range headers {
			err := w.WriteHeader(&h)
			if _, writeErr := w.Write([]byte("abc")[:h.Size]); errors.Join(err, writeErr) != nil {
				f.Fatal(err, writeErr)
			}
		}
		if err := w.Close(); err != nil {
			f.Fatal(err)
		}
		seeds = append(seeds, b.Bytes())
	}
	last, err := unpackBytes(f, s, seeds[len(seeds)-1])
	for _, name := range []string{".zip", ".tar.gz", ".tar.zst"} {
		var b bytes.Buffer
		if err != nil {
			f.Fatal(err)
		} else if err := archiveFormat(name)(exporterOf(f, last), &b); err != nil {
			f.Fatal(err)
		}
		seeds = append(seeds, b.Bytes())
	}
	return seeds
}

// withTarChecksums mends what looks like a header, so that a change to one gets further than its checksum.
func withTarChecksums(data []byte) []byte {
	data = bytes.Clone(data)
	for block := range slices.Chunk(data, tarBlock) {
		if len(block) == tarBlock && string(block[257:262]) == "ustar" {
			copy(block[148:156], "        ")
			sum := 0
			for _, b := range block {
				sum += int(b)
			}
			copy(block[148:], fmt.Sprintf("%06o\x00", sum))
		}
	}
	return data
}

// plainFiles returns the regular files that have their name to themselves in a zip or a plain tar.
func plainFiles(data []byte) map[string]string {
	files, seen := map[string]string{}, map[string]bool{}
	add := func(name string, isRegular bool, r io.Reader) {
		name = path.Clean(name)
		if delete(files, name); isRegular && !seen[name] && !strings.Contains(name, ".cairn") {
			text, _ := io.ReadAll(io.LimitReader(r, 1<<20+1))
			files[name] = string(text)
		}
		seen[name] = true
	}
	if !bytes.HasPrefix(data, []byte("PK")) {
		for r := tar.NewReader(bytes.NewReader(data)); ; {
			h, err := r.Next()
			if err != nil {
				return files
			}
			add(h.Name, h.Typeflag == tar.TypeReg && h.FileInfo().Mode().IsRegular(), r)
		}
	}
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil || slices.ContainsFunc(z.File, func(file *zip.File) bool { return strings.Contains(file.Name, `\`) }) {
		return nil
	}
	for _, file := range z.File {
		r, err := file.Open()
		add(file.Name, err == nil && file.Mode().IsRegular(), r)
	}
	return files
}

// FuzzGitIndex bounds the paths of an index, and wants them back from one of each version.
func FuzzGitIndex(f *testing.F) {
	paths := []string{"README.md", "src/" + strings.Repeat("long/", 30) + "a.go", "src/b.go", "src/b.go.orig"}
	for version := byte(2); version <= 4; version++ {
		f.Add(append(indexOf(version, 20, paths), "TREE\x00\x00\x00\x01xlink\x00\x00\x00\x14"+strings.Repeat("h", 40)...), false)
	}
	f.Add(indexOf(4, 32, paths), true)
	f.Fuzz(func(t *testing.T, data []byte, sha256 bool) {
		hashSize := 20
		if sha256 {
			hashSize = 32
		}
		paths, extensions, err := parseIndex(data, hashSize)
		if err != nil {
			return
		}
		if size := len(strings.Join(paths, "")); size > maxIndexGrowth*len(data) || len(paths) > len(data)/(43+hashSize) {
			t.Fatalf("%d paths of %d bytes", len(paths), size)
		}
		if name := sharedIndex(extensions, hashSize); strings.Trim(strings.TrimPrefix(name, "sharedindex."), "0123456789abcdef") != "" {
			t.Errorf("its shared part is %q", name)
		}
		for version := byte(2); version <= 4; version++ {
			again, rest, err := parseIndex(append(indexOf(version, hashSize, paths), extensions...), hashSize)
			if !errors.Is(err, errGitIndexSize) && (err != nil || !slices.Equal(again, paths) || !bytes.Equal(rest, extensions)) {
				t.Errorf("version %d: %q came back as %q: %v", version, paths, again, err)
			}
		}
	})
}

// indexOf writes a git index as gitformat-index(5) says. From version 3, every other entry has extended flags.
func indexOf(version byte, hashSize int, paths []string) []byte {
	data := binary.BigEndian.AppendUint32([]byte{'D', 'I', 'R', 'C', 0, 0, 0, version}, uint32(len(paths)))
	previous := ""
	for i, name := range paths {
		entry := binary.BigEndian.AppendUint16(make([]byte, 40+hashSize), uint16(min(len(name), 0xfff)))
		if version > 2 && i%2 == 1 {
			entry[len(entry)-2] |= 0x40
			entry = append(entry, 0, 0)
		}
		shared := 0
		if version == 4 {
			for shared < min(len(name), len(previous)) && name[shared] == previous[shared] {
				shared++
			}
			strip := len(previous) - shared
			number := []byte{byte(strip & 0x7f)}
			for strip >>= 7; strip > 0; strip >>= 7 {
				strip--
				number = slices.Insert(number, 0, byte(strip)|0x80)
			}
			entry = append(entry, number...)
		}
		for entry = append(entry, name[shared:]+"\x00"...); version < 4 && len(entry)%8 != 0; {
			entry = append(entry, 0)
		}
		data, previous = append(data, entry...), name
	}
	return data
}
