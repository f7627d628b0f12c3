package store_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"sync"
	"testing"

	pebblefs "github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func second[T any](_ T, err error) error { return err }

type machine struct {
	store *store.Store
	all   *vfs.Workspaces
}

func boot(disk pebblefs.FS) *machine {
	s := must(store.OpenOn(disk))
	return &machine{s, vfs.NewWorkspaces(s, nil)}
}

func (m *machine) close() error { return errors.Join(m.all.Close(), m.store.Close()) }

// state describes all that a user could see.
func (m *machine) state() string {
	var b bytes.Buffer
	for _, name := range must(m.all.List()) {
		w := must(m.all.Open(name))
		fmt.Fprintf(&b, "\n%s has %d in its log:", name, len(must(w.Log(context.Background(), "/"))))
		must(0, fs.WalkDir(w.FS(), ".", func(path string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() {
				fmt.Fprintf(&b, " %s=%.4x", path, sha256.Sum256(must(w.ReadFile(path))))
			}
			return err
		}))
	}
	return b.String()
}

// workload calls done after each step is acknowledged.
func workload(disk pebblefs.FS, done func(*machine)) {
	ctx, m := context.Background(), boot(disk)
	w := func(name string) *vfs.Workspace { return must(m.all.Open(name)) }
	write := func(seed byte, size int, names ...string) func(*vfs.Files) error {
		return func(files *vfs.Files) (err error) {
			for i, name := range names {
				data := make([]byte, size)
				must(rand.NewChaCha8([32]byte{seed, byte(i)}).Read(data))
				err = errors.Join(err, files.WithParents(name, func() error { return files.WriteFile(name, data, 0o644) }))
			}
			return err
		}
	}
	collect := func() error { return second(m.all.Collect(ctx)) }
	for _, step := range []func() error{
		func() error { return second(m.all.Create("a", vfs.Tree{}, nil)) },
		func() error { return w("a").Record("small", write(1, 300, "x", "d/y")) },
		func() error { return w("a").Record("a table", write(2, 200_000, "big", "d/big", "kept")) },
		func() error { return second(w("a").Snapshot("s", "")) },
		func() error { return second(w("a").Fork("", "b", nil)) },
		func() error { return w("b").Update("transaction", write(3, 20_000, "p", "q", "x")) },
		func() error { return w("a").Try(ctx, "job", write(4, 5000, "big", "d/big")) },
		func() error { return second(w("a").Merge(ctx, w("b"), "", vfs.Report)) },
		func() error { _, _, err := w("a").Undo(ctx, "", vfs.Report); return err },
		func() error { return w("b").Record("another table", write(5, 600_000, "junk")) },
		func() error { return m.all.Drop("b") },
		func() error { return w("a").DropSnapshot("s") },
		func() error { return w("a").DropCheckpoints() },
		collect,
		func() error { return w("a").Record("what was freed", write(2, 200_000, "again")) },
		func() error { err := m.close(); m = boot(disk); return err },
		func() error { return w("a").Restore("base") },
		func() error { return m.all.Drop("a") },
		collect,
	} {
		must(0, step())
		done(m)
	}
	must(0, m.close())
}

func TestPowerLossAtEveryIO(t *testing.T) {
	states := []string{""}
	workload(pebblefs.NewMem(), func(m *machine) { states = append(states, m.state()) })

	var mu sync.Mutex
	disk, r, acknowledged, cuts := pebblefs.NewCrashableMem(), rand.New(rand.NewPCG(1, 0)), 0, 0
	cut := func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsRead || t.Failed() || testing.Short() && r.IntN(20) > 0 {
			return nil // a read leaves the disk as it was
		}
		cuts++
		for _, survives := range []int{0, 50} { // percent of what was not synced
			m := boot(disk.CrashClone(pebblefs.CrashCloneCfg{UnsyncedDataPercent: survives, RNG: r}))
			damage, got := must(m.all.Check(t.Context(), &vfs.CheckOptions{ReadData: true})), m.state()
			if damage != nil || got != states[acknowledged] && got != states[min(acknowledged+1, len(states)-1)] {
				t.Errorf("at %v after step %d: %v; it has%s\nand not%s", op, acknowledged, damage, got, states[acknowledged])
			}
			must(0, errors.Join(second(m.all.Create("new", vfs.Tree{}, nil)), m.close()))
		}
		return nil
	}
	workload(errorfs.Wrap(disk, errorfs.InjectorFunc(cut)), func(*machine) {
		mu.Lock()
		defer mu.Unlock()
		acknowledged++
	})
	if t.Logf("%d cuts", cuts); cuts < 300 && !testing.Short() {
		t.Error("too few")
	}
}
