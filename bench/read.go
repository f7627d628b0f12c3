package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"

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

var readBuffer [128 * kib]byte

// readAll reads in order, 128 KiB at a time as cat does, and checks that it got size bytes.
func readAll(f io.Reader, size int64) {
	if n := must(io.CopyBuffer(struct{ io.Writer }{io.Discard}, f, readBuffer[:])); n != size {
		check(fmt.Errorf("read %d bytes of %d", n, size))
	}
}

func readInOrder(b *bench) {
	cores, compressed := runtime.GOMAXPROCS(0), b.compress(b.bigFile().path)
	text := b.chunkText()
	defer text.file.Close()
	frames := make([][]byte, len(text.ends)-1)
	for i := range frames {
		frames[i] = text.frame(i + 1)
	}
	decoder := newDecoder()
	defer decoder.Close()
	var ours, library, one, all times
	for range 7 {
		one.add(func() { b.decompress(compressed, 1) })
		all.add(func() { b.decompress(compressed, cores) })
		library.add(func() {
			var wg sync.WaitGroup
			for part := range slices.Chunk(frames, len(frames)/cores+1) {
				wg.Go(func() { decodeAll(decoder, part) })
			}
			wg.Wait()
		})
		b.withBigFile(func(f *vfs.File) { ours.add(func() { readAll(f, gib) }) })
	}
	b.atMost("Read 1 GiB in order, cold", ours.over(one), 1, "of zstd", fmt.Sprintf("%s; zstd -dc %s", ours.rate(gib), one.rate(gib)))
	b.atLeast("Its speed, beside zstd -dc a core", all.over(ours)/float64(cores), 0.75, "of zstd", all.rate(int64(cores)*gib))
	b.atLeast("And beside decoding on all cores", library.over(ours), 0.75, "of decode", library.rate(gib))
	check(os.Remove(compressed))
}

func newDecoder() *zstd.Decoder {
	return must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderLowmem(false)))
}

func decodeAll(decoder *zstd.Decoder, frames [][]byte) {
	buf := make([]byte, 0, 128*kib)
	for _, frame := range frames {
		must(decoder.DecodeAll(frame, buf))
	}
}

// chunkedText is the big file, and where the store cuts it.
type chunkedText struct {
	file    *os.File
	ends    []int64 // the first is 0
	encoder *zstd.Encoder
}

func (b *bench) chunkText() *chunkedText {
	t := &chunkedText{
		file: must(os.Open(b.bigFile().path)), ends: []int64{0},
		encoder: must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithSingleSegment(true))),
	}
	s := must(store.Open(b.path(b.bigFile().store), nil))
	chunker := s.NewChunker(func(c store.Chunk) error {
		t.ends = append(t.ends, t.ends[len(t.ends)-1]+c.Size)
		return nil
	})
	must(chunker.ReadFrom(t.file))
	check(errors.Join(chunker.End(), s.Close()))
	return t
}

// frame returns the chunk that ends at ends[i], compressed as the store compresses it.
func (t *chunkedText) frame(i int) []byte {
	chunk := make([]byte, t.ends[i]-t.ends[i-1])
	must(t.file.ReadAt(chunk, t.ends[i-1]))
	return bytes.Clone(t.encoder.EncodeAll(chunk, nil))
}

const (
	randomReads = 20_000
	readSize    = 4 * kib
)

// randomPlan picks reads of which no two touch one chunk, so that the cache never helps. It returns
// their offsets, and the chunks that they touch.
func (t *chunkedText) randomPlan() (offsets []int64, frames [][]byte) {
	touched := make([]bool, len(t.ends))
	for random := rand.New(rand.NewPCG(2, 2)); len(offsets) < randomReads; {
		off := random.Int64N(gib/readSize) * readSize
		first, _ := slices.BinarySearch(t.ends, off+1)
		last, _ := slices.BinarySearch(t.ends, off+readSize)
		if touched[first] || touched[last] {
			continue
		}
		offsets = append(offsets, off)
		for i := first; i <= last; i++ {
			touched[i], frames = true, append(frames, t.frame(i))
		}
	}
	return offsets, frames
}

func readAtRandom(b *bench) {
	text := b.chunkText()
	defer text.file.Close()
	offsets, frames := text.randomPlan()
	decoder := newDecoder()
	defer decoder.Close()
	buf := make([]byte, 2*readSize)
	var ours, theirs times
	for range 7 {
		theirs.add(func() { decodeAll(decoder, frames) })
		b.withBigFile(func(f *vfs.File) {
			ours.add(func() {
				for _, off := range offsets {
					must(f.ReadAt(buf[:readSize], off))
				}
			})
			must(text.file.ReadAt(buf[readSize:2*readSize], offsets[len(offsets)-1]))
			if !bytes.Equal(buf[:readSize], buf[readSize:2*readSize]) {
				check(errors.New("a random read gave the wrong bytes"))
			}
		})
	}
	b.atMost("Random 4 KiB read, cold", ours.over(theirs), 1.5, "of decode",
		fmt.Sprintf("%v; decoding its chunks %v", ours.median()/randomReads, theirs.median()/randomReads))
}
