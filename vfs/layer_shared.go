package vfs

import (
	"sync"
	"sync/atomic"
)

// layerShared is what all who use a route's layer share.
type layerShared struct {
	changing sync.Mutex            // held throughout a change; taken before the workspace's locks
	lost     atomic.Pointer[error] // of a write that failed at Close, for the next commit to report

	mu      sync.Mutex
	handles map[*layerHandle]struct{}
}

func (s *layerShared) add(h *layerHandle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.handles == nil {
		s.handles = map[*layerHandle]struct{}{}
	}
	s.handles[h] = struct{}{}
}

// moved takes "" for a removal.
func (s *layerShared) moved(from, to string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for h := range s.handles {
		switch {
		case h.at == "":
		case to != "" && within(h.at, from):
			h.at = to + h.at[len(from):]
		case within(h.at, from) || h.at == to:
			h.at = ""
		}
	}
}

// at returns the files that are open at or below a path.
func (s *layerShared) at(path string) (open []*layerHandle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for h := range s.handles {
		if !h.isDir && h.at != "" && within(h.at, path) {
			open = append(open, h)
		}
	}
	return open
}

// writing reports whether a handle besides one, which may be nil, can write to the layer at or below a path.
func (s *layerShared) writing(path string, besides *layerHandle) bool {
	for _, h := range s.at(path) {
		if own, _ := h.parts(); h != besides && own != nil && writes(h.flag) {
			return true
		}
	}
	return false
}
