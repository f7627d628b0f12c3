package host

import (
	"hash/maphash"
	"sync"
)

// locks are shared out by name. Names may share one, so none is held while another of the same set is taken.
type locks [256]sync.RWMutex

var lockSeed = maphash.MakeSeed()

func (l *locks) of(name string) *sync.RWMutex {
	return &l[maphash.String(lockSeed, name)%uint64(len(l))]
}
