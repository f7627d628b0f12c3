package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/internal/sandbox"
	"github.com/cairn/cairn/host/native"
)

// grants are the flags that say what a native program may have.
type grants struct {
	sandbox.Config
	readOnly, writable []string
}

var grantFlags = []string{"ro-bind", "bind", "env", "net", "memory", "max-processes", "tmp-size"}

func (g *grants) addFlags(cmd *cobra.Command, when string) {
	g.Memory, g.Processes, g.TempSize = sandbox.DefaultMemory, sandbox.DefaultProcesses, sandbox.DefaultTempSize
	flags := cmd.Flags()
	flags.StringArrayVar(&g.readOnly, "ro-bind", nil, when+"show it a file or directory of the host's, read-only, as `HOST:PATH`; may be repeated")
	flags.StringArrayVar(&g.writable, "bind", nil, when+"let it write to one of the host's, such as a build cache, as `HOST:PATH`; may be repeated")
	flags.StringArrayVar(&g.Env, "env", nil, when+"give it the variable `KEY=VALUE`, or with only KEY, your own; may be repeated")
	flags.BoolVar(&g.Net, "net", false, when+"let it use this machine's network, loopback included")
	flags.Var(limit{&g.Memory, sizes}, "memory", when+"the most memory that each process may have; 0 is no limit")
	flags.Var(limit{&g.Processes, counts}, "max-processes", when+"the most processes and threads, unless root runs cairn; 0 is no limit")
	flags.Var(limit{&g.TempSize, sizes}, "tmp-size", when+"the size of each of /tmp, /dev/shm and HOME; 0 is no limit")
}

func (g *grants) config(inv *invocation) (*sandbox.Config, error) {
	if err := inv.refuseForeign(); err != nil { // a mount would be out of the client's sight, or binds not its own
		return nil, err
	}
	c := g.Config
	c.Env, c.SearchPath, c.Home = inv.passOn(g.Env), inv.getenv("PATH"), inv.getenv("HOME")
	for i, text := range slices.Concat(g.readOnly, g.writable) {
		from, to, err := parseBind(text, c.Home)
		if err != nil {
			return nil, err
		}
		c.Binds = append(c.Binds, sandbox.Bind{Host: physical(inv.absolute(from)), Path: to, Write: i >= len(g.readOnly)})
	}
	return &c, nil
}

// parseBind splits HOST:PATH at its last colon. Without one, PATH is HOST if that lies below the working directory, and otherwise empty.
func parseBind(text, home string) (from, to string, err error) {
	from = text
	if colon := strings.LastIndex(text, ":"); colon >= 0 {
		from, to = text[:colon], text[colon+1:]
	}
	if from == "" || strings.HasSuffix(text, ":") {
		return "", "", fmt.Errorf("the bind %q is not HOST:PATH", text)
	}
	if from = expandHome(from, home); to == "" && filepath.IsLocal(from) {
		to = from
	}
	return from, to, nil
}

// passOn gives each bare name the invocation's value, and leaves it out if there is none.
func (inv *invocation) passOn(variables []string) (env []string) {
	for _, v := range variables {
		if v == "" || strings.Contains(v, "=") {
			env = append(env, v)
		} else if value, ok := inv.lookupEnv(v); ok {
			env = append(env, v+"="+value)
		}
	}
	return env
}

// nativeFlags are those of a verb that serves the execute tool.
type nativeFlags struct {
	grants
	on  bool
	cmd *cobra.Command
}

func (n *nativeFlags) addFlags(cmd *cobra.Command) {
	n.cmd = cmd
	cmd.Flags().BoolVar(&n.on, "native", false, `run the execute tool's scripts in the real shell, with the system's programs, as "cairn exec" does`)
	n.grants.addFlags(cmd, "with --native, ")
}

// shell returns nil without --native. The store must be open.
func (n *nativeFlags) shell(inv *invocation) (agent.Shell, error) {
	if !n.on {
		for _, name := range grantFlags {
			if n.cmd.Flags().Changed(name) {
				return nil, fmt.Errorf("--%s needs --native", name)
			}
		}
		return nil, nil
	}
	c, err := n.config(inv)
	if err != nil {
		return nil, err
	}
	opts := &native.Options{Env: c.Env, Net: c.Net, SearchPath: c.SearchPath, Home: c.Home, Memory: c.Memory, Processes: c.Processes, TempSize: c.TempSize}
	for _, b := range c.Binds {
		opts.Binds = append(opts.Binds, native.Bind(b))
	}
	runner, err := native.New(inv.ctx, inv.opened, opts)
	if err != nil {
		return nil, fmt.Errorf("--native: %w", err)
	}
	return runner, nil
}
