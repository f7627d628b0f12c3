package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/wasi"
)

// limitFlags adds a flag for each limit of compiling, and if running, for those of a job too.
func limitFlags(cmd *cobra.Command, l *wasi.Limits, running bool) {
	*l = wasi.DefaultLimits()
	flags := cmd.Flags()
	flags.Var(limit{&l.Memory, sizes}, "memory", "the most memory that it may have, compiling included; 0, here and below, is no limit")
	if running {
		flags.Var(limit{(*int64)(&l.Timeout), durations}, "timeout", "stop it after this long")
		flags.Var(limit{&l.Output, sizes}, "max-output", "stop it once it has printed this much")
		flags.Var(limit{&l.Written, sizes}, "max-written", "the most that it may write to files")
		flags.Var(limit{&l.Created, counts}, "max-created", "the most files, directories and links that it may make")
		flags.Var(limit{&l.OpenFiles, counts}, "max-open-files", "the most files that it may have open")
	}
	flags.Var(limit{&l.ModuleSize, sizes}, "max-module-size", "refuse a larger module")
	flags.Var(limit{(*int64)(&l.CompileTimeout), durations}, "compile-timeout", "give up compiling after this long")
	flags.Var(limit{(*int64)(&l.QueueTimeout), durations}, "queue-timeout", "give up waiting for other jobs after this long")
}

var jobErrors = []struct {
	err    error
	status int
	hint   string
}{
	{wasi.ErrTimeout, statusTimeout, "--timeout sets it"},
	{wasi.ErrMemory, statusMemory, "--memory sets it"},
	{wasi.ErrOutput, statusOverLimit, "--max-output sets it"},
	{wasi.ErrWritten, statusOverLimit, "--max-written sets it"},
	{wasi.ErrCreated, statusOverLimit, "--max-created sets it"},
	{wasi.ErrOpenFiles, statusOverLimit, "--max-open-files sets it"},
	{wasi.ErrModuleSize, statusNotStarted, "--max-module-size sets it"},
	{wasi.ErrCompileTimeout, statusNotStarted, "--compile-timeout sets it"},
	{wasi.ErrQueueTimeout, statusNotStarted, "--queue-timeout and " + envMaxJobs + " set those"},
}

// explainJob returns the exit status for a job's error, and that error with the flag that bears on it.
func explainJob(err error) (int, error) {
	for _, e := range jobErrors {
		if errors.Is(err, e.err) {
			return e.status, hinted{err, e.hint}
		}
	}
	switch {
	case errors.Is(err, wasi.ErrTrap):
		return statusTrap, err
	case errors.Is(err, wasi.ErrScript):
		return statusOverLimit, err
	}
	return statusNotStarted, err
}
