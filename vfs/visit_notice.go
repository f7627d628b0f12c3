package vfs

import (
	"path"
	"slices"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// maxNotices is how many a landing may give before one for everything stands for them.
const maxNotices = 10_000

// A Notice says that the bytes or the attributes of a file or directory may have changed.
type Notice struct {
	Path  string // "" if it has no name left
	Inode uint64 // finds it by its other names; may be zero
	// Names says that Path, and any path below it, may also have come, gone or been replaced. A change of the
	// settings or the routes, or the workspace's end, is such a Notice for "/".
	Names bool
}

var everything = Notice{Path: "/", Names: true}

// A Listener keeps a cache of a Visit's files true. It is told nothing of what is under a route.
type Listener interface {
	// Changed is called by each other writer, after a change and before that returns. The writer may hold locks:
	// so it must not use the workspace's files, nor wait long for anything that does.
	Changed(Notice)
	// Drain is called after a commit, but for one by a handle's Sync. It may wait, for a short while, until the
	// cache has dropped what Changed was told of.
	Drain()
}

// Listen has l told of others' changes from now on.
func (v *Visit) Listen(l Listener) { v.listener.Store(&l) }

// listeners yields all but that of a session.
func (g *gate) listeners(but *session) func(func(Listener) bool) {
	return func(yield func(Listener) bool) {
		for _, v := range g.visitors.all() {
			if l := v.listener.Load(); l != nil && &v.session != but && !yield(*l) {
				return
			}
		}
	}
}

func (g *gate) heard(by *session) bool {
	return slices.ContainsFunc(g.visitors.all(), func(v *Visit) bool { return &v.session != by && v.listener.Load() != nil })
}

func (g *gate) tell(by *session, notices ...Notice) {
	for l := range g.listeners(by) {
		for _, n := range notices {
			l.Changed(n)
		}
	}
}

func (g *gate) settle() {
	for l := range g.listeners(nil) {
		l.Drain()
	}
}

func (g *gate) announce(notices ...Notice) {
	g.tell(nil, notices...)
	g.settle()
}

// told runs op, and then tells of the places even if it failed, since that may have been halfway.
func (f *gated) told(names bool, places []place, op func() error) error {
	if f.raw {
		return op()
	}
	var before []Info
	if names && f.gate.heard(f.session) { // a file that loses a name may have others
		for _, p := range places {
			info, _ := f.Lookup(p.dir, p.name)
			before = append(before, info)
		}
	}
	err := op()
	if !f.gate.heard(f.session) {
		return err
	}
	for i, p := range places {
		dir, name := f.where(p.dir, p.name)
		if dir == nil {
			continue
		}
		info, _ := f.volume.Lookup(dir, name)
		n := Notice{dir.Path(), info.Inode, names}
		if n.Path != "" {
			n.Path = path.Join(n.Path, name)
		}
		if f.gate.tell(f.session, n); before != nil && before[i].Inode != 0 && before[i].Inode != info.Inode {
			f.gate.tell(f.session, Notice{Inode: before[i].Inode})
		}
	}
	return err
}

// noticesBetween covers every difference between two pairs of a tree and its scratch space, times included.
func (g *gate) noticesBetween(s *store.Store, before, after []tree.Entry) (notices []Notice) {
	if !g.heard(nil) {
		return nil
	}
	walk := newWalk(s)
	var compare func(at string, ino uint64, a, b *tree.Entry) error
	compare = func(at string, ino uint64, a, b *tree.Entry) error {
		notices = append(notices, Notice{Path: at})
		return walk.Children(a, b, func(name string, a, b *tree.Entry) error {
			if len(notices) > maxNotices {
				return delta.ErrTooMany
			} else if a.IsDir() && b.IsDir() && a.Inode(ino) == b.Inode(ino) {
				return compare(path.Join(at, name), a.Inode(ino), a, b)
			}
			notices = append(notices, Notice{Path: path.Join(at, name), Names: true})
			return nil
		})
	}
	for i, top := range []string{"/", ScratchDir} {
		if before[i] != after[i] && compare(top, uint64(i+1), &before[i], &after[i]) != nil {
			return []Notice{everything}
		}
	}
	return notices
}
