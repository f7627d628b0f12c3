package vfs

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A gate is what every change to a live volume passes through. Shutting it holds the files still, and
// lets readers carry on.
type gate struct {
	specials *specials

	mu       sync.RWMutex // read-held by each change; taken after the workspace's lock and before the volume's
	sessions []*session
	watching sync.Mutex // held by a change that sessions must be told of

	visitors visitors

	mortal atomic.Bool  // the workspace has a TTL
	used   atomic.Int64 // if so, when it was last used
}

// newGate makes a live volume of a workspace's tree and its scratch space.
func newGate(s *store.Store, roots []tree.Entry, ceiling ceiling) (g *gate, err error) {
	v := newVolume(s, roots[0])
	r := &specials{volume: v, scratch: v.addRoot(scratchName, roots[1])}
	v.meter.ceiling, v.meter.used = ceiling, usageOf(roots)
	r.tmp, err = v.Open(r.scratch, tmpName, OpenDirectory, 0)
	g = &gate{specials: r}
	v.roots[0].via = &gated{r, g, nil}
	return g, err
}

// bare returns the way in to the tree alone.
func (g *gate) bare() FS { return &gated{&specials{volume: g.specials.volume}, g, nil} }

func (g *gate) touch() {
	if g.mortal.Load() {
		g.used.Store(now().UnixNano())
	}
}

// shut waits for the changes under way and seals the volume. Unless it fails, the caller must open the gate.
func (g *gate) shut() ([]tree.Entry, error) {
	v := g.specials.volume
	if err := v.buffers.flush(v.store); err != nil {
		return nil, err
	}
	g.mu.Lock()
	roots, err := v.snapshot()
	if err != nil {
		g.mu.Unlock()
		return nil, err
	}
	v.measure(roots)
	return roots, nil
}

func (g *gate) open() { g.mu.Unlock() }

// gated is the FS of a live volume.
type gated struct {
	*specials
	gate    *gate
	session *session
}

// pass makes a change to some places. If op is refused by the quota, it must have changed nothing.
func (f *gated) pass(op func() error, places ...place) error {
	g := f.gate
	if err := g.enter(f.session); err != nil {
		return err
	}
	err := g.watch(f.session, f.raw, op, places)
	g.mu.RUnlock()
	if err == nil || !errors.Is(err, ErrQuota) {
		return err
	}
	// The meter only ever adds, so count afresh before refusing.
	roots, err := g.shut()
	if err != nil {
		return err
	}
	defer g.open()
	g.start(f.session, roots[0])
	return g.watch(f.session, f.raw, op, places)
}

// passNames is pass for a change that may make, remove or replace what is at the places.
func (f *gated) passNames(op func() error, places ...place) error {
	return f.told(true, places, func() error { return f.pass(op, places...) })
}

// enter read-locks the gate, with s under way unless it is nil.
func (g *gate) enter(s *session) error {
	lasting := s != nil && s.lasting
	if lasting {
		s.last.Store(now().UnixNano())
	}
	for g.mu.RLock(); lasting && s.hold == nil; g.mu.RLock() {
		g.mu.RUnlock()
		if err := g.begin(s); err != nil {
			return err
		}
	}
	return nil
}

func (f *gated) Root() Handle {
	f.gate.touch()
	return f.specials.Root()
}

func (f *gated) Open(dir Handle, name string, flag int, perm fs.FileMode) (h Handle, err error) {
	open := func() error {
		h, err = f.specials.Open(dir, name, flag, perm)
		return err
	}
	if flag&(os.O_CREATE|os.O_TRUNC) == 0 {
		err = open()
	} else {
		err = f.passNames(open, place{dir: dir, name: name})
	}
	switch own := h.(type) {
	case *handle:
		own.via = f
	case *frozen:
		own.via = f
	}
	return h, err
}

func (f *gated) SetAttr(dir Handle, name string, attr Attr) error {
	places := []place{{dir: dir, name: name}}
	return f.told(false, places, func() error {
		op := func() error { return f.specials.SetAttr(dir, name, attr) }
		if attr.Perm == nil {
			return f.pass(op) // times alone are no change
		}
		return f.pass(op, places...)
	})
}

func (f *gated) Mkdir(dir Handle, name string, perm fs.FileMode) error {
	return f.passNames(func() error { return f.specials.Mkdir(dir, name, perm) }, place{dir: dir, name: name})
}

func (f *gated) Symlink(dir Handle, name, target string) error {
	return f.passNames(func() error { return f.specials.Symlink(dir, name, target) }, place{dir: dir, name: name})
}

func (f *gated) Link(fromDir Handle, from string, toDir Handle, to string) error {
	return f.passNames(func() error { return f.specials.Link(fromDir, from, toDir, to) }, place{dir: toDir, name: to})
}

func (f *gated) Rename(fromDir Handle, from string, toDir Handle, to string) error {
	return f.passNames(func() error { return f.specials.Rename(fromDir, from, toDir, to) }, place{dir: fromDir, name: from}, place{dir: toDir, name: to})
}

func (f *gated) Unlink(dir Handle, name string) error {
	return f.passNames(func() error { return f.specials.Unlink(dir, name) }, place{dir: dir, name: name})
}

func (f *gated) Rmdir(dir Handle, name string) error {
	return f.passNames(func() error { return f.specials.Rmdir(dir, name) }, place{dir: dir, name: name})
}

func (f *gated) RemoveAll(dir Handle, name string) error {
	return f.passNames(func() error { return f.specials.RemoveAll(dir, name) }, place{dir: dir, name: name})
}

func (f *gated) Graft(dir Handle, name string, t Tree) error {
	return f.passNames(func() error { return f.specials.Graft(dir, name, t) }, place{dir: dir, name: name})
}
