package record

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

func FuzzRecords(f *testing.F) {
	a, b, when := store.Digest{1}, store.Digest{2}, time.Unix(1e9, 5).UTC()
	state := State{a, b, a}
	for _, r := range []Record{
		Workspace{State: state, Scratch: b, Pins: tree.Table(a), Origin: Origin{"/caf\xe9", "*.o\x00build/", true, a}, Quota: Quota{1, 2}, TTL: time.Hour},
		Setup{"redact: true", []Route{{Path: "/a", Source: "mem:", Write: true}, {Path: "/b", Source: "ws:w@s", Created: 7, Tree: a}}},
		Snapshot{a, b, []store.Digest{a, b}, 3, b, when, "merged <\u2028>"},
		Pin{a, b, a, 4, "before"},
		Checkpoint{ID: "00000000000000ab", Time: when, Actor: "ann", Before: state, After: state, Paths: []Raw{"/\xff", "/\""}, Join: a},
		Receipt{[]byte("{}")},
		Parcel{state, tree.Table(b), tree.Table(a), "{}"},
	} {
		o, err := encode(r)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(o.Kind, o.Data)
	}
	kinds := map[byte]func(*testing.T, []byte){
		tree.KindWorkspace: settles[Workspace], tree.KindSetup: settles[Setup], tree.KindSnapshot: settles[Snapshot], tree.KindPin: settles[Pin],
		tree.KindCheckpoint: settles[Checkpoint], tree.KindReceipt: settles[Receipt], tree.KindParcel: settles[Parcel],
	}
	f.Fuzz(func(t *testing.T, kind byte, data []byte) {
		if test := kinds[kind]; test != nil {
			test(t, data)
			return
		}
		var got Raw
		if text, err := json.Marshal(Raw(data)); err != nil || json.Unmarshal(text, &got) != nil || got != Raw(data) {
			t.Fatalf("%q came back as %q: %v", data, got, err)
		}
	})
}

// settles checks that what is accepted can be written again, and then stays as it is, with the same references.
func settles[R Record](t *testing.T, data []byte) {
	var named R
	_ = json.Unmarshal(data, &named) // only for the references
	o := store.Object{Kind: named.kind(), Refs: refsOf(named), Data: data}
	r, err := parse[R](o)
	if err != nil {
		return
	}
	if _, travels := any(r).(traveller); travels && len(o.Refs) > 0 {
		if _, err := parse[R](store.Object{Kind: o.Kind, Refs: o.Refs[1:], Data: data}); err == nil {
			t.Fatal("it names an object that it does not keep alive")
		}
	}
	first, err := encode(r)
	if err != nil && strings.Contains(err.Error(), "timezone hour") { // package time reads more zones than it writes
		return
	} else if err != nil {
		t.Fatal(err)
	}
	if r, err = parse[R](first); err != nil && len(data) < maxFields/6 { // escapes can take it over a limit
		t.Fatalf("%s: %v", first.Data, err)
	} else if err != nil {
		return
	}
	if second, err := encode(r); err != nil || !bytes.Equal(first.Data, second.Data) || !slices.Equal(second.Refs, o.Refs) {
		t.Fatalf("%s became %s: %v", first.Data, second.Data, err)
	}
}

func TestWhatASnapshotMayHold(t *testing.T) {
	d := store.Digest{1}
	for name, c := range map[string]struct {
		Snapshot
		ok bool
	}{
		"the longest message": {Snapshot{Message: strings.Repeat("\x00", MaxMessage), Parents: []store.Digest{d, d}, Depth: maxDepth}, true},
		"a longer one":        {Snapshot{Message: strings.Repeat("x", 7*MaxMessage)}, false},
		"three parents":       {Snapshot{Parents: []store.Digest{d, d, d}}, false},
		"a parent of zero":    {Snapshot{Parents: []store.Digest{{}}}, false},
		"too deep":            {Snapshot{Depth: maxDepth + 1}, false},
	} {
		o, _ := encode(c.Snapshot)
		if _, err := parse[Snapshot](o); (err == nil) != c.ok {
			t.Errorf("%s: %v", name, err)
		}
	}
}
