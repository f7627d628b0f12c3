package store

import (
	"bytes"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestDerivedValuesLiveAsLongAsTheirObjects(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, nil))
	kept, dropped := putStream(s, noise(1, 1<<20), 1<<20), putStream(s, noise(2, 1<<20), 1<<20)
	check(commit(s, "kept", kept))
	keys := []DerivedKey{{kept[0].Digest, 0}, {kept[0].Digest, 1}, {Variant: 7}, {dropped[0].Digest, 0}}
	for i, k := range keys {
		s.Derived(200).Put(k, []byte{byte(i)})
	}
	s.Derived(200).Flush()
	must(s.Collect(t.Context()))
	for range 2 {
		for i, k := range keys {
			if got := s.Derived(200).Get(k); (got == nil) != (i >= 2) || got != nil && got[0] != byte(i) || s.Derived(201).Get(k) != nil {
				t.Errorf("value %d is %v", i, got)
			}
		}
		check(s.Close())
		s = must(Open(dir, nil))
	}
	check(s.Close())
}

func TestDerivedValuesAreBounded(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, &Options{CacheSize: 200 << 10}))
	chunks := putStream(s, noise(1, 2<<20), 1<<20)
	check(commit(s, "r", chunks))
	for i, c := range chunks {
		s.Derived(200).Put(DerivedKey{Of: c.Digest}, noise(byte(i), int(c.Size)))
	}
	s.Derived(200).Flush()
	for range 2 {
		size := 0
		for i, c := range chunks {
			got := s.Derived(200).Get(DerivedKey{Of: c.Digest})
			if size += len(got); got != nil && !bytes.Equal(got, noise(byte(i), int(c.Size))) {
				t.Fatalf("value %d is wrong", i)
			}
		}
		if memory := s.Derived(200).memory; size < 900<<10 || size > 1150<<10 || memory > 100<<10 {
			t.Errorf("%d bytes are kept of 2 MiB, and %d in memory", size, memory)
		}
		check(s.Close())
		s = must(Open(dir, &Options{CacheSize: 200 << 10}))
	}
	check(s.Close())
}

func TestCostlyValuesMayOutweighTheirObjects(t *testing.T) {
	dir, key := t.TempDir(), DerivedKey{Variant: 1}
	s := must(Open(dir, nil))
	s.Derived(FirstCostlyKind).Put(key, noise(1, 100<<10))
	s.Derived(FirstCostlyKind).Flush()
	check(s.Close())
	s = must(Open(dir, nil))
	if got := s.Derived(FirstCostlyKind).Get(key); !bytes.Equal(got, noise(1, 100<<10)) {
		t.Errorf("%d bytes are left", len(got))
	}
	check(s.Close())
}

func TestDerivedValuesThatAFullDiskRefusedUseNoneOfTheirShare(t *testing.T) {
	disk := smallDisk{vfs.NewMem(), new(atomic.Uint64)}
	disk.free.Store(1 << 30)
	s := must(open(disk, "db", true, nil))
	defer s.Close()
	d := s.Derived(FirstCostlyKind)
	for _, free := range []uint64{derivedRoom / 2, 1 << 30} {
		disk.free.Store(free)
		key := DerivedKey{Variant: free}
		d.Put(key, []byte("value"))
		d.Flush()
		isOnDisk, hasRoom := s.db.Get(d.key(key), func([]byte) error { return nil }) == nil, free > derivedRoom
		if d.Get(key) == nil || isOnDisk != hasRoom || (d.stored > 0) != hasRoom {
			t.Errorf("with %d bytes free, on disk is %t and %d bytes are counted", free, isOnDisk, d.stored)
		}
	}
}

func TestALongJobGetsSummariesOfWhatIsNotInMemory(t *testing.T) {
	s := must(Open(t.TempDir(), &Options{CacheSize: 64 << 10}))
	defer s.Close()
	d, digest := s.Derived(FirstCostlyKind), func(i int) Digest { return Digest(noise(byte(i), 32*(1+i/256))[32*(i/256):]) }
	for i := range 600 {
		of := digest(i)
		d.Put(DerivedKey{Of: of, Variant: 1}, []byte("another variant"))
		d.Put(DerivedKey{Of: of}, bytes.Repeat(of[28:], 50))
	}
	d.Flush()
	job := func(count int) (summarized int, end func()) {
		get, end := d.Summaries(4, func(into, value []byte) bool { return copy(into, value) == 4 })
		for i := range count {
			of := digest(i)
			value, isSummary := get(of)
			want := bytes.Repeat(of[28:], 50)
			if isSummary {
				summarized, want = summarized+1, want[:4]
			}
			if !bytes.Equal(value, want) {
				t.Fatalf("value %d is %x, want %x", i, value, want)
			}
		}
		if value, _ := get(digest(600)); value != nil {
			t.Errorf("one that was never put is %x", value)
		}
		return summarized, end
	}
	short, _ := job(3)
	first, endFirst := job(600)
	second, endSecond := job(600) // 20 bytes for each: the two do not fit in 16 KiB
	if short != 0 || first < 450 || second == 0 || second > 220 {
		t.Errorf("a short job had %d summaries, a long one %d, and one beside it %d", short, first, second)
	}
	endFirst()
	if endSecond(); d.lent.Load() != 0 {
		t.Errorf("%d bytes were not given back", d.lent.Load())
	}
}
