package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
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
//
// If the store has imported the same path lately, it reads only the files whose size, times or inode differ.
func Import(ctx context.Context, s *store.Store, hostPath string, opts *Options) (vfs.Tree, error) {
	return importKnowing(ctx, s, hostPath, opts, nil)
}

// importKnowing leaves out nothing that known has, and takes from there what has become unreadable.
func importKnowing(ctx context.Context, s *store.Store, hostPath string, opts *Options, known *tree.Entry) (t vfs.Tree, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	im := &importer{fail: cancel}
	if im.transfer, err = newTransfer(ctx, s, opts); err != nil {
		return t, err
	}
	im.cache = openCache(s, hostPath)
	defer im.cache.hold.Release()
	e, err := im.top(hostPath, known)
	if err != nil {
		im.store.Release()
		return t, &fs.PathError{Op: "import", Path: hostPath, Err: bare(err)}
	}
	im.store.Keep(e.Ref)
	im.cache.save(e)
	return im.finish(e)
}

// An importer walks directories and hands their files to workers.
type importer struct {
	*transfer
	fail     context.CancelCauseFunc
	work     chan func()
	walkers  chan struct{} // has an element for each goroutine that walks, but the first
	storeDir fs.FileInfo   // nil for a store in memory
	cache    *importCache
}

func (im *importer) top(hostPath string, known *tree.Entry) (e tree.Entry, err error) {
	info, err := os.Stat(hostPath)
	if err != nil {
		return e, err
	}
	e = newEntry(filepath.Base(hostPath), info.Mode(), info.ModTime())
	if !info.IsDir() {
		if !info.Mode().IsRegular() {
			return e, special(info.Mode())
		}
		mark := im.cache.mark("", info)
		if im.cache.reuse(mark, im.cache.top, &e) {
			return e, nil
		}
		f, err := os.OpenFile(hostPath, readFlags, 0)
		if err != nil {
			return e, err
		}
		unreadable, err := im.file(f, &e)
		im.cache.add(mark)
		return e, errors.Join(bare(unreadable), err)
	}

	d, err := im.openTop(hostPath, known)
	if err != nil {
		return e, err
	}
	if d.entry, d.last = &e, im.cache.top; d.last != nil {
		// Walking is then most of the work. In a first import it would only scatter what is stored.
		im.walkers = make(chan struct{}, runtime.GOMAXPROCS(0))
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
	done.Wait()
	close(im.work)
	workers.Wait()
	return e, context.Cause(im.ctx)
}

// walk starts on all that is in d, and returns without waiting for the last of it.
func (im *importer) walk(d *hostDir, parent *sync.WaitGroup) {
	var children sync.WaitGroup
	var changes []tree.Change
	if err := d.git.check(); err != nil {
		im.fail(err)
	}
	settle := func() {
		children.Wait()
		if im.ctx.Err() != nil {
			return
		}
		if len(changes) == len(d.names) && im.isAsLast(d, changes) {
			d.entry.Ref, d.entry.Totals = d.last.Ref, d.last.Totals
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
				im.unreadable(d, &changes[i], err)
			}
		}
	}
	parent.Go(func() {
		settle()
		_ = d.root.Close() // it was only read
	})
}

// isAsLast reports whether a directory's entries are the very ones that the last import found.
func (im *importer) isAsLast(d *hostDir, changes []tree.Change) bool {
	for e, err := range tree.List(im.store, d.last.Pages(), "") {
		for len(changes) > 0 && changes[0].Remove {
			changes = changes[1:]
		}
		if err != nil || len(changes) == 0 || changes[0].Entry != *e {
			return false
		}
		changes = changes[1:]
	}
	return d.last.IsDir() && !slices.ContainsFunc(changes, func(c tree.Change) bool { return !c.Remove })
}

// unreadable skips a name, unless the fault is this process's: then any could be next.
func (im *importer) unreadable(d *hostDir, c *tree.Change, cause error) {
	at := d.pathOf(c.Name)
	known, err := tree.Child(im.store, d.known, c.Name)
	if errors.Is(cause, syscall.EMFILE) || errors.Is(cause, syscall.ENFILE) || errors.Is(cause, syscall.ENOMEM) || err != nil {
		im.fail(entryError(at, cmp.Or(err, cause)))
		return
	}
	if im.skip(at, cause); known != nil && !errors.Is(cause, fs.ErrNotExist) { // or it would pass for removed
		c.Entry, c.Remove = *known, false
	}
}

// child imports one name. It leaves c.Remove set if the name is passed over, and returns why if the
// user did not ask for that.
func (im *importer) child(d *hostDir, c *tree.Change, wg *sync.WaitGroup) error {
	name, at := c.Name, d.pathOf(c.Name)
	info, err := d.root.Lstat(name)
	ruledOut := im.rulesOut(d, name, err == nil && info.IsDir())
	if ruledOut {
		if known, err := tree.Child(im.store, d.known, name); known == nil {
			return err
		}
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
		mark := im.cache.mark(at, info)
		if last, _ := tree.Child(im.store, d.last, name); im.cache.reuse(mark, last, &c.Entry) {
			im.advance(1, c.Size)
			break
		}
		wg.Add(1)
		im.work <- func() {
			defer wg.Done()
			im.childFile(d, c, mark)
		}
		return nil
	case fs.ModeDir:
		err = im.childDir(d, c, info, ruledOut, wg)
	case fs.ModeSymlink:
		err = im.childSymlink(d, c)
	default:
		err = special(info.Mode())
	}
	c.Remove = err != nil
	return err
}

func (im *importer) childDir(d *hostDir, c *tree.Change, info fs.FileInfo, ruledOut bool, wg *sync.WaitGroup) error {
	sub, err := im.enter(d, info, ruledOut)
	if err != nil {
		return err
	}
	sub.entry = &c.Entry
	sub.last, _ = tree.Child(im.store, d.last, c.Name) // then all is read again
	select {
	case im.walkers <- struct{}{}:
		wg.Go(func() {
			im.walk(sub, wg)
			<-im.walkers
		})
	default:
		im.walk(sub, wg)
	}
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

func (im *importer) childFile(d *hostDir, c *tree.Change, mark uint64) {
	if im.ctx.Err() != nil {
		return
	}
	f, unreadable := d.root.OpenFile(c.Name, readFlags, 0)
	if unreadable == nil {
		var err error
		if unreadable, err = im.file(f, &c.Entry); err != nil {
			im.fail(fmt.Errorf("%s: %w", d.pathOf(c.Name), err))
		}
	}
	if c.Remove = unreadable != nil; c.Remove {
		im.unreadable(d, c, unreadable)
	} else {
		im.cache.add(mark)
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
