package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
)

func (inv *invocation) storePath() (string, error) {
	if inv.client != nil {
		return inv.opened.Dir(), nil
	}
	if dir := cmp.Or(inv.storeDir, inv.getenv("CAIRN_STORE")); dir != "" {
		return physical(inv.absolute(dir)), nil
	}
	base, below := inv.getenv("XDG_DATA_HOME"), "cairn"
	switch {
	case filepath.IsAbs(base):
	case runtime.GOOS == "windows":
		base = inv.getenv("LocalAppData")
	case runtime.GOOS == "darwin":
		base, below = inv.getenv("HOME"), "Library/Application Support/cairn"
	default:
		base, below = inv.getenv("HOME"), ".local/share/cairn"
	}
	if base == "" {
		return "", errors.New("there is no home directory to keep the store in; give --store or set CAIRN_STORE")
	}
	return filepath.Join(inv.absolute(base), below), nil
}

// host returns the open store. Unless create is set, one that does not exist is stood in for by an empty one.
//
// In a client it has the store process run the whole command instead, and returns an error that ends the
// verb with that command's status. So a verb must do nothing before this that it cannot do twice.
func (inv *invocation) host(create bool) (*host.Host, error) {
	if inv.opened != nil || inv.forwarded != nil {
		return inv.opened, inv.forwarded
	}
	dir, err := inv.storePath()
	if err != nil {
		return nil, err
	}
	opts, err := inv.hostOptions()
	if err != nil {
		return nil, err
	}
	switch exists, err := store.Exists(dir); {
	case err != nil:
		return nil, err
	case !exists && !create:
		inv.opened, err = host.OpenMemory(opts)
		return inv.opened, err
	}
	if !inv.inPlace {
		if err := inv.forward(dir); !errors.Is(err, errNoSocket) {
			return nil, err
		}
	}
	err = inv.whileLocked(func() (err error) {
		inv.opened, err = host.Open(dir, opts)
		return err
	})
	return inv.opened, err
}

// hostOptions are those that the process that holds the store takes from its environment.
func (inv *invocation) hostOptions() (*host.Options, error) {
	opts := &host.Options{Store: store.Options{Holder: "a cairn command"}, Connectors: connectors(), Buckets: inv.openBucket}
	var err error
	if opts.RemoteCache, err = sizeFromEnv(inv.getenv, envCacheSize, 1<<20); err != nil {
		return nil, err
	}
	if opts.Store.Memory, err = sizeFromEnv(inv.getenv, envMemory, minMemory); err != nil {
		return nil, err
	}
	if text := inv.getenv(envMaxJobs); text != "" {
		if opts.Jobs.MaxJobs, err = strconv.Atoi(text); err != nil || opts.Jobs.MaxJobs < 1 {
			return nil, fmt.Errorf("%s is %q, and not a number above 0", envMaxJobs, text)
		}
	}
	return opts, nil
}

const (
	envMemory = "CAIRN_MEMORY"
	minMemory = 64 << 20
)

// sizeFromEnv returns 0 for a variable that is not set.
func sizeFromEnv(getenv func(string) string, key string, least int64) (int64, error) {
	text := getenv(key)
	if text == "" {
		return 0, nil
	}
	size, err := parseSize(text)
	if err != nil || size < least {
		return 0, fmt.Errorf("%s is %q, and not a size of at least %dMiB", key, text, least>>20)
	}
	return size, nil
}

const (
	// lockWait is how long a verb waits for another program to finish with the store.
	lockWait = 3 * time.Second
	// turnoverWait is how long it waits for a store process that is starting or ending.
	turnoverWait = time.Minute
)

// whileLocked calls try again for as long as it finds the store held, up to a limit.
func (inv *invocation) whileLocked(try func() error) error {
	start := time.Now()
	other := start // since when the holder has been anything but a store process
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := try()
		locked, isLocked := errors.AsType[*store.LockedError](err)
		if !isLocked {
			return err
		}
		since, limit, hint := other, lockWait, "wait for it to end, or name another store with --store"
		if locked.Holder == storeProcessName && inv.inPlace {
			limit, hint = 0, `leave out --no-daemon, or end it with "cairn stop"`
		} else if locked.Holder == storeProcessName {
			other, since, limit, hint = time.Now(), start, turnoverWait, "it does not answer"
		}
		if time.Since(since) >= limit {
			return hinted{err, hint}
		}
		select {
		case <-time.After(pause):
		case <-inv.ctx.Done():
			return context.Cause(inv.ctx)
		}
	}
}

func (inv *invocation) close() error {
	for _, done := range inv.using {
		done()
	}
	if inv.opened == nil || inv.client != nil {
		return nil
	}
	return inv.opened.Close()
}
