// Package source moves trees between a store and the host.
//
// [Import], [Unpack] and [Read] store a directory, an archive and a stream. Each only makes a [vfs.Tree], so one that
// fails or is cancelled changes no workspace. [Export] writes a tree out.
//
// A workspace's source is the directory that it came from. [Apply] writes its changes there, [Unapplied] shows them
// first, [Revert] takes them back, and [Refresh] brings in what has changed there since.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/pattern"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Options are for an import or an export. A nil *Options is the zero value.
// Warn and Progress may be nil, and are called from any goroutine, one call at a time.
type Options struct {
	// Exclude leaves out of an import what matches these doublestar globs. One without a slash matches
	// a name at any depth, and one that starts with "!" lets back in.
	Exclude []string
	// GitIgnore leaves out of a directory's import the files that git ignores and does not track.
	GitIgnore bool
	// Umask, if set, stands in for the process's, for an archive and for the directories above an export.
	Umask *fs.FileMode
	// Zone, if set, stands in for the process's time zone, which zip archives keep their times in.
	Zone *time.Location
	// Warn is told of each path that could not be carried over as it is, and why.
	Warn func(path string, cause error)
	// Progress is told, often, how much has been done in all.
	Progress func(files, bytes int64)

	firstIgnores *vfs.Files // see gitDir
}

// A transfer is one import or export.
type transfer struct {
	ctx     context.Context
	store   *store.Store
	opts    Options
	exclude pattern.List

	scratchWarning sync.Once

	mu           sync.Mutex
	files, bytes int64
}

func newTransfer(ctx context.Context, s *store.Store, opts *Options) (t *transfer, err error) {
	if s != nil {
		s = s.Hold() // which passes to the tree that is made
	}
	t = &transfer{ctx: ctx, store: s, opts: *cmp.Or(opts, &Options{})}
	t.opts.Zone = cmp.Or(t.opts.Zone, time.Local)
	t.exclude, err = pattern.Parse(t.opts.Exclude)
	return t, err
}

func (t *transfer) advance(files, bytes int64) {
	if t.opts.Progress != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.files, t.bytes = t.files+files, t.bytes+bytes
		t.opts.Progress(t.files, t.bytes)
	}
}

func (t *transfer) warn(path string, cause error) {
	if t.opts.Warn != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.opts.Warn(path, cause)
	}
}

func (t *transfer) skip(path string, cause error) {
	t.warn(path, fmt.Errorf("skipped: %w", bare(cause)))
}

// bare drops the operation and the path from an error of package os, where the caller has better ones.
func bare(err error) error {
	switch e := err.(type) { //nolint:errorlint // only the outermost
	case *fs.PathError:
		return e.Err
	case *os.LinkError:
		return e.Err
	}
	return err
}

var errScratchName = errors.New("a workspace keeps this name for its scratch space")

// leftOut reports whether an import passes over a path.
func (t *transfer) leftOut(path string, isDir bool) bool {
	if matched, negated := t.exclude.Match(path, isDir); matched && !negated {
		return true
	}
	if strings.HasSuffix("/"+path, "/"+tempName) {
		return true
	}
	if path == vfs.ScratchDir[1:] {
		t.scratchWarning.Do(func() { t.skip(path, errScratchName) })
		return true
	}
	return false
}

// meter counts what is read, and stops when the transfer is cancelled.
type meter struct {
	t   *transfer
	r   io.Reader
	err error // r's own, as against the store's
}

func (m *meter) Read(p []byte) (int, error) {
	if m.t.ctx.Err() != nil {
		return 0, context.Cause(m.t.ctx)
	}
	n, err := m.r.Read(p)
	if m.t.advance(0, int64(n)); err != io.EOF {
		m.err = err
	}
	return n, err
}

func special(mode fs.FileMode) error {
	switch {
	case mode&fs.ModeSocket != 0:
		return errors.New("it is a socket")
	case mode&fs.ModeNamedPipe != 0:
		return errors.New("it is a named pipe")
	case mode&fs.ModeDevice != 0:
		return errors.New("it is a device")
	}
	return errors.New("it is not a file, a directory or a symlink")
}

func newEntry(name string, mode fs.FileMode, mtime time.Time) tree.Entry {
	return tree.Entry{Name: name, Mode: mode & (fs.ModeType | tree.PermBits), Mtime: mtime, Atime: mtime}
}

// finish numbers the hard links in what was imported.
func (t *transfer) finish(e tree.Entry) (vfs.Tree, error) {
	e, err := tree.Relink(t.store, e)
	if err != nil {
		return vfs.Tree{}, err
	}
	return vfs.Tree(tree.New(t.store, e)), nil
}
