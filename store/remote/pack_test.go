package remote

import (
	"errors"
	"testing"

	"github.com/cairn/cairn/store"
)

// packed returns a remote, and a real entry with one reference, unsealed.
func packed(t testing.TB) (*Remote, want, []byte) {
	s, err := store.OpenMemory(nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	r := &Remote{client: NewClient(s, &Options{History: 3})}
	leaf, errLeaf := s.Put(store.Object{Data: []byte("leaf")})
	node, errNode := s.Put(store.Object{Kind: 1, Refs: []store.Digest{leaf}, Data: []byte("node")})
	rec, err := r.client.raw.Record(node)
	if err := errors.Join(errLeaf, errNode, err); err != nil {
		t.Fatal(err)
	}
	var p packer
	at := p.add(r.sealer, node, entry{rec, []place{{pack: packID{1}, offset: 5, length: 50}}}, 1)
	return r, want{node, at}, p.plain
}

func (r *Remote) parsePlain(w want, plain []byte) (entry, error) {
	return r.parseEntry(w, r.sealer.seal(nil, w.pack.key(), plain))
}

// Without a key, a remote can seal whatever it likes.
func TestAForgedEntryNeverGivesAnotherObject(t *testing.T) {
	r, w, plain := packed(t)
	if e, err := r.parsePlain(w, plain); err != nil || e.places[0] != (place{packID{1}, 5, 50, 0}) {
		t.Fatal(e.places, err)
	}
	for i := range plain[:len(plain)-19] { // the rest is the place
		forged := append([]byte{}, plain...)
		forged[i] ^= 0x10
		if _, err := r.parsePlain(w, forged); err == nil {
			t.Errorf("a change at byte %d was taken", i)
		}
	}
	flat := w
	flat.height = 0
	if _, err := r.parsePlain(flat, plain); err == nil {
		t.Error("a reference was as high as what has it, so a chain could have any length")
	}
}

func TestAPlaceIsBoundedBeforeItIsUsed(t *testing.T) {
	for _, p := range []place{{length: maxEntry + 1}, {offset: maxPack, length: 1}, {length: 1, height: maxHeight + 1}, {}} {
		if _, err := (version{Place: p.append(nil, packID{})}).want(); err == nil {
			t.Errorf("%+v was taken", p)
		}
	}
}
