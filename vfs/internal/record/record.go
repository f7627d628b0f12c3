// Package record is the stored form of all that is not a tree: workspaces, their history and their routes. A record's
// data is JSON, and its references repeat the digests in it that it keeps alive. docs/format.md lists the fields.
package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cairn/cairn/store"
)

// A Record is one of this package's kinds of object.
type Record interface {
	kind() byte
	// Refs returns what it keeps alive. Some may be zero.
	Refs() []store.Digest
}

// Put stores r.
func Put(s *store.Store, r Record) (store.Digest, error) {
	o, err := encode(r)
	if err != nil {
		return store.Digest{}, err
	}
	return s.Put(o)
}

// Load returns the record that d names. Its slices are shared, so they must not be changed.
func Load[R Record](s *store.Store, d store.Digest) (R, error) { return store.Load(s, d, parse[R]) }

func encode(r Record) (store.Object, error) {
	data, err := json.Marshal(r)
	return store.Object{Kind: r.kind(), Refs: refsOf(r), Data: data}, err
}

func refsOf(r Record) []store.Digest { return slices.DeleteFunc(r.Refs(), store.Digest.IsZero) }

// A traveller is a record that can come from a remote, and so is not to be trusted.
type traveller interface {
	maxSize() int // of its data, which may decode to many times that
	valid() bool
}

var errMalformed = errors.New("a malformed record")

func parse[R Record](o store.Object) (r R, err error) {
	if o.Kind != r.kind() {
		return r, fmt.Errorf("kind %d where %d belongs", o.Kind, r.kind())
	}
	if t, ok := any(&r).(traveller); ok && len(o.Data) > t.maxSize() {
		return r, errMalformed
	}
	if err := json.Unmarshal(o.Data, &r); err != nil {
		return r, err
	}
	// A collection would free whatever it names and does not refer to.
	if t, ok := any(&r).(traveller); ok && (!t.valid() || !slices.Equal(o.Refs, refsOf(r))) {
		return r, errMalformed
	}
	return r, nil
}

// Raw is a string that need not be UTF-8, so it is stored quoted as in Go.
type Raw string

// MarshalText quotes s.
func (s Raw) MarshalText() ([]byte, error) { return strconv.AppendQuote(nil, string(s)), nil }

// UnmarshalText is the reverse of MarshalText.
func (s *Raw) UnmarshalText(quoted []byte) error {
	text, err := strconv.Unquote(string(quoted))
	*s = Raw(text)
	return err
}
