package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/wasi"
)

func runVerb(inv *invocation) *cobra.Command {
	job := wasi.Job{Stdin: inv.stdin, Stdout: inv.stdout, Stderr: inv.stderr}
	cmd := inv.verb("run WS MODULE [-- ARG...]", "Run a .wasm file or a tool, with the workspace as its /", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		job.Name, job.Args, job.Dir = strings.TrimSuffix(filepath.Base(args[1]), ".wasm"), args[2:], inside(job.Dir)
		if err = inv.findModule(&job, args[1]); err == nil {
			err = w.Run(inv.ctx, job)
		}
		return jobExit(args[1], err)
	})
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&job.Env, "env", nil, "give the module this variable (`KEY=VALUE`); may be repeated")
	flags.StringVar(&job.Dir, "cwd", "", "its working directory, passed as PWD (`PATH`)")
	flags.BoolVar(&job.ReadOnly, "read-only", false, "let it change nothing but scratch space")
	limitFlags(cmd, &job.Limits, true)
	cmd.Example = "  cairn run task-1 ./fmt.wasm --timeout 30s -- -w src\n  cairn run task-1 python -- report.py"
	return cmd
}

// findModule gives a job the tool of that name if there is one, and otherwise the host's file.
func (inv *invocation) findModule(job *wasi.Job, name string) (err error) {
	_, toolErr := inv.opened.Tool(name)
	if !errors.Is(toolErr, fs.ErrNotExist) {
		job.Tool = name
		return toolErr
	}
	job.Module, err = inv.readModule(name, job.ModuleSize)
	if errors.Is(err, fs.ErrNotExist) && filepath.Base(name) == name && !strings.HasSuffix(name, ".wasm") {
		return hinted{errors.New("no such tool or file"), `"cairn tool list" shows the tools`}
	}
	return err
}

// readModule reads no more than is needed to tell that a file is over the limit.
func (inv *invocation) readModule(name string, limit int64) ([]byte, error) {
	path, err := inv.hostPath(name)
	if err != nil {
		return nil, err
	}
	if limit < 0 {
		limit = math.MaxInt64
	}
	code, err := readUpTo(path, min(limit, math.MaxInt32)+1)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return code, err
}

func readUpTo(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

func jobExit(module string, err error) error {
	if err == nil {
		return nil
	}
	if exited, ok := errors.AsType[*wasi.ExitError](err); ok {
		return exit{status: cmp.Or(exited.Status&0xff, 1)} // 256 must not pass for success
	}
	status, err := explainJob(err)
	return exit{status, fmt.Errorf("run %s: %w", module, err)}
}
