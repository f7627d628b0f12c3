package cdc

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWorkersDoNotChangeTheCuts(t *testing.T) {
	noise := make([]byte, 6<<20+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for name, data := range map[string][]byte{
		"noise":    noise,
		"zeros":    make([]byte, 3<<20+5),
		"periodic": bytes.Repeat(noise[:1000], 3000),
		"mixed":    slices.Concat(noise[:1<<20], make([]byte, 1<<20), noise[:1<<20]),
	} {
		want := Cuts(data, 1)
		for i, end := range want {
			if i > 0 {
				end -= want[i-1]
			}
			if end < MinSize || end > MaxSize {
				t.Fatalf("%s: a chunk of %d bytes", name, end)
			}
		}
		for workers := 2; workers < 14; workers++ {
			if got := Cuts(data, workers); len(got) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s: %d workers give other cuts", name, workers)
			}
		}
	}
}
