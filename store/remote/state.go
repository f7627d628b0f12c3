package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const (
	maxState = 8 << 20
	// maxCondemned keeps the state small. A prune that finds more leaves them for the next.
	maxCondemned = 100_000
)

// state is what pushes and prunes must know of each other.
type state struct {
	Epoch     int64    `json:"epoch"` // rises as a prune begins, as it ends, and with a repair
	Condemned []string `json:"condemned,omitempty"`
	tag       string
}

func (s *state) valid() bool {
	return s.Epoch >= 1 && s.Epoch <= 1<<60 && len(s.Condemned) <= maxCondemned &&
		!slices.ContainsFunc(s.Condemned, func(name string) bool { _, ok := parsePackID(name); return !ok })
}

func (r *Remote) parseState(data []byte, tag string) (*state, error) {
	sealed, ok := bytes.CutPrefix(data, r.header)
	if !ok {
		return nil, errors.New("the remote has been replaced by another")
	}
	s := &state{tag: tag}
	plain, err := r.sealer.open(sealed, stateKey, len(r.header))
	if err != nil && r.sealer.aead != nil {
		return nil, fmt.Errorf("%w: it does not open the remote", ErrKey)
	} else if err != nil || json.Unmarshal(plain, s) != nil || !s.valid() {
		return nil, foreign(fmt.Sprintf("the remote's %q object is damaged", stateKey))
	}
	r.last.Store(s)
	return s, nil
}

func (r *Remote) readState(ctx context.Context) (*state, error) {
	data, tag, err := r.bucket.Get(ctx, stateKey, 0, maxState)
	if err != nil {
		return nil, err
	}
	return r.parseState(data, tag)
}

// writeState is conditional on the tag that s was read with.
func (r *Remote) writeState(ctx context.Context, s state) error {
	plain, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return r.bucket.Put(ctx, stateKey, r.sealer.seal(bytes.Clone(r.header), stateKey, plain), &s.tag)
}

// changeState has edit work on the newest state until that can be written.
func (r *Remote) changeState(ctx context.Context, edit func(*state)) error {
	for range maxTries {
		read, err := r.readState(ctx)
		if err != nil {
			return err
		}
		s := state{read.Epoch, slices.Clone(read.Condemned), read.tag}
		edit(&s)
		if err := r.writeState(ctx, s); !errors.Is(err, ErrCondition) {
			return err
		}
	}
	return ErrBusy
}
