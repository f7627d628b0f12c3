//go:build linux

package fusefs

import (
	"math"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// releaseWait is how long after a close its release may still be on the way. The kernel does not wait for that, and
// only then does a lock that belongs to the open file end.
const releaseWait = 250 * time.Millisecond

// A debt says that the kernel's pages of a file have to be written back and dropped before a lock is granted.
type debt struct{ owed, paid atomic.Uint64 }

func (d *debt) mark() { d.owed.Add(1) }

// pay holds no lock, and neither does the kernel for a request about one.
func (d *debt) pay(f *file) {
	if owed := d.owed.Load(); d.paid.Load() != owed {
		f.server.kernel.InodeNotify(f.node.id, 0, 0)
		d.paid.Store(owed)
	}
}

func lockOf(f *file, in *fuse.LkIn) lock {
	return lock{file: f, owner: in.Owner, flock: in.LkFlags&fuse.LK_FLOCK != 0, kind: in.Lk.Typ, pid: in.Lk.Pid, start: in.Lk.Start, end: in.Lk.End}
}

// GetLk describes a lock that is in the way.
func (s *Server) GetLk(_ <-chan struct{}, in *fuse.LkIn, out *fuse.LkOut) fuse.Status {
	return s.withFile("lock", in.Fh, func(f *file) error {
		if err := s.locks.join(f); err != nil {
			return err
		}
		s.locks.mu.Lock()
		defer s.locks.mu.Unlock()
		out.Lk = fuse.FileLock{Typ: syscall.F_UNLCK}
		if l, found := f.set.Load().inTheWay(lockOf(f, in)); found {
			out.Lk = fuse.FileLock{Start: l.start, End: l.end, Typ: l.kind, Pid: l.pid}
		}
		return nil
	})
}

// SetLk takes or gives up a lock.
func (s *Server) SetLk(cancel <-chan struct{}, in *fuse.LkIn) fuse.Status {
	return s.setLock(cancel, in, false)
}

// SetLkw is SetLk, and waits.
func (s *Server) SetLkw(cancel <-chan struct{}, in *fuse.LkIn) fuse.Status {
	return s.setLock(cancel, in, true)
}

func (s *Server) setLock(cancel <-chan struct{}, in *fuse.LkIn, waits bool) fuse.Status {
	var want lock
	status := s.withFile("lock", in.Fh, func(f *file) error {
		want = lockOf(f, in)
		return s.locks.join(f)
	})
	if !status.Ok() {
		return status
	}
	if status = s.take(cancel, want, waits); status.Ok() && want.kind != syscall.F_UNLCK {
		s.catchUp(want.file)
	}
	return status
}

func (s *Server) take(cancel <-chan struct{}, want lock, waits bool) fuse.Status {
	t, set, began := s.locks, want.file.set.Load(), time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	for !want.file.closed.Load() {
		l, found := set.inTheWay(want)
		if !found && set.put(want) {
			return fuse.OK
		} else if !found {
			return fuse.Status(syscall.ENOLCK)
		}
		if want.flock { // as in the kernel, or two that both asked for more would wait for ever
			none := want
			none.kind = syscall.F_UNLCK
			set.put(none)
		}
		var timeout <-chan time.Time
		if !waits {
			left := releaseWait - max(time.Since(began), time.Since(l.file.flushed))
			if left <= 0 {
				return fuse.EAGAIN
			}
			timeout = time.After(left)
		}
		if s.lockCounts.waits == maxWaits {
			return fuse.Status(syscall.ENOLCK)
		} else if set.changed == nil {
			set.changed = make(chan struct{})
		}
		changed, interrupted := set.changed, false
		s.lockCounts.waits++
		t.mu.Unlock()
		select {
		case <-changed:
		case <-timeout:
		case <-cancel:
			interrupted = true
		}
		t.mu.Lock()
		if s.lockCounts.waits--; interrupted && waits {
			return fuse.EINTR
		} else if interrupted {
			return fuse.EAGAIN
		}
	}
	return fuse.Status(syscall.ESTALE)
}

// catchUp lets one who has just taken a lock read all that was written before, through other mounts' mappings too.
func (s *Server) catchUp(f *file) {
	s.locks.mu.Lock()
	files := slices.Clone(f.set.Load().files)
	s.locks.mu.Unlock()
	for _, other := range files {
		if other.server != s && !other.closed.Load() {
			other.unsent.pay(other)
		}
	}
	f.node.behind.pay(f)
	s.Drain() // for the other files that it guards
}

// setOf returns the set that one of n's open files has, or nil.
func (s *Server) setOf(n *node) *lockSet {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range n.files {
		if set := f.set.Load(); set != nil {
			return set
		}
	}
	return nil
}

// unlockAtClose ends a process's fcntl locks on a file, whichever of its descriptors they were taken through.
func (s *Server) unlockAtClose(f *file, owner uint64) {
	if set := s.setOf(f.node); set != nil {
		s.locks.mu.Lock()
		defer s.locks.mu.Unlock()
		f.flushed = time.Now()
		set.put(lock{file: f, owner: owner, kind: syscall.F_UNLCK, end: math.MaxInt64})
	}
}
