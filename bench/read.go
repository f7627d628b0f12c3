package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

func (b *bench) withBigFile(fn func(*vfs.File)) {
	b.withHost(b.bigFile().store, func(h *host.Host) {
		f := must(must(h.Workspace("w")).Open("/text"))
		defer f.Close()
		fn(f)
	})
}

// readAll reads in order, 128 KiB at a time as cat does, and checks that it got size bytes.
func readAll(f io.Reader, size int64) {
	if n := must(io.CopyBuffer(struct{ io.Writer }{io.Discard}, f, make([]byte, 128*kib))); n != size {
		check(fmt.Errorf("read %d bytes of %d", n, size))
	}
}

func readInOrder(b *bench) {
	compressed := b.path("text.zst")
	check(b.command("zstd", "-q", "-T0", b.bigFile().path, "-o", compressed).Run())
	var ours, theirs times
	for range 7 {
		theirs.add(func() { check(b.command("zstd", "-dc", compressed).Run()) })
		b.withBigFile(func(f *vfs.File) { ours.add(func() { readAll(f, gib) }) })
	}
	b.atMost("Read 1 GiB in order, cold", ours.over(theirs), 1, "of zstd",
		fmt.Sprintf("%.0f MB/s; zstd -dc %.0f MB/s", gib/ours.median().Seconds()/1e6, gib/theirs.median().Seconds()/1e6))
	check(os.Remove(compressed))
}

const (
	randomReads = 20_000
	readSize    = 4 * kib
)

// randomPlan picks reads of which no two touch one chunk, so that the cache never helps. It returns
// their offsets, and the chunks that they touch, compressed as the store compresses them.
func (b *bench) randomPlan(text *os.File) (offsets []int64, frames [][]byte) {
	s := must(store.Open(b.path(b.bigFile().store), nil))
	ends := []int64{0}
	chunker := s.NewChunker(func(c store.Chunk) error {
		ends = append(ends, ends[len(ends)-1]+c.Size)
		return nil
	})
	must(chunker.ReadFrom(text))
	check(errors.Join(chunker.End(), s.Close()))

	encoder := must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithSingleSegment(true)))
	touched := make([]bool, len(ends))
	for random := rand.New(rand.NewPCG(2, 2)); len(offsets) < randomReads; {
		off := random.Int64N(gib/readSize) * readSize
		first, _ := slices.BinarySearch(ends, off+1)
		last, _ := slices.BinarySearch(ends, off+readSize)
		if touched[first] || touched[last] {
			continue
		}
		offsets = append(offsets, off)
		for i := first; i <= last; i++ {
			chunk := make([]byte, ends[i]-ends[i-1])
			must(text.ReadAt(chunk, ends[i-1]))
			touched[i], frames = true, append(frames, bytes.Clone(encoder.EncodeAll(chunk, nil)))
		}
	}
	return offsets, frames
}

func readAtRandom(b *bench) {
	text := must(os.Open(b.bigFile().path))
	defer text.Close()
	offsets, frames := b.randomPlan(text)
	decoder := must(zstd.NewReader(nil, zstd.WithDecoderLowmem(false)))
	defer decoder.Close()
	buf := make([]byte, 128*kib)
	var ours, theirs times
	for range 5 {
		theirs.add(func() {
			for _, frame := range frames {
				must(decoder.DecodeAll(frame, buf[:0]))
			}
		})
		b.withBigFile(func(f *vfs.File) {
			ours.add(func() {
				for _, off := range offsets {
					must(f.ReadAt(buf[:readSize], off))
				}
			})
			must(text.ReadAt(buf[readSize:2*readSize], offsets[len(offsets)-1]))
			if !bytes.Equal(buf[:readSize], buf[readSize:2*readSize]) {
				check(errors.New("a random read gave the wrong bytes"))
			}
		})
	}
	b.atMost("Random 4 KiB read, cold", ours.over(theirs), 2.2, "of decode",
		fmt.Sprintf("%v; decoding its chunks %v", ours.median()/randomReads, theirs.median()/randomReads))
}
