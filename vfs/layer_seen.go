package vfs

import (
	"context"
	"errors"

	"github.com/cairn/cairn/vfs/internal/private"
)

// What a workspace has seen of a source's file decides what is a conflict, and what a diff can show.

// maxGlance is the largest file that is fetched only so that a diff can show what replaced it.
const maxGlance = 16 << 20

// glance returns a file's bytes if they are cheap: cached, or with mayFetch, few.
func (l *layerFS) glance(m *private.Mark, mayFetch bool) *Tree {
	if !l.route.Private || m.Size > maxGlance || m.Target != "" {
		return nil
	}
	f := l.fetch(context.Background(), m)
	f.offline = !mayFetch
	if t, err := f.whole(); err == nil {
		return &t
	}
	return nil
}

func (l *layerFS) seenKey(at string) string { return cacheKey(l.route.owner, l.route.layerID(), at) }

// saw notes the version of a file that the workspace has read.
func (l *layerFS) saw(m *private.Mark) {
	if l.route.Private && l.lastSeen(m.Path, nil).Differs(m) {
		if t, err := l.markFile(m, defaultFilePerm); err == nil {
			l.source.all.fetched.put(l.seenKey(m.Path), t)
		}
	}
}

// lastSeen returns the version that a writer who does not look again takes a file for. What others have written
// since is then a conflict, and is not lost.
func (l *layerFS) lastSeen(at string, otherwise *private.Mark) *private.Mark {
	if l.route.Private {
		if t, ok := l.source.all.fetched.get(l.seenKey(at)); ok {
			s, e := t.parts()
			if m, _ := private.ReadMark(s, &e); m != nil {
				return m
			}
		}
	}
	return otherwise
}

// keepIfRoom is keep for bytes that only a diff wants, so that no removal or move is refused for their size.
func (l *layerFS) keepIfRoom(m *private.Mark, bytes *Tree) error {
	if err := l.keep(m, bytes); !errors.Is(err, ErrQuota) {
		return err
	}
	return nil
}

// backdate is lastSeen for a stub that is about to be lost. Moving or touching the file did not show the workspace
// what others had written in it. It needs shared.changing.
func (l *layerFS) backdate(it item) error {
	if !it.own || it.mark == nil {
		return nil
	}
	seen := l.lastSeen(it.mark.Path, it.mark)
	was, err := l.was.mark(it.mark.Path)
	if was.Differs(it.mark) || !seen.Differs(it.mark) {
		return err
	} else if err := l.keepIfRoom(seen, l.glance(seen, false)); err != nil {
		return err
	}
	return l.putMark(l.was, was.Path, *seen, was.Gone)
}
