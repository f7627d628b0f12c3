package nfs

import (
	"errors"
	"io/fs"

	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/vfs"
)

const (
	maxSearch  = 2_000_000 // names looked at for one handle
	searchPage = 1024
)

// A search is for a file that another door has moved, or whose place has been forgotten. It notes where the others
// are too, so that one walk serves for all that have moved or gone.
type search struct {
	*call
	id, number uint64
	left       int
}

// search brings a file's place up to date, or gives it up. It does not look under routes.
func (c *call) search(id uint64) error {
	s := search{c, id, c.handles.begun.Add(1), maxSearch}
	found, err := s.walk(&file{id: rootID, path: "/", opened: c.fs.Root()})
	if found || err != nil {
		return err
	}
	if c.handles.giveUp(id); s.left > 0 {
		c.handles.finished.Store(s.number)
	}
	return nil
}

func (s *search) walk(dir *file) (found bool, err error) {
	for after := ""; s.left > 0; {
		if err := s.ctx.Err(); err != nil {
			return false, err
		}
		infos, err := dir.opened.ReadDir(after, searchPage)
		if err != nil {
			return false, err
		}
		s.left -= len(infos)
		for _, info := range infos {
			if found, err := s.visit(s.in(dir, info.Name), info); found || err != nil {
				return found, err
			}
			after = info.Name
		}
		if len(infos) < searchPage {
			break
		}
	}
	return false, nil
}

func (s *search) visit(f *file, info vfs.Info) (found bool, err error) {
	if f.id = info.Inode; f.source != "" {
		return false, nil
	}
	s.handles.places.offer(f.id, place{f.parent, f.name, s.number, f.above})
	if found = f.id == s.id; !found && info.IsDir() {
		if f.opened, err = s.fs.Open(f.dir, f.name, vfs.OpenDirectory, 0); err == nil {
			defer f.opened.Close()
			found, err = s.walk(f)
		}
	}
	if found {
		s.handles.keep(f)
	} else if posix.IsMissing(err) || errors.Is(err, fs.ErrPermission) {
		err = nil
	}
	return found, err
}
