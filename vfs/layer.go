package vfs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// layerFS is a connector's source with a layer of changes over it: see package private. For a private route the
// layer is in the workspace's tree. For any other it is in no tree, and has only the files that are being written.
//
// It goes by the workspace's paths. Each change is several steps, in an order that loses nothing if a commit comes
// between them.
type layerFS struct {
	route  *route
	source *connection
	shared *layerShared
	top    string
	root   *layerHandle

	all, now, was, from, bytes shelf
}

func (r *route) layerOn(source *connection, g *gate, s *session, shared *layerShared) *layerFS {
	raw := &gated{&specials{volume: g.specials.volume, raw: true}, g, s}
	dir := path.Join(private.Dir, r.layerID())
	in := func(name string) shelf { return shelf{raw, path.Join(dir, name)} }
	l := &layerFS{
		route: r, source: source, shared: shared, top: string(r.Path),
		all: in(""), now: in(private.Now), was: in(private.Was), from: in(private.From), bytes: in(private.Bytes),
	}
	l.root = &layerHandle{fs: l, at: l.top, isDir: true}
	return l
}

// rel returns the connector's path.
func (l *layerFS) rel(at string) string {
	if within(at, l.top) { // a mark from a remote may not be
		at = at[len(l.top):]
	}
	return cmp.Or(strings.TrimPrefix(at, "/"), ".")
}

// An item is what a path has.
type item struct {
	Info
	at     string
	own    bool          // it is in the layer
	opaque bool          // it is a directory that was made or moved here
	mark   *private.Mark // of the source's file, if that has its bytes
}

// infoOf numbers by path, so that a directory is still the same once it is in the layer.
func infoOf(at string, e *connector.Entry) Info {
	return Info{path.Base(at), e.Mode, e.Size, e.ModTime, e.ModTime, hashOf("layer"+at) | 1, 1}
}

func (l *layerFS) ownItem(at string, info Info) (it item, err error) {
	flagged := info.Mode&private.Flag != 0
	info.Mode, info.Inode, info.Name = info.Mode&^private.Flag, infoOf(at, &connector.Entry{}).Inode, path.Base(at)
	it = item{Info: info, at: at, own: true, opaque: flagged && info.IsDir()}
	if flagged && !info.IsDir() {
		if it.mark, err = l.now.mark(at); it.mark != nil {
			it.Size = it.mark.Size
		}
	}
	return it, err
}

func (l *layerFS) find(at string, fresh bool) (item, error) {
	if info, err := l.now.lookup(at); err != nil {
		return item{}, err
	} else if info != nil {
		return l.ownItem(at, *info)
	}
	if at == l.top && !l.route.File {
		return item{Info: infoOf(at, &connector.Entry{Mode: fs.ModeDir | defaultDirPerm, ModTime: epoch}), at: at}, nil
	}
	was, errWas := l.was.lookup(at)
	above, errAbove := l.now.lookup(path.Dir(at))
	if was != nil && was.Mode&private.Flag != 0 || above != nil && (!above.IsDir() || above.Mode&private.Flag != 0) {
		return item{}, syscall.ENOENT
	} else if err := cmp.Or(errWas, errAbove); err != nil {
		return item{}, err
	}
	e, err := l.source.Stat(context.Background(), l.rel(at), fresh)
	if e == nil {
		return item{}, cmp.Or(err, error(syscall.ENOENT))
	}
	return sourceItem(at, e), nil
}

func sourceItem(at string, e *connector.Entry) item {
	it := item{Info: infoOf(at, e), at: at}
	if !e.Mode.IsDir() {
		it.mark = &private.Mark{Path: at, Entry: *e}
	}
	return it
}

func (l *layerFS) Root() Handle { return l.root }

func (l *layerFS) pathOf(dir Handle, name string) (string, error) {
	h, ok := dir.(*layerHandle)
	if !ok || h.fs.route != l.route {
		return "", syscall.EXDEV
	}
	switch at := h.path(); {
	case at == "":
		return "", syscall.ENOENT
	case name == ".":
		return at, nil
	case !h.isDir:
		return "", syscall.ENOTDIR
	case strings.Count(at, "/") >= MaxDepth-4: // the layer is that far down in its tree
		return "", tree.ErrTooDeep
	default:
		return at + "/" + name, tree.CheckName(name)
	}
}

func (l *layerFS) findIn(dir Handle, name string, fresh bool) (item, error) {
	at, err := l.pathOf(dir, name)
	if err != nil {
		return item{}, err
	}
	return l.find(at, fresh)
}

func (l *layerFS) Lookup(dir Handle, name string) (Info, error) {
	it, err := l.findIn(dir, name, false)
	return it.Info, err
}

