package remote

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/cairn/cairn/store"
)

// PushOptions tune a push. Nil gives the defaults.
type PushOptions struct {
	Note string // for [Name]; up to 2 KiB of UTF-8
	// Accept is shown what the name stands for, if anything, and can keep that from being replaced. If another push
	// comes first, it is shown that one's.
	Accept func(Name) error
	// Repair sends again whatever is in packs that have gone, where a push would otherwise take them to be there.
	Repair   bool
	Progress Progress
}

// Sent is what a push cost.
type Sent struct {
	Objects int64 `json:"objects"`
	Bytes   int64 `json:"bytes"`
	Packs   int64 `json:"packs"`
}

// Push sends what root reaches and the remote lacks, and then points a name at it. Root must be alive throughout.
// If it is interrupted the name is as it was, and the next sends few of the same bytes. A name is 1 to 255 bytes of UTF-8.
func (r *Remote) Push(ctx context.Context, name string, root store.Digest, opts *PushOptions) (sent Sent, err error) {
	opts = cmp.Or(opts, &PushOptions{})
	if err := checkName(name, opts.Note); err != nil {
		return sent, err
	}
	defer r.client.transfer()()
	if err := r.probe(ctx); err != nil {
		return sent, err
	}
	if opts.Repair { // so that no store goes on trusting what it has learnt of the packs
		if err := r.changeState(ctx, func(s *state) { s.Epoch++ }); err != nil {
			return sent, err
		}
	}
	for range maxTries {
		// The name comes before the state: a prune changes the state and then each name, so this either knows of it, or fails.
		n, err := r.claimName(ctx, name)
		if err != nil || n.Root == root && !opts.Repair {
			return sent, err
		}
		if opts.Accept != nil && !n.Root.IsZero() && n.Root != root {
			if err := opts.Accept(n.public()); err != nil {
				return sent, err
			}
		}
		s, err := r.readState(ctx)
		if err != nil {
			return sent, err
		}
		top, err := r.upload(ctx, s, root, opts, &sent)
		if err != nil {
			return sent, err
		}
		n.replace(version{root, top.append(nil, packID{}), time.Now().UTC()}, opts.Note)
		if err := r.writeName(ctx, n); !errors.Is(err, ErrCondition) {
			return sent, err
		}
	}
	return sent, ErrBusy
}

// claimName makes an empty one if there is none, so that a prune has something to change.
func (r *Remote) claimName(ctx context.Context, name string) (*nameObject, error) {
	key := r.sealer.nameKey(name)
	n, err := r.readName(ctx, key)
	if !errors.Is(err, fs.ErrNotExist) {
		return n, err
	}
	if err := r.writeName(ctx, &nameObject{Name: name, key: key}); err != nil && !errors.Is(err, ErrCondition) {
		return nil, err
	}
	return r.readName(ctx, key)
}
