package mount

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/host/mount/internal/fusefs"
	"github.com/cairn/cairn/vfs"
)

// prepare makes dir ready to be mounted on.
func prepare(dir string) (made bool, err error) {
	for top := topMount(dir); top.fsType == fsType; top = topMount(dir) {
		if err := unix.Statfs(dir, new(unix.Statfs_t)); !errors.Is(err, syscall.ENOTCONN) { // which is never cached
			return false, fmt.Errorf("%w: %s is mounted there already", syscall.EBUSY, top.source)
		}
		if err := detach(dir, true); err != nil {
			return false, fmt.Errorf("recover the stale mount: %w", err)
		}
	}
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return true, os.MkdirAll(dir, 0o755)
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	if _, err = f.Readdirnames(1); err == nil {
		err = fmt.Errorf("%w, and a mount would hide what is in it", syscall.ENOTEMPTY)
	} else if errors.Is(err, io.EOF) {
		err = nil
	}
	return false, err
}

// resolve follows symlinks without looking at what they end in, which may be missing or a stale mount.
func resolve(dir string) (string, error) {
	if dir == "" {
		return "", fmt.Errorf("%w: no directory is named", fs.ErrInvalid)
	}
	dir, err := filepath.Abs(dir)
	for hops := 0; err == nil && dir != "/"; hops++ {
		var parent string
		if parent, err = resolve(filepath.Dir(dir)); err != nil {
			break
		}
		dir = filepath.Join(parent, filepath.Base(dir))
		if _, err := os.Stat(dir); errors.Is(err, syscall.ELOOP) || hops > 40 {
			return "", syscall.ELOOP
		}
		target, notLink := os.Readlink(dir)
		if notLink != nil {
			break
		} else if dir = filepath.Clean(target); !filepath.IsAbs(target) {
			dir = filepath.Join(parent, target)
		}
	}
	return dir, err
}

// checkPlace keeps a workspace from holding itself. A job's mount is too brief to be imported, and has no choice
// of place.
func checkPlace(dir string, h *host.Host, w *host.Workspace, job bool) error {
	inside := func(outer string) bool {
		outer, err := filepath.EvalSymlinks(outer)
		return err == nil && posix.Within(dir, outer)
	}
	switch {
	case h.Dir() != "" && inside(h.Dir()):
		return fmt.Errorf("%w: that is in the store's folder", fs.ErrInvalid)
	case job:
		return nil
	case w.Source().Dir != "" && inside(w.Source().Dir):
		return fmt.Errorf("%w: that is in %s, which the workspace came from, so a refresh would copy it into itself", fs.ErrInvalid, w.Source().Dir)
	}
	if r := routeOver(dir, w.Routes()); r != nil {
		return fmt.Errorf("%w: that is in %s, which is attached at %s", fs.ErrInvalid, r.Source, r.Path)
	}
	return nil
}

// routeOver returns a route to a directory of the host that has dir in it, or nil.
func routeOver(dir string, routes []vfs.Route) *vfs.Route {
	for _, r := range routes {
		if outer, ok := strings.CutPrefix(r.Source, "dir:"); ok && posix.Within(dir, outer) {
			return &r
		}
	}
	return nil
}

// mounted is a mount that this process serves.
type mounted struct {
	dir    string
	device uint64
	server *fusefs.Server
}

// unmount goes by the device, since the mount may have been moved, or another put in its place.
func (m *mounted) unmount() (err error) {
	select {
	case <-m.server.Done():
		if unix.Statfs(m.dir, new(unix.Statfs_t)) != syscall.ENOTCONN { //nolint:errorlint // it is a bare errno
			return nil // and its device number may be another's by now
		}
	default:
	}
	for _, row := range slices.Backward(mountTable()) {
		if row.fsType != fsType || row.device != m.device {
			continue
		}
		switch top := topMount(row.dir); {
		case top.id == "":
		case top.id != row.id:
			err = errors.Join(err, fmt.Errorf("%w: %s is mounted over it", syscall.EBUSY, top.source))
		case detach(row.dir, false) != nil:
			m.server.WriteBack()
			if failed := detach(row.dir, true); topMount(row.dir).id == row.id {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}
