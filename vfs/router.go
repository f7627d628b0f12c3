package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
)

var errFixed = fmt.Errorf("%w: a route is attached at or below it", syscall.EBUSY)

// router is the FS of a workspace: its own files, and its routes over them.
type router struct {
	own           *gated
	w             *live
	inTransaction bool
	layers        sync.Map // of FS, by *route
}

// files returns the way in for a session's changes to g, or with nil, for anyone's.
func (w *live) files(g *gate, s *session) *Files {
	return NewFiles(&router{own: &gated{g.specials, g, s}, w: w, inTransaction: g != w.gate})
}

// A spot is where a name really is.
type spot struct {
	place
	fs     FS
	route  *route // nil in the workspace's own files
	opened bool   // dir was opened for this spot
}

func (s *spot) leave() {
	if s.opened {
		_ = s.dir.Close() // a directory holds nothing that could be lost
	}
}

func (s *spot) renumber(info Info) Info {
	if s.route != nil {
		info.Inode = s.route.inode(info.Inode)
	}
	return info
}

// intent is what an operation will do at a spot.
type intent int

const (
	toRead intent = iota
	toChange
	toMake
)

// fixed returns the bridge that a name stands for, if a route is at or below it.
func (r *router) fixed(dir Handle, name string) *bridge {
	s := r.w.setup.Load()
	if b, ok := dir.(*bridge); ok && name == "." {
		return b
	}
	if s.names[name] {
		if above := dir.Path(); above != "" && s.fixed[path.Join(above, name)] {
			return &bridge{r, path.Join(above, name)}
		}
	}
	return nil
}

// locate returns a spot that the caller must leave. A bridge's is the directory beneath it.
func (r *router) locate(dir Handle, name string, to intent) (s spot, err error) {
	if b := r.fixed(dir, name); b != nil {
		dir, name = b, "."
	}
	switch dir := dir.(type) {
	case *bridge:
		s, err = r.beneath(dir.path, to)
	case *routed:
		s = spot{place: place{dir: dir.Handle}, fs: dir.fs, route: dir.route}
		if err = s.route.usable(); to != toRead {
			err = s.route.mayChange(r.inTransaction)
		}
	default:
		s = spot{place: place{dir: dir}, fs: r.own}
	}
	s.name = name
	return s, err
}

// beneath opens the directory at a path, in whichever source has it. One that only a route below it has brought
// about is made real when something is made in it.
func (r *router) beneath(at string, to intent) (s spot, err error) {
	s = spot{fs: r.own, route: r.w.setup.Load().routeOf(at)}
	if s.route != nil {
		if to != toRead {
			err = s.route.mayChange(r.inTransaction)
		}
		if at = at[len(s.route.Path):]; err == nil && s.route.Private {
			s.fs, err = r.layer(s.route)
		} else if err == nil {
			s.fs, err = s.route.open()
		}
		if err != nil {
			return spot{}, err
		}
	}
	s.dir = s.fs.Root()
	for name := range namesIn(at) {
		next, err := enter(s.fs, s.dir, name, to == toMake) // the bridge hides any file that is there
		if s.leave(); err != nil {
			return spot{}, err
		}
		s.dir, s.opened = next, true
	}
	return s, nil
}

// at runs op on a name's spot. If ifFixed is not nil, it is the answer for a bridge.
func (r *router) at(dir Handle, name string, to intent, ifFixed error, op func(spot) error) error {
	if ifFixed != nil && r.fixed(dir, name) != nil {
		return ifFixed
	}
	s, err := r.locate(dir, name, to)
	if err != nil {
		return err
	}
	defer s.leave()
	if to != toRead {
		defer r.wrote(s.route, 0)
	}
	return s.route.explain(op(s))
}

func (r *router) wrote(to *route, n int) {
	if to != nil && to.Is("mem") {
		r.w.all.memory.wrote(n)
	}
}

func (r *router) Root() Handle {
	root := r.own.Root()
	if len(r.w.setup.Load().routes) == 0 {
		return root
	}
	return &bridge{r, "/"}
}

func (r *router) Lookup(dir Handle, name string) (info Info, err error) {
	if b := r.fixed(dir, name); b != nil {
		return b.Stat()
	}
	err = r.at(dir, name, toRead, nil, func(s spot) error {
		if info, err = s.fs.Lookup(s.dir, s.name); err == nil {
			info = s.renumber(info)
		}
		return err
	})
	return info, err
}

