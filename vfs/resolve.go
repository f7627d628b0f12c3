package vfs

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
)

// maxPath is the longest path that can name anything without "." or "..".
const maxPath = MaxDepth * (MaxName + 1)

var errTooManyHops = fmt.Errorf("%w: the limit is %d", syscall.ELOOP, MaxHops)

// A place is where a path leads: a name, which may not exist, in an open directory.
type place struct {
	dir     Handle
	name    string
	wantDir bool // the path ended in a slash
}

// at calls op on the place that path leads to. It is the only code that follows symlinks, so a wrapper
// of FS sees every step. With follow set, an op that answers ELOOP is sent on to the link's target.
func (f *Files) at(path string, follow bool, op func(place) error) error {
	switch {
	case path == "":
		return syscall.ENOENT
	case len(path) > maxPath:
		return syscall.ENAMETOOLONG
	}
	var stack [8]Handle
	w := walk{fs: f.fs, start: f.dir, dirs: stack[:0]}
	defer w.leave()
	for hops := 0; ; hops++ {
		link, rest, err := w.run(path, follow, op)
		if link == "" {
			return err
		}
		if hops == MaxHops {
			return errTooManyHops
		}
		switch target, err := f.fs.Readlink(w.dir(), link); {
		case errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENOENT):
			path = link + rest // it was replaced just now
		case err != nil:
			return err
		case target == "":
			return syscall.ENOENT
		default:
			path = target + rest
		}
	}
}

// lookup answers ELOOP for a symlink that should be followed.
func (f *Files) lookup(p place, follow bool) (Info, error) {
	info, err := f.fs.Lookup(p.dir, p.name)
	switch {
	case err != nil:
		return Info{}, err
	case follow && isSymlink(info.Mode):
		return Info{}, syscall.ELOOP
	case p.wantDir && !info.IsDir():
		return Info{}, syscall.ENOTDIR
	}
	return info, nil
}

// atExisting is at for a path that must exist. A trailing slash follows a symlink too.
func (f *Files) atExisting(path string, follow bool, op func(place, Info) error) error {
	follow = follow || strings.HasSuffix(path, "/")
	return f.at(path, follow, func(p place) error {
		info, err := f.lookup(p, follow)
		if err != nil {
			return err
		}
		return op(p, info)
	})
}

// atName is at for removing or renaming, where a trailing slash demands a real directory.
func (f *Files) atName(path string, op func(place) error) error {
	return f.at(path, false, func(p place) error {
		if p.wantDir {
			if _, err := f.lookup(p, false); err != nil {
				return err
			}
		}
		return op(p)
	})
}

// atNew is at for making something other than a directory.
func (f *Files) atNew(path string, op func(place) error) error {
	return f.at(path, false, func(p place) error {
		if !p.wantDir {
			return op(p)
		}
		if _, err := f.fs.Lookup(p.dir, p.name); err != nil {
			return err
		}
		return syscall.EEXIST
	})
}

// walk is a position in a tree, and the way back up.
type walk struct {
	fs    FS
	start Handle   // borrowed; nil for the root
	dirs  []Handle // opened below start
}

func (w *walk) dir() Handle {
	switch {
	case len(w.dirs) > 0:
		return w.dirs[len(w.dirs)-1]
	case w.start != nil:
		return w.start
	}
	return w.fs.Root()
}

func (w *walk) pop() {
	_ = w.dir().Close() // a directory holds nothing that could be lost
	w.dirs = w.dirs[:len(w.dirs)-1]
}

func (w *walk) leave() {
	for len(w.dirs) > 0 {
		w.pop()
	}
}

// run goes along path and calls op at its end. If it meets a symlink to follow, it stops in that link's
// directory and returns its name and the rest of the path.
func (w *walk) run(path string, follow bool, op func(place) error) (link, rest string, err error) {
	if path[0] == '/' {
		w.leave()
		w.start = nil
	}
	for {
		name := strings.TrimLeft(path, "/")
		path = ""
		if i := strings.IndexByte(name, '/'); i >= 0 {
			name, path = name[:i], name[i:]
		}
		if name == ".." {
			if err := w.up(); err != nil {
				return "", "", err
			}
		}
		if name == ".." || name == "" {
			name = "."
		}
		last := strings.TrimLeft(path, "/") == ""
		if last {
			err = op(place{w.dir(), name, path != ""})
		} else {
			err = w.down(name)
		}
		if err != nil && (follow || !last) && name != "." && errors.Is(err, syscall.ELOOP) {
			return name, path, nil
		}
		if err != nil || last {
			return "", "", err
		}
	}
}

func (w *walk) down(name string) error {
	if name == "." {
		return nil
	}
	h, err := w.fs.Open(w.dir(), name, os.O_RDONLY|OpenDirectory|openThrough, 0)
	if err == nil {
		w.dirs = append(w.dirs, h)
	}
	return err
}

// up goes to the parent. The root is its own parent.
func (w *walk) up() error {
	if len(w.dirs) == 0 && w.start != nil {
		path := w.start.Path()
		if path == "" {
			return syscall.ENOENT
		}
		w.start = nil
		for name := range namesIn(path) {
			if err := w.down(name); err != nil {
				return err
			}
		}
	}
	if len(w.dirs) > 0 {
		w.pop()
	}
	return nil
}
