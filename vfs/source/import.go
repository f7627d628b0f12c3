package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// dirBatch is how many entries of one directory are held in memory at a time.
const dirBatch = 4096

var errOwnStore = errors.New("it is the store's own folder")

// Import stores a host file or directory, on every core, with its modes, modification times, symlinks,
// hard links and holes. Below the top it follows no symlinks. It skips, with a warning, sockets, pipes,
// devices, whatever cannot be read, the store's own folder, and a ".cairn" at the top.
func Import(ctx context.Context, s *store.Store, hostPath string, opts *Options) (t vfs.Tree, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	im := &importer{fail: cancel}
	if im.transfer, err = newTransfer(ctx, s, opts); err != nil {
		return t, err
	}
	e, err := im.top(hostPath)
	if err != nil {
		return t, &fs.PathError{Op: "import", Path: hostPath, Err: bare(err)}
	}
	return im.finish(e)
}

// An importer walks directories on one goroutine and hands their files to workers.
type importer struct {
	*transfer
	fail     context.CancelCauseFunc
	work     chan func()
	storeDir fs.FileInfo // nil for a store in memory
}

func (im *importer) top(hostPath string) (e tree.Entry, err error) {
	info, err := os.Stat(hostPath)
	if err != nil {
		return e, err
	}
	e = newEntry(filepath.Base(hostPath), info.Mode(), info.ModTime())
	if !info.IsDir() {
		if !info.Mode().IsRegular() {
			return e, special(info.Mode())
		}
		f, err := os.OpenFile(hostPath, readFlags, 0)
		if err != nil {
			return e, err
		}
		unreadable, err := im.file(f, &e)
		return e, errors.Join(bare(unreadable), err)
	}

	if im.storeDir, _ = os.Stat(im.store.Dir()); os.SameFile(im.storeDir, info) {
		return e, errOwnStore
	}
	root, err := os.OpenRoot(hostPath)
	if err != nil {
		return e, err
	}
	d := &hostDir{root: root, entry: &e}
	if d.names, err = readNames(root); err != nil {
		return e, errors.Join(err, root.Close())
	}
	if im.opts.GitIgnore {
		if d.git, err = findGit(hostPath); err != nil {
			return e, errors.Join(err, root.Close())
		}
	}

	im.work = make(chan func(), 32) // each may hold a directory open
	var workers, done sync.WaitGroup
	for range runtime.GOMAXPROCS(0) + 2 { // some are waiting for the disk
		workers.Go(func() {
			for job := range im.work {
				job()
			}
		})
	}
	im.walk(d, &done)
	close(im.work)
	workers.Wait()
	done.Wait()
	return e, context.Cause(im.ctx)
}

// hostDir is a directory being imported.
type hostDir struct {
	root  *os.Root
	path  string // from the top
	depth int
	names []string
	git   *gitDir     // nil unless git's rules apply
	entry *tree.Entry // complete once its walk's WaitGroup is done
}

func readNames(root *os.Root) ([]string, error) {
	f, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// walk starts on all that is in d, and returns without waiting for the last of it.
func (im *importer) walk(d *hostDir, parent *sync.WaitGroup) {
	var children sync.WaitGroup
	var changes []tree.Change
	settle := func() {
		children.Wait()
		if im.ctx.Err() != nil {
			return
		}
		var err error
		if *d.entry, err = tree.Edit(im.store, *d.entry, changes); err != nil {
			im.fail(err)
		}
	}
	for batch := range slices.Chunk(d.names, dirBatch) {
		settle()
		changes = make([]tree.Change, len(batch))
		for i := 0; i < len(batch) && im.ctx.Err() == nil; i++ {
			changes[i].Name, changes[i].Remove = batch[i], true
			if err := im.child(d, &changes[i], &children); err != nil {
				im.unreadable(path.Join(d.path, batch[i]), err)
			}
		}
	}
	parent.Go(func() {
		settle()
		_ = d.root.Close() // it was only read
	})
}

// unreadable skips a path, unless the fault is this process's: then any path could be next.
func (im *importer) unreadable(at string, err error) {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM) {
		im.fail(entryError(at, err))
	} else {
		im.skip(at, err)
	}
}

