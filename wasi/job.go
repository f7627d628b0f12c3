// Package wasi runs untrusted WASI preview1 modules and shell scripts on a [vfs.FS], within [Limits].
// Make a [Runner], and give each [Job] to [Runner.Run].
//
// A guest has the filesystem as "/", its arguments, the environment that it is given, three streams,
// clocks and randomness. It has no host files, no host environment and no network.
//
// It is compiled and run in a worker: this same program, started again with an empty environment and
// confined. Importing this package is all the set-up there is. The worker takes over while packages are
// being initialised, so main never runs in it. docs/security.md says what holds on each system.
package wasi

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// maxArguments bounds a job's arguments and variables together, each counted with 8 bytes more.
const maxArguments = 512 << 10

// Job is one run of a module or of the shell: plain data, and three streams.
type Job struct {
	Module []byte
	// Tool names a module that is kept for many runs, which [Options.FindTool] finds if Module is nil.
	// Other modules never push a tool out of the caches.
	Tool string
	// Shell runs the built-in shell instead of a module. Args are as bash's: "-c" and a script, or the name of one, or
	// none to read it from Stdin. docs/shell.md says what it can do.
	Shell bool

	Name string   // the guest's argv[0]; the default is Tool, "bash" for the shell, or else "tool"
	Args []string // after Name
	Env  []string // the whole environment, as "KEY=value"
	// Dir is the working directory. Preview1 has none, so the guest learns of it from PWD.
	Dir string
	// ReadOnly makes every change outside [vfs.ScratchDir] fail with EROFS.
	ReadOnly bool

	Limits

	// A nil Stdin is empty, and nil outputs are discarded. A call on one that blocks does not hold up
	// the end of the job, and so may outlast it.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal tells the shell that a person types Stdin, so it prompts if it has no script.
	Terminal bool
}

// Tool is a module that need only be read when no worker has it.
type Tool struct {
	Sum  [sha256.Size]byte // of its bytes
	Size int64
	Read func() ([]byte, error)
}

// prepare checks the job's settings, and returns what its worker is told. Later variables win.
func (j *Job) prepare(fsys vfs.FS) (start wire.Job, err error) {
	args, env := append([]string{cmp.Or(j.Name, j.Tool, "tool")}, j.Args...), j.Env
	if j.Shell {
		if j.Module != nil || j.Tool != "" {
			return start, errors.New("a job runs a module or the shell, not both")
		}
		args[0] = cmp.Or(j.Name, "bash")
	}
	for _, v := range env {
		if strings.IndexByte(v, '=') < 1 {
			return start, fmt.Errorf("the variable %q is not KEY=value", v)
		}
	}
	if j.Dir != "" {
		dir, err := workingDir(fsys, j.Dir)
		if err != nil {
			return start, fmt.Errorf("the working directory: %w", err)
		}
		env = append(slices.Clip(env), "PWD="+dir)
	}
	var texts [][]byte
	size := 0
	for _, text := range slices.Concat(args, env) {
		if strings.Contains(text, "\x00") {
			return start, fmt.Errorf("the argument or variable %.80q has a NUL byte", text)
		}
		if size += len(text) + 8; size > maxArguments {
			return start, fmt.Errorf("the arguments and variables are over %d KiB", maxArguments>>10)
		}
		texts = append(texts, []byte(text))
	}
	return wire.Job{Args: texts[:len(args)], Env: texts[len(args):], HasFiles: fsys != nil, HasInput: j.Stdin != nil, Terminal: j.Terminal}, nil
}

func workingDir(fsys vfs.FS, path string) (string, error) {
	if fsys == nil {
		return "", errors.New("the job has no files")
	}
	dir, err := vfs.NewFiles(fsys).OpenFile(path, vfs.OpenDirectory, 0)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	return dir.Handle().Path(), nil
}
