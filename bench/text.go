package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/cairn/cairn/host"
)

// writeText makes a file of seeded excerpts of the Go tree's source, each 1 to 4 KiB of whole lines.
// It compresses as source does, and since a chunk is longer than an excerpt, no two chunks are alike.
func (b *bench) writeText(path string, size int64) {
	var corpus []byte
	tree := os.DirFS(b.goTree())
	check(fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && strings.HasSuffix(name, ".go") {
			corpus = append(corpus, bytes.ReplaceAll(must(fs.ReadFile(tree, name)), []byte{0}, nil)...)
		}
		return err
	}))
	f := must(os.Create(path))
	w, random := bufio.NewWriterSize(f, mib), rand.New(rand.NewPCG(1, 1))
	for size > 0 {
		check(context.Cause(b.ctx))
		excerpt := corpus[random.IntN(len(corpus)-4*kib):][:kib+random.IntN(3*kib)]
		excerpt = excerpt[bytes.IndexByte(excerpt, '\n')+1 : bytes.LastIndexByte(excerpt, '\n')+1]
		size -= int64(must(w.Write(excerpt[:min(int64(len(excerpt)), size)])))
	}
	check(errors.Join(w.Flush(), f.Sync(), f.Close()))
}

// bigFile is 1 GiB of text, on the host and as /text in workspace "w" of a store.
type bigFile struct{ path, store string }

func (b *bench) bigFile() *bigFile {
	if b.big != nil {
		return b.big
	}
	b.big = &bigFile{b.path("text"), "big"}
	b.writeText(b.big.path, gib)
	b.withHost(b.big.store, func(h *host.Host) {
		check(must(h.Create(b.ctx, "w", "", nil)).Import(b.ctx, b.big.path, "/text", nil))
		st := must(h.Stats(b.ctx))
		fmt.Printf("The text is excerpts of the Go tree's source: %.1f%% of it is unique chunks, which compress %.2f to 1.\n",
			min(100, 100*float64(st.UniqueBytes)/gib), float64(st.UniqueBytes)/float64(st.StoredBytes))
	})
	return b.big
}
