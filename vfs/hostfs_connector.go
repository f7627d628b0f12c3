package vfs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/hoststat"
)

// hostTick is the longest that a kernel gives changes the same time.
const hostTick = 10 * time.Millisecond

// errDirLost is not ENOENT, which would pass for the removal of each file.
var errDirLost = errors.New("the host directory has been removed or replaced")

// dirConnector is a host directory as a connector. It leaves out devices, pipes and sockets. A rename changes a
// file's version. Its changes take turns with each other, and not with other programs'.
type dirConnector struct {
	dir  string
	host *hostFS
	temp string     // starts the names of its unfinished files
	mu   sync.Mutex // held from checking a version until the name is changed
}

// newDirConnector takes an absolute path without symlinks.
func newDirConnector(dir, storeDir string) (*dirConnector, error) {
	var host *hostFS
	err := checkHostDir(dir, storeDir, false)
	if err == nil {
		host, err = openHostFS(dir, storeDir)
	}
	if err != nil {
		return nil, fmt.Errorf("the host directory cannot be opened: %w", withoutPath(err))
	}
	return &dirConnector{dir: dir, host: host, temp: ".cairn-" + rand.Text()[:8]}, nil
}

func (c *dirConnector) Close() error {
	c.host.close()
	return nil
}

func (c *dirConnector) openDir(ctx context.Context, dir string) (*hostHandle, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	} else if !c.host.isAt(c.dir) {
		return nil, errDirLost
	} else if dir == "." {
		return c.host.top, nil
	}
	at := c.host.top
	for name := range strings.SplitSeq(dir, "/") {
		next, err := c.host.Open(at, name, OpenDirectory, 0)
		_ = at.Close()
		if errors.Is(err, syscall.ELOOP) {
			return nil, syscall.ENOTDIR
		} else if err != nil {
			return nil, err
		}
		at = next.(*hostHandle)
	}
	return at, nil
}

// in runs op on the last name of a path, in its open directory.
func (c *dirConnector) in(ctx context.Context, at string, op func(d *hostHandle, name string) error) error {
	dir, name := ".", at
	if i := strings.LastIndexByte(at, '/'); i >= 0 {
		dir, name = at[:i], at[i+1:]
	}
	d, err := c.openDir(ctx, dir)
	if err == nil {
		defer d.Close()
		err = op(d, name)
	}
	if errors.Is(err, syscall.ESTALE) {
		return connector.ErrChanged
	}
	return withoutPath(err)
}

func hostVersion(info fs.FileInfo) string {
	if info == nil || info.IsDir() {
		return ""
	}
	inode, _ := hoststat.Identity(info)
	return fmt.Sprintf("%x-%x-%x-%x", info.Size(), info.ModTime().UnixNano(), hoststat.ChangeTime(info).UnixNano(), inode)
}

func hostEntry(d *hostHandle, name string, info fs.FileInfo) (e connector.Entry, err error) {
	e = connector.Entry{Name: name, Mode: info.Mode().Type() | info.Mode().Perm(), ModTime: info.ModTime(), Version: hostVersion(info)}
	switch {
	case info.Mode().IsRegular():
		e.Size = info.Size()
	case isSymlink(info.Mode()):
		e.Target, err = d.fs.Readlink(d, name)
	case !info.IsDir():
		err = errSpecial
	}
	return e, err
}

func (c *dirConnector) Stat(ctx context.Context, at string) (e connector.Entry, err error) {
	err = c.in(ctx, at, func(d *hostHandle, name string) error {
		_, info, err := c.host.lstat(d, name)
		if err == nil {
			e, err = hostEntry(d, name, info)
		}
		return err
	})
	return e, err
}

func (c *dirConnector) List(ctx context.Context, dir string) iter.Seq2[connector.Entry, error] {
	return func(yield func(connector.Entry, error) bool) {
		if err := c.list(ctx, dir, yield); err != nil {
			yield(connector.Entry{}, err)
		}
	}
}

func (c *dirConnector) list(ctx context.Context, dir string, yield func(connector.Entry, error) bool) error {
	d, err := c.openDir(ctx, dir)
	if err != nil {
		return err
	}
	defer d.Close()
	names, err := d.names()
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		info, err := d.dir.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) || os.SameFile(info, c.host.hidden) || strings.HasPrefix(name, c.temp) {
			continue
		} else if err != nil {
			return withoutPath(err)
		}
		if e, err := hostEntry(d, name, info); err == nil && !yield(e, nil) {
			break
		}
	}
	return nil
}

// expect returns what a name holds, which is nil for nothing, if that has the version.
func (c *dirConnector) expect(d *hostHandle, name, version string) (fs.FileInfo, error) {
	_, info, err := c.host.lstat(d, name)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case info != nil && info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return nil, errSpecial
	case hostVersion(info) != version:
		return nil, connector.ErrChanged
	}
	return info, nil
}

func (c *dirConnector) Read(ctx context.Context, at, version string, p []byte, offset int64) error {
	return c.in(ctx, at, func(d *hostHandle, name string) error {
		info, err := c.expect(d, name, version)
		if err != nil {
			return err
		} else if info == nil || !info.Mode().IsRegular() {
			return syscall.EINVAL
		}
		// Until the tick of its last change is over, another change could leave the version as it is.
		if age := time.Since(hoststat.ChangeTime(info)); age >= 0 {
			time.Sleep(hostTick - age)
		}
		h := &hostHandle{fs: c.host}
		if err := h.open(d.dir, name, info); errors.Is(err, fs.ErrNotExist) {
			return connector.ErrChanged
		} else if err != nil {
			return err
		}
		defer h.file.Close()
		_, err = h.ReadAt(p, offset)
		if after, _ := h.stat(); hostVersion(after) != version {
			return connector.ErrChanged
		} else if errors.Is(err, io.EOF) {
			return fmt.Errorf("%w: %s is shorter than its size", fs.ErrInvalid, path.Base(at))
		}
		return err
	})
}
