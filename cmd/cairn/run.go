package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/wasi"
)

func runVerb(inv *invocation) *cobra.Command {
	job := wasi.Job{Stdin: inv.stdin, Stdout: inv.stdout, Stderr: inv.stderr}
	memory := size(wasi.DefaultMemory)
	cmd := inv.verb("run WS MODULE [-- ARG...]", "Run a WASI module with the workspace as its /", func(args []string) (err error) {
		if job.Timeout < 0 || memory == 0 {
			return errors.New("--timeout cannot be negative, nor --memory zero")
		}
		job.Timeout, job.Memory = cmp.Or(job.Timeout, -1), int64(memory)
		job.Name, job.Args, job.Dir = strings.TrimSuffix(filepath.Base(args[1]), ".wasm"), args[2:], inside(job.Dir)
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		if job.Module, err = readModule(inv.hostPath(args[1])); err == nil {
			err = w.Run(inv.ctx, job)
		}
		return jobExit(args[1], err)
	})
	flags := cmd.Flags()
	flags.StringArrayVar(&job.Env, "env", nil, "give the module this variable (`KEY=VALUE`); may be repeated")
	flags.StringVar(&job.Dir, "cwd", "", "its working directory, passed as PWD (`PATH`)")
	flags.DurationVar(&job.Timeout, "timeout", wasi.DefaultTimeout, "stop it after this long; 0 for no limit")
	flags.Var(&memory, "memory", "the most memory that it may have")
	cmd.Example = "  cairn run task-1 ./fmt.wasm --timeout 30s -- -w src"
	return cmd
}

// readModule reads no more than is needed to tell that a file is too large.
func readModule(path string) ([]byte, error) {
	f, err := os.Open(path)
	var code []byte
	if err == nil {
		defer f.Close()
		code, err = io.ReadAll(io.LimitReader(f, wasi.MaxModuleSize+1))
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return code, err
}

func jobExit(module string, err error) error {
	status := statusNotStarted
	switch exited, ok := errors.AsType[*wasi.ExitError](err); {
	case err == nil:
		return nil
	case ok:
		return exit{status: cmp.Or(exited.Status&0xff, 1)} // 256 must not pass for success
	case errors.Is(err, wasi.ErrTimeout):
		status, err = statusTimeout, hinted{err, "--timeout sets it"}
	case errors.Is(err, wasi.ErrMemory):
		status, err = statusMemory, hinted{err, "--memory sets it"}
	case errors.Is(err, wasi.ErrTrap):
		status = statusTrap
	}
	return exit{status, fmt.Errorf("run %s: %w", module, err)}
}
