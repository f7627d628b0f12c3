package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func memory(t *testing.T, opts *Options) *Store {
	s := must(OpenMemory(opts))
	t.Cleanup(func() { check(s.Close()) })
	return s
}

func noise(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func text(seed uint64, n int) []byte {
	r := rand.New(rand.NewPCG(seed, 0))
	var b []byte
	for len(b) < n {
		b = fmt.Appendf(b, "request %d took %d ms\n", r.IntN(1e6), r.IntN(500))
	}
	return b[:n]
}

func putStream(s *Store, data []byte, step int) (chunks []Chunk) {
	c := s.NewChunker(func(c Chunk) error { chunks = append(chunks, c); return nil })
	for part := range slices.Chunk(data, step) {
		must(c.Write(part))
	}
	check(c.End())
	return chunks
}

func commit(s *Store, name string, chunks []Chunk) error {
	o := Object{Kind: 1, Data: []byte(name)}
	for _, c := range chunks {
		o.Refs = append(o.Refs, c.Digest)
	}
	d, err := s.Put(o)
	if err != nil {
		return err
	}
	return s.MoveRoot(name, Digest{}, d)
}

func TestAddressIsFixed(t *testing.T) {
	// printf '\0\0hello' | sha256sum
	if got, want := (Object{Data: []byte("hello")}).Digest().String(), "2fb49f5235410f43b40d22d2d796778ec004c16df000f5a019f8aafd2f2b6bcc"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestObjectsSurviveReopening(t *testing.T) {
	for _, codec := range []Codec{Zstd, S2} {
		dir := t.TempDir()
		s := must(Open(dir, &Options{Codec: codec}))
		objects := []Object{{Kind: 3}, {Data: noise(1, 999)}, {Kind: 9, Data: text(1, 3<<20)}}
		top := Object{Kind: 7, Data: []byte("top")}
		for _, o := range objects {
			top.Refs = append(top.Refs, must(s.Put(o)))
		}
		check(s.MoveRoot("r", Digest{}, must(s.Put(top))))
		check(s.Close())

		s = must(Open(dir, nil))
		for i, d := range must(s.Get(must(s.Root("r")))).Refs {
			if got := must(s.Get(d)); got.Digest() != objects[i].Digest() {
				t.Errorf("codec %d: object %d changed", codec, i)
			}
		}
		if st := must(s.Stats()); st.Objects != 4 || st.StoredBytes > st.UniqueBytes*2/3 || st.DiskBytes < st.StoredBytes {
			t.Errorf("codec %d: %+v", codec, st)
		}
		check(s.Close())
	}
}

func TestChunksReadBackAtAnyRange(t *testing.T) {
	data := slices.Concat(text(1, 3<<20), make([]byte, 1<<20), noise(1, 200_000), text(1, 100_000))
	for _, opts := range []*Options{nil, {CacheSize: 1}, {CacheSize: 1 << 20, Codec: S2}} {
		s := memory(t, opts)
		chunks := putStream(s, data, 1<<20)
		r := rand.New(rand.NewPCG(1, 2))
		for i := range 400 {
			if i == 100 { // first from the queue, then from tables
				check(s.MoveRoot("r", Digest{}, chunks[0].Digest))
			}
			off := r.IntN(len(data))
			want := data[off:min(len(data), off+r.IntN(1<<r.IntN(20)))]
			rest, skip := chunks, int64(off)
			for ; skip >= rest[0].Size; rest = rest[1:] {
				skip -= rest[0].Size
			}
			buf := bytes.Repeat([]byte{'?'}, len(want)+64)
			check(s.ReadChunks(buf[:len(want)], rest, skip))
			if !bytes.Equal(buf[:len(want)], want) || strings.Trim(string(buf[len(want):]), "?") != "" {
				t.Fatalf("%+v: wrong bytes in or after %d+%d", opts, off, len(want))
			}
		}
	}
}

func TestChunksDependOnContentAlone(t *testing.T) {
	s := memory(t, nil)
	data := text(1, 5<<20)
	chunks := putStream(s, data, len(data))
	if !slices.Equal(chunks, putStream(s, data, 4099)) {
		t.Error("the size of writes changed the chunks")
	}
	var newlines int64
	for _, c := range chunks {
		newlines += c.Newlines
	}
	if mean := len(data) / len(chunks); mean < 14<<10 || mean > 19<<10 || newlines != int64(bytes.Count(data, []byte("\n"))) {
		t.Errorf("mean size %d, %d newlines", mean, newlines)
	}
	before := must(s.Stats()).Objects
	putStream(s, slices.Insert(data, 2<<20, []byte("sixteen bytes in")...), 1<<20)
	putStream(s, make([]byte, 3<<20), 1<<20)
	if added := must(s.Stats()).Objects - before; added < 1 || added > 3 {
		t.Errorf("an insertion and a run of zeros added %d objects", added)
	}
}

func TestRootsMoveByCompareAndSwap(t *testing.T) {
	s := memory(t, nil)
	var won atomic.Int32
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			if err := s.MoveRoot("a/1", Digest{}, must(s.Put(Object{Data: []byte{byte(i)}}))); err == nil {
				won.Add(1)
			} else if !errors.Is(err, ErrConflict) {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	d := must(s.Root("a/1"))
	check(s.MoveRoot("b", Digest{}, d))
	if names := must(s.Roots("a/")); won.Load() != 1 || !slices.Equal(names, []string{"a/1"}) {
		t.Errorf("%d won; roots %v", won.Load(), names)
	}
	if err := s.MoveRoot("b", d, Digest{1}); !errors.Is(err, ErrNotFound) {
		t.Errorf("a root moved to nothing: %v", err)
	}
	if check(s.MoveRoot("b", d, Digest{})); !must(s.Root("b")).IsZero() {
		t.Error("the root is still there")
	}
}

func TestFoldersThatAreRefused(t *testing.T) {
	for _, c := range []struct {
		file, content string
		want          error
		says          string
	}{
		{"notes.txt", "mine", ErrNotStore, "notes.txt"},
		{"FORMAT", "A4\n", ErrNotStore, "FORMAT"},
		{"FORMAT", "cairn store format 2\n", ErrNewerFormat, "format 2"},
	} {
		dir := t.TempDir()
		check(os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o644))
		if _, err := Open(dir, nil); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q: %v", c.content, err)
		}
		if entries := must(os.ReadDir(dir)); len(entries) != 1 {
			t.Errorf("%q: the folder now holds %v", c.content, entries)
		}
	}
}

func TestAStoreThatIsReplacedLeavesItsSuccessorAlone(t *testing.T) {
	parent, alias := t.TempDir(), filepath.Join(t.TempDir(), "alias") // Pebble allows a process each path once
	check(os.Symlink(parent, alias))
	dir := filepath.Join(parent, "store")
	old := must(Open(filepath.Join(alias, "store"), nil))
	check(errors.Join(old.Err(), os.RemoveAll(dir)))
	s := must(Open(dir, nil))
	defer s.Close()
	before := must(os.ReadDir(filepath.Join(dir, databaseDir)))

	small := old.MoveRoot("small", Digest{}, must(old.Put(Object{})))
	large := make([]byte, 8<<20) // goes in as a table
	must(rand.NewChaCha8([32]byte{}).Read(large))
	d, err := old.Put(Object{Kind: 1, Data: large})
	for _, err := range []error{small, cmp.Or(err, old.MoveRoot("large", Digest{}, d)), old.Err()} {
		if !errors.Is(err, ErrMoved) {
			t.Errorf("got %v", err)
		}
	}
	_ = old.Close()
	_, err = Open(dir, nil)
	if after := must(os.ReadDir(filepath.Join(dir, databaseDir))); len(after) != len(before) || !strings.Contains(err.Error(), "(pid ") {
		t.Errorf("the new store had %v and has %v; %v", before, after, err)
	}
}

func TestOneHolderAtATime(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, nil))
	if _, err := Open(dir+"/.", nil); !errors.Is(err, ErrLocked) {
		t.Errorf("second Open: %v", err)
	}
	d := must(s.Put(Object{}))
	check(s.Close())
	check(s.Close())
	_, errGet := s.Get(d)
	_, errPut := s.Put(Object{Kind: 1})
	for _, err := range []error{errGet, errPut, s.MoveRoot("r", Digest{}, d)} {
		if !errors.Is(err, ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	}
	check(os.RemoveAll(filepath.Join(dir, databaseDir)))
	if _, err := Open(dir, nil); !errors.Is(err, ErrDamaged) {
		t.Errorf("without its database: %v", err)
	}
}

