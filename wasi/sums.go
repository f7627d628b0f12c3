package wasi

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"sync"
)

const (
	maxSummedBytes   = 32 << 20
	maxSummedModules = 16
)

// sums remembers copies of recent modules. Comparing is ten times as fast as hashing, which would
// otherwise be most of a warm start.
type sums struct {
	mu     sync.Mutex
	recent []summed // the newest first; replaced, never changed
}

type summed struct {
	code []byte
	sum  [sha256.Size]byte
}

func (s *sums) of(code []byte) [sha256.Size]byte {
	s.mu.Lock()
	recent := s.recent
	s.mu.Unlock()
	for _, known := range recent {
		if bytes.Equal(known.code, code) {
			return known.sum
		}
	}
	if len(code) > maxSummedBytes {
		return sha256.Sum256(code)
	}
	kept, size := []summed{{slices.Clone(code), sha256.Sum256(code)}}, len(code)
	for _, known := range recent {
		if size += len(known.code); size <= maxSummedBytes && len(kept) < maxSummedModules {
			kept = append(kept, known)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = kept
	return kept[0].sum
}
