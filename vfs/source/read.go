package source

import (
	"context"
	"io"
	"io/fs"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Read stores all of r as one file, with the given permissions and the present time.
func Read(ctx context.Context, s *store.Store, r io.Reader, perm fs.FileMode) (vfs.Tree, error) {
	t := &transfer{ctx: ctx, store: s.Hold()}
	content, err := tree.ReadContent(t.store, &meter{t: t, r: r})
	if err != nil {
		return vfs.Tree{}, err
	}
	e := newEntry("", perm&tree.PermBits, time.Now().Round(0))
	e.Content = content
	return t.finish(e)
}
