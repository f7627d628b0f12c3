package parent

import (
	"io/fs"
	"path"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/wire"
)

func following(follow bool) uint32 {
	if follow {
		return wire.FlagFollow
	}
	return 0
}

// Stat describes a file.
func (c *Client) Stat(name string, follow bool) (info vfs.Info, err error) {
	err = c.call(wire.Message{Op: wire.Stat, Path: name, Flag: following(follow)}, func(m *wire.Message) { info = m.Stat.Info(path.Base(name)) })
	return info, err
}

// Readlink returns a symlink's target.
func (c *Client) Readlink(name string) (target string, err error) {
	err = c.call(wire.Message{Op: wire.Readlink, Path: name}, func(m *wire.Message) { target = m.Path })
	return target, err
}

// Change makes a request that takes one path or two, and gives nothing.
func (c *Client) Change(op wire.Op, name, other string) error {
	return c.change(wire.Message{Op: op, Path: name, OtherPath: other}, nil)
}

// Mkdir makes a directory.
func (c *Client) Mkdir(name string, perm fs.FileMode) error {
	return c.change(wire.Message{Op: wire.Mkdir, Path: name, Flag: wire.FlagPerm, Stat: wire.FileStat{Perm: wire.Perm(perm)}}, nil)
}

// Chmod sets permissions.
func (c *Client) Chmod(name string, perm fs.FileMode) error {
	return c.change(wire.Message{Op: wire.SetTimes, Path: name, Flag: wire.FlagPerm, Stat: wire.FileStat{Perm: wire.Perm(perm)}}, nil)
}

// Chtimes sets the times that are not zero.
func (c *Client) Chtimes(name string, atime, mtime time.Time, follow bool) error {
	request := wire.Message{
		Op: wire.SetTimes, Path: name, Flag: following(follow),
		Stat: wire.FileStat{AccessTime: wire.Timestamp(atime), ModTime: wire.Timestamp(mtime)},
	}
	if !atime.IsZero() {
		request.Flag |= wire.FlagAccessTime
	}
	if !mtime.IsZero() {
		request.Flag |= wire.FlagModTime
	}
	return c.change(request, nil)
}

// Usage returns what is below a directory, or ENOTSUP where that takes a walk.
func (c *Client) Usage(name string) (u vfs.Usage, err error) {
	err = c.call(wire.Message{Op: wire.Usage, Path: name}, func(m *wire.Message) {
		u = vfs.Usage{Bytes: m.Count, Files: m.Offset, Dirs: int64(m.Stat.Size)}
	})
	return u, err
}

// Sync commits the workspace.
func (c *Client) Sync() error { return c.call(wire.Message{Op: wire.Sync, Handle: wire.Root}, nil) }

// A Lister lists directories for one goroutine.
type Lister struct {
	Client *Client
	Deep   bool // what is below a directory will be asked for too, so it is fetched ahead

	ahead  map[string][]vfs.Info
	asOf   uint64
	spoilt int // how many more directories to list singly, after a change wasted what was fetched
}

// List returns a directory's entries in byte order.
func (l *Lister) List(dir string) (all []vfs.Info, err error) {
	if now := l.Client.changes.Load(); now != l.asOf || l.ahead == nil {
		if len(l.ahead) > 0 {
			l.spoilt = 64
		}
		l.ahead, l.asOf = map[string][]vfs.Info{}, now
	}
	if infos, ok := l.ahead[dir]; ok {
		delete(l.ahead, dir)
		return infos, nil
	}
	request, base := wire.Message{Op: wire.Scan, Path: dir}, dir
	if l.spoilt--; l.Deep && l.spoilt < 0 {
		request.Flag = wire.FlagDeep
	}
	if dir != "" && dir[len(dir)-1] == '/' {
		base = dir[:len(dir)-1]
	}
	for more := true; more && err == nil; {
		err = l.Client.call(request, func(m *wire.Message) {
			_, infos, rest := wire.CutListing(m.Data)
			if all, more = append(all, infos...), m.Flag&wire.FlagEnd == 0; more {
				request.OtherPath = all[len(all)-1].Name
			}
			for len(rest) > 0 {
				var below string
				below, infos, rest = wire.CutListing(rest)
				l.ahead[base+below] = infos
			}
		})
	}
	return all, err
}
