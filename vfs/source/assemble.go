package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/vfs/internal/tree"
)

const (
	maxArchiveEntries = 1 << 21   // they come in any order, so all are held in memory
	smallFile         = 256 << 10 // up to this, a file is handed to another core
)

var (
	errOutside        = errors.New("it is outside the archive's root")
	errTooManyEntries = errors.New("an archive may have up to 2097152 entries; unpack it and import the directory")
)

// An assembler makes a tree of an archive's entries.
type assembler struct {
	*transfer
	top     member
	entries int
	workers errgroup.Group
}

// A member is a name in an archive. The names of a hard-linked file share its entry.
type member struct {
	*tree.Entry
	kids map[string]member // nil unless a directory
}

func newDir() member {
	e := newEntry("", fs.ModeDir|0o755, time.Now().Round(0))
	return member{&e, map[string]member{}}
}

func newAssembler(t *transfer) *assembler {
	a := &assembler{transfer: t, top: newDir()}
	a.workers.SetLimit(2 * runtime.GOMAXPROCS(0))
	return a
}

func splitName(name string) ([]string, error) {
	parts := slices.DeleteFunc(strings.Split(name, "/"), func(s string) bool { return s == "" || s == "." })
	if strings.HasPrefix(name, "/") || slices.Contains(parts, "..") {
		return nil, errOutside
	}
	if len(parts) > tree.MaxDepth {
		return nil, tree.ErrTooDeep
	}
	for _, part := range parts {
		if err := tree.CheckName(part); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// put gives a name to what build returns, making its directories. A later entry replaces an earlier one.
func (a *assembler) put(name string, isDir bool, build func() (member, error)) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("entry %.300q: %w", name, err)
		}
	}()
	if a.ctx.Err() != nil {
		return context.Cause(a.ctx)
	}
	parts, err := splitName(name)
	if err != nil {
		return err
	}
	holder := map[string]member{"": a.top}
	key := ""
	for i, part := range parts {
		if a.leftOut(strings.Join(parts[:i+1], "/"), isDir || i < len(parts)-1) {
			return nil
		}
		dir, ok := holder[key]
		if !ok {
			dir, a.entries = newDir(), a.entries+1
			holder[strings.Clone(key)] = dir
		} else if dir.kids == nil {
			return fmt.Errorf("it lies below %.300q, which is a symlink or a file", strings.Join(parts[:i], "/"))
		}
		holder, key = dir.kids, part
	}
	if a.entries++; a.entries > maxArchiveEntries {
		return errTooManyEntries
	}
	m, err := build()
	switch old := holder[key]; {
	case err != nil || m.Entry == nil:
		return err
	case old.kids == nil:
		holder[strings.Clone(key)] = m // or it would keep a header of up to 1 MiB
	case m.kids == nil:
		return errors.New("an earlier entry made it a directory")
	default:
		*old.Entry = *m.Entry
	}
	return nil
}

// add takes one entry. R is a file's bytes or a symlink's target.
func (a *assembler) add(name string, mode fs.FileMode, mtime time.Time, r io.Reader) error {
	return a.put(name, mode.IsDir(), func() (member, error) {
		e := newEntry("", mode, mtime)
		switch mode.Type() {
		case fs.ModeDir:
			return member{&e, map[string]member{}}, nil
		case fs.ModeSymlink:
			target, err := io.ReadAll(io.LimitReader(r, tree.MaxTarget+1))
			if err != nil {
				return member{}, err
			}
			link, err := tree.NewSymlink(string(target))
			e.Mode, e.Content = link.Mode, link.Content
			return member{Entry: &e}, err
		case 0:
			return member{Entry: &e}, a.read(&e.Content, &meter{t: a.transfer, r: r})
		}
		a.skip(name, special(mode))
		return member{}, nil
	})
}

// read fills in content, perhaps only by the time the workers are done.
func (a *assembler) read(content *tree.Content, r io.Reader) (err error) {
	defer a.advance(1, 0)
	head, err := io.ReadAll(io.LimitReader(r, smallFile))
	if err != nil {
		return err
	}
	if len(head) == smallFile {
		*content, err = tree.ReadContent(a.store, io.MultiReader(bytes.NewReader(head), r))
		return err
	}
	a.workers.Go(func() (err error) {
		*content, err = tree.ReadContent(a.store, bytes.NewReader(head))
		return err
	})
	return nil
}

// link takes a hard link to an earlier entry.
func (a *assembler) link(name, target string) error {
	return a.put(name, false, func() (member, error) {
		parts, err := splitName(target)
		if err != nil {
			return member{}, fmt.Errorf("it links to %.300q: %w", target, err)
		}
		m := a.top
		for _, part := range parts {
			m = m.kids[part]
		}
		if m.Entry == nil || m.kids != nil {
			a.skip(name, fmt.Errorf("it links to %.300q, which is not among the files imported", target))
			return member{}, nil
		}
		m.Link = cmp.Or(m.Link, tree.NewInode())
		return m, nil
	})
}

// finish waits for the workers and, unless reading failed, stores the directories.
func (a *assembler) finish(readErr error) (tree.Entry, error) {
	if err := cmp.Or(readErr, a.workers.Wait()); err != nil {
		return tree.Entry{}, err
	}
	return a.seal(a.top)
}

func (a *assembler) seal(m member) (e tree.Entry, err error) {
	changes := make([]tree.Change, len(m.kids))
	for i, name := range slices.Sorted(maps.Keys(m.kids)) {
		if changes[i].Entry, err = a.seal(m.kids[name]); err != nil {
			return e, err
		}
		changes[i].Name = name
	}
	return tree.Edit(a.store, *m.Entry, changes)
}
