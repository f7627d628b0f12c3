package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/store"
)

const (
	format   = 1
	stateKey = "cairn"
	probeKey = "probe"
	namesDir = "names"
	packsDir = "packs"
	maxTries = 8 // of a conditional write
	parallel = 8 // requests
)

// Errors to test for with errors.Is.
var (
	ErrKey           = errors.New("the key is wrong or missing")
	ErrUnconditional = errors.New("the server ignores conditional writes, so one push could silently undo another")
	ErrBusy          = errors.New("the remote keeps changing; try again")
)

// Address says where a remote is. A store keeps it, so it must have no secret.
type Address struct {
	URL     string `json:"url"`
	KeyFile string `json:"key_file,omitempty"` // see [NewKey]; with it, all is encrypted
}

// Progress is told, often, how many bytes have travelled, and how many will if that is known. It may be nil.
type Progress func(done, total int64)

// A Remote is a set of names in a [Bucket], which share their objects. It is safe for concurrent use, and needs no closing.
type Remote struct {
	client  *Client
	address Address
	bucket  Bucket
	id      remoteID
	header  []byte
	sealer  sealer
	last    atomic.Pointer[state]
}

// remoteID tells a remote from a copy of it, and from one that was at its address before.
type remoteID [8]byte

// ID is the same each time that this remote is opened at this URL.
func (r *Remote) ID() string { return hex.EncodeToString(r.id[:]) }

// A header is the first line of the state, which says how to read the rest.
var headerPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^cairn remote format (\d{1,9})(?: ([0-9a-f]{32}) (plain|encrypted)\n)?`)
})

// Open connects to a remote through its bucket. Unless create is set, one that is not there is [fs.ErrNotExist].
func (c *Client) Open(ctx context.Context, at Address, bucket Bucket, create bool) (r *Remote, err error) {
	key, err := readKey(at.KeyFile)
	if err != nil {
		return nil, err
	}
	r = &Remote{client: c, address: at, bucket: bucket}
	data, tag, err := bucket.Get(ctx, stateKey, 0, maxState)
	if errors.Is(err, fs.ErrNotExist) && create {
		if err = r.create(ctx, key); err == nil || errors.Is(err, ErrCondition) {
			data, tag, err = bucket.Get(ctx, stateKey, 0, maxState)
		}
	} else if errors.Is(err, fs.ErrNotExist) {
		err = notFound("nothing has been pushed there")
	}
	if err == nil {
		err = r.readHeader(data, key)
	}
	if err == nil {
		_, err = r.parseState(data, tag)
	}
	if err != nil {
		return nil, err
	}
	c.opened(r)
	return r, nil
}

type notFound string

func (e notFound) Error() string { return string(e) }
func (notFound) Unwrap() error   { return fs.ErrNotExist }

// foreign is a place that is no remote, or is one no longer.
type foreign string

func (e foreign) Error() string { return string(e) }
func (foreign) Unwrap() error   { return store.ErrDamaged }

func (r *Remote) create(ctx context.Context, key []byte) error {
	if err := r.probe(ctx); err != nil {
		return err
	}
	for _, dir := range []string{namesDir, packsDir} { // a prune would take them for garbage
		for _, err := range r.bucket.List(ctx, dir) {
			if _, _, gone := r.bucket.Get(ctx, stateKey, 0, 1); err == nil && gone == nil {
				return nil // another push has just made it
			}
			return cmp.Or[error](err, foreign(fmt.Sprintf("it has %s/ and no %q object; if it was a remote, put that back, or else use another prefix", dir, stateKey)))
		}
	}
	header := fmt.Appendf(nil, "cairn remote format %d %x %s\n", format, random(16), map[bool]string{false: "plain", true: "encrypted"}[key != nil])
	if err := r.readHeader(header, key); err != nil {
		return err
	}
	return r.writeState(ctx, state{Epoch: 1})
}

func (r *Remote) readHeader(data, key []byte) (err error) {
	found, number := headerPattern().FindSubmatch(data), 0
	if found != nil {
		number, _ = strconv.Atoi(string(found[1]))
	}
	switch {
	case number > format:
		return fmt.Errorf("the remote has format %d, and was %w", number, store.ErrNewerFormat)
	case number < 1 || found[2] == nil:
		return foreign(fmt.Sprintf("its %q object is not a remote's: it is damaged, or the place holds something else", stateKey))
	case string(found[3]) == "encrypted" && key == nil:
		return fmt.Errorf("%w: the remote is encrypted", ErrKey)
	case string(found[3]) == "plain" && key != nil:
		return fmt.Errorf("%w: the remote is not encrypted, so it takes none", ErrKey)
	}
	sum := sha256.Sum256(append([]byte(r.address.URL+"\x00"), found[0]...))
	r.id, r.header = remoteID(sum[:]), bytes.Clone(found[0])
	r.sealer, err = newSealer(key, string(found[2]))
	return err
}

// probe has the server refuse each kind of conditional write.
func (r *Remote) probe(ctx context.Context) error {
	absent, other := "", hex.EncodeToString(random(16))
	err := r.bucket.Put(ctx, probeKey, nil, &absent)
	if err == nil { // it may have been the first
		err = r.bucket.Put(ctx, probeKey, nil, &absent)
	}
	if errors.Is(err, ErrCondition) {
		err = r.bucket.Put(ctx, probeKey, nil, &other)
		if errors.Is(err, ErrCondition) {
			return nil
		}
	}
	return cmp.Or(err, ErrUnconditional)
}
