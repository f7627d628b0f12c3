package vfs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/record"
)

func TestEveryWayToGrowMeetsTheQuota(t *testing.T) {
	f := newFixture(t, "d/six", "123456")
	big := f.fork("big", "w other 12345")
	must(f.Snapshot("full", ""))
	check(f.SetQuota(vfs.Quota{Bytes: 10, Files: 5}))
	f.reopen()
	big = must(f.all.Open(big.Name()))
	file := must(f.OpenFile("d/six", os.O_RDWR, 0))
	for name, err := range map[string]error{
		"write": second(file.WriteAt([]byte("12345"), 6)), "truncate": file.Truncate(11), "replace": f.WriteFile("d/six", make([]byte, 11), 0),
		"append": second(file.Handle().Append([]byte("12345"))), "link": f.Link("d/six", "l"), "symlink": f.Symlink("12345", "l"),
		"copy": f.Copy("d", "e"), "scratch": f.Copy("d/six", "/tmp/f"), "merge": second(f.Merge(t.Context(), big, "", vfs.Report)),
		"transaction": f.Update("", func(files *vfs.Files) error { return files.Copy("d", "e") }),
		"files":       f.MkdirAll("1/2/3/4", 0o755),
	} {
		if !errors.Is(err, syscall.ENOSPC) || !errors.Is(err, vfs.ErrQuota) {
			t.Errorf("%s: %v", name, err)
		}
	}
	f.has("d/six=123456")

	check(f.Rename("d/six", "moved"))
	wantErr(t, f.RestorePath("full", "d"), vfs.ErrQuota)
	check(f.Remove("moved"))
	wantErr(t, f.WriteFile("new", []byte("12345"), 0o644), vfs.ErrQuota) // it is still open
	check(file.Close())
	for i := range 20 { // what is replaced makes room
		check(f.WriteFile("new", fmt.Appendf(nil, "%010d", i), 0o644))
		check(f.Graft("/", must(f.Tree("/"))))
	}
}

func TestWritersTogetherStayWithinAQuota(t *testing.T) {
	f := newFixture(t)
	check(f.SetQuota(vfs.Quota{Bytes: 1000}))
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			file := must(f.Create(fmt.Sprint(i)))
			for second(file.Write(make([]byte, 10))) == nil {
				must(file.Stat())
			}
		})
	}
	if wg.Wait(); must(f.Usage()).Bytes != 1000 {
		t.Error(must(f.Usage()))
	}
}

func TestAForkCountsItsOwnGrowth(t *testing.T) {
	f := newFixture(t, "f", strings.Repeat("x", 90))
	check(errors.Join(f.SetQuota(vfs.Quota{Bytes: 100}), f.SetTTL(time.Hour)))
	fork := must(f.Fork("", "fork", nil))
	check(f.all.Drop("w"))
	check(fork.WriteFile("g", make([]byte, 100), 0o644))
	wantErr(t, fork.WriteFile("h", []byte("x"), 0o644), vfs.ErrQuota)
	if ttl, _ := fork.TTL(); ttl != 0 {
		t.Error("it inherited a TTL")
	}
}

func TestATTLRunsFromLastUse(t *testing.T) {
	inFakeTime(t, func(t *testing.T) {
		f := newFixture(t, "f", "x")
		check(f.SetTTL(time.Hour))
		after := func(wait time.Duration, want bool) {
			t.Helper()
			time.Sleep(wait)
			if must(f.all.Expire()); (len(must(f.all.List())) == 1) != want {
				t.Fatalf("it should be there: %v", want)
			}
		}
		after(50*time.Minute, true)
		must(f.Stat("f"))
		f.reopen()
		after(50*time.Minute, true)
		file := must(f.Open("f"))
		after(3*time.Hour, true)
		check(file.Close())
		check(f.Record("job", func(*vfs.Files) error { after(3*time.Hour, true); return nil }))
		done := f.Use()
		after(3*time.Hour, true)
		done()
		f.crash()
		after(50*time.Minute, true)
		must(f.Usage())
		after(11*time.Minute, false)
		wantErr(t, second(f.all.Open("w")), fs.ErrNotExist)
	})
}

// inFakeTime empties the process's pools before and after, since Pebble's have channels, which cannot cross.
func inFakeTime(t *testing.T, test func(*testing.T)) {
	for range 2 {
		runtime.GC()
		defer runtime.GC()
	}
	synctest.Test(t, test)
}

func TestWhatIsPastALimitIsRefused(t *testing.T) {
	f := newFixture(t)
	wantErr(t, second(f.Snapshot("", strings.Repeat("x", 64<<10+1))), fs.ErrInvalid)
	longest := must(f.Snapshot("", strings.Repeat("\x00", 64<<10)))
	if len(must(f.FindSnapshot(longest.ID)).Message) != 64<<10 {
		t.Error("the longest message was not kept")
	}
	_, _, err := f.UpdateOnce("", "key", func(*vfs.Files) ([]byte, error) { return make([]byte, 4<<20+1), nil })
	wantErr(t, err, fs.ErrInvalid)
	wantErr(t, f.MkdirAll(strings.Repeat("x/../", 10_000)+"y", 0o755), syscall.ENAMETOOLONG)
	wantErr(t, second(f.Stat("x")), syscall.ENOENT)

	routes := make([]record.Route, 255)
	for i := range routes {
		routes[i] = record.Route{Path: record.Raw(fmt.Sprintf("/%03d", i)), Source: "mem:"}
	}
	root := must(f.store.Root("workspace/w"))
	rec := must(record.Load[record.Workspace](f.store, root))
	rec.Setup = must(record.PutSetup(f.store, record.Setup{Routes: routes}))
	check(f.store.MoveRoot("workspace/w", root, must(record.Put(f.store, rec))))
	f.crash()
	check(f.Attach(vfs.Route{Path: "/last", Source: "mem:"}))
	wantErr(t, f.Attach(vfs.Route{Path: "/more", Source: "mem:"}), fs.ErrInvalid)
}

func TestAHostRouteGoesOnlySoDeep(t *testing.T) {
	f, dir := newFixture(t), t.TempDir()
	deepest := strings.Repeat("/d", vfs.MaxDepth)
	check(os.MkdirAll(dir+deepest+"/d", 0o755))
	check(f.Attach(vfs.Route{Path: "/host", Source: "dir:" + dir, Write: true}))
	defer func() { check(f.all.Close()) }()
	wantErr(t, f.Mkdir("/host"+deepest+"/e", 0o755), syscall.ENAMETOOLONG)
	wantErr(t, second(f.Open("/host"+deepest+"/d")), syscall.ENAMETOOLONG)
}
