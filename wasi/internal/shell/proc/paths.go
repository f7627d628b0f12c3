package proc

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/parent"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// The calls here behave as on Linux for the superuser, and their errors are bare errnos.

func (p *Proc) client() *parent.Client {
	p.Check()
	return p.System.Client()
}

// Describe is Stat if follow is set, and otherwise Lstat.
func (p *Proc) Describe(name string, follow bool) (vfs.Info, error) {
	if s, _ := p.special(name); s != nil {
		defer s.Release()
		return s.Stat()
	}
	return p.client().Stat(p.Abs(name), follow)
}

// Stat describes what name leads to. A directory has size 0 and one link.
func (p *Proc) Stat(name string) (vfs.Info, error) { return p.Describe(name, true) }

// Lstat is Stat, but describes a final symlink itself.
func (p *Proc) Lstat(name string) (vfs.Info, error) { return p.Describe(name, false) }

// ReadDir returns a directory's entries in byte order, as Lstat would describe them.
func (p *Proc) ReadDir(name string) ([]vfs.Info, error) {
	return (&parent.Lister{Client: p.client()}).List(p.Abs(name))
}

// WalkDir is ReadDir for a command that goes on to the directories below, named by [Join]. It fetches many at once.
func (p *Proc) WalkDir(name string) ([]vfs.Info, error) {
	p.lister.Client, p.lister.Deep = p.client(), true
	return p.lister.List(p.Abs(name))
}

// Usage returns at no cost what is below a directory, or ENOTSUP where that takes a walk.
func (p *Proc) Usage(name string) (vfs.Usage, error) { return p.client().Usage(p.Abs(name)) }

// Readlink returns a symlink's target.
func (p *Proc) Readlink(name string) (string, error) { return p.client().Readlink(p.Abs(name)) }

// Mkdir makes a directory, and applies the umask.
func (p *Proc) Mkdir(name string, perm fs.FileMode) error {
	return p.client().Mkdir(p.Abs(name), perm&^p.Umask)
}

// Rmdir removes an empty directory.
func (p *Proc) Rmdir(name string) error { return p.client().Change(wire.Rmdir, p.Abs(name), "") }

// Unlink removes a file or a symlink.
func (p *Proc) Unlink(name string) error { return p.client().Change(wire.Unlink, p.Abs(name), "") }

// RemoveAll removes a tree, in one step where it can. One that is not there is no error.
func (p *Proc) RemoveAll(name string) error {
	return p.client().Change(wire.RemoveAll, p.Abs(name), "")
}

// Rename is EXDEV between routes, and so between scratch space and the rest.
func (p *Proc) Rename(from, to string) error {
	return p.client().Change(wire.Rename, p.Abs(from), p.Abs(to))
}

// Link gives a file a second name.
func (p *Proc) Link(from, to string) error {
	return p.client().Change(wire.Link, p.Abs(from), p.Abs(to))
}

// Symlink makes name a symlink to target.
func (p *Proc) Symlink(target, name string) error {
	return p.client().Change(wire.Symlink, p.Abs(name), target)
}

// Clone copies what from leads to in one step, as cp -a would, to a name that is not taken or from one regular file
// over another. Where it cannot, it does nothing and returns ENOTSUP.
func (p *Proc) Clone(from, to string) error {
	if s, ok := p.special(from); ok {
		s.Release()
		return syscall.ENOTSUP
	}
	return p.client().Change(wire.Copy, p.Abs(from), p.Abs(to))
}

// Chmod sets permissions.
func (p *Proc) Chmod(name string, perm fs.FileMode) error { return p.client().Chmod(p.Abs(name), perm) }

// Chtimes sets the times that are not zero.
func (p *Proc) Chtimes(name string, atime, mtime time.Time, follow bool) error {
	return p.client().Chtimes(p.Abs(name), atime, mtime, follow)
}

// Missing says how much of a path need not exist.
type Missing int

// As realpath's -e, no flag, and -m.
const (
	MissingNone Missing = iota
	MissingLast
	MissingAny
)

// RealPath returns a path from "/" without symlinks or dots.
func (p *Proc) RealPath(name string, missing Missing) (string, error) {
	if name == "" {
		return "", syscall.ENOENT
	}
	at, hops := "/", 0
	for rest := p.Abs(name); rest != ""; {
		var next string
		var slash bool
		next, rest, slash = strings.Cut(rest, "/")
		next = path.Join(at, next)
		switch info, err := p.client().Stat(next, false); {
		case err != nil:
			if missing != MissingAny && (missing == MissingNone || strings.Trim(rest, "/") != "" || !errors.Is(err, syscall.ENOENT)) {
				return "", err
			}
		case info.Mode&fs.ModeSymlink != 0:
			target, err := p.Readlink(next)
			if hops++; hops > vfs.MaxHops {
				err = syscall.ELOOP
			}
			if err != nil {
				return "", err
			}
			if slash {
				target += "/"
			}
			if next, rest = at, target+rest; target[0] == '/' {
				next = "/"
			}
		case slash && !info.IsDir() && missing != MissingAny:
			return "", syscall.ENOTDIR
		}
		at = next
	}
	return at, nil
}
