// Package sandbox runs a native program under bubblewrap, on a mount of a workspace.
//
// [Sandbox.Lend] makes the mount, where the store is open, and [Sandbox.RunIn] runs the program, which another process may do.
// Within bubblewrap this executable is started again, as the first process. It takes away what bubblewrap
// cannot, starts the program, passes signals on to it, and ends, with all else in there, when that or its parent does.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/host/internal/posix"
)

// Places in a sandbox.
const (
	Workspace = "/workspace"
	home      = "/home/cairn"
)

// The limits of a Config that has none of its own.
const (
	DefaultMemory    = 8 << 30
	DefaultProcesses = 4096
	DefaultTempSize  = 2 << 30
)

// Bind is that of package native.
type Bind struct {
	Host, Path string
	Write      bool
}

// Config is the Options of package native, which describes it.
type Config struct {
	Binds                       []Bind
	Env                         []string
	Net                         bool
	SearchPath, Home            string
	Memory, Processes, TempSize int64
}

// Command is a program to run.
type Command struct {
	Args           []string
	Dir            string // in the workspace
	ReadOnly       bool
	Timeout        time.Duration // none, unless above 0
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Terminal lets it be a part of this process's job, if one of its streams is the controlling terminal.
	Terminal bool
	// Signals are passed on to it, but for those that it has had from the terminal.
	Signals <-chan os.Signal

	entered func() // called before it starts, once the sandbox has no more need of the directory's name
}

// Sandbox is a Config that has been checked.
type Sandbox struct {
	config     Config
	bubblewrap string
	store      string
}

// New takes the folder of the store, which is kept out of sight, or "".
func New(c Config, store string) (*Sandbox, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("native programs can be confined only on Linux: %w", errors.ErrUnsupported)
	}
	c.Memory, c.Processes, c.TempSize = cmp.Or(c.Memory, DefaultMemory), cmp.Or(c.Processes, DefaultProcesses), cmp.Or(c.TempSize, DefaultTempSize)
	c.SearchPath, c.Binds, c.Env = cmp.Or(c.SearchPath, systemPath), slices.Clone(c.Binds), slices.Clone(c.Env)
	s := &Sandbox{config: c, store: store}
	if err := s.resolveBinds(); err != nil {
		return nil, err
	}
	if s.bubblewrap = s.findProgram("bwrap", c.SearchPath); s.bubblewrap == "" {
		return nil, errors.New(`bubblewrap (bwrap) is not on the PATH, and nothing is run without it; install it, as with "apt install bubblewrap"`)
	}
	for _, v := range c.Env {
		if strings.Index(v, "=") < 1 || strings.Contains(v, "\x00") {
			return nil, fmt.Errorf("the variable %.80q is not KEY=value", v)
		}
	}
	return s, nil
}

// Outside returns s without its binds in the workspace, so that it suits any.
func (s *Sandbox) Outside() *Sandbox {
	outside := *s
	outside.config.Binds = slices.DeleteFunc(slices.Clone(s.config.Binds), func(b Bind) bool { return posix.Within(b.Path, Workspace) })
	return &outside
}

// Shell returns the command that runs scripts.
func (s *Sandbox) Shell() string {
	if s.findProgram("bash", systemPath+":"+s.config.SearchPath) == "" {
		return "sh"
	}
	return "bash"
}

// Describe tells a model where its scripts run.
func (s *Sandbox) Describe() string {
	text := "Run a script in real " + s.Shell() + ", in a Linux sandbox that has the machine's own programs, read-only, such as any compilers and git. " +
		"The workspace is the working directory, " + Workspace + ": what the other tools call /x is ./x here, and / is not the workspace. " +
		"/tmp and $HOME start empty at each call, the other tools do not see them, and background processes end with the call. "
	for _, b := range s.config.Binds {
		if b.Write {
			text += b.Path + " is outside the workspace, lasts, and cannot be undone. "
		} else {
			text += b.Path + " is supplied, read-only, and the other tools do not see it. "
		}
	}
	if s.config.Net {
		return text + "It has the network, and what it does there cannot be undone."
	}
	return text + "There is no network."
}
