package store

import (
	"bytes"
	"errors"
	"testing"
)

// A fault in memory can spoil a record before its checksum is taken. Only its digest then tells.
func TestAMendedChunkReplacesOneWhoseChecksumIsSound(t *testing.T) {
	for _, size := range []int{minTableSize / 4, 2 * minTableSize} { // through the log, and as a table
		s, data := memory(t, nil), noise(1, size)
		chunks := putStream(s, data, size)
		spoilt := s.queue.find(chunks[1].Digest)
		spoilt[len(spoilt)-1]++
		check(commit(s, "first", chunks))
		got := make([]byte, size)
		if check(s.ReadChunks(got, chunks, 0)); bytes.Equal(got, data) {
			t.Fatal("nothing was spoilt")
		}
		if _, err := s.Verify(chunks[1].Digest); !errors.Is(err, ErrDamaged) {
			t.Fatalf("Verify gave %v", err)
		}
		check(commit(s, "again", putStream(s, data, size)))
		for _, from := range []string{"as it was left", "emptied"} {
			if check(s.ReadChunks(got, chunks, 0)); !bytes.Equal(got, data) {
				t.Errorf("%d bytes read wrong, with the cache %s", size, from)
			}
			s.cache.Clear()
		}
	}
}
