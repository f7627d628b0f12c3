package source

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs/internal/delta"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// tempName is what a file is called until it is whole. It is fixed, so the next apply finds what a kill left.
const tempName = ".cairn-apply.tmp"

const setIDs = fs.ModeSetuid | fs.ModeSetgid

// hostPerm is what is written of a mode: nothing that grants another's rights, and enough to revert it.
func hostPerm(mode fs.FileMode) fs.FileMode {
	if mode.IsDir() {
		mode |= 0o700
	}
	return mode&tree.PermBits&^setIDs | 0o400
}

var errChangedMeanwhile = errors.New("it changed on the host while the apply ran")

// A hostWriter carries out a plan.
type hostWriter struct {
	*exporter
	seen    map[string]fs.FileInfo
	open    []*os.Root // the source, and the directories below it on the way to the last path
	names   []string   // of those
	touched map[string]bool
}

func (a *applier) write(p *plan) error {
	top, err := os.OpenRoot(a.w.Source().Dir)
	if err != nil {
		return err
	}
	progress := &transfer{ctx: a.ctx, store: a.store, opts: Options{Progress: a.Progress}}
	w := &hostWriter{exporter: &exporter{transfer: progress}, seen: p.seen, open: []*os.Root{top}, touched: map[string]bool{}}
	defer top.Close()
	defer w.leave(0)
	for _, c := range p.writes {
		if c.New.IsDir() && c.Old != nil {
			err = w.at(c, err, w.setDirMode)
		}
	}
	// Removals come before the rest, since a name may be wanted again, or wanted in another case.
	for _, c := range slices.Backward(p.writes) {
		if c.New == nil {
			err = w.at(c, err, w.remove)
		}
	}
	for _, c := range p.writes {
		if c.New != nil {
			err = w.at(c, err, w.put)
		}
	}
	for _, at := range slices.Sorted(maps.Keys(w.touched)) {
		if dir, openErr := w.enter(at); openErr == nil { // it may have been removed since
			err = cmp.Or(err, entryError(at, syncDir(dir)))
		}
	}
	return err
}

// at does one step in a path's directory, unless an earlier one has failed.
func (w *hostWriter) at(c delta.Change, failed error, step func(dir *os.Root, name string, c delta.Change) error) error {
	if err := cmp.Or(failed, context.Cause(w.ctx)); err != nil {
		return err
	}
	parent, name := path.Split(c.Path)
	dir, err := w.enter(parent)
	if w.touched[parent] = true; err == nil {
		err = step(dir, cmp.Or(name, "."), c)
	}
	return entryError(c.Path, err)
}

func (w *hostWriter) leave(depth int) {
	for _, dir := range w.open[depth+1:] {
		_ = dir.Close() // it holds nothing that could be lost
	}
	w.open, w.names = w.open[:depth+1], w.names[:depth]
}

// enter opens a directory name by name, and follows no symlink, not even one that stays inside.
func (w *hostWriter) enter(at string) (*os.Root, error) {
	names := strings.FieldsFunc(at, func(r rune) bool { return r == '/' })
	depth := 0
	for depth < min(len(names), len(w.names)) && names[depth] == w.names[depth] {
		depth++
	}
	w.leave(depth)
	for _, name := range names[depth:] {
		dir := w.open[len(w.open)-1]
		sub, err := dir.OpenRoot(name)
		if err != nil {
			return nil, err
		}
		named, _ := dir.Lstat(name)
		if opened, _ := sub.Stat("."); !os.SameFile(named, opened) {
			return nil, errors.Join(errChangedMeanwhile, sub.Close())
		}
		w.open, w.names = append(w.open, sub), append(w.names, name)
	}
	return w.open[len(w.open)-1], nil
}

// unchanged reports whether a name is still as it was when the plan was made.
func (w *hostWriter) unchanged(dir *os.Root, name string, c delta.Change) error {
	now, err := dir.Lstat(name)
	was := w.seen[c.Path]
	switch {
	case c.Old == nil && errors.Is(err, fs.ErrNotExist):
		return nil
	case c.Old == nil && err == nil:
		return fs.ErrExist
	case err != nil:
		return err
	case !os.SameFile(was, now) || was.Mode() != now.Mode():
		return errChangedMeanwhile
	}
	_, _, changedThen := identity(was)
	_, _, changedNow := identity(now)
	// Replacing one name of a file moves the change time of its others.
	if !now.IsDir() && (was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime()) || linkID(was) == 0 && !changedThen.Equal(changedNow)) {
		return errChangedMeanwhile
	}
	return nil
}

func (w *hostWriter) remove(dir *os.Root, name string, c delta.Change) error {
	if err := w.unchanged(dir, name, c); err != nil {
		return err
	}
	err := dir.Remove(name)
	if c.Old.IsDir() && (errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, fs.ErrExist)) {
		return nil // it has files that the workspace never had
	}
	return err
}

func (w *hostWriter) put(dir *os.Root, name string, c delta.Change) (err error) {
	switch err := checkHostName(name); {
	case c.New.IsDir() && c.Old != nil:
		return nil
	case err != nil:
		return err
	case c.New.IsDir():
		if err := dir.Mkdir(name, hostPerm(c.New.Mode).Perm()); err != nil {
			return err
		}
		return w.setDirMode(dir, name, c)
	}
	if err = w.makeTemp(dir, c.New, w.seen[c.Path]); err == nil {
		err = w.unchanged(dir, name, c)
	}
	if err == nil {
		err = dir.Rename(tempName, name)
	}
	if err != nil {
		_ = dir.Remove(tempName) // or the next apply does
	}
	w.advance(1, 0)
	return err
}

// makeTemp gives the new file the owner of the old, or else that of its directory.
func (w *hostWriter) makeTemp(dir *os.Root, e *tree.Entry, old fs.FileInfo) (err error) {
	if old == nil {
		if old, err = dir.Stat("."); err != nil {
			return err
		}
	}
	defer copyOwner(dir, tempName, old)
	if !e.Mode.IsRegular() {
		return dir.Symlink(filepath.FromSlash(e.Inline), tempName)
	}
	f, err := dir.OpenFile(tempName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(w.writeContent(f, e.Content), f.Chmod(hostPerm(e.Mode)), f.Sync(), f.Close())
}

// setDirMode leaves setgid as the host has it.
func (w *hostWriter) setDirMode(dir *os.Root, name string, c delta.Change) error {
	info, err := dir.Lstat(name)
	if err != nil || !info.IsDir() {
		return cmp.Or(err, errChangedMeanwhile)
	}
	if parent, err := dir.Stat("."); err == nil && c.Old == nil {
		copyOwner(dir, name, parent)
	}
	return dir.Chmod(name, hostPerm(c.New.Mode)|info.Mode()&setIDs)
}
