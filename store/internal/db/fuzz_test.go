package db

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/store/internal/direct"
)

const path = "1.sst"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// smallTable has a key for each byte of shape, which gives the gap before it and the size of its value.
func smallTable(t *testing.T, fs vfs.FS, shape []byte) (keys []direct.Key, values [][]byte) {
	f, err := fs.Create(path, "")
	check(t, err)
	w := sstable.NewWriter(objstorageprovider.NewFileWritable(f), sstable.WriterOptions{
		TableFormat: sstable.TableFormatPebblev4, Compression: sstable.NoCompression, BlockSize: 64, IndexBlockSize: 128,
	})
	number := uint64(0)
	for _, b := range shape {
		number += []uint64{1, 2, 3, 256 - number%256, 511 - number%256, 65536 - number%65536, 70_000, 1 << 50}[b%8]
		key := binary.BigEndian.AppendUint64([]byte{Ingested}, number)
		keys, values = append(keys, direct.Key(key)), append(values, bytes.Repeat(key, 1+int(b/16)))
		check(t, w.Set(key, values[len(values)-1]))
	}
	check(t, w.Close())
	return keys, values
}

// damage changes a byte for each three of changes, which count from the end, where the structure is.
func damage(t *testing.T, fs vfs.FS, changes []byte) {
	f, err := fs.OpenReadWrite(path, "")
	check(t, err)
	defer f.Close()
	data, err := io.ReadAll(io.NewSectionReader(f, 0, 1<<20))
	check(t, err)
	for ; len(changes) >= 3; changes = changes[3:] {
		data[len(data)-1-int(binary.BigEndian.Uint16(changes))%len(data)] ^= changes[2]
	}
	_, err = f.WriteAt(data, 0)
	check(t, err)
}

// A whole table serves every value. A damaged one may serve fewer, but never a wrong one.
func FuzzTables(f *testing.F) {
	f.Add([]byte{0}, []byte{})
	f.Add(bytes.Repeat([]byte{0, 3, 0xf4, 5, 0x20, 7}, 10), []byte{})
	f.Add([]byte("some values"), []byte{0, 11, 1})
	f.Add([]byte("some values"), []byte{0, 50, 0x80, 3, 0, 1})
	f.Fuzz(func(t *testing.T, shape, changes []byte) {
		if len(shape) == 0 || len(shape) > 200 {
			t.Skip()
		}
		fs := vfs.NewMem()
		keys, values := smallTable(t, fs, shape)
		damage(t, fs, changes)
		r := direct.New(footerFS{fs}, func() []direct.File { return []direct.File{{Path: path, First: keys[0], Last: keys[len(keys)-1]}} })
		defer r.Close()
		for i, key := range keys {
			var got [][]byte
			want := values[i:min(len(values), i+1+i%4)]
			r.Read(key, len(want), func(value []byte) bool {
				got = append(got, bytes.Clone(value))
				return len(got) < len(want)
			})
			if len(changes) >= 3 {
				want = want[:len(got)]
			}
			if !slices.EqualFunc(got, want, bytes.Equal) {
				t.Fatalf("from %x: got %x, want %x", key, got, want)
			}
		}
	})
}
