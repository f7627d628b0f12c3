package filter

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestMarkSetsTheBitsOfEachTrigram(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for size := range 300 {
		text := make([]byte, size)
		for i := range text {
			text[i] = []byte{"@AMZ[`az{"[random.IntN(9)], 'Q', byte(random.Uint32())}[random.IntN(3)]
		}
		var words [maxBitmap / 8]uint64
		mark(&words, text)
		got, _ := binary.Append(nil, binary.LittleEndian, words)
		want := make([]byte, maxBitmap)
		if sketch(want, text); !bytes.Equal(got, want) {
			t.Fatalf("the bits of %q differ", text)
		}
	}
}
