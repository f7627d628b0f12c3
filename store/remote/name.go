package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/store"
)

const (
	maxNameObject = 64 << 10
	maxName       = 255
	maxNote       = 2 << 10
	maxEarlier    = 64
	maxListed     = 10_000_000 // objects in one listing
)

// Name is what a name stands for in a remote.
type Name struct {
	Name string
	Root store.Digest
	Note string    // the pusher's own, which can be read without fetching anything
	Time time.Time // of the push, by the pusher's clock
}

// checkName refuses what JSON would alter, or what could outgrow the name's object.
func checkName(name, note string) error {
	if name == "" || len(name) > maxName || len(note) > maxNote || !utf8.ValidString(name) || !utf8.ValidString(note) {
		return fmt.Errorf("%w: a name is 1 to %d bytes of UTF-8, and a note at most %d", fs.ErrInvalid, maxName, maxNote)
	}
	return nil
}

// nameObject has a zero Root before the first push, and after a removal.
type nameObject struct {
	Name string `json:"name"`
	version
	Note    string    `json:"note,omitempty"`
	Earlier []version `json:"earlier,omitempty"` // oldest first; each has the time at which it was replaced
	Nonce   []byte    `json:"nonce"`             // so that no tag comes twice

	key, tag string
}

type version struct {
	Root  store.Digest `json:"root,omitzero"`
	Place []byte       `json:"place,omitempty"`
	Time  time.Time    `json:"time"`
}

func (v version) want() (want, error) {
	d := decoder{rest: v.Place}
	w := want{v.Root, d.place(packID{})}
	return w, d.finish()
}

func (v version) valid() bool {
	_, badPlace := v.want()
	_, badTime := v.Time.MarshalText() // package time reads some that it cannot write
	return badTime == nil && (badPlace == nil || v.Root.IsZero())
}

func (n *nameObject) public() Name { return Name{n.Name, n.Root, n.Note, n.Time} }

// replace keeps the present version for the lazy readers that may have it. Of too many, one goes that is close to another.
func (n *nameObject) replace(next version, note string) {
	if !n.Root.IsZero() {
		n.Earlier = append(n.Earlier, version{n.Root, n.Place, next.Time})
	}
	if e := n.Earlier; len(e) > maxEarlier {
		span := func(i int) time.Duration { return e[i+1].Time.Sub(e[i-1].Time) }
		least := 1
		for i := 2; i < len(e)-1; i++ {
			if span(i) < span(least) {
				least = i
			}
		}
		n.Earlier = slices.Delete(e, least, least+1)
	}
	n.version, n.Note = next, note
}

func (r *Remote) readName(ctx context.Context, key string) (*nameObject, error) {
	sealed, tag, err := r.bucket.Get(ctx, key, 0, maxNameObject)
	if err != nil {
		return nil, err
	}
	n := &nameObject{key: key, tag: tag}
	plain, err := r.sealer.open(sealed, key, 0)
	if err == nil && (json.Unmarshal(plain, n) != nil || r.sealer.nameKey(n.Name) != key || len(n.Earlier) > maxEarlier) {
		err = errMalformed
	}
	for _, v := range append(n.Earlier, n.version) {
		if !v.valid() {
			err = cmp.Or(err, errMalformed)
		}
	}
	if err != nil {
		return nil, &DamageError{key, err}
	}
	return n, nil
}

// writeName is conditional on the tag that n was read with.
func (r *Remote) writeName(ctx context.Context, n *nameObject) error {
	n.Nonce = random(12)
	plain, err := json.Marshal(n)
	if err != nil {
		return err
	} else if len(plain) > maxNameObject/2 {
		return fmt.Errorf("%w: the name or its note is too long", fs.ErrInvalid)
	}
	return r.bucket.Put(ctx, n.key, r.sealer.seal(nil, n.key, plain), &n.tag)
}

// changeName has edit work on the newest value until that can be written.
func (r *Remote) changeName(ctx context.Context, key string, edit func(*nameObject) error) (*nameObject, error) {
	for range maxTries {
		n, err := r.readName(ctx, key)
		if err == nil {
			err = edit(n)
		}
		if err == nil {
			err = r.writeName(ctx, n)
		}
		if !errors.Is(err, ErrCondition) {
			return n, err
		}
	}
	return nil, ErrBusy
}

func noName(name string) error { return notFound(fmt.Sprintf("the remote has no %.140q", name)) }

func (r *Remote) list(ctx context.Context, dir string) (items []Item, err error) {
	for item, err := range r.bucket.List(ctx, dir) {
		if err == nil && len(items) == maxListed {
			err = fmt.Errorf("the remote has more than %d %s", maxListed, dir)
		}
		if err != nil {
			return nil, err
		}
		if _, ours := parsePackID(item.Name); ours { // a name's key has that form too
			items = append(items, item)
		}
	}
	return items, nil
}

// eachName calls fn, in parallel, for the key of each name. It returns what those do, but for nil, sorted.
func (r *Remote) eachName(ctx context.Context, fn func(ctx context.Context, key string) (*nameObject, error)) ([]*nameObject, error) {
	items, err := r.list(ctx, namesDir)
	if err != nil {
		return nil, err
	}
	names := make([]*nameObject, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * parallel)
	for i := 0; i < len(items) && ctx.Err() == nil; i++ {
		group.Go(func() (err error) {
			names[i], err = fn(ctx, namesDir+"/"+items[i].Name)
			return err
		})
	}
	cancelled := context.Cause(ctx)
	if err := cmp.Or(group.Wait(), cancelled); err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(n *nameObject) bool { return n == nil })
	slices.SortFunc(names, func(a, b *nameObject) int { return strings.Compare(a.Name, b.Name) })
	return names, nil
}

// List returns the remote's names, sorted.
func (r *Remote) List(ctx context.Context) (names []Name, err error) {
	all, err := r.eachName(ctx, r.readName)
	for _, n := range all {
		if !n.Root.IsZero() {
			names = append(names, n.public())
		}
	}
	return names, err
}

// Remove takes a name away. [Remote.Prune] then frees what only it had.
func (r *Remote) Remove(ctx context.Context, name string) error {
	if err := r.probe(ctx); err != nil {
		return err
	}
	tried := false
	_, err := r.changeName(ctx, r.sealer.nameKey(name), func(n *nameObject) error {
		if n.Root.IsZero() && !tried { // or the answer to the first try was lost
			return fs.ErrNotExist
		}
		tried = true
		n.replace(version{Time: time.Now().UTC()}, "")
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return noName(name)
	}
	return err
}
