package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/vfs"
)

// A point is one command's use of an empty file or directory that was put in a workspace for a bind to be mounted on.
type point struct {
	host *host.Host
	w    *host.Workspace
	path string
	file *vfs.File // follows it, if a program moves a directory above it
}

// points are those in use. Removing a file would take its bind from the other commands that use it.
var points struct {
	sync.Mutex
	held []*point
}

// pointTime is the modification time that marks a point, so that one which a crash or a snapshot has kept is known again.
func pointTime() time.Time { return time.Unix(1e9, 0x0ca1_12b0) }

// makePoints gives each bind in the workspace something to cover. They are in nobody's checkpoint, and remove, which is
// never nil, takes them away again.
func makePoints(h *host.Host, w *host.Workspace, binds []Bind) (remove func() error, err error) {
	var held []*point
	remove = func() error {
		if held == nil {
			return nil
		}
		for _, p := range held {
			p.release()
		}
		return w.Sync()
	}
	for i, b := range binds {
		at, ok := strings.CutPrefix(b.Path, Workspace+"/")
		if !ok || slices.ContainsFunc(binds[:i], func(outer Bind) bool { return posix.Within(b.Path, outer.Path) }) {
			continue
		}
		p := &point{host: h, w: w, path: "/" + at}
		if ours, err := p.hold(b.Host); err != nil {
			return remove, fmt.Errorf("bind at %s: %w", at, err)
		} else if ours {
			held = append(held, p)
		}
	}
	return remove, nil
}

func (p *point) hold(source string) (ours bool, err error) {
	want, err := os.Stat(source)
	if err != nil {
		return false, errors.Unwrap(err) // an agent is not told the host's path
	}
	points.Lock()
	defer points.Unlock()
	if err := p.checkParents(p.path); err != nil {
		return false, err
	}
	info, err := p.w.Lstat(p.path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && want.IsDir():
		err = p.w.Mkdir(p.path, 0o755)
	case missing:
		err = p.w.WriteFile(p.path, nil, 0o644)
	case err != nil:
	case info.IsDir() != want.IsDir() || info.Mode&fs.ModeSymlink != 0:
		err = errors.New("the workspace has another kind of file there; remove that first")
	case !info.ModTime.Equal(pointTime()) && !p.isHeld(p.path):
		return false, nil
	}
	if err != nil {
		return false, err
	}
	_ = p.w.Lchtimes(p.path, pointTime(), pointTime()) // a route may keep no times
	if p.file, err = p.w.Open(p.path); err != nil {
		return false, err
	}
	points.held = append(points.held, p)
	return true, nil
}

// checkParents refuses a symlink, which bubblewrap or a removal would follow.
func (p *point) checkParents(at string) error {
	for dir := path.Dir(at); dir != "/"; dir = path.Dir(dir) {
		if info, err := p.w.Lstat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%s must be a directory in the workspace", dir)
		}
	}
	return nil
}

// place is where it is now, or where it was made if a restore has replaced it.
func (p *point) place() string { return cmp.Or(p.file.Handle().Path(), p.path) }

func (p *point) isHeld(at string) bool {
	return slices.ContainsFunc(points.held, func(o *point) bool { return o.host == p.host && o.w.Name() == p.w.Name() && o.place() == at })
}

func (p *point) release() {
	points.Lock()
	defer points.Unlock()
	points.held = slices.DeleteFunc(points.held, func(o *point) bool { return o == p })
	at, lost := p.place(), p.file.Handle().Path() == ""
	if _ = p.file.Close(); p.isHeld(at) || p.checkParents(at) != nil {
		return
	}
	if info, err := p.w.Lstat(at); err == nil && info.Size == 0 && (!lost || info.ModTime.Equal(pointTime())) {
		_ = p.w.Remove(at) // a directory that another writer has filled stays
	}
}
