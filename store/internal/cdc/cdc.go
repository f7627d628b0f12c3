// Package cdc finds content-defined chunk boundaries with a gear hash.
//
// The table and the sizes decide which chunks deduplicate. Changing them breaks no store, but new
// data would stop sharing chunks with old.
package cdc

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"
)

// Chunks are MinSize to MaxSize bytes, and about 16 KiB on average.
const (
	MinSize = 8 << 10
	MaxSize = 64 << 10

	window   = 64             // the hash at a position depends on this many bytes before it
	cutBelow = 1 << (64 - 13) // one position in 8 Ki is a boundary
	minPart  = 256 << 10      // the least that is worth a goroutine
)

var gear = func() (t [256]uint64) {
	for i := range t {
		sum := sha256.Sum256([]byte{byte(i)})
		t[i] = binary.LittleEndian.Uint64(sum[:])
	}
	return t
}()

// next returns the length of the chunk that starts p, or 0 if p ends before the chunk does.
func next(p []byte) int {
	if len(p) < MinSize {
		return 0
	}
	p = p[:min(len(p), MaxSize)]
	var h uint64
	for _, b := range p[MinSize-window : MinSize-1] {
		h = h<<1 + gear[b]
	}
	for i := MinSize - 1; i < len(p); i++ {
		if h = h<<1 + gear[p[i]]; h < cutBelow {
			return i + 1
		}
	}
	if len(p) == MaxSize {
		return MaxSize
	}
	return 0
}

// chain returns the ends of the chunks that follow a boundary at from and start before to.
func chain(p []byte, from, to int) (ends []int) {
	for from < to {
		n := next(p[from:])
		if n == 0 {
			break
		}
		from += n
		ends = append(ends, from)
	}
	return ends
}

// Cuts returns the end of each whole chunk in p, using up to workers goroutines.
// The result does not depend on workers.
func Cuts(p []byte, workers int) []int {
	parts := min(workers, len(p)/minPart)
	if parts < 2 {
		return chain(p, 0, len(p))
	}
	// Each part guesses that a chunk starts where it does. The true chain soon lands on one of the
	// guessed boundaries, and is the same as the guess from there on.
	guesses := make([][]int, parts)
	limit := func(i int) int { return len(p) * (i + 1) / parts }
	var wg sync.WaitGroup
	for i := 1; i < parts; i++ {
		wg.Go(func() { guesses[i] = chain(p, limit(i-1), limit(i)) })
	}
	ends := chain(p, 0, limit(0))
	wg.Wait()
	for i := 1; i < parts; i++ {
		for pos := ends[len(ends)-1]; pos < limit(i); {
			if j, met := slices.BinarySearch(guesses[i], pos); met {
				ends = append(ends, guesses[i][j+1:]...)
				break
			}
			n := next(p[pos:])
			if n == 0 {
				return ends
			}
			pos += n
			ends = append(ends, pos)
		}
	}
	return ends
}
