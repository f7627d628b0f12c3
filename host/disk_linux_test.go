package host_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

func smallDisk(t *testing.T, size string) string {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		t.Skip("needs the right to mount a tmpfs: ", err)
	}
	t.Cleanup(func() { check(syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

// fillUp takes every last block, as another program might.
func fillUp(dir string) {
	f := must(os.OpenFile(dir+"/filler", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644))
	defer f.Close()
	if _, err := io.Copy(f, rand.NewChaCha8([32]byte{})); !errors.Is(err, syscall.ENOSPC) {
		panic(err)
	}
}

func TestAFullDisk(t *testing.T) {
	for _, size := range []string{"8m", "40m"} {
		if testing.Short() && size != "8m" {
			continue
		}
		for _, way := range []string{"by itself", "by another", "by another, across a restart", "by another, and its ballast too"} {
			t.Run(size+" "+way, func(t *testing.T) { fullDisk(t, smallDisk(t, size), way) })
		}
	}
}

func fullDisk(t *testing.T, disk, way string) {
	ctx, h := t.Context(), must(host.Open(disk+"/store", nil))
	defer func() { check(h.Close()) }()
	put := func(workspace, path string, data []byte) error {
		return must(h.Workspace(workspace)).Put(ctx, path, bytes.NewReader(data))
	}
	must(h.Create(ctx, "kept", "", nil))
	must(h.Create(ctx, "hog", "", nil))
	check(put("kept", "f", noise(0, 300_000)))
	if err := must(h.Workspace("hog")).Put(ctx, "endless", rand.NewChaCha8([32]byte{1, 2, 3})); !errors.Is(err, store.ErrFull) {
		t.Fatal(err)
	}
	must(h.Collect(ctx))
	n := 1
	for _, size := range []int{600_000, 50_000, 2000} {
		for ; put("hog", fmt.Sprint(n), noise(n, size)) == nil; n++ {
			continue
		}
	}
	if way != "by itself" {
		fillUp(disk)
	}
	if strings.Contains(way, ",") {
		if check(h.Close()); strings.Contains(way, "ballast") {
			check(os.Remove(disk + "/store/cairn.db/ballast"))
		}
		fillUp(disk)
		h = must(host.Open(disk+"/store", nil))
	}

	var err error
	for ; err == nil; n++ { // Pebble may have freed a log since
		err = put("hog", fmt.Sprint("late", n), noise(n, 20_000))
	}
	if _, absent := must(h.Workspace("hog")).Stat(fmt.Sprint("late", n-1)); !errors.Is(err, syscall.ENOSPC) || !errors.Is(err, store.ErrFull) || absent == nil {
		t.Errorf("a write: %v; its file: %v", err, absent)
	}
	if !bytes.Equal(must(must(h.Workspace("kept")).ReadFile("f")), noise(0, 300_000)) || must(h.Stats(ctx)).Workspaces != 2 {
		t.Error("it cannot be read")
	}
	if strings.Contains(way, "ballast") {
		check(os.Truncate(disk+"/filler", must(os.Stat(disk+"/filler")).Size()-1<<20))
	}
	check(h.Drop("hog", &host.DropOptions{Force: true}))
	must(h.Collect(ctx))
	if err := put("kept", "g", noise(1, 100_000)); err != nil { // the filler may have the rest of a small disk
		check(os.Remove(disk + "/filler"))
		check(put("kept", "g", noise(1, 100_000)))
	}
	if damage, st := must(h.Check(ctx, &vfs.CheckOptions{ReadData: true})), must(h.Stats(ctx)); damage != nil || st.DiskBytes > 2500<<10 || h.Err() != nil {
		t.Errorf("%v, %d bytes, %v", damage, st.DiskBytes, h.Err())
	}
}

func TestAFlippedByteIsAnErrorThatCheckPlaces(t *testing.T) {
	if testing.Short() {
		t.Skip("opens a store many times")
	}
	ctx, dir := t.Context(), t.TempDir()
	h := must(host.Open(dir, nil))
	w := must(h.Create(ctx, "w", "", nil))
	files := map[string][]byte{"/d/big": noise(1, 600_000), "/d/small": noise(2, 3000), "/tiny": []byte("tiny")}
	for path, data := range files {
		check(w.Put(ctx, path, bytes.NewReader(data)))
	}
	must(w.Snapshot("s", ""))
	must(h.Collect(ctx)) // so that all is in tables
	check(h.Close())

	r, placed := rand.New(rand.NewPCG(1, 0)), 0
	for _, table := range must(filepath.Glob(dir + "/cairn.db/*.sst")) {
		for range 12 {
			copied := t.TempDir()
			check(os.CopyFS(copied, os.DirFS(dir)))
			data := must(os.ReadFile(table))
			data[r.IntN(len(data))] ^= 1 << r.IntN(8)
			check(os.WriteFile(strings.Replace(table, dir, copied, 1), data, 0o644))
			if inspectDamaged(t, copied, files) {
				placed++
			}
		}
	}
	if placed < 5 {
		t.Errorf("only %d were placed", placed)
	}
}

// inspectDamaged reports whether check named a file's path.
func inspectDamaged(t *testing.T, dir string, files map[string][]byte) bool {
	ctx := t.Context()
	h, err := host.Open(dir, nil)
	if errors.Is(err, store.ErrDamaged) {
		return false
	}
	defer must(h, err).Close()
	damage := must(h.Check(ctx, &vfs.CheckOptions{ReadData: true}))
	w, err := h.Workspace("w")
	for path, want := range files {
		var got []byte
		readErr := err
		if err == nil {
			got, readErr = w.ReadFile(path)
		}
		if readErr == nil && !bytes.Equal(got, want) || readErr != nil && (!errors.Is(readErr, store.ErrDamaged) || damage == nil) {
			t.Errorf("%s: %v; check found %v", path, readErr, damage)
		}
	}
	if len(damage) != 1 || damage[0].Path != "/d/big" {
		return false
	}
	if refs := strings.Join(damage[0].Refs, " "); !strings.HasPrefix(refs, "w w@") || !strings.HasSuffix(refs, " w@s") {
		t.Errorf("it affects %s", refs)
	}
	if w.Put(ctx, "/copy", bytes.NewReader(files["/d/big"])) == nil && must(h.Check(ctx, &vfs.CheckOptions{ReadData: true})) != nil {
		t.Errorf("putting its bytes again did not mend it: %v", must(h.Check(ctx, &vfs.CheckOptions{ReadData: true})))
	}
	return true
}
