package remote

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/store"
)

// oneObject is a bucket that has the same bytes at every key.
type oneObject struct {
	Bucket
	data []byte
	gets int
}

func (b *oneObject) Get(_ context.Context, _ string, offset, length int64) ([]byte, string, error) {
	b.gets++
	return part(b.data, int(offset), int(length)), "tag", nil
}

func (b *oneObject) Put(_ context.Context, _ string, data []byte, _ *string) error {
	b.data = data
	return nil
}

// FuzzFormat reads each kind of record. All but one are sealed first, as a remote without a key can do for itself.
func FuzzFormat(f *testing.F) {
	const (
		aState = iota
		aName
		anEntry
		anIndex
		anUnsealedPack
		aHint
		aKeyFile
		kinds
	)
	sample, w, entryBytes := packed(f)
	key := bytes.Repeat([]byte{0xab}, keySize)
	id, leaf := strings.Repeat("a", 32), want{w.digest, place{pack: packID{1}, offset: 300, length: 20}}
	w.pack = leaf.pack
	named := nameObject{Name: "n", Note: "note"}
	for i := range maxEarlier + 1 {
		named.replace(version{w.digest, w.append(nil, packID{}), time.Unix(int64(i*i), 0).UTC()}, "note")
		if text, _ := json.Marshal(named); i == 1 || i == maxEarlier {
			f.Add(byte(aName), false, text)
		}
	}
	f.Add(byte(aName), true, []byte(`{"name":"n","time":"2000-01-01T00:00:00+24:00"}`))
	f.Add(byte(aState), false, []byte("cairn remote format 1 "+id+" plain\n"+`{"epoch":2,"condemned":["`+id+`"]}`))
	f.Add(byte(aState), true, []byte("cairn remote format 1 "+id+" encrypted\n"+`{"epoch":1}`))
	f.Add(byte(aState), false, []byte("cairn remote format 0 "+id+" plain\n"+`{"epoch":1}`))
	f.Add(byte(aState), false, []byte("cairn remote format 1 "+id+" plain\n"+`{"epoch":1,"condemned":["../cairn"]}`))
	f.Add(byte(aState), false, []byte("cairn remote format 2"))
	f.Add(byte(anEntry), true, entryBytes)
	f.Add(byte(anIndex), false, leaf.append(leaf.digest[:], leaf.pack))
	f.Add(byte(anUnsealedPack), false, (&packer{id: leaf.pack, leaves: []want{leaf}}).finish(sealer{}))
	f.Add(byte(aHint), false, hint{want: w, epoch: 7, expanded: true}.row().Value)
	f.Add(byte(aKeyFile), false, fmt.Appendf(nil, "\ufeff%X\r\n", key))

	f.Fuzz(func(t *testing.T, kind byte, encrypted bool, data []byte) {
		bucket := &oneObject{}
		r, key := &Remote{client: sample.client, bucket: bucket}, key
		if !encrypted {
			key = nil
		}
		r.sealer, _ = newSealer(key, id)
		switch kind % kinds {
		case aState:
			checkState(t, r, bucket, key, data)
		case aName:
			checkNameObject(t, r, bucket, data)
		case anEntry:
			e, err := r.parsePlain(w, data)
			if err == nil && (!bytes.Contains(data, e.Bytes) || len(e.Refs) != 1 || len(e.places) != 1 || e.places[0].height != 0) {
				t.Errorf("took %+v", e)
			}
			if err == nil {
				checkPlace(t, e.places[0])
			}
		case anIndex:
			data = r.sealer.seal(nil, leaf.pack.key(), data)
			data = binary.BigEndian.AppendUint32(data, uint32(len(data)))
			fallthrough
		case anUnsealedPack:
			checkIndex(t, r, bucket, leaf.pack, data)
		case aHint:
			if h, err := parseHint(store.Row{Key: hintKey(w.digest, r.id), Value: data}); err == nil {
				if again, err := parseHint(h.row()); again != h || err != nil {
					t.Errorf("%+v comes back as %+v, %v", h, again, err)
				}
				checkPlace(t, h.place)
			}
		case aKeyFile:
			if key := parseKey(data); key != nil {
				text := strings.ToLower(string(bytes.ReplaceAll(data, []byte{0}, nil)))
				if len(key) != keySize || !strings.Contains(text, fmt.Sprintf("%x", key)) {
					t.Errorf("found the key %x", key)
				}
			}
		}
	})
}

