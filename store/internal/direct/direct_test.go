package direct_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/store/internal/db"
	"github.com/cairn/cairn/store/internal/direct"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// countingFS counts the tables that are open for reading.
type countingFS struct {
	vfs.FS
	open atomic.Int64
}

type countedFile struct {
	vfs.File
	fs *countingFS
}

func (fs *countingFS) Open(name string, opts ...vfs.OpenOption) (vfs.File, error) {
	f, err := fs.FS.Open(name, opts...)
	if err != nil || !strings.HasSuffix(name, ".sst") {
		return f, err
	}
	fs.open.Add(1)
	return countedFile{f, fs}, nil
}

func (f countedFile) Close() error {
	f.fs.open.Add(-1)
	return f.File.Close()
}

// ingest adds a table whose keys have gaps, which make Pebble cut its separators short.
func ingest(t *testing.T, d *db.DB, random *rand.Rand, number *uint64, count int) (pairs []db.Pair) {
	for range count {
		*number += []uint64{1, 1, 1, 2, 256 - *number%256, 255 - *number%256 + 256, 70_000}[random.IntN(7)]
		value := bytes.Repeat(binary.LittleEndian.AppendUint64(nil, *number), 1+random.IntN(1000))
		pairs = append(pairs, db.Pair{Key: binary.BigEndian.AppendUint64([]byte{db.Ingested}, *number), Value: value})
	}
	check(t, d.Ingest(pairs))
	return pairs
}

func read(d *db.DB, key []byte, count int) (values [][]byte) {
	d.ReadIngested(direct.Key(key), count, func(value []byte) bool {
		values = append(values, bytes.Clone(value))
		return len(values) < count
	})
	return values
}

func openDB(t *testing.T) (*db.DB, *countingFS) {
	fs := &countingFS{FS: vfs.NewMem()}
	d, err := db.Open(fs, "db", true, 8<<20)
	check(t, err)
	t.Cleanup(func() {
		if check(t, d.Close()); fs.open.Load() != 0 {
			t.Errorf("%d tables are left open", fs.open.Load())
		}
	})
	return d, fs
}

// This also fails if a new Pebble writes tables that are left to it, which would only be slower.
func TestEveryValueIsServed(t *testing.T) {
	d, _ := openDB(t)
	random, number := rand.New(rand.NewPCG(1, 1)), uint64(0)
	for _, size := range []int{1, 30, 700} { // the last has an index of two levels
		pairs := ingest(t, d, random, &number, size)
		for i, p := range pairs {
			want := pairs[i:min(len(pairs), i+1+random.IntN(5))]
			if got := read(d, p.Key, len(want)); !slices.EqualFunc(got, want, func(v []byte, p db.Pair) bool { return bytes.Equal(v, p.Value) }) {
				t.Fatalf("%d values from %x: got %d, or wrong ones", len(want), p.Key, len(got))
			}
		}
	}
}

func TestDamageIsLeftToPebble(t *testing.T) {
	d, fs := openDB(t)
	number := uint64(0)
	pairs := ingest(t, d, rand.New(rand.NewPCG(2, 2)), &number, 20)
	names, _ := fs.List("db")
	f, err := fs.OpenReadWrite("db/"+names[slices.IndexFunc(names, func(n string) bool { return strings.HasSuffix(n, ".sst") })], "")
	check(t, err)
	defer f.Close()
	data, err := io.ReadAll(io.NewSectionReader(f, 0, 1<<20))
	check(t, err)
	_, err = f.WriteAt([]byte("?"), int64(bytes.Index(data, pairs[10].Value)+3))
	check(t, err)
	if got := read(d, pairs[0].Key, 20); len(got) == 0 || len(got) > 10 {
		t.Errorf("it served %d values, where the eleventh is damaged", len(got))
	}
	if got := read(d, pairs[19].Key, 1); len(got) != 1 {
		t.Error("it did not serve one beyond the damage")
	}
}

func TestOpenTablesAreBoundedAndGoWithTheirFiles(t *testing.T) {
	d, fs := openDB(t)
	random, number := rand.New(rand.NewPCG(3, 3)), uint64(0)
	var keys [][]byte
	for range 270 {
		keys = append(keys, ingest(t, d, random, &number, 1)[0].Key)
	}
	for _, key := range keys {
		if len(read(d, key, 100)) != 1 {
			t.Fatalf("%x was not served", key)
		}
	}
	if len(read(d, keys[0], 1)) != 0 {
		t.Error("a table was closed for the sake of one value")
	}
	check(t, d.Thin(db.Span{First: keys[0], Last: keys[269]}, 0, func([]byte) []byte { return []byte{0xff} }))
	if d.Settle(); fs.open.Load() != 0 || len(read(d, keys[269], 100)) != 0 {
		t.Errorf("%d deleted tables are still open, or one was read", fs.open.Load())
	}
}
