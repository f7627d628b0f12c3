package store

import (
	"bytes"
	"sync"
	"testing"
)

func TestReadsThatShareABufferSpoilNoLaterRead(t *testing.T) {
	if testing.Short() {
		t.Skip("it is a race, on purpose")
	}
	s, streams := memory(t, nil), [][]byte{text(1, 4<<20), text(2, 4<<20)}
	chunks := [][]Chunk{putStream(s, streams[0], 1<<20), putStream(s, streams[1], 1<<20)}
	var wg sync.WaitGroup
	shared := make([]byte, 64<<10)
	for i := range streams {
		wg.Go(func() {
			for j, c := range chunks[i] {
				check(s.ReadChunks(shared[:c.Size], chunks[i][j:], 0))
			}
		})
	}
	wg.Wait()
	for i, stream := range streams {
		got := make([]byte, len(stream))
		if check(s.ReadChunks(got, chunks[i], 0)); !bytes.Equal(got, stream) {
			t.Errorf("stream %d reads back wrong", i)
		}
	}
}
