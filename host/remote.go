package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/vfs"
)

// A BucketOpener opens the storage at a remote's URL. That of package store/remote/s3 needs only its environment.
type BucketOpener func(url string) (remote.Bucket, error)

// open knows of directories, whatever o, which may be nil, does.
func (o BucketOpener) open(address string) (remote.Bucket, error) {
	switch dir, err := dirAt(address); {
	case err != nil:
		return nil, err
	case dir != "":
		return remote.Dir(dir), nil
	case o == nil:
		return nil, fmt.Errorf("%w: this program has only file:// remotes", errors.ErrUnsupported)
	}
	return o(address)
}

// dirAt returns the directory that a URL names, or "" if it has another scheme.
func dirAt(address string) (string, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil:
		return "", invalid("a remote's address is not a URL")
	case u.Scheme != "file":
		return "", nil
	case u.Host != "" || !strings.HasPrefix(u.Path, "/") || u.RawQuery != "" || u.Fragment != "":
		return "", invalid("a directory's URL is file:// and then its absolute path, with %3F for ? and %23 for #")
	case filepath.VolumeName(u.Path[1:]) != "":
		u.Path = u.Path[1:]
	}
	return filepath.FromSlash(u.Path), nil
}

// isInStore reports whether a path, which need not exist, is the store's folder or below it.
func (h *Host) isInStore(path string) bool {
	own, err := os.Stat(h.Dir())
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, own) {
			return true
		}
	}
	return false
}

// RemoteOptions say how to reach a remote. A nil *RemoteOptions gives the defaults.
type RemoteOptions struct {
	KeyFile string       // see [remote.Address]
	Create  bool         // make the remote if it is not there, as for a push
	Buckets BucketOpener // in place of Options.Buckets, for other credentials
}

// Remote opens the remote at a URL, such as "file:///backups" or "s3://bucket/prefix", without any workspace's name.
func (h *Host) Remote(ctx context.Context, url string, opts *RemoteOptions) (_ *remote.Remote, err error) {
	o := *cmp.Or(opts, &RemoteOptions{})
	if o.Buckets == nil {
		o.Buckets = h.buckets
	}
	if o.KeyFile != "" {
		if o.KeyFile, err = filepath.Abs(o.KeyFile); err != nil {
			return nil, err
		}
	}
	bucket, err := o.Buckets.open(url)
	if err != nil {
		return nil, err
	}
	if dir, _ := dirAt(url); dir != "" && o.Create && h.isInStore(dir) {
		return nil, invalid(url + " is in the store's folder, and would be lost with it")
	}
	r, err := h.remotes.Open(ctx, remote.Address{URL: url, KeyFile: o.KeyFile}, bucket, o.Create)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", url, err)
	}
	return r, nil
}

// PushOptions are those of [vfs.PushOptions] that a caller chooses. A nil *PushOptions gives the defaults.
type PushOptions struct {
	Force    bool
	Repair   bool
	Progress remote.Progress
}

// Push is [vfs.Workspace.Push]. The workspace's policy goes with it.
func (w *Workspace) Push(ctx context.Context, snapshot string, to *remote.Remote, name string, opts *PushOptions) (remote.Sent, error) {
	policy, err := w.Policy()
	if err != nil {
		return remote.Sent{}, err
	}
	o := cmp.Or(opts, &PushOptions{})
	return w.Workspace.Push(ctx, snapshot, to, name, &vfs.PushOptions{Settings: policy, Force: o.Force, Repair: o.Repair, Progress: o.Progress})
}

// PullOptions are those of [vfs.PullOptions], with the limits and the policy for a workspace that the pull makes.
// A nil *PullOptions gives the defaults.
type PullOptions struct {
	Lazy     bool // see [vfs.PullOptions]
	Settle   vfs.Settle
	Actor    string
	Progress remote.Progress
	vfs.Limits
	Policy string // in place of the one that was pushed
}

// Pull is [vfs.Workspaces.Pull]. A new workspace gets the policy that was pushed, and one that is there keeps its own.
func (h *Host) Pull(ctx context.Context, from *remote.Remote, name, into string, opts *PullOptions) (*Workspace, []vfs.Conflict, error) {
	o := cmp.Or(opts, &PullOptions{})
	setup := func(policy string) (vfs.CreateOptions, error) {
		stored, err := settings{}.withPolicy(cmp.Or(o.Policy, policy), "")
		return vfs.CreateOptions{Settings: stored, Limits: o.Limits}, err
	}
	pulled, settled, err := h.workspaces.Pull(ctx, from, name, into, &vfs.PullOptions{Lazy: o.Lazy, Settle: o.Settle, Actor: o.Actor, Progress: o.Progress, Setup: setup})
	w, err := h.wrap(pulled, err)
	return w, settled, err
}