func (l *layerFS) Readlink(dir Handle, name string) (target string, err error) {
	switch it, err := l.findIn(dir, name, false); {
	case err != nil:
		return "", err
	case !isSymlink(it.Mode):
		return "", syscall.EINVAL
	case !it.own:
		return it.mark.Target, nil
	default:
		err = l.now.at(it.at, false, func(dir Handle, name string) error {
			target, err = l.now.fs.Readlink(dir, name)
			return err
		})
		return target, err
	}
}

// Open asks the source afresh, unless only a directory will do.
func (l *layerFS) Open(dir Handle, name string, flag int, perm fs.FileMode) (Handle, error) {
	changes := alters(flag)
	switch {
	case flag&os.O_CREATE != 0 && flag&OpenDirectory != 0:
		return nil, syscall.EINVAL
	case flag&OpenFrozen != 0 && (changes || flag&os.O_CREATE != 0):
		return nil, errFrozenWrite
	}
	h, err := l.open(dir, name, flag, perm)
	if err != nil {
		return nil, err
	}
	if flag&os.O_TRUNC != 0 {
		if err := h.empty(); err != nil {
			return nil, errors.Join(err, h.Close())
		}
	}
	return h, nil
}

func (l *layerFS) open(dir Handle, name string, flag int, perm fs.FileMode) (*layerHandle, error) {
	changes, creates := alters(flag), flag&os.O_CREATE != 0
	if changes || creates {
		l.shared.changing.Lock()
		defer l.shared.changing.Unlock()
	}
	at, err := l.pathOf(dir, name)
	if err != nil {
		return nil, err
	}
	var it item
	if own, source := dir.(*layerHandle).parts(); name == "." && own == nil && source != nil && flag&OpenFrozen != 0 {
		it = item{Info: dir.(*layerHandle).info, at: at, mark: &source.fetched.Mark} // the version that is open
	} else {
		it, err = l.find(at, flag&OpenDirectory == 0)
	}
	h := &layerHandle{fs: l, at: at, flag: flag &^ (os.O_CREATE | os.O_EXCL | os.O_TRUNC), isDir: it.IsDir(), info: it.Info}
	switch {
	case errors.Is(err, syscall.ENOENT) && creates:
		if err = cmp.Or(l.mayWrite(), l.ownDir(path.Dir(at))); err == nil {
			h.own, err = l.now.open(at, h.flag|os.O_CREATE, perm.Perm())
			h.unsent.Store(true)
		}
	case err != nil:
	case creates && flag&os.O_EXCL != 0:
		err = syscall.EEXIST
	case isSymlink(it.Mode):
		err = syscall.ELOOP
	case flag&OpenDirectory != 0 && !it.IsDir():
		err = syscall.ENOTDIR
	case it.IsDir() && (changes || creates):
		err = syscall.EISDIR
	case it.IsDir():
	case changes && l.mayWrite() != nil:
		err = l.mayWrite()
	case it.mark != nil:
		h.source, err = l.reader(it.mark)
	default:
		h.own, err = l.now.open(at, h.flag, 0)
	}
	if err != nil {
		return nil, err
	}
	l.shared.add(h)
	return h, nil
}

// reader prefers bytes that the layer has kept, which outlast a change at the source.
func (l *layerFS) reader(m *private.Mark) (*sourceFile, error) {
	f := &sourceFile{fetched: l.fetch(context.Background(), m)}
	t, err := l.bytes.tree(m.Key())
	if f.ReaderAt = f.fetched; err == nil {
		f.ReaderAt, f.kept = treeReader{t}, &t
	}
	return f, unlessMissing(err)
}

func (l *layerFS) fetch(ctx context.Context, m *private.Mark) *fetched {
	return &fetched{Mark: *m, ctx: ctx, source: l.source, rel: l.rel(m.Path)}
}

func (*layerFS) Tree(Handle, string) (Tree, error) { return Tree{}, errors.ErrUnsupported }
func (*layerFS) RemoveAll(Handle, string) error    { return errors.ErrUnsupported }

// Graft writes a whole file without fetching the one that was there.
func (l *layerFS) Graft(dir Handle, name string, t Tree) error {
	if !t.Mode().IsRegular() || !t.in(l.source.all.store) {
		return errors.ErrUnsupported
	}
	_, missing := l.Lookup(dir, name)
	h, err := l.open(dir, name, os.O_WRONLY|os.O_CREATE, t.Mode())
	if errors.Is(err, syscall.ELOOP) {
		return errors.ErrUnsupported
	} else if err != nil {
		return err
	}
	t = t.with(func(e *tree.Entry) { e.Mode, e.Link, e.Nlink = e.Mode.Perm(), 0, 0 })
	if err = h.take(&t); err != nil && missing != nil {
		_ = l.Unlink(dir, name)
	}
	return cmp.Or(err, h.Close())
}