func TestAFlippedByteIsAnError(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, nil))
	data := noise(1, 2<<20)
	chunks := putStream(s, data, 1<<20)
	check(errors.Join(commit(s, "r", chunks), s.Close()))
	table := must(filepath.Glob(filepath.Join(dir, databaseDir, "*.sst")))[0]
	stored := must(os.ReadFile(table))
	stored[len(stored)/2] ^= 1
	check(os.WriteFile(table, stored, 0o644))

	s = must(Open(dir, nil))
	defer s.Close()
	if err := s.ReadChunks(data, chunks, 0); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestATableThatNamesAnotherFormatIsDamaged(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, nil))
	data := noise(1, 2*minTableSize)
	chunks := putStream(s, data, len(data))
	check(errors.Join(commit(s, "r", chunks), s.Close()))
	table := must(filepath.Glob(filepath.Join(dir, databaseDir, "*.sst")))[0]
	stored := must(os.ReadFile(table))
	for _, version := range []byte{2, 5} { // one has no prefix to its values, and one has columns
		stored[len(stored)-12] = version
		check(os.WriteFile(table, stored, 0o644))
		s = must(Open(dir, nil))
		if err := s.ReadChunks(data, chunks, 0); !errors.Is(err, ErrDamaged) {
			t.Errorf("version %d: got %v", version, err)
		}
		check(s.Close())
	}
}

