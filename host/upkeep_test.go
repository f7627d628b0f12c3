package host_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

func TestAHostExpiresAndCollectsByItself(t *testing.T) {
	inFakeTime(t, func(t *testing.T) {
		h, _ := open(t)
		w := must(h.Create(t.Context(), "brief", "", &host.CreateOptions{Limits: vfs.Limits{TTL: 2 * time.Second}}))
		slow, feed := io.Pipe()
		go func() {
			time.Sleep(time.Minute) // it is in use meanwhile
			_, err := feed.Write(noise(1, 1<<20))
			feed.CloseWithError(err)
		}()
		check(w.Put(t.Context(), "f", slow))
		time.Sleep(time.Minute)
		if st := must(h.Stats(t.Context())); st.Workspaces != 1 || st.StoredBytes > 10_000 {
			t.Errorf("%+v", st)
		}
	})
}

func TestAnEndlessWriteEndsAtTheQuota(t *testing.T) {
	_, w := open(t)
	check(w.SetQuota(vfs.Quota{Bytes: 1 << 20}))
	endless := rand.NewChaCha8([32]byte{})
	for _, err := range []error{
		w.Put(t.Context(), "main.go", endless), w.Append(t.Context(), "d/new", endless), w.PutAt(t.Context(), "d/new", bytes.NewReader([]byte("x")), 1<<20),
	} {
		if !errors.Is(err, vfs.ErrQuota) || must(w.Modified()) {
			t.Error(err)
		}
	}
}

func TestAnArchiveIsUnpackedOnlyAsFarAsTheQuota(t *testing.T) {
	h, _ := open(t)
	const size, quota = 6 << 20, 256 << 10
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	check(w.WriteHeader(&tar.Header{Name: "big", Mode: 0o644, Size: size}))
	must(io.CopyN(w, rand.NewChaCha8([32]byte{}), size))
	path := filepath.Join(t.TempDir(), "a.tar")
	check(errors.Join(w.Close(), os.WriteFile(path, archive.Bytes(), 0o644)))
	_, err := h.Create(t.Context(), "small", path, &host.CreateOptions{Limits: vfs.Limits{Quota: vfs.Quota{Bytes: quota}}})
	if stored := must(h.Stats(t.Context())).StoredBytes; !errors.Is(err, vfs.ErrQuota) || stored > size/2 {
		t.Errorf("got %v, having stored %d bytes", err, stored)
	}
	must(h.Create(t.Context(), "exact", path, &host.CreateOptions{Limits: vfs.Limits{Quota: vfs.Quota{Bytes: size}}}))
}

func TestStatsSayWhatHoldsTheBytes(t *testing.T) {
	h, w := open(t)
	put := func(w *host.Workspace, path string, mibs int) {
		check(w.Put(t.Context(), path, bytes.NewReader(noise(mibs, mibs<<20))))
	}
	put(w, "f", 1)
	must(w.Snapshot("", ""))
	put(w, "f", 2)
	put(w, "f", 3)
	put(must(w.Fork("", "fork", nil)), "g", 4)
	put(must(h.Create(t.Context(), "gone", "", nil)), "f", 5)
	check(h.Drop("gone", &host.DropOptions{Force: true}))
	st := must(h.Stats(t.Context()))
	by := st.HeldBy
	got := fmt.Sprint(st.LogicalBytes>>20, by.Files.UniqueBytes>>20, by.Snapshots.UniqueBytes>>20, by.Checkpoints.UniqueBytes>>20,
		by.Nothing.UniqueBytes>>20, st.ByWorkspace[0].Only.UniqueBytes>>20, st.ByWorkspace[1].Only.UniqueBytes>>20)
	if got != "10 7 1 2 5 4 3" {
		t.Error(got)
	}
}

// inFakeTime empties the process's pools before and after, since Pebble's have channels, which cannot cross.
func inFakeTime(t *testing.T, test func(*testing.T)) {
	for range 2 {
		runtime.GC()
		defer runtime.GC()
	}
	synctest.Test(t, test)
}