// child imports one name. It leaves c.Remove set if the name is passed over, and returns why if the
// user did not ask for that.
func (im *importer) child(d *hostDir, c *tree.Change, wg *sync.WaitGroup) error {
	name, at := c.Name, path.Join(d.path, c.Name)
	info, err := d.root.Lstat(name)
	if isDir := err == nil && info.IsDir(); im.leftOut(at, isDir) || d.git.leavesOut(name, isDir) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := tree.CheckName(name); err != nil {
		return err
	}
	if d.depth == tree.MaxDepth {
		im.fail(fmt.Errorf("%s: %w", at, tree.ErrTooDeep))
		return nil
	}
	c.Entry = newEntry(name, info.Mode(), info.ModTime())
	c.Link = linkID(info)
	switch info.Mode().Type() {
	case 0:
		wg.Add(1)
		im.work <- func() {
			defer wg.Done()
			im.childFile(d, c, at)
		}
		return nil
	case fs.ModeDir:
		err = im.childDir(d, c, info, wg)
	case fs.ModeSymlink:
		err = im.childSymlink(d, c)
	default:
		err = special(info.Mode())
	}
	c.Remove = err != nil
	return err
}

func (im *importer) childDir(d *hostDir, c *tree.Change, info fs.FileInfo, wg *sync.WaitGroup) (err error) {
	if os.SameFile(im.storeDir, info) {
		return errOwnStore
	}
	sub := &hostDir{path: path.Join(d.path, c.Name), depth: d.depth + 1, entry: &c.Entry}
	if sub.root, err = d.root.OpenRoot(c.Name); err != nil {
		return err
	}
	if sub.names, err = readNames(sub.root); err == nil {
		sub.git, err = d.git.enter(c.Name)
	}
	if err != nil {
		_ = sub.root.Close()
		return err
	}
	im.walk(sub, wg)
	return nil
}

func (im *importer) childSymlink(d *hostDir, c *tree.Change) error {
	target, err := d.root.Readlink(c.Name)
	if err != nil {
		return err
	}
	link, err := tree.NewSymlink(filepath.ToSlash(target))
	c.Mode, c.Content = link.Mode, link.Content
	im.advance(1, 0)
	return err
}

func (im *importer) childFile(d *hostDir, c *tree.Change, at string) {
	if im.ctx.Err() != nil {
		return
	}
	f, unreadable := d.root.OpenFile(c.Name, readFlags, 0)
	if unreadable == nil {
		var err error
		if unreadable, err = im.file(f, &c.Entry); err != nil {
			im.fail(fmt.Errorf("%s: %w", at, err))
		}
	}
	if c.Remove = unreadable != nil; c.Remove {
		im.unreadable(at, unreadable)
	}
}

// file reads f into e, and closes it. It tells the file's faults from those that end the import.
func (im *importer) file(f *os.File, e *tree.Entry) (unreadable, err error) {
	defer f.Close()
	info, unreadable := f.Stat()
	if unreadable != nil {
		return unreadable, nil
	}
	if !info.Mode().IsRegular() { // replaced since it was listed
		return special(info.Mode()), nil
	}
	m := &meter{t: im.transfer, r: f}
	if isSparse(info) {
		e.Content, err = im.sparse(f, info.Size(), m)
	} else {
		e.Content, err = tree.ReadContent(im.store, m)
	}
	if m.err != nil {
		return m.err, nil
	}
	im.advance(1, 0)
	return nil, err
}

// sparse reads only the parts of f that are not holes.
func (im *importer) sparse(f *os.File, size int64, m *meter) (tree.Content, error) {
	w := tree.NewWriter(im.store)
	for off := int64(0); off < size; {
		start, end := nextData(f, off, size)
		if err := w.Skip(start - off); err != nil {
			return tree.Content{}, err
		}
		m.r = io.NewSectionReader(f, start, end-start)
		if _, err := w.ReadFrom(m); err != nil {
			return tree.Content{}, err
		}
		off = end
	}
	return w.Finish()
}
