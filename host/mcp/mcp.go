// Package mcp serves an agent's tools over the Model Context Protocol, on a pair of streams such as a program's
// standard input and output: make an [agent.Agent], and call [Serve]. Package host/httpapi serves the same over HTTP.
package mcp

import (
	"cmp"
	"context"
	"io"

	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/internal/mcpserver"
)

// Options say what a server tells its client. A nil *Options gives the defaults.
type Options struct {
	// Version is what the server says its own is.
	Version string
	// Instructions, unless nil, stands in for the agent's. It must not wait for anything.
	Instructions func(context.Context) string
}

// Serve speaks to one client, a message a line, until its input ends and all of that is answered, or ctx ends. A line
// that is no message gets an error, and the session goes on. A call on a stream that blocks may outlast Serve.
func Serve(ctx context.Context, a *agent.Agent, in io.Reader, out io.Writer, opts *Options) error {
	opts = cmp.Or(opts, &Options{})
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return serve(ctx, mcpserver.New(ctx, a, &mcpserver.Options{Version: opts.Version, Instructions: opts.Instructions}), in, out)
}
