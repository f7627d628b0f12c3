package remote

import (
	"context"
	"errors"
	"io/fs"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/internal/raw"
)

// Pull returns what a name stands for, and from then on the store can read all that its root reaches, fetching
// what it lacks. The root itself is put in the store, and kept by hold. [Client.Own] fetches the rest.
func (r *Remote) Pull(ctx context.Context, hold *store.Store, name string) (Name, error) {
	c := r.client
	defer c.transfer()()
	epoch := int64(0)
	if s := r.last.Load(); len(s.Condemned) == 0 { // during a prune, a version that is replaced may go
		epoch = s.Epoch
	}
	n, err := r.readName(ctx, r.sealer.nameKey(name))
	if errors.Is(err, fs.ErrNotExist) || err == nil && n.Root.IsZero() {
		return Name{}, noName(name)
	} else if err != nil {
		return Name{}, err
	}
	top, _ := n.want() // readName has checked it
	h := hint{want: top, remote: r.id, epoch: epoch}
	if err := c.register(r); err != nil {
		return Name{}, err
	}
	hold.Keep(n.Root)
	e, err := c.read(h, raw.Digest{})
	if err == nil {
		_, err = c.hints.expand(h, e)
	}
	if err == nil {
		err = c.raw.Add([][]byte{e.Bytes})
	}
	return n.public(), err
}
