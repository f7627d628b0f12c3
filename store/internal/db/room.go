package db

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	reserve     = 2 << 20  // free space that an ordinary write must leave, for Pebble's own work
	crumbs      = 64 << 10 // and that any write must
	baseBallast = 1 << 20
	ballastStep = 256 << 10
)

// Purpose is what a write is for, which decides how much of a full disk it may have.
type Purpose bool

// A write that leads to room being freed may use the reserve and the ballast.
const (
	Adding  Purpose = false
	Freeing Purpose = true
)

// room refuses a write before Pebble meets a full disk, which it cannot recover from. Against a disk that
// something else fills, it keeps a ballast file: enough to flush the log, and then to start freeing.
type room struct {
	fs      vfs.FS
	dir     string
	logSize atomic.Int64

	mu      sync.Mutex
	ballast int64
}

func newRoom(fs vfs.FS, dir string) *room {
	r := &room{fs: fs, dir: dir}
	if info, err := fs.Stat(r.path()); err == nil {
		r.ballast = info.Size()
	}
	return r
}

func (r *room) path() string { return r.fs.PathJoin(r.dir, "ballast") }

// unlimited is the free space of memory, or of a filesystem that does not say.
const unlimited = math.MaxInt64 / 2

func (r *room) free() int64 {
	usage, err := r.fs.GetDiskUsage(r.dir)
	if err != nil {
		return unlimited
	}
	return int64(min(usage.AvailBytes, unlimited))
}

func (r *room) lacking() int64 {
	return max(0, baseBallast+r.logSize.Load()/ballastStep*ballastStep-r.ballast)
}

// admit reports whether size more bytes may go to the disk.
func (r *room) admit(size int64, p Purpose) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	free, need := r.free(), size+crumbs
	if p == Adding {
		need = size + reserve + r.lacking()
	} else if free < need+reserve && r.drop() {
		free = r.free()
	}
	if free < need {
		return fmt.Errorf("%w (it has %d KiB free, and this needs %d KiB)", ErrFull, free>>10, need>>10)
	}
	if p == Adding {
		r.fill(free)
	}
	return nil
}

func (r *room) drop() bool {
	had := r.ballast > 0
	r.ballast = 0
	return had && r.fs.Remove(r.path()) == nil
}

func (r *room) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop()
}

// restock brings the ballast to the size that it should have, or as near as there is room for.
func (r *room) restock() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ballast > baseBallast+r.logSize.Load() {
		r.drop()
	}
	r.fill(r.free())
}

func (r *room) fill(free int64) {
	size := min(r.lacking(), free-crumbs)
	if size <= 0 || free == unlimited {
		return
	}
	f, err := r.fs.OpenReadWrite(r.path(), vfs.WriteCategoryUnspecified)
	if err != nil {
		return
	}
	defer f.Close()
	noise := make([]byte, size) // some filesystems compress
	_, _ = rand.NewChaCha8([32]byte{byte(r.ballast / ballastStep)}).Read(noise)
	n, _ := f.WriteAt(noise, r.ballast)
	r.ballast += int64(n)
}
