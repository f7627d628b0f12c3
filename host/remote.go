package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/vfs"
)

// A BucketOpener opens the storage at a remote's URL. That of package store/remote/s3 needs only its environment.
type BucketOpener func(url string) (remote.Bucket, error)

// open knows of directories, whatever o, which may be nil, does.
func (o BucketOpener) open(address string) (remote.Bucket, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil:
		return nil, invalid("a remote's address is not a URL")
	case u.Scheme == "file" && (u.Host != "" || !strings.HasPrefix(u.Path, "/") || u.RawQuery != "" || u.Fragment != ""):
		return nil, invalid("a directory's URL is file:// and then its absolute path, with %3F for ? and %23 for #")
	case u.Scheme == "file":
		if filepath.VolumeName(u.Path[1:]) != "" {
			u.Path = u.Path[1:]
		}
		return remote.Dir(filepath.FromSlash(u.Path)), nil
	case o == nil:
		return nil, fmt.Errorf("%w: this program has only file:// remotes", errors.ErrUnsupported)
	}
	return o(address)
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
	r, err := h.remotes.Open(ctx, remote.Address{URL: url, KeyFile: o.KeyFile}, bucket, o.Create)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", url, err)
	}
	return r, nil
}

// Push is [vfs.Workspace.Push], with the workspace's policy in place of the options' Settings.
func (w *Workspace) Push(ctx context.Context, snapshot string, to *remote.Remote, name string, opts *vfs.PushOptions) (remote.Sent, error) {
	o := *cmp.Or(opts, &vfs.PushOptions{})
	var err error
	if o.Settings, err = w.Policy(); err != nil {
		return remote.Sent{}, err
	}
	return w.Workspace.Push(ctx, snapshot, to, name, &o)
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
