package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
)

func importGoTree(b *bench) {
	src, repo := b.goTree(), b.path("restic")
	restic := func(args ...string) {
		cmd := b.command("restic", append([]string{"--quiet", "--no-cache", "--repo", repo}, args...)...)
		cmd.Env = append(os.Environ(), "RESTIC_PASSWORD=bench")
		check(cmd.Run())
	}
	var ours, theirs times
	for range 5 {
		check(errors.Join(os.RemoveAll(repo), os.RemoveAll(b.path("tree"))))
		restic("init")
		theirs.add(func() { restic("backup", src) })
		b.withHost("tree", func(h *host.Host) {
			ours.add(func() { must(h.Create(b.ctx, "go", src, nil)) })
		})
	}
	b.atMost("Import the Go tree, durably", ours.over(theirs), 0.7, "of restic",
		fmt.Sprintf("%v; %s %v", ours.median().Round(time.Millisecond),
			strings.Join(strings.Fields(b.output("restic", "version"))[:2], " "), theirs.median().Round(time.Millisecond)))
	size, theirSize := b.diskUsed(b.path("tree")), b.diskUsed(repo)
	b.atMost("Store size after it", size/theirSize, 1.15, "of restic", fmt.Sprintf("%.1f MiB; restic %.1f MiB", size/mib, theirSize/mib))
}

// importBesideCopy removes the copies only at the end, since ext4 is slow to make files just after that.
func importBesideCopy(b *bench) {
	src := b.goTree()
	var ours, theirs times
	for round := range 7 {
		check(b.command("sync").Run())
		theirs.add(func() {
			check(b.command("cp", "-a", src, b.path(fmt.Sprint("copy", round))).Run())
			check(b.command("sync").Run())
		})
		b.withHost(fmt.Sprint("copy-store", round), func(h *host.Host) { ours.add(func() { must(h.Create(b.ctx, "go", src, nil)) }) })
	}
	b.atMost("Import the Go tree, beside a copy", ours.over(theirs), 1.3, "of cp",
		fmt.Sprintf("%v; cp -a and sync %v", ours.median().Round(time.Millisecond), theirs.median().Round(time.Millisecond)))
}

func insertAndImport(b *bench) {
	big := b.bigFile()
	from, to := must(os.Open(big.path)), must(os.Create(b.path("inserted")))
	must(io.Copy(to, io.MultiReader(io.LimitReader(from, gib/2), strings.NewReader("sixteen bytes in"), from)))
	check(errors.Join(from.Close(), to.Close()))
	b.withHost(big.store, func(h *host.Host) {
		before := must(h.Stats(b.ctx))
		check(must(h.Workspace("w")).Import(b.ctx, to.Name(), "/inserted", nil))
		after := must(h.Stats(b.ctx))
		b.atMost("Insert 16 bytes in 1 GiB", float64(after.UniqueBytes-before.UniqueBytes)/kib, 256, "KiB",
			fmt.Sprintf("%d new objects, before compression", after.Objects-before.Objects))
	})
	check(os.Remove(to.Name()))
}
