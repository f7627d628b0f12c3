package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
)

// readCached gives the store a cache that holds the whole text, as the page cache does for the peer.
func readCached(b *bench) {
	big := b.bigFile()
	plain := must(os.Open(big.path))
	defer plain.Close()
	h := must(host.Open(b.path(big.store), &host.Options{Store: store.Options{CacheSize: 3 * gib / 2}}))
	defer func() { check(h.Close()) }()
	stored := must(must(h.Workspace("w")).Open("/text"))
	defer stored.Close()
	sides := [2]io.ReaderAt{stored, plain}

	var took [2]times
	for round := range 8 {
		for side, f := range sides {
			if took[side].add(func() { readAll(io.NewSectionReader(f, 0, gib), gib) }); round == 0 {
				took[side] = nil // that filled the cache
			}
		}
	}
	b.atLeast("Read 1 GiB in order, cached", took[1].over(took[0]), 0.7, "of pread",
		fmt.Sprintf("%s; pread %s", took[0].rate(gib), took[1].rate(gib)))

	offsets, random := make([]int64, 200_000), rand.New(rand.NewPCG(3, 3))
	for i := range offsets {
		offsets[i] = random.Int64N(gib/readSize) * readSize
	}
	bufs := [2][]byte{make([]byte, readSize), make([]byte, readSize)}
	pass := func(side int) {
		for _, off := range offsets {
			must(sides[side].ReadAt(bufs[side], off))
		}
	}
	took = [2]times{}
	for range 11 {
		for side := range sides {
			took[side].add(func() { pass(side) })
		}
		if !bytes.Equal(bufs[0], bufs[1]) {
			check(errors.New("a cached read gave the wrong bytes"))
		}
	}
	reads := time.Duration(len(offsets))
	b.atMost("Random 4 KiB read, cached", took[0].over(took[1]), 1, "of pread", fmt.Sprintf("%v; pread %v", took[0].median()/reads, took[1].median()/reads))
	b.atMost("Its allocations", testing.AllocsPerRun(3, func() { pass(0) })/float64(reads), 0, "a read", "")
}

// statWarm looks at every file of the Go tree. The peer starts from that directory, so its paths are as long.
func statWarm(b *bench) {
	var paths []string
	check(fs.WalkDir(os.DirFS(b.goTree()), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, filepath.FromSlash(path))
		return err
	}))
	rand.New(rand.NewPCG(4, 4)).Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	b.withHost("stat", func(h *host.Host) {
		w, here := must(h.Create(b.ctx, "go", b.goTree(), nil)), must(os.Getwd())
		check(os.Chdir(b.goTree()))
		defer func() { check(os.Chdir(here)) }()
		var ours, theirs times
		var sizes [2]int64
		for range 51 {
			ours.add(func() {
				for _, path := range paths {
					if info := must(w.Stat(path)); !info.IsDir() {
						sizes[0] += info.Size
					}
				}
			})
			theirs.add(func() {
				for _, path := range paths {
					if info := must(os.Stat(path)); !info.IsDir() {
						sizes[1] += info.Size()
					}
				}
			})
		}
		if sizes[0] != sizes[1] {
			check(fmt.Errorf("cairn found %d bytes, and os.Stat %d", sizes[0], sizes[1]))
		}
		n := time.Duration(len(paths))
		b.atMost("Stat of a warm path", ours.over(theirs), 1, "of os.Stat", fmt.Sprintf("%v; os.Stat %v", ours.median()/n, theirs.median()/n))
	})
}
