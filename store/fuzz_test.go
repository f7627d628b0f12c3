package store

import (
	"bytes"
	"errors"
	"slices"
	"testing"
)

// A record can come from a remote, and an index entry from a damaged disk.
func FuzzRecords(f *testing.F) {
	text := bytes.Repeat([]byte("a line that compresses\n"), 60)
	for _, o := range []Object{{}, {Data: []byte("plain")}, {Data: text}, {Kind: 2, Refs: []Digest{{1}, {2}}, Data: text}} {
		for _, codec := range []Codec{Zstd, S2} {
			rec := newRecord(o.Digest(), o, codec)
			f.Add([]byte(rec))
			f.Add(indexPair(rec, newLocation(keyIngested, 7)).Value)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var e indexEntry
		if e.parse(data) == nil && min(e.Refs, e.Size, e.Stored) < 0 {
			t.Errorf("an index entry has %+v", e)
		}
		fields, err := record(data).fields()
		if err != nil || fields.size > 1<<17 { // larger ones are only slower
			return
		}
		o, err := record(data).object()
		if err != nil {
			if !errors.Is(err, ErrDamaged) {
				t.Errorf("%v is not ErrDamaged", err)
			}
			return
		}
		// A chunk is decoded into the reader's buffer, and must keep to its capacity.
		buf := make([]byte, len(o.Data)+64)
		if err := record(data).chunk(buf[:len(o.Data):len(o.Data)]); (err == nil) != (o.Kind == 0) ||
			err == nil && !bytes.Equal(buf, append(bytes.Clone(o.Data), make([]byte, 64)...)) {
			t.Errorf("as a chunk it differs: %v", err)
		}
		d := record(data).digest()
		if _, err := (rawStore{}).Verify(d, data); err == nil && o.Digest() != d {
			t.Error("it passed for another object")
		}
		for _, codec := range []Codec{Zstd, S2} {
			rec := newRecord(o.Digest(), o, codec)
			again, err := rec.object()
			if _, bad := (rawStore{}).Verify(o.Digest(), rec); err != nil || bad != nil || again.Kind != o.Kind ||
				!slices.Equal(again.Refs, o.Refs) || !bytes.Equal(again.Data, o.Data) {
				t.Errorf("it does not survive being stored again: %v, %v", err, bad)
			}
		}
	})
}
