package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// PruneOptions tune a prune. Nil gives the defaults.
type PruneOptions struct {
	// Keep spares the packs that are newer, and what each name stood for that long ago and since, for the sake of lazy
	// readers. Zero spares nothing.
	Keep     time.Duration
	DryRun   bool // only count
	Progress Progress
}

// Pruned is what a prune freed, or would.
type Pruned struct {
	Packs int64 `json:"packs"`
	Bytes int64 `json:"bytes"`
}

// Prune deletes the packs that no name reaches. It can run beside pushes, which at worst send something again, and beside
// other prunes, and can be interrupted. If it cannot read all that the names reach, it deletes nothing.
func (r *Remote) Prune(ctx context.Context, opts *PruneOptions) (freed Pruned, err error) {
	opts = cmp.Or(opts, &PruneOptions{})
	since := time.Now().Add(-opts.Keep)
	packs, err := r.list(ctx, packsDir)
	if err != nil {
		return freed, err
	}
	forget := func(n *nameObject) (some bool) {
		had := len(n.Earlier)
		n.Earlier = slices.DeleteFunc(n.Earlier, func(v version) bool { return opts.Keep == 0 || v.Time.Before(since) })
		return len(n.Earlier) < had
	}
	rewrite := func(ctx context.Context, key string) (*nameObject, error) {
		return r.changeName(ctx, key, func(n *nameObject) error { forget(n); return nil })
	}
	outdated := false
	// mark surveys the names, with fence set changing each, and returns those of some packs that they do not need.
	mark := func(packs []Item, fence bool) ([]Item, error) {
		s := r.newSurvey(false, opts.Progress)
		names, err := r.eachName(ctx, func(ctx context.Context, key string) (*nameObject, error) {
			if fence {
				return rewrite(ctx, key)
			}
			return r.readName(ctx, key)
		})
		var versions []version
		for _, n := range names {
			outdated = forget(n) || outdated
			versions = append(append(versions, n.version), n.Earlier...)
		}
		if err == nil {
			err = s.run(ctx, versions)
		}
		if damage := s.found(); err == nil && len(damage) > 0 {
			err = fmt.Errorf("nothing was deleted, since %w", damage[0])
		}
		return slices.DeleteFunc(packs, func(p Item) bool {
			id, _ := parsePackID(p.Name)
			return s.needed[id] > 0
		}), err
	}
	packs = slices.DeleteFunc(packs, func(p Item) bool { return opts.Keep > 0 && p.Time.After(since) })
	if packs, err = mark(packs, false); err != nil {
		return freed, err
	}
	if unfinished := len(r.last.Load().Condemned) > 0; !opts.DryRun && (len(packs) > 0 || unfinished) {
		packs, err = r.condemn(ctx, packs, func(packs []Item) ([]Item, error) { return mark(packs, true) })
	} else if !opts.DryRun && outdated && opts.Keep == 0 { // they may name packs that were lost, and stop a later prune
		if err = r.probe(ctx); err == nil {
			_, err = r.eachName(ctx, rewrite)
		}
	}
	for i := 0; i < len(packs) && err == nil; i++ {
		freed.Packs, freed.Bytes = freed.Packs+1, freed.Bytes+packs[i].Size
	}
	return freed, err
}

// condemn tells pushes to keep off some packs, and deletes and returns those that still nothing needs once all have heard.
func (r *Remote) condemn(ctx context.Context, packs []Item, unneeded func([]Item) ([]Item, error)) ([]Item, error) {
	if err := r.probe(ctx); err != nil {
		return nil, err
	}
	var epoch int64
	err := r.changeState(ctx, func(s *state) {
		// Another prune may still be deleting those that it named, so they are this one's too.
		sizes := map[string]int64{}
		for _, p := range packs {
			if sizes[p.Name] = p.Size; len(s.Condemned) < maxCondemned {
				s.Condemned = append(s.Condemned, p.Name)
			}
		}
		slices.Sort(s.Condemned)
		s.Condemned, s.Epoch, packs = slices.Compact(s.Condemned), s.Epoch+1, nil
		for _, name := range s.Condemned {
			packs = append(packs, Item{Name: name, Size: sizes[name]})
		}
		epoch = s.Epoch
	})
	if err == nil {
		packs, err = unneeded(packs)
	}
	if err == nil { // a later prune may have kept some of them, and let pushes use them again
		var s *state
		if s, err = r.readState(ctx); err == nil && s.Epoch != epoch {
			err = errors.New("another prune, or a repair, has begun meanwhile, so this one deleted nothing")
		}
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(2 * parallel)
	for i := 0; i < len(packs) && err == nil && running.Err() == nil; i++ {
		group.Go(func() error { return r.bucket.Delete(running, packsDir+"/"+packs[i].Name) })
	}
	if err = cmp.Or(err, group.Wait(), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return packs, r.changeState(ctx, func(s *state) {
		if s.Epoch == epoch { // or else a later prune will
			s.Epoch, s.Condemned = epoch+1, nil
		}
	})
}
