package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A survey goes through all that some versions reach, by what the remote itself says.
type survey struct {
	*Remote
	readData bool
	progress Progress

	mu     sync.Mutex
	seen   map[want]bool
	needed map[packID]int // up to where
	damage map[string]*DamageError
	done   int64
}

func (r *Remote) newSurvey(readData bool, progress Progress) *survey {
	return &survey{Remote: r, readData: readData, progress: progress, seen: map[want]bool{}, needed: map[packID]int{}, damage: map[string]*DamageError{}}
}

func (s *survey) run(ctx context.Context, versions []version) error {
	var todo []want
	add := func(w want) {
		if s.needed[w.pack] = max(s.needed[w.pack], w.end()); !s.seen[w] && (w.height > 0 || s.readData) {
			s.seen[w], todo = true, append(todo, w)
		}
	}
	for _, v := range versions {
		if top, _ := v.want(); !v.Root.IsZero() {
			add(top)
		}
	}
	for len(todo) > 0 {
		wants := todo
		todo = nil
		err := s.fetchAll(ctx, wants, func(outcomes []outcome) error {
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, got := range outcomes {
				s.note(got.damage)
				for i := 0; i < len(got.Refs) && got.damage == nil; i++ {
					add(want{got.Refs[i], got.places[i]})
				}
				s.done += int64(got.length)
			}
			if s.progress != nil {
				s.progress(s.done, 0)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// note reports whether err is damage.
func (s *survey) note(err error) bool {
	e, ok := errors.AsType[*DamageError](err)
	if ok && s.damage[e.File] == nil {
		s.damage[e.File] = e
	}
	return ok
}

func (s *survey) found() []*DamageError {
	return slices.SortedFunc(maps.Values(s.damage), func(a, b *DamageError) int { return strings.Compare(a.File, b.File) })
}

// CheckOptions are for [Remote.Check]. They may be nil.
type CheckOptions struct {
	ReadData bool // without it, the packs of chunks need only be there at their full size
	Progress Progress
}

// Check verifies all that each name reaches, and returns what is damaged. The error is for a check that could not be made.
func (r *Remote) Check(ctx context.Context, opts *CheckOptions) ([]*DamageError, error) {
	opts = cmp.Or(opts, &CheckOptions{})
	s := r.newSurvey(opts.ReadData, opts.Progress)
	names, err := r.eachName(ctx, func(ctx context.Context, key string) (*nameObject, error) {
		n, err := r.readName(ctx, key)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.note(err) {
			return nil, nil
		}
		return n, err
	})
	var versions []version
	for _, n := range names {
		versions = append(versions, n.version)
	}
	if err == nil {
		err = s.run(ctx, versions)
	}
	if err != nil {
		return nil, err
	}
	packs, err := r.list(ctx, packsDir)
	if err != nil {
		return nil, err
	}
	sizes := map[string]int64{}
	for _, pack := range packs {
		sizes[pack.Name] = pack.Size
	}
	for id, end := range s.needed {
		if size, there := sizes[id.String()]; !there {
			s.note(&DamageError{id.key(), errMissing})
		} else if size < int64(end) {
			s.note(&DamageError{id.key(), errShort})
		}
	}
	return s.found(), nil
}
