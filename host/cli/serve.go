package cli

import (
	"errors"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host/httpapi"
)

func listenFlag(cmd *cobra.Command, address *string, port string) {
	cmd.Flags().StringVar(address, "listen", "127.0.0.1:"+port, "listen on `ADDR`: HOST:PORT, or a port of this machine alone; port 0 is any that is free")
}

func (inv *invocation) listenTCP(address string) (net.Listener, error) {
	if err := inv.refuseForeign(); err != nil {
		return nil, err
	}
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	l, err := net.Listen("tcp", address)
	if err != nil {
		return nil, hinted{err, "--listen gives another address"}
	}
	return l, nil
}

func serveVerb(inv *invocation) *cobra.Command {
	var opts httpapi.Options
	var address string
	var native nativeFlags
	var cmd *cobra.Command
	cmd = inv.verb("serve", "Serve the store over HTTP, and MCP over HTTP, to bearers of its tokens", func([]string) error {
		if err := checkTools(cmd, opts.Tools); err != nil {
			return err
		}
		h, err := inv.host(true)
		if err != nil {
			return err
		}
		if opts.Embedder, err = inv.embedder(); err != nil {
			return err
		}
		if opts.Shell, err = native.shell(inv); err != nil {
			return err
		}
		l, err := inv.listenTCP(address)
		if err != nil {
			return err
		}
		opts.Version = version()
		server, err := httpapi.New(h, &opts)
		if err != nil {
			return errors.Join(err, l.Close())
		}
		inv.say("listening on http://%s", l.Addr())
		if !l.Addr().(*net.TCPAddr).IP.IsLoopback() {
			inv.say("other machines can reach that, and tokens and files travel in the clear; put TLS in front of it")
		}
		if tokens, _ := h.Tokens(); len(tokens) == 0 {
			inv.say(`every request needs a token, and there is none yet; "cairn token add WS" makes one`)
		}
		return server.Serve(inv.ctx, l)
	})
	flags := cmd.Flags()
	listenFlag(cmd, &address, "7411")
	flags.StringSliceVar(&opts.Hosts, "allow-host", nil, "answer for the host `NAME`, besides localhost and addresses; may be repeated")
	flags.StringSliceVar(&opts.Origins, "allow-origin", nil, "let web pages of `ORIGIN` call it; may be repeated")
	flags.StringVar(&opts.Guide, "guide", "", guideUsage)
	toolFlags(cmd, &opts.Tools, &opts.ReadOnly)
	native.addFlags(cmd)
	return cmd
}
