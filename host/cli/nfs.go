package cli

import (
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host/nfs"
)

func nfsVerb(inv *invocation) *cobra.Command {
	var opts nfs.Options
	var address string
	cmd := inv.verb("nfs REF", "Serve a workspace, or a snapshot read-only, for macOS or a virtual machine to mount", func(args []string) error {
		w, snapshot, err := inv.ref(args[0])
		if err != nil {
			return err
		}
		l, err := inv.listenTCP(address)
		if err != nil {
			return err
		}
		at := l.Addr().(*net.TCPAddr)
		opts.Snapshot, opts.ReadOnly = snapshot, opts.ReadOnly || snapshot != ""
		inv.say("serving %s on %s; mount it with one of these, and unmount it before you stop this", args[0], at)
		err = inv.printf("%s", nfsMountCommands(at, opts.ReadOnly))
		if err = errors.Join(err, inv.out.Flush()); err != nil {
			return errors.Join(err, l.Close())
		}
		inv.say("%s", nfsWarning(at.IP, opts.ReadOnly))
		ctx, end := inv.begin(w, "nfs", "nfs")
		err = nfs.Serve(ctx, w, l, &opts)
		end(err)
		return err
	})
	listenFlag(cmd, &address, "7412")
	cmd.Flags().BoolVar(&opts.ReadOnly, "read-only", false, "refuse every change")
	return cmd
}

// nfsMountCommands keep locks in the client, cache no names or attributes, and fail rather than hang once the server is gone.
func nfsMountCommands(at *net.TCPAddr, readOnly bool) string {
	server, network := at.IP.String(), "tcp"
	if at.IP.IsUnspecified() {
		server = "HOST"
	} else if at.IP.To4() == nil {
		server, network = "'["+server+"]'", "tcp6"
	}
	options := fmt.Sprintf("vers=3,port=%d,mountport=%[1]d,soft,nosuid,nodev,actimeo=0", at.Port)
	if readOnly {
		options += ",ro"
	}
	return fmt.Sprintf("macOS: mount -t nfs -o %s,tcp,locallocks,nonegnamecache %s:/ DIR\n", options, server) +
		fmt.Sprintf("Linux: sudo mount -t nfs -o %s,proto=%s,mountproto=%[2]s,nolock,noacl,lookupcache=none %s:/ DIR\n", options, network, server)
}

func nfsWarning(ip net.IP, readOnly bool) string {
	use := "read and change"
	if readOnly {
		use = "read"
	}
	if ip.IsLoopback() {
		return "NFS has no authentication: every user and program on this machine can " + use + " these files"
	}
	return "WARNING: NFS has no authentication or encryption: ANYONE who can reach that address can " + use +
		" these files; listen only on a network that you trust, such as a virtual machine's own"
}
