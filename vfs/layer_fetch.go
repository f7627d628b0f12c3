package vfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/outside"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/tree"
)

const (
	fetchBlock = 1 << 20
	maxFetched = 4 << 30 // of a file that is to be changed
)

var (
	errTooLargeToFetch = fmt.Errorf("%w: a source's file can be changed in part only up to %d GiB", syscall.EFBIG, maxFetched>>30)
	errNotCached       = errors.New("it has not been fetched")
)

// fetched reads one version of a source's file, a block at a time, through the cache.
type fetched struct {
	private.Mark
	ctx     context.Context
	source  *connection
	rel     string
	offline bool // only what is cached will do

	mu    sync.Mutex
	index int64
	block io.ReaderAt // the last that was read
}

func (f *fetched) ReadAt(p []byte, off int64) (n int, err error) {
	if off < 0 {
		return 0, syscall.EINVAL
	}
	for n < len(p) {
		at := off + int64(n)
		if at >= f.Size {
			return n, io.EOF
		}
		block, err := f.blockAt(at / fetchBlock)
		if err != nil {
			return n, err
		}
		part := p[n:][:min(int64(len(p)-n), fetchBlock-at%fetchBlock, f.Size-at)]
		if got, err := block.ReadAt(part, at%fetchBlock); got < len(part) {
			return n + got, err
		}
		n += len(part)
	}
	return n, nil
}

func (f *fetched) blockAt(index int64) (io.ReaderAt, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.block != nil && f.index == index {
		return f.block, nil
	}
	all, key := f.source.all, cacheKey(f.source.key.source, f.source.key.credentials, f.rel, f.Version, f.Size, index)
	t, found := all.fetched.get(key)
	if !found && f.offline {
		return nil, errNotCached
	} else if !found {
		data, err := f.source.Read(f.ctx, f.rel, f.Version, index*fetchBlock, min(fetchBlock, f.Size-index*fetchBlock))
		if errors.Is(err, connector.ErrChanged) {
			return nil, fmt.Errorf("%w since it was opened, or since it was moved or touched, which a refresh settles", outside.ErrChanged)
		} else if err != nil {
			return nil, err
		}
		if t, err = fileOf(all.store, defaultFilePerm, bytes.NewReader(data)); err != nil { // a full disk stops no reading
			f.index, f.block = index, bytes.NewReader(data)
			return f.block, nil
		}
		all.fetched.put(key, t)
	}
	f.index, f.block = index, treeReader{t}
	return f.block, nil
}

// whole returns the file as a Tree.
func (f *fetched) whole() (Tree, error) {
	if f.Size > maxFetched {
		return Tree{}, errTooLargeToFetch
	}
	t, err := fileOf(f.source.all.store, f.Mode, io.NewSectionReader(f, 0, f.Size))
	return t.with(func(e *tree.Entry) { e.Mtime = f.ModTime }), err
}

// treeReader reads a file, and keeps nothing between reads.
type treeReader struct{ Tree }

func (r treeReader) ReadAt(p []byte, off int64) (int, error) {
	s, e := r.parts()
	reader := tree.NewReader(s, e.Content)
	defer reader.Release()
	return reader.ReadAt(p, off)
}
