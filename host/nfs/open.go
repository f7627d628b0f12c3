package nfs

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/vfs"
)

const (
	maxOpen = 256             // files kept open between calls
	maxIdle = 4 * time.Second // for which one is
)

// openFiles keeps files open between calls, since NFS has no open or close. That lets reads run ahead, the policy
// judge a file once, and a route send it once.
type openFiles struct {
	// verifier changes when writes that were not committed may have been lost. Clients then send theirs again.
	verifier atomic.Uint64

	mu    sync.Mutex
	files map[uint64]*openFile
}

type openFile struct {
	used time.Time // guarded by openFiles.mu

	mu             sync.Mutex
	reader, writer vfs.Handle
	of             vfs.Info // what the name had when reader was opened
	routed         bool
	dropped        bool
}

func newOpenFiles() *openFiles {
	o := &openFiles{files: map[uint64]*openFile{}}
	o.verifier.Store(rand.Uint64())
	return o
}

// use gives fn a file's handles to itself.
func (o *openFiles) use(id uint64, fn func(*openFile) error) error {
	o.makeRoom(id)
	return o.with(id, true, fn)
}

// with calls fn only if the file is open, or if it is being used.
func (o *openFiles) with(id uint64, using bool, fn func(*openFile) error) error {
	o.mu.Lock()
	f := o.files[id]
	if using {
		if f == nil {
			f = new(openFile)
		}
		o.files[id], f.used = f, time.Now()
	}
	o.mu.Unlock()
	if f == nil {
		return nil
	}
	if f.mu.Lock(); f.dropped {
		f.mu.Unlock()
		return o.with(id, using, fn)
	}
	defer f.mu.Unlock()
	defer func() {
		if f.dropped = f.reader == nil && f.writer == nil; f.dropped {
			o.mu.Lock()
			defer o.mu.Unlock()
			delete(o.files, id)
		}
	}()
	return fn(f)
}

// makeRoom closes the file that has been idle longest, if there are too many.
func (o *openFiles) makeRoom(id uint64) {
	o.mu.Lock()
	if len(o.files) < maxOpen || o.files[id] != nil {
		o.mu.Unlock()
		return
	}
	oldest := slices.MinFunc(slices.Collect(maps.Keys(o.files)), func(a, b uint64) int { return o.files[a].used.Compare(o.files[b].used) })
	o.files[oldest].used = time.Now() // so that the next caller takes another
	o.mu.Unlock()
	_ = o.close(oldest) // its client learns of a failure by the verifier
}

func (o *openFiles) close(id uint64) error { return o.with(id, false, o.closeBoth) }

func (o *openFiles) closeAll() error { return o.closeUnused(time.Now().Add(time.Hour)) }

func (o *openFiles) closeUnused(since time.Time) (err error) {
	o.mu.Lock()
	idle := maps.Clone(o.files)
	maps.DeleteFunc(idle, func(_ uint64, f *openFile) bool { return f.used.After(since) })
	o.mu.Unlock()
	for id := range idle {
		err = errors.Join(err, o.close(id))
	}
	return err
}

// closeBoth makes what was written through a route durable, since no later commit could.
func (o *openFiles) closeBoth(f *openFile) (err error) {
	reader, writer := f.reader, f.writer
	f.reader, f.writer = nil, nil
	defer func() {
		if p := recover(); p != nil { // this also runs outside any call
			err = fmt.Errorf("closing a file: panic: %v", p)
		}
		if err != nil {
			o.verifier.Add(1)
		}
	}()
	if reader != nil {
		_ = reader.Close()
	}
	if writer == nil {
		return nil
	} else if f.routed {
		err = writer.Sync()
	}
	return errors.Join(err, writer.Close())
}

// unsent returns a file as its writer has it, which a route may not show yet.
func (o *openFiles) unsent(id uint64, info vfs.Info) vfs.Info {
	_ = o.with(id, false, func(f *openFile) error {
		if f.writer != nil {
			if written, err := f.writer.Stat(); err == nil {
				info = written
			}
		}
		return nil
	})
	return info
}

// reading calls fn with f open. It opens f afresh at the start, and whenever it has changed.
func (c *call) reading(f *file, flag int, start bool, fn func(vfs.Handle) error) error {
	return c.open.use(f.id, func(o *openFile) (err error) {
		if o.routed && o.writer != nil {
			if err := c.open.closeBoth(o); err != nil {
				return err
			}
			if f.info, err = c.fs.Lookup(f.dir, f.name); err != nil {
				return err
			}
		}
		if o.reader != nil && (start || o.of.Inode != f.info.Inode || o.of.Size != f.info.Size || !o.of.ModTime.Equal(f.info.ModTime)) {
			_ = o.reader.Close()
			o.reader = nil
		}
		if o.reader == nil {
			h, err := c.openFile(f, flag)
			if err != nil {
				return err
			}
			o.reader, o.of = h, f.info
		}
		return fn(o.reader)
	})
}
