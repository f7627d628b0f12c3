package vfs_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

// uncached has no cache to hide what a collection has freed.
func uncached(t *testing.T) *fixture {
	s := must(store.OpenMemory(&store.Options{CacheSize: 1}))
	t.Cleanup(func() { check(s.Close()) })
	f := &fixture{t: t, store: s, all: vfs.NewWorkspaces(s, &vfs.Options{Checkpoints: vfs.Retention{Count: 2}})}
	f.Workspace = must(f.all.Create("w", vfs.Tree{}, nil))
	return f
}

func distinct(seed, size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{byte(seed)}).Read(data))
	return data
}

type collecting struct{ *fixture }

func (c collecting) Read([]byte) (int, error) {
	must(c.all.Collect(c.t.Context()))
	return 0, io.EOF
}

func TestWhatIsInUseOutlivesACollection(t *testing.T) {
	f := uncached(t)
	const size = 100_000
	var open []*vfs.File
	for i, name := range []string{"unlinked", "replaced", "dropped", "held"} {
		check(f.WriteFile(name, distinct(i, size), 0o644))
		open = append(open, must(f.Open(name)))
	}
	check(errors.Join(open[3].Close(), f.Sync(), f.Remove("unlinked")))
	held := must(f.Tree("held"))
	check(f.Update("", func(files *vfs.Files) error { script(files, "w replaced x; rm held"); return nil }))
	check(errors.Join(f.DropCheckpoints(), f.WriteFile("uncommitted", distinct(5, 9<<20), 0o644)))
	streamed := must(source.Read(t.Context(), f.store, io.MultiReader(bytes.NewReader(distinct(6, 5<<20)), collecting{f}), 0o644))
	f.want("uncommitted", string(distinct(5, 9<<20)))
	check(f.all.Drop("w"))
	must(f.all.Collect(t.Context()))
	open[3] = must(held.Files().Open("."))
	for i, file := range open {
		if data, err := io.ReadAll(file); !bytes.Equal(data, distinct(i, size)) {
			t.Errorf("file %d: %v", i, err)
		}
	}
	if data, err := streamed.Files().ReadFile("."); !bytes.Equal(data, distinct(6, 5<<20)) {
		t.Errorf("the stream: %v", err)
	}
}

func TestACollectionFreesAllThatIsDropped(t *testing.T) {
	f := uncached(t)
	check(f.WriteFile("f", distinct(1, 1<<20), 0o644))
	must(f.Snapshot("s", ""))
	peer := f.fork("peer", "")
	check(peer.WriteFile("g", distinct(2, 1<<20), 0o644))
	must(f.Merge(t.Context(), peer, "", vfs.Report))
	recorded(f.Workspace, "rm f; rm g")
	for _, step := range []struct {
		drop     func() error
		mibsLeft int64
	}{
		{func() error { return f.all.Drop("peer") }, 2}, {f.DropCheckpoints, 1}, {func() error { return f.DropSnapshot("s") }, 0},
	} {
		if check(step.drop()); !f.store.Due() {
			t.Error("no collection is due")
		}
		if must(f.all.Collect(t.Context())); must(f.store.Stats()).StoredBytes>>20 != step.mibsLeft || f.store.Due() {
			t.Errorf("%+v is left, and not %d MiB", must(f.store.Stats()), step.mibsLeft)
		}
	}
	check(f.all.Drop("w"))
	if must(f.all.Collect(t.Context())); must(f.store.Stats()).Objects != 0 {
		t.Error(must(f.store.Stats()))
	}
}

// The writers keep putting a few contents that have just become garbage, which is what a sweep could lose.
func TestWritersBesideCollections(t *testing.T) {
	f := uncached(t)
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	for id := range 3 {
		writers.Go(func() {
			r := rand.New(rand.NewPCG(uint64(id), 0))
			w := must(f.Fork("", fmt.Sprint("w", id), nil))
			for range 300 {
				data, name := distinct(r.IntN(12), 40_000), fmt.Sprint("d/", id)
				write := func(files *vfs.Files) error {
					return files.WithParents(name, func() error { return files.WriteFile(name, data, 0o644) })
				}
				switch r.IntN(6) {
				case 0:
					check(write(w.Files))
				case 1:
					check(w.Record("", write))
				case 2:
					check(w.Update("", write))
				case 3:
					check(w.Try(t.Context(), "", write))
				case 4:
					file := must(source.Read(t.Context(), f.store, bytes.NewReader(data), 0o644))
					check(w.WithParents(name, func() error { return w.Graft(name, file) }))
				case 5:
					check(write(w.Files))
					parent := w.Name()
					w = must(w.Fork("", fmt.Sprint("w", id, "-", r.Int()), nil))
					check(f.all.Drop(parent))
				}
				if check(w.Sync()); !bytes.Equal(must(w.ReadFile(name)), data) {
					t.Error("other bytes came back")
				}
			}
		})
	}
	go func() {
		writers.Wait()
		stop()
	}()
	var freed int64
	for ctx.Err() == nil {
		freed += must(f.all.Collect(t.Context())).Objects
	}
	if freed == 0 || must(f.all.Check(t.Context(), &vfs.CheckOptions{ReadData: true})) != nil {
		t.Error(freed, must(f.all.Check(t.Context(), nil)))
	}
}

func TestAPrivateCopyHoldsOnlyWhatItHas(t *testing.T) {
	f := uncached(t)
	check(f.Try(t.Context(), "", func(files *vfs.Files) error {
		for i := range 8 {
			check(files.WriteFile("f", distinct(i, 1<<20), 0o644))
			must(files.Tree("f"))
		}
		if must(f.all.Collect(t.Context())); must(f.store.Stats()).StoredBytes>>20 != 1 {
			t.Error(must(f.store.Stats()))
		}
		return nil
	}))
	f.want("f", string(distinct(7, 1<<20)))
}
