//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/mount"
)

const mountTarget = 1.5

// withMount mounts workspace "w" of a store that is opened afresh.
func (b *bench) withMount(store string, fn func(dir string)) {
	b.withHost(store, func(h *host.Host) {
		m := must(mount.New(b.ctx, h, "w", b.path("mounted"), nil))
		defer func() { check(m.Close()) }()
		fn(m.Dir())
	})
}

// withLoopback mounts a directory as go-fuse's example/loopback does, but as cairn does, with a minute's caching
// and no extended attributes.
func (b *bench) withLoopback(source string, disabled uint64, fn func(dir string)) {
	dir, minute := b.path("looped"), time.Minute
	check(os.MkdirAll(dir, 0o755))
	server := must(gofuse.Mount(dir, must(gofuse.NewLoopbackRoot(source)), &gofuse.Options{
		AttrTimeout: &minute, EntryTimeout: &minute, NullPermissions: true,
		MountOptions: fuse.MountOptions{FsName: source, Name: "loopback", DisableXAttrs: true, DisabledCapabilities: disabled},
	}))
	defer func() { check(server.Unmount()) }()
	fn(dir)
}

func beside(ours, theirs times) string {
	return fmt.Sprintf("%v; loopback %v", ours.median().Round(time.Millisecond), theirs.median().Round(time.Millisecond))
}

// treeOnAMount gives each step a new mount, so that the kernel knows nothing of the tree.
func treeOnAMount(b *bench) {
	archive := b.path("go.tar")
	check(b.command("tar", "-cf", archive, "-C", filepath.Dir(b.goTree()), "src").Run())
	defer os.RemoveAll(archive)
	for i, step := range []struct {
		name    string
		args    []string
		changes bool
	}{
		{"Untar the Go tree on a mount", []string{"tar", "-xf", archive}, true},
		{"find there", []string{"find"}, false},
		{"rm -rf there", []string{"rm", "-rf", "src"}, true},
	} {
		run := func(dir string) { // by a shell, since a child that this process starts in its own mount can deadlock with it
			check(b.command("sh", append([]string{"-c", `cd "$0" && exec "$@"`, dir}, step.args...)...).Run())
		}
		var ours, theirs times
		for round := range 3 { // removing comes after all of them, since ext4 is slow to make files just after that
			store, plain := fmt.Sprint("mount", round), b.path(fmt.Sprint("plain", round))
			if i == 0 {
				b.withHost(store, func(h *host.Host) { must(h.Create(b.ctx, "w", "", nil)) })
				check(os.Mkdir(plain, 0o755))
			}
			b.withLoopback(plain, 0, func(dir string) { theirs.add(func() { run(dir) }) })
			unix.Sync() // or the peer's writes would reach the disk on cairn's time
			b.withMount(store, func(dir string) {
				ours.add(func() {
					if run(dir); step.changes {
						top := must(os.Open(dir))
						check(errors.Join(top.Sync(), top.Close()))
					}
				})
			})
		}
		b.atMost(step.name, ours.over(theirs), mountTarget, "of peer", beside(ours, theirs))
	}
}

// uncache drops a file, or those in a directory, from the page cache.
func uncache(top string) {
	check(filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		f := must(os.Open(path))
		return errors.Join(f.Sync(), unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED), f.Close())
	}))
}

// readOnAMount also times the loopback without passthrough, by which the kernel reads its file without asking it.
// Only root has that.
func readOnAMount(b *bench) {
	big, source := b.bigFile(), b.path("loop-source")
	check(errors.Join(os.Mkdir(source, 0o755), os.Link(big.path, source+"/text")))
	var cold, warm [3]times
	for range 5 {
		for side, with := range []func(func(string)){
			func(fn func(string)) { b.withMount(big.store, fn) },
			func(fn func(string)) { b.withLoopback(source, 0, fn) },
			func(fn func(string)) { b.withLoopback(source, fuse.CAP_PASSTHROUGH, fn) },
		} {
			uncache(b.path(big.store))
			uncache(source)
			with(func(dir string) {
				read := func() { check(b.command("dd", "if="+dir+"/text", "of=/dev/null", "bs=128K", "status=none").Run()) }
				cold[side].add(read)
				warm[side].add(read)
			})
		}
	}
	row := func(work string, ts [3]times) {
		b.atMost(work, ts[0].over(ts[1]), mountTarget, "of peer", fmt.Sprintf("%s, or %v without passthrough", beside(ts[0], ts[1]), ts[2].median().Round(time.Millisecond)))
	}
	row("Read 1 GiB on a mount, from disk", cold)
	row("Read it again", warm)
}
