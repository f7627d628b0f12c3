package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAnObjectThatIsStoredAndQueuedOutlivesACollection(t *testing.T) {
	dir := t.TempDir()
	s, o := must(Open(dir, nil)), Object{Kind: 1, Data: []byte("put by two at once")}
	_, late, err := s.prepare(o)
	check(errors.Join(err, s.MoveRoot("r", Digest{}, must(s.Put(o))), s.queue.add(late)))
	must(s.Collect(t.Context()))
	check(s.Close())
	s = must(Open(dir, nil))
	defer s.Close()
	if _, err := s.Verify(o.Digest()); err != nil {
		t.Error(err)
	}
}

func TestGarbageThatLostItsChildIsWholeWhenPutAgain(t *testing.T) {
	s, child := memory(t, nil), Object{Data: []byte("child")}
	parent := Object{Kind: 1, Refs: []Digest{must(s.Put(child))}}
	must(s.Put(parent))
	must(s.Stats())
	check((&collection{Store: s, start: 9}).unindex(parent.Refs)) // as a collection that was cut short
	must(s.Put(child))
	check(s.ShrinkRoot("r", Digest{}, must(s.Put(parent))))
	if _, err := s.locate(child.Digest()); err != nil {
		t.Error(err)
	}
}

func TestAClosedStoreKeepsNoOldLogsAndKnowsItsManifest(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, nil))
	for i := range 30 {
		check(commit(s, string(rune('a'+i)), putStream(s, noise(byte(i), 400_000), 1<<20)))
	}
	check(s.Close())
	if logs := must(filepath.Glob(dir + "/cairn.db/*.log")); len(logs) != 1 || must(os.Stat(logs[0])).Size() > 100 {
		t.Errorf("it has %v", logs)
	}
	manifest := must(filepath.Glob(dir + "/cairn.db/MANIFEST-*"))[0]
	data := must(os.ReadFile(manifest))
	data[len(data)-50] ^= 1
	check(os.WriteFile(manifest, data, 0o644))
	if _, err := Open(dir, nil); !errors.Is(err, ErrDamaged) {
		t.Error(err)
	}
}
