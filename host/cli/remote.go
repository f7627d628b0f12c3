package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/store/remote/s3"
	"github.com/cairn/cairn/vfs"
)

const (
	envKeyFile   = "CAIRN_KEY_FILE"
	envCacheSize = "CAIRN_REMOTE_CACHE"
)

func (inv *invocation) openBucket(url string) (remote.Bucket, error) { return s3.Open(url, inv.getenv) }

// remoteFlags are those of a verb that opens a remote.
type remoteFlags struct {
	inv     *invocation
	keyFile string
}

func (f *remoteFlags) add(inv *invocation, cmd *cobra.Command) {
	f.inv = inv
	cmd.Flags().StringVar(&f.keyFile, "key-file", "", "encrypt and decrypt with the key in `FILE`, from \"cairn remote key\" (default: $"+envKeyFile+")")
}

// locate returns a remote's URL in one spelling, and with named set, the name that ends the one given.
func (f *remoteFlags) locate(given string, named bool) (address, name string, err error) {
	u, name, err := parseRemote(given, named)
	switch {
	case err != nil:
		return "", "", err
	case u.Scheme == "s3":
		address, err = s3.Locate(u.String(), f.inv.getenv)
		return address, name, err
	}
	_, err = f.inv.hostPath(u.Path)
	return u.String(), name, err
}

func parseRemote(given string, named bool) (u *url.URL, name string, err error) {
	form := "s3://BUCKET/PREFIX" + when(named, "/NAME") + " or file:///DIR" + when(named, "/NAME")
	u, err = url.Parse(given)
	switch {
	case err != nil || u.Scheme != "s3" && u.Scheme != "file" || u.Opaque != "" || (u.Scheme == "file") != (u.Host == ""):
		return nil, "", errors.New("a remote's URL is " + form)
	case u.User != nil:
		return nil, "", errors.New("a remote's URL cannot have keys in it: they come from the AWS variables and files")
	case strings.Contains(given, "#") || u.Scheme == "file" && strings.Contains(given, "?"):
		return nil, "", errors.New("in the path of a remote's URL, write # as %23 and ? as %3F")
	}
	if named {
		if u.Path, name = path.Split(u.Path); name == "" {
			return nil, "", errors.New("the URL must end with the workspace's name: " + form)
		} else if err := vfs.CheckName(name); err != nil {
			return nil, "", err
		}
	}
	if u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""; u.Scheme == "file" {
		u.Path = path.Clean("/" + u.Path)
	}
	return u, name, nil
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (f *remoteFlags) open(h *host.Host, address string, create bool) (*remote.Remote, error) {
	keyFile, err := f.inv.hostPath(cmp.Or(f.keyFile, f.inv.getenv(envKeyFile)))
	if err != nil {
		return nil, err
	}
	r, err := h.Remote(f.inv.ctx, address, &host.RemoteOptions{KeyFile: keyFile, Create: create, Buckets: f.inv.openBucket})
	if errors.Is(err, remote.ErrKey) {
		err = hinted{err, "the key is that of --key-file, or else $" + envKeyFile}
	} else if errors.Is(err, store.ErrDamaged) {
		err = errors.New(err.Error()) // no check of the store, or of the remote, would say more
	}
	return r, err
}

// transfer shows bytes, and their total once that is known.
func (p *progress) transfer(done, total int64) {
	if p.bar == nil && total > 0 {
		p.total = total
	}
	p.update(0, min(done, cmp.Or(max(p.total, 0), done)))
}

func pushVerb(inv *invocation) *cobra.Command {
	var flags remoteFlags
	var opts host.PushOptions
	cmd := inv.reports("push REF URL", "Send a workspace or a snapshot to S3, or to a directory", func(args []string) error {
		address, name, err := flags.locate(args[1], true)
		if err != nil {
			return err
		}
		w, snapshot, err := inv.ref(args[0])
		if err != nil {
			return err
		}
		to, err := flags.open(inv.opened, address, true)
		if err != nil {
			return err
		}
		p := inv.progress("pushing", unknownTotal)
		opts.Progress = p.transfer
		sent, err := w.Push(inv.ctx, snapshot, to, name, &opts)
		switch p.clear(); {
		case errors.Is(err, vfs.ErrDiverged) && snapshot != "":
			return exit{statusConflict, hinted{err, "push the snapshot under another name, or replace them with --force"}}
		case errors.Is(err, vfs.ErrDiverged):
			return exit{statusConflict, hinted{err, fmt.Sprintf(`pull and merge them with "cairn pull %s %s", and push again`, inv.quote(args[1]), w.Name())}}
		case err != nil:
			return err
		case inv.json:
			return inv.printJSON(sent)
		case sent.Packs == 0:
			inv.say("the remote has all of it already")
		default:
			inv.say("sent %s, %s", english.Plural(int(sent.Objects), "object", ""), showSize(sent.Bytes))
		}
		return nil
	})
	flags.add(inv, cmd)
	cmd.Flags().BoolVar(&opts.Force, "force", false, "replace what the name has, even if that loses changes")
	cmd.Flags().BoolVar(&opts.Repair, "repair", false, "send again what was in packs that the remote has lost")
	cmd.Long = cmd.Short + ".\nURL is s3://BUCKET/PREFIX/NAME or file:///DIR/NAME. Its base, its labelled snapshots and its policy go with it.\n" +
		"Credentials, region and endpoint come from the standard AWS variables and files."
	cmd.Example = "  cairn push task-1 s3://acme/tasks/task-1\n  cairn push main@reviewed file:///mnt/backup/main"
	return cmd
}

func pullVerb(inv *invocation) *cobra.Command {
	var flags remoteFlags
	var opts host.PullOptions
	var policyFile string
	var settle settleFlags
	cmd := inv.reports("pull URL WS", "Make a workspace of what was pushed, or merge that into one", func(args []string) error {
		address, name, err := flags.locate(args[0], true)
		if err = cmp.Or(err, vfs.CheckName(args[1])); err != nil {
			return err
		}
		h, err := inv.host(true)
		if err == nil {
			opts.Policy, err = inv.readPolicy(policyFile)
		}
		if err != nil {
			return err
		}
		from, err := flags.open(h, address, false)
		if err != nil {
			return err
		}
		p := inv.progress("pulling", unknownTotal)
		opts.Progress, opts.Settle, opts.Actor = p.transfer, settle.chosen(), inv.actorName()
		pull := func() ([]vfs.Conflict, error) {
			defer p.clear()
			_, settled, err := h.Pull(inv.ctx, from, name, args[1], &opts)
			return settled, err
		}
		w, missing := h.Workspace(args[1])
		if missing != nil {
			_, err = pull()
			return err
		} else if opts.Policy != "" || opts.Limits != (vfs.Limits{}) {
			return hinted{fmt.Errorf("workspace %q exists already, so it keeps its policy and its limits", args[1]), `"cairn policy" and "cairn set" change them`}
		}
		return inv.reportMerge(w, pull)
	})
	flags.add(inv, cmd)
	cmd.Flags().BoolVar(&opts.Lazy, "lazy", false, "be ready at once, and fetch files as they are read")
	settle.add(cmd, "the remote")
	workspaceFlags(cmd, &opts.Limits, ", beyond what is pulled")
	policyFlag(cmd, &policyFile, " (default: the one that was pushed)")
	cmd.Example = "  cairn pull s3://acme/tasks/main task-1 --lazy"
	return cmd
}
