package remote

import (
	"context"
	"errors"
	"io/fs"
	"testing"

	"github.com/cairn/cairn/store"
)

// halfLost lacks one pack, and says so while a request for another is under way.
type halfLost struct {
	Bucket
	lost  packID
	begun chan struct{}
}

func (b halfLost) Get(ctx context.Context, key string, _, _ int64) ([]byte, string, error) {
	switch key {
	case stateKey:
		return nil, "", nil
	case b.lost.key():
		<-b.begun
		return nil, "", fs.ErrNotExist
	}
	close(b.begun)
	<-ctx.Done()
	return nil, "", ctx.Err()
}

func TestOnePacksDamageIsNotBlamedOnAnother(t *testing.T) {
	bucket := halfLost{lost: packID{1}, begun: make(chan struct{})}
	wants := []want{{place: place{pack: bucket.lost, length: 1}}, {place: place{pack: packID{2}, length: 1}}}
	err := (&Remote{bucket: bucket}).fetchAll(t.Context(), wants, func(outcomes []outcome) error {
		if outcomes[0].pack != bucket.lost {
			t.Errorf("a whole pack is said to have this: %v", outcomes[0].damage)
		}
		return outcomes[0].damage
	})
	if !errors.Is(err, store.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
