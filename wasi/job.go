// Package wasi runs WASI preview1 modules on a [vfs.FS], within limits of time and memory.
//
// A guest has the filesystem as "/", its arguments, the environment that it is given, three streams,
// clocks and randomness. It has no host files, no host environment and no network.
//
// Guests run in this process. That holds for a module that is wrong, but not for one that is hostile:
// docs/tools.md lists what the limits do not cover.
package wasi

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/vfs"
)

// Defaults for a job's limits.
const (
	DefaultTimeout = 10 * time.Minute
	DefaultMemory  = 1 << 30
)

// MaxModuleSize is the size of the largest module that is run.
const MaxModuleSize = 256 << 20

// Job is one run of a module: plain data, and three streams.
type Job struct {
	Module []byte
	Name   string   // the guest's argv[0]; the default is "tool"
	Args   []string // after Name
	Env    []string // the whole environment, as "KEY=value"
	// Dir is the working directory. Preview1 has none, so the guest learns of it from PWD.
	Dir string

	Timeout time.Duration // from when the module starts; 0 is the default, and below 0 no limit
	Memory  int64         // bytes of linear memory; 0 is the default

	// A nil Stdin is empty, and nil outputs are discarded. A call on one that blocks does not hold up
	// the end of the job, and so may outlast it.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Why a job that had started did not end by itself.
var (
	ErrTimeout = errors.New("the job ran out of time")
	ErrMemory  = errors.New("the job ran out of memory")
	ErrTrap    = errors.New("the module trapped")
)

// ErrBadModule is why a job with something other than a WASI preview1 command did not start.
var ErrBadModule = errors.New("cannot run the module")

// ExitError is the status of a guest that exited with one other than 0.
type ExitError struct{ Status int }

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Status) }

// environment checks the job's settings and returns the guest's variables. Later ones win.
func (j *Job) environment(files *vfs.Files) ([]string, error) {
	if j.Memory < 0 {
		return nil, fmt.Errorf("the memory limit %d is negative", j.Memory)
	}
	for _, v := range j.Env {
		if strings.IndexByte(v, '=') < 1 {
			return nil, fmt.Errorf("the variable %q is not KEY=value", v)
		}
	}
	if j.Dir == "" {
		return j.Env, nil
	}
	dir, err := files.OpenFile(j.Dir, vfs.OpenDirectory, 0)
	if err != nil {
		return nil, fmt.Errorf("the working directory: %w", err)
	}
	defer dir.Close()
	return append(slices.Clip(j.Env), "PWD="+dir.Handle().Path()), nil
}
