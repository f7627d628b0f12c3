package vfs_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"path"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		_ = flag.Set("rapid.checks", "20")
	}
	m.Run()
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func second[T any](_ T, err error) error { return err }

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}

type fixture struct {
	*vfs.Workspace
	t     *testing.T
	store *store.Store
	all   *vfs.Workspaces

	requests requests // see connected
}

// newFixture makes a workspace of the given paths and contents.
func newFixture(t *testing.T, files ...string) *fixture {
	s := must(store.OpenMemory(nil))
	t.Cleanup(func() { check(s.Close()) })
	f := &fixture{t: t, store: s, all: vfs.NewWorkspaces(s, nil)}
	f.Workspace = must(f.all.Create("w", vfs.Tree{}, nil))
	f.put(files...)
	return f
}

func (f *fixture) put(files ...string) {
	for i := 0; i < len(files); i += 2 {
		check(f.MkdirAll(path.Dir(files[i]), 0o755))
		check(f.WriteFile(files[i], []byte(files[i+1]), 0o644))
	}
}

// want checks contents. "-" is a path that does not exist.
func (f *fixture) want(files ...string) {
	f.t.Helper()
	for i := 0; i < len(files); i += 2 {
		data, err := f.ReadFile(files[i])
		if err != nil {
			data = []byte("-")
		}
		if string(data) != files[i+1] {
			f.t.Errorf("%s holds %.40q (%v), want %.40q", files[i], data, err, files[i+1])
		}
	}
}

// crash forgets whatever was not committed.
func (f *fixture) crash() {
	f.all = vfs.NewWorkspaces(f.store, &vfs.Options{Connectors: f.all.Options().Connectors})
	f.Workspace = must(f.all.Open(f.Name()))
}

func (f *fixture) reopen() {
	check(f.all.Close())
	f.crash()
}