func (r *router) Open(dir Handle, name string, flag int, perm fs.FileMode) (h Handle, err error) {
	to := toRead
	if flag&os.O_CREATE != 0 {
		to = toMake
	} else if alters(flag) {
		to = toChange
	}
	if b := r.fixed(dir, name); b != nil {
		return b.open(flag, to)
	}
	err = r.at(dir, name, to, nil, func(s spot) error {
		if h, err = s.fs.Open(s.dir, s.name, flag, perm); err == nil && s.route != nil {
			h = &routed{h, s.fs, s.route, r}
		}
		return err
	})
	return h, err
}

func (r *router) Readlink(dir Handle, name string) (target string, err error) {
	err = r.at(dir, name, toRead, syscall.EINVAL, func(s spot) error {
		target, err = s.fs.Readlink(s.dir, s.name)
		return err
	})
	return target, err
}

func (r *router) SetAttr(dir Handle, name string, attr Attr) error {
	return r.at(dir, name, toChange, nil, func(s spot) error { return s.fs.SetAttr(s.dir, s.name, attr) })
}

// make is at for a new name. One that is taken says so even on a read-only route, so that mkdir -p works.
func (r *router) make(dir Handle, name string, op func(spot) error) error {
	err := r.at(dir, name, toMake, syscall.EEXIST, op)
	if errors.Is(err, syscall.EROFS) {
		if _, missing := r.Lookup(dir, name); missing == nil {
			return syscall.EEXIST
		}
	}
	return err
}

func (r *router) Mkdir(dir Handle, name string, perm fs.FileMode) error {
	return r.make(dir, name, func(s spot) error { return s.fs.Mkdir(s.dir, s.name, perm) })
}

func (r *router) Symlink(dir Handle, name, target string) error {
	return r.make(dir, name, func(s spot) error { return s.fs.Symlink(s.dir, s.name, target) })
}

func (r *router) Unlink(dir Handle, name string) error {
	if b := r.fixed(dir, name); b != nil && b.file() != nil {
		return errFixed
	}
	return r.at(dir, name, toChange, syscall.EISDIR, func(s spot) error { return s.fs.Unlink(s.dir, s.name) })
}

func (r *router) Rmdir(dir Handle, name string) error {
	return r.at(dir, name, toChange, errFixed, func(s spot) error { return s.fs.Rmdir(s.dir, s.name) })
}

func (r *router) RemoveAll(dir Handle, name string) error {
	return r.at(dir, name, toChange, errFixed, func(s spot) error { return removeAll(s.fs, s.dir, s.name) })
}

func (r *router) Link(fromDir Handle, from string, toDir Handle, to string) error {
	return r.both(fromDir, from, toDir, to, FS.Link)
}

func (r *router) Rename(fromDir Handle, from string, toDir Handle, to string) error {
	return r.both(fromDir, from, toDir, to, FS.Rename)
}

func (r *router) both(fromDir Handle, from string, toDir Handle, to string, op func(FS, Handle, string, Handle, string) error) error {
	return r.at(fromDir, from, toChange, errFixed, func(src spot) error {
		return r.at(toDir, to, toMake, errFixed, func(dst spot) error {
			if src.route != dst.route || src.route != nil && src.fs != dst.fs {
				return syscall.EXDEV
			}
			return op(src.fs, src.dir, src.name, dst.dir, dst.name)
		})
	})
}

// routesBelow returns their paths, from the name.
func (r *router) routesBelow(dir Handle, name string) []string {
	if b := r.fixed(dir, name); b != nil {
		return r.w.setup.Load().below(b.path)
	}
	return nil
}

func (r *router) Tree(dir Handle, name string) (t Tree, err error) {
	if r.routesBelow(dir, name) != nil {
		return t, errors.ErrUnsupported
	}
	err = r.at(dir, name, toRead, nil, func(s spot) error {
		t, err = treeOf(s.fs, s.place)
		return err
	})
	return t, err
}

func (r *router) Graft(dir Handle, name string, t Tree) error {
	reaches := func(route string) bool {
		_, err := t.Files().Lstat(strings.Split(route, "/")[0])
		return err == nil
	}
	if slices.ContainsFunc(r.routesBelow(dir, name), reaches) {
		return errors.ErrUnsupported
	}
	return r.at(dir, name, toMake, nil, func(s spot) error {
		fast, ok := s.fs.(TreeFS)
		if !ok {
			return errors.ErrUnsupported
		}
		return fast.Graft(s.dir, s.name, t)
	})
}
