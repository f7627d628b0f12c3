package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/mcp"
)

const (
	leftOutIgnored = "untracked files that git ignores, such as .env and node_modules, are left out"
	guideUsage     = "give MCP clients the workspace's file `PATH` as their instructions"
)

// An mcpServer is one run of the verb.
type mcpServer struct {
	*invocation
	creation
	agent       agent.Options
	native      nativeFlags
	noGitIgnore bool

	name   string
	made   chan struct{} // closed once the workspace is there, or cannot be
	failed error
}

func mcpVerb(inv *invocation) *cobra.Command {
	s := &mcpServer{invocation: inv, made: make(chan struct{})}
	var cmd *cobra.Command
	cmd = inv.verb("mcp WS", "Serve a workspace to an MCP client on standard input and output, making it if need be", func(args []string) error {
		s.name = args[0]
		if err := cmp.Or(checkTools(cmd, s.agent.Tools), s.check(inv, s.name), s.checkFrom()); err != nil {
			return err
		}
		return s.serve()
	})
	s.flags(cmd)
	cmd.Flags().Lookup("gitignore").Usage += " (the default here)"
	cmd.Flags().BoolVar(&s.noGitIgnore, "no-gitignore", false, "take the files that git ignores too")
	cmd.Flags().StringVar(&s.agent.Guide, "guide", "", guideUsage)
	toolFlags(cmd, &s.agent.Tools, &s.agent.ReadOnly)
	s.native.addFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("gitignore", "no-gitignore")
	cmd.Example = "  cairn mcp task-1 --from . --guide AGENTS.md"
	return cmd
}

func sameFile(a, b string) bool {
	x, _ := os.Stat(a)
	y, _ := os.Stat(b)
	return a == b || os.SameFile(x, y)
}

// checkFrom guards against a client that starts its servers somewhere else than in the project.
func (s *mcpServer) checkFrom() error {
	if s.from == "" {
		return nil
	}
	from := physical(s.absolute(s.from))
	home, _ := filepath.EvalSymlinks(s.home())
	if !filepath.IsAbs(home) {
		home = string(filepath.Separator)
	}
	for dir, last := home, ""; dir != last; dir, last = filepath.Dir(dir), dir {
		if sameFile(from, dir) {
			return hinted{
				fmt.Errorf("--from is %s, and an agent should not be given the root, the home directory or what holds that", dir),
				"give the project's whole path, since the client may start this elsewhere",
			}
		}
	}
	return nil
}

func (s *mcpServer) serve() error {
	h, err := s.host(true)
	if err != nil {
		return err
	}
	if s.agent.Embedder, err = s.embedder(); err != nil {
		return err
	}
	if s.agent.Shell, err = s.native.shell(s.invocation); err != nil {
		return err
	}
	if err := s.load(s.invocation); err != nil {
		return err
	}
	s.agent.Actor, s.agent.Door = cmp.Or(s.actorName(), "mcp-"+strings.ToLower(rand.Text()[:6])), "mcp"
	s.agent.Ready = func(ctx context.Context) error {
		select {
		case <-s.made:
			return s.failed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	a, err := agent.New(h, s.name, &s.agent)
	if err != nil {
		return err
	}
	if len(a.Tools()) == 0 {
		return errors.New("--read-only leaves none of --tools")
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	if err := s.start(ctx); err != nil {
		return err
	}
	err = mcp.Serve(ctx, a, s.stdin, s.stdout, &mcp.Options{Version: version(), Instructions: func(ctx context.Context) string { return s.instructions(ctx, a) }})
	if err != nil {
		cancel()
	}
	<-s.made // a client that only looked in will find the workspace there next time
	if s.failed != nil && err == nil {
		return exit{status: statusError}
	}
	return err
}

// start resumes the workspace, or begins to make it.
func (s *mcpServer) start(ctx context.Context) error {
	if err := s.resume(); !errors.Is(err, fs.ErrNotExist) {
		close(s.made)
		return err
	}
	if info, _ := os.Stat(s.from); info != nil && info.IsDir() {
		if s.options.GitIgnore = !s.noGitIgnore; s.options.GitIgnore {
			s.say("copying %s to %s; %s (--no-gitignore takes them)", s.quote(s.from), s.name, leftOutIgnored)
		}
	}
	s.options.Warn = func(path string, cause error) { s.say("%s: %v", s.quote(path), cause) }
	create := func() {
		defer close(s.made)
		w, err := s.opened.Create(ctx, s.name, s.from, &s.options)
		if errors.Is(err, fs.ErrExist) { // another client got there first
			err = s.resume()
		} else if err == nil {
			s.using = append(s.using, w.Use())
		}
		if err != nil && ctx.Err() == nil {
			s.say("%v", err)
		}
		if err != nil {
			s.failed = errors.New("the workspace could not be made; the server's log says why")
		}
	}
	if s.from == "" {
		create()
	} else {
		go create()
	}
	return nil
}

// resume leaves the files alone. A policy that is given holds, or an operator who had tightened it would be deceived.
func (s *mcpServer) resume() error {
	w, err := s.opened.Workspace(s.name)
	if err != nil {
		return err
	}
	if origin := w.Origin(); s.from != "" && !sameFile(s.from, origin) {
		return hinted{
			fmt.Errorf("the workspace %s came from %s, and not from %s", s.name, cmp.Or(origin, "nothing"), s.from),
			`give another name, or "cairn drop" it`,
		}
	}
	if s.using = append(s.using, w.Use()); s.from != "" && !s.noGitIgnore && w.Source().Dir != "" && !w.Source().GitIgnore {
		s.say("%s was made with the files that git ignores, such as .env, and still has them", s.name)
	}
	if was, err := w.Policy(); err != nil || s.policyFile == "" || was == s.options.Policy {
		return err
	}
	s.say("%s now has the policy in %s", s.name, s.quote(s.policyFile))
	return w.SetPolicy(s.options.Policy)
}
