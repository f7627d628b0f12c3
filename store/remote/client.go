package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/internal/raw"
)

const defaultCacheSize = 1 << 30

// Options tune a Client.
type Options struct {
	// Buckets opens the URL of an Address, when a remote is first needed after the store was opened.
	Buckets func(url string) (Bucket, error)
	// CacheSize bounds what is kept of the packs that are read lazily. The default is 1 GiB.
	CacheSize int64
	// History is the kind of object whose chains of references may be of any length. They are otherwise at most 4,096.
	History byte
}

// Client is a store's way to its remotes. It is safe for concurrent use.
type Client struct {
	opts     Options
	store    *store.Store
	raw      raw.Store
	hints    hints
	lazy     store.Table // the Address of each remote that the store may lack objects of, by its id
	blocks   *blocks
	ctx      context.Context
	cancel   context.CancelCauseFunc
	reopened singleflight.Group

	relearning sync.Mutex
	relearnt   map[remoteEpoch]int // the count of transfers when that was last done

	busy      sync.RWMutex // read-held by each transfer, and held while unused hints are removed
	mu        sync.Mutex
	remotes   map[remoteID]*Remote
	outages   map[remoteID]outage
	transfers int // how many have begun or ended
}

// NewClient returns the Client of a store. It must be called once for each, before that is used. Opts may be nil.
func NewClient(s *store.Store, opts *Options) *Client {
	c := &Client{
		opts: *cmp.Or(opts, &Options{}), store: s, raw: raw.Of(s), hints: hints{s.Table("place")}, lazy: s.Table("remote"),
		remotes: map[remoteID]*Remote{}, outages: map[remoteID]outage{}, relearnt: map[remoteEpoch]int{},
	}
	c.blocks = &blocks{limit: cmp.Or(c.opts.CacheSize, defaultCacheSize), room: s.CheckRoom}
	if s.Dir() != "" {
		c.blocks.dir = filepath.Join(s.Dir(), "remote")
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.raw.SetFar(far{c})
	return c
}

// Complete reports whether the store is known to need no remote for any of its objects.
func (c *Client) Complete() bool {
	rows, err := c.lazy.Scan("", "", 1)
	return len(rows) == 0 && err == nil
}

// Close ends the lazy reads in progress.
func (c *Client) Close() { c.cancel(store.ErrClosed) }

// opened has lazy reads use the newest connection, whose credentials are the newest too.
func (c *Client) opened(r *Remote) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remotes[r.id] = r
	delete(c.outages, r.id)
}

// transfer keeps all hints until done is called.
func (c *Client) transfer() (done func()) {
	count := func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.transfers++
	}
	c.busy.RLock()
	count()
	return func() {
		count()
		c.busy.RUnlock()
	}
}

func (c *Client) countTransfers() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.transfers
}

// lazyRecord is enough to read a remote's packs, or cached parts of them, without asking it anything.
type lazyRecord struct {
	Address
	Header []byte `json:"header"`
}

func (c *Client) register(r *Remote) error {
	value, err := json.Marshal(lazyRecord{r.address, r.header})
	if err != nil {
		return err
	}
	return c.lazy.Write(store.Row{Key: string(r.id[:]), Value: value})
}

func (c *Client) registered(id remoteID) bool {
	_, err := c.lazy.Get(string(id[:]))
	return err == nil
}

// remote returns nil for one that nothing was pulled from.
func (c *Client) remote(id remoteID) (*Remote, error) {
	c.mu.Lock()
	r := c.remotes[id]
	c.mu.Unlock()
	if r != nil {
		return r, nil
	}
	found, err, _ := c.reopened.Do(string(id[:]), func() (any, error) { return c.reopen(id) })
	return found.(*Remote), err
}

func (c *Client) reopen(id remoteID) (r *Remote, err error) {
	var rec lazyRecord
	var key []byte
	value, err := c.lazy.Get(string(id[:]))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(value, &rec)
	}
	if err == nil {
		key, err = readKey(rec.KeyFile)
	}
	r = &Remote{client: c, address: rec.Address}
	if err == nil && c.opts.Buckets == nil {
		err = fmt.Errorf("%w: this program opens no remotes", errors.ErrUnsupported)
	} else if err == nil {
		r.bucket, err = c.opts.Buckets(rec.URL)
	}
	if err == nil {
		err = r.readHeader(rec.Header, key)
	}
	if err != nil {
		return nil, unreachable{err}
	}
	c.opened(r)
	return r, nil
}
