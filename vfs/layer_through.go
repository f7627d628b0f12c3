package vfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/outside"
	"github.com/cairn/cairn/vfs/internal/private"
)

// These are for a route that is written through, and but for mayWrite, need shared.changing.

func (l *layerFS) mayWrite() error {
	if l.route.Private {
		return nil
	}
	c, err := l.source.Connector(context.Background())
	if _, able := c.(connector.Writer); err == nil && !able {
		return outside.Unsupported("write files")
	}
	return err
}

// version returns what the source is expected to have for an item, which may be nil, and whether it has anything.
func (l *layerFS) version(it *item) (version string, there bool, err error) {
	if it == nil || it.IsDir() {
		return "", it != nil, nil
	}
	m := it.mark
	if it.own {
		m, err = l.was.mark(it.at)
	}
	if m == nil {
		return "", false, err
	}
	return m.Version, true, nil
}

func (l *layerFS) removeThrough(it item) error {
	version, there, err := l.version(&it)
	if there {
		err = l.source.Remove(context.Background(), l.rel(it.at), version)
	}
	if err != nil {
		return err
	}
	return l.was.remove(it.at)
}

// send writes a file that is open to the source.
func (l *layerFS) send(at string) error {
	t, err := l.now.tree(at)
	if err != nil {
		return err
	}
	version, _, err := l.version(&item{at: at, own: true})
	if err != nil {
		return err
	}
	e, err := l.source.Write(context.Background(), l.rel(at), version, t.Mode(), treeReader{t}, t.Usage().Bytes)
	if err != nil {
		return err
	}
	return l.putMark(l.was, at, private.Mark{Path: at, Entry: e}, false)
}

// renameThrough leaves a directory to be copied, which no connector can move in one step.
func (l *layerFS) renameThrough(src item, to string, dst *item) error {
	ctx := context.Background()
	c, err := l.source.Connector(ctx)
	if _, able := c.(connector.Mover); err != nil || src.IsDir() || !able {
		return cmp.Or(err, error(syscall.EXDEV))
	}
	if src.own {
		if err := l.send(src.at); err != nil {
			return err
		}
	}
	fromVersion, _, errFrom := l.version(&src)
	toVersion, _, errTo := l.version(dst)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return err
	}
	if err := l.source.Move(ctx, l.rel(src.at), fromVersion, l.rel(to), toVersion); err != nil {
		return err
	}
	if err := cmp.Or(l.now.remove(to), l.was.remove(to), l.was.remove(src.at)); err != nil {
		return err
	}
	open := l.shared.at(src.at)
	if len(open) == 0 {
		return nil
	}
	if e, _ := l.source.Stat(ctx, l.rel(to), true); e != nil { // or else their next use fails
		m := &private.Mark{Path: to, Entry: *e}
		for _, h := range open {
			h.repoint(m)
		}
		if src.own {
			err = l.putMark(l.was, to, *m, false)
		}
	}
	if src.own {
		err = cmp.Or(err, l.now.rename(src.at, to))
	}
	return err
}

// finish sends what a handle has written, and with last set, lets go of the file unless another is writing it.
func (h *layerHandle) finish(last bool) (err error) {
	l := h.fs
	if own, _ := h.parts(); l.route.Private || own == nil {
		return nil
	}
	l.shared.changing.Lock()
	defer l.shared.changing.Unlock()
	at := h.path()
	if at == "" {
		return nil
	}
	if h.unsent.Swap(false) {
		h.refused = l.send(at)
		if errors.Is(h.refused, connector.ErrChanged) {
			h.refused = fmt.Errorf("%w since it was opened, so this was not written", h.refused)
		}
		if last && h.refused != nil { // few callers look at what Close returns
			l.shared.lost.Store(new(fmt.Errorf("write %s: %w", at, h.refused)))
		}
	}
	if last && !l.shared.writing(at, h) {
		err = cmp.Or(l.now.remove(at), l.was.remove(at))
		if !l.shared.writing(l.top, h) {
			err = cmp.Or(err, l.all.remove("."))
		}
	}
	return cmp.Or(h.refused, err)
}