func TestPowerLossKeepsWhatWasCommitted(t *testing.T) {
	fs := vfs.NewCrashableMem()
	var committed [][]Chunk
	streams := [][]byte{text(1, 50_000), noise(1, 2<<20), text(2, 99), noise(2, 10<<20)}
	for round, data := range streams {
		s := must(open(fs, "db", true, nil))
		committed = append(committed, putStream(s, data, 1<<20))
		check(commit(s, fmt.Sprint(round), committed[round]))
		// A table is ingested, and the power goes before its index entries are synced.
		putStream(s, noise(byte(10+round), 1<<20), 1<<20)
		must(s.Stats())
		fs = fs.CrashClone(vfs.CrashCloneCfg{})
		check(s.Close())
	}
	s := must(open(fs, "db", false, nil))
	defer s.Close()
	for round, want := range streams {
		got := make([]byte, len(want))
		check(s.ReadChunks(got, committed[round], 0))
		if !bytes.Equal(got, want) || must(s.Root(fmt.Sprint(round))).IsZero() {
			t.Errorf("commit %d is lost", round)
		}
	}
}

func TestAFailedLogIsAnErrorAndNotAnExit(t *testing.T) {
	var broken atomic.Bool
	s := must(open(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if broken.Load() && strings.HasSuffix(op.Path, ".log") {
			return syscall.EIO
		}
		return nil
	})), "db", true, nil))
	check(commit(s, "before", nil))
	broken.Store(true)
	for i := range 3 {
		if err := commit(s, fmt.Sprint(i), nil); err == nil {
			t.Errorf("write %d was acknowledged", i)
		}
	}
	if o := must(s.Get(must(s.Root("before")))); string(o.Data) != "before" || s.Close() == nil {
		t.Error("reads should go on, and Close should report the failure")
	}
}

type smallDisk struct {
	vfs.FS
	free *atomic.Uint64
}

func (d smallDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: d.free.Load(), TotalBytes: 1 << 40}, nil
}

func TestAFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	disk := smallDisk{vfs.NewMem(), new(atomic.Uint64)}
	disk.free.Store(1 << 30)
	s := must(open(disk, "db", true, nil))
	defer s.Close()
	chunks := putStream(s, noise(1, 1<<20), 1<<20)
	disk.free.Store(0)
	if err := commit(s, "r", chunks); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v", err)
	}
	disk.free.Store(1 << 30)
	check(commit(s, "r", chunks))

	disk.free.Store(3 << 20)
	func() {
		defer func() {
			if err, _ := recover().(error); !errors.Is(err, syscall.ENOSPC) {
				t.Errorf("a stream that cannot fit gave %v", err)
			}
		}()
		putStream(s, noise(2, 6<<20), 1<<20)
	}()
	if err := commit(s, "small", nil); err != nil {
		t.Errorf("a small commit after that: %v", err)
	}
}

func TestNoRootMovesOnceClosingHasDroppedTheQueue(t *testing.T) {
	s := memory(t, nil)
	d := must(s.Put(Object{Data: []byte("stored")}))
	check(s.MoveRoot("first", Digest{}, d))
	s.queue.close()
	if err := s.MoveRoot("second", Digest{}, d); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}
