//go:build linux

package fusefs

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/cairn/cairn/vfs"
)

// The kernel is told of another writer's change in two steps.
//
// Dropping attributes takes none of its locks, so the writer does that itself. The kernel must then ask before it uses the
// file, and errGone sends it back to a name that has changed. That is enough but for a file that is open.
//
// Dropping a name or pages takes locks that a request may hold while it waits for that very writer. So one goroutine
// does those, holding nothing, and a writer waits for it only for so long.

const (
	drainWait     = 2 * time.Second
	writeBackWait = 30 * time.Second
	maxRetries    = 10 // each after twice as long, from a millisecond
)

// notifier has what the kernel is yet to be told. The table's lock guards it.
type notifier struct {
	work    *work // or nil
	current *work // the last that was begun
	wake    chan struct{}
}

type work struct {
	nodes map[*node]bool // whose pages go; and whether its names are to be checked
	names []edge         // that go
	done  chan struct{}
	stuck bool // a writer has given up on it
}

func (q *notifier) poke() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *notifier) next() *work {
	if q.poke(); q.work == nil {
		q.work = &work{nodes: map[*node]bool{}, done: make(chan struct{})}
	}
	return q.work
}

func (q *notifier) dropPages(n *node) {
	n.behind.mark()
	if n.stale = true; !q.next().nodes[n] {
		q.work.nodes[n] = false
	}
}

func (q *notifier) recheck(n *node) {
	n.behind.mark()
	n.stale, q.next().nodes[n] = true, true
}

func (q *notifier) dropName(e edge) {
	w := q.next()
	w.names = append(w.names, e)
}

// evict takes a name from its node. It needs the table's lock.
func (s *Server) evict(e edge) {
	s.unbind(e)
	s.notifier.dropName(e)
}

func (s *Server) dropAttrs(n *node) { s.kernel.InodeNotify(n.id, -1, 0) }

// Changed is for [vfs.Listener].
func (s *Server) Changed(notice vfs.Notice) {
	var nodes []*node
	var visit func(*node, bool)
	visit = func(n *node, names bool) {
		if nodes = append(nodes, n); !names {
			s.notifier.dropPages(n)
			return
		}
		s.notifier.recheck(n)
		for _, kid := range n.kids {
			visit(kid, true)
		}
	}
	s.mu.Lock()
	s.notices.Add(1)
	everything := notice.Path == "/" && notice.Names
	var dir, n *node
	if notice.Path != "" {
		dir, n = s.find(notice.Path)
	}
	if everything {
		s.loadRoutes()
	} else if n.touch(); dir != nil && notice.Names {
		visit(dir, false)
	}
	if n != nil {
		visit(n, notice.Names)
	}
	if other := s.inodes[notice.Inode]; other != nil && other != n {
		other.touch()
		visit(other, false)
	}
	read := slices.ContainsFunc(nodes, (*node).readsPages)
	s.mu.Unlock()
	for _, n := range nodes {
		s.dropAttrs(n)
	}
	if n != nil && notice.Names {
		s.await(drainWait, &s.changing)
	} else if read {
		s.await(drainWait, &s.changing, &s.writing)
	}
}

// readsPages reports whether n is open through the kernel's pages. It needs the table's lock.
func (n *node) readsPages() bool {
	return slices.ContainsFunc(n.files, func(f *file) bool { return !f.direct })
}

// Drain is for [vfs.Listener].
func (s *Server) Drain() { s.await(drainWait) }

// await waits until the kernel has been told all that is known so far. It gives way to the requests that yields
// count, which may be waiting for the caller. A mount that is stuck holds writers up only once.
func (s *Server) await(limit time.Duration, yields ...*atomic.Int32) {
	s.mu.Lock()
	current := s.notifier.current
	last := cmp.Or(s.notifier.work, current)
	stuck := current != nil && current.stuck
	s.mu.Unlock()
	if last == nil || stuck {
		return
	}
	for start := time.Now(); time.Since(start) < limit; {
		select {
		case <-last.done:
			return
		case <-s.closed:
			return
		case <-time.After(time.Millisecond):
			if slices.ContainsFunc(yields, func(count *atomic.Int32) bool { return count.Load() > 0 }) {
				return
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if current := s.notifier.current; current != nil {
		current.stuck = true
	}
}

// change counts a request that changes names, until what it returns is called.
func (s *Server) change() (done func()) {
	s.changing.Add(1)
	return func() { s.changing.Add(-1) }
}

// write is change for one that changes bytes.
func (s *Server) write() (done func()) {
	s.writing.Add(1)
	return func() { s.writing.Add(-1) }
}

func (s *Server) notifyLoop() {
	for shrunk := (time.Time{}); ; {
		select {
		case <-s.notifier.wake:
		case <-s.closed:
			return
		}
		s.mu.Lock()
		w, crowded := s.notifier.work, len(s.nodes) > s.config.MaxNodes
		s.notifier.work, s.notifier.current = nil, w
		s.mu.Unlock()
		if w != nil {
			s.notify(w)
			s.mu.Lock()
			s.notifier.current = nil
			s.mu.Unlock()
			close(w.done)
		}
		if crowded && time.Since(shrunk) > 100*time.Millisecond { // the kernel takes a moment, and may need them all
			s.shrink()
			shrunk = time.Now()
		}
	}
}

func (s *Server) notify(w *work) {
	// The kernel has no node while the answer that brings it is on its way, and that answer may be out of date.
	left := slices.Collect(maps.Keys(w.nodes))
	for try := 0; len(left) > 0 && try <= maxRetries; try++ {
		if try > 0 {
			time.Sleep(time.Millisecond << (try - 1))
		}
		left = slices.DeleteFunc(left, func(n *node) bool {
			return s.node(n.id) != n || s.kernel.InodeNotify(n.id, 0, 0) != fuse.ENOENT
		})
	}
	for n, names := range w.nodes {
		if names {
			w.names = append(w.names, s.lostNames(n)...)
		}
	}
	for _, e := range w.names {
		s.kernel.EntryNotify(e.dir.id, e.name)
	}
}

// lostNames takes from n the names that no longer lead to it. The others must stay: dropping that of a directory
// would detach what is mounted in it, and hide it from getcwd.
func (s *Server) lostNames(n *node) (lost []edge) {
	s.mu.Lock()
	names := slices.Clone(n.names)
	s.mu.Unlock()
	for _, e := range names {
		s.mu.Lock()
		routed := s.isRouted(e)
		s.mu.Unlock()
		if routed && n.routed { // it was never cached
			continue
		}
		s.paths[0].RLock()
		kept := routed == n.routed && s.leadsTo(e, n)
		s.mu.Lock()
		if !kept && e.dir.kids[e.name] == n {
			s.unbind(e)
			lost = append(lost, e)
		}
		s.mu.Unlock()
		s.paths[0].RUnlock()
	}
	return lost
}

func (s *Server) leadsTo(e edge, n *node) bool {
	fsys, err := s.config.Exposure.Unlogged()
	if err != nil {
		return false
	}
	dir, err := s.walk(fsys, e.dir)
	if err != nil {
		return false
	}
	defer dir.Close()
	info, err := fsys.Lookup(dir, e.name)
	return err == nil && s.isFile(n, info)
}
