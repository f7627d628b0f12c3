package host_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/cairn/cairn/host"
)

func open(t *testing.T) (*host.Host, *host.Workspace) {
	h := must(host.OpenMemory(nil))
	t.Cleanup(func() { check(h.Close()) })
	return h, must(h.Create(t.Context(), "w", "testdata/project", nil))
}

func TestAStreamThatFailsChangesNothing(t *testing.T) {
	_, w := open(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, put := range map[string]func(context.Context, string, io.Reader) error{
		"Put": w.Put, "Append": w.Append,
		"PutAt": func(ctx context.Context, path string, r io.Reader) error { return w.PutAt(ctx, path, r, 3) },
	} {
		for _, path := range []string{"main.go", "new/dir/file"} {
			broken := io.MultiReader(io.LimitReader(rand.NewChaCha8([32]byte{}), 3<<20), iotest.ErrReader(io.ErrUnexpectedEOF))
			failed, stopped := put(t.Context(), path, broken), put(cancelled, path, strings.NewReader("x"))
			if !errors.Is(failed, io.ErrUnexpectedEOF) || !errors.Is(stopped, context.Canceled) || must(w.Modified()) {
				t.Errorf("%s %s: %v, %v", name, path, failed, stopped)
			}
		}
	}
}

func TestPutWritesThroughLinksAndKeepsTheMode(t *testing.T) {
	_, w := open(t)
	check(errors.Join(w.Chmod("main.go", 0o755), w.Link("main.go", "hard"), w.Symlink("hard", "soft")))
	check(w.Put(t.Context(), "soft", strings.NewReader("new")))
	if got, info := string(must(w.ReadFile("main.go"))), must(w.Stat("hard")); got != "new" || info.Mode != 0o755 || info.Links != 2 {
		t.Errorf("%q, %+v", got, info)
	}
}

func TestAFailedCreateLeavesNoWorkspace(t *testing.T) {
	h, _ := open(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, stopped := h.Create(cancelled, "a", "testdata/project", nil)
	_, missing := h.Create(t.Context(), "b", "testdata/missing", nil)
	_, taken := h.Create(t.Context(), "w", "", nil)
	if !errors.Is(stopped, context.Canceled) || !errors.Is(missing, fs.ErrNotExist) || !errors.Is(taken, fs.ErrExist) || len(must(h.List())) != 1 {
		t.Errorf("%v, %v, %v, %v", stopped, missing, taken, must(h.List()))
	}
}

func TestLargeAppendsAreWhole(t *testing.T) {
	const size = 3 << 20
	_, w := open(t)
	var wg sync.WaitGroup
	for _, letter := range []string{"a", "b", "c", "d"} {
		wg.Go(func() {
			check(w.Append(t.Context(), "log", strings.NewReader(strings.Repeat(letter, size))))
			if seen := must(must(w.Snapshot("", "")).Tree.Files().Stat("log")).Size; seen%size != 0 {
				t.Errorf("a snapshot has %d bytes", seen)
			}
		})
	}
	wg.Wait()
	if runs := slices.Compact(must(w.ReadFile("log"))); len(runs) != 4 {
		t.Errorf("the appends came as %s", runs)
	}
}

func TestAPolicyOverTheLimitIsNotCutShort(t *testing.T) {
	text := "\xff\xfe\x00\x00" + strings.Repeat("#\x00\x00\x00", 64<<10+1)
	if _, err := host.ReadPolicy(strings.NewReader(text)); !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("in UTF-32, got %v", err)
	}
}