func checkPlace(t *testing.T, p place) {
	again, err := version{Place: p.append(nil, packID{})}.want()
	if err != nil || again.place != p || p.offset < 0 || p.length < 1 || p.length > maxEntry || p.end() > maxPack || p.height > maxHeight {
		t.Errorf("%+v comes back as %+v, %v", p, again.place, err)
	}
}

func checkState(t *testing.T, r *Remote, bucket *oneObject, key, data []byte) {
	if err := r.readHeader(data, key); err != nil {
		if !errors.Is(err, store.ErrDamaged) && !errors.Is(err, store.ErrNewerFormat) && !errors.Is(err, ErrKey) {
			t.Error(err)
		}
		return
	}
	if number := strings.Fields(string(r.header))[3]; strings.TrimLeft(number, "0") != "1" {
		t.Errorf("took the format %s", number)
	}
	bucket.data = r.sealer.seal(bytes.Clone(r.header), stateKey, data[len(r.header):])
	s, err := r.readState(t.Context())
	if err != nil {
		if !errors.Is(err, store.ErrDamaged) {
			t.Error(err)
		}
		return
	}
	written := r.writeState(t.Context(), *s)
	again, err := r.readState(t.Context())
	if written != nil || err != nil || again.Epoch != s.Epoch || !slices.Equal(again.Condemned, s.Condemned) {
		t.Errorf("%+v comes back as %+v: %v, %v", s, again, written, err)
	}
	for _, name := range s.Condemned { // which a prune would delete
		if len(name) != 32 || strings.Trim(name, "0123456789abcdef") != "" {
			t.Errorf("%q is condemned", name)
		}
	}
}

// checkNameObject has what it reads replaced, as by a push.
func checkNameObject(t *testing.T, r *Remote, bucket *oneObject, data []byte) {
	key := r.sealer.nameKey("n")
	bucket.data = r.sealer.seal(nil, key, data)
	n, err := r.readName(t.Context(), key)
	if err != nil {
		if !errors.Is(err, store.ErrDamaged) {
			t.Error(err)
		}
		return
	}
	for _, v := range append(slices.Clone(n.Earlier), n.version) {
		if w, _ := v.want(); !v.Root.IsZero() {
			checkPlace(t, w.place)
		}
	}
	if _, err := json.Marshal(n); err != nil {
		t.Errorf("a prune could not write it again: %v", err)
	}
	was := n.version
	n.replace(version{Time: time.Unix(1e9, 0).UTC()}, n.Note)
	if err := r.writeName(t.Context(), n); errors.Is(err, fs.ErrInvalid) {
		return // it is too long
	}
	again, err := r.readName(t.Context(), key)
	if err != nil || again.public() != n.public() || len(again.Earlier) != len(n.Earlier) ||
		!was.Root.IsZero() && again.Earlier[len(again.Earlier)-1].Root != was.Root {
		t.Errorf("%+v comes back as %+v, %v", n, again, err)
	}
}

func checkIndex(t *testing.T, r *Remote, bucket *oneObject, id packID, pack []byte) {
	bucket.data = pack
	leaves, err := r.readIndex(t.Context(), Item{Name: id.String(), Size: int64(len(pack))})
	if bucket.gets > 2 || len(leaves)*len(store.Digest{}) > len(pack) || err != nil && !errors.Is(err, store.ErrDamaged) {
		t.Fatalf("%d entries in %d requests, %v", len(leaves), bucket.gets, err)
	}
	for _, w := range leaves {
		if checkPlace(t, w.place); w.pack != id || w.height != 0 {
			t.Errorf("took %+v", w)
		}
	}
	bucket.data = (&packer{id: id, leaves: leaves}).finish(r.sealer)
	if again, err := r.readIndex(t.Context(), Item{Name: id.String(), Size: int64(len(bucket.data))}); err != nil || !reflect.DeepEqual(again, leaves) {
		t.Errorf("%+v comes back as %+v, %v", leaves, again, err)
	}
}
