package wasi

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/memory"
	"github.com/cairn/cairn/wasi/internal/preview1"
)

// grace is how long a stopped job gets to unwind, before Run returns without it.
const grace = 250 * time.Millisecond

var errClosed = errors.New("the runner is closed")

// Runner runs jobs, any number at once, and keeps the modules that it has compiled.
type Runner struct {
	modules modules

	mu      sync.Mutex
	closing context.Context
	stop    context.CancelFunc
	runs    sync.WaitGroup
}

// NewRunner returns a Runner. If cacheDir is not empty, compiled modules are also kept there, up to
// 1 GiB. They are native code, so nobody else must be able to write to it.
func NewRunner(cacheDir string) *Runner {
	r := &Runner{modules: modules{dir: cacheDir}}
	r.closing, r.stop = context.WithCancel(context.Background())
	return r
}

// Close stops the jobs in progress and releases the compiled modules.
func (r *Runner) Close() error {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.runs.Wait()
	return r.modules.close()
}

// Run runs a job with fsys as its "/", and returns nil if it exits with status 0. Otherwise the error is
// an [*ExitError], or wraps ErrTimeout, ErrMemory, ErrTrap or ctx's cause, or says why the job did not
// start. A guest that writes to a closed pipe ends with status 141, as if by SIGPIPE.
func (r *Runner) Run(ctx context.Context, fsys vfs.FS, job Job) error {
	r.mu.Lock()
	if r.closing.Err() != nil {
		r.mu.Unlock()
		return errClosed
	}
	r.runs.Add(1)
	r.mu.Unlock()
	defer r.runs.Done()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(r.closing, func() { cancel(errClosed) })()

	files := vfs.NewFiles(fsys)
	env, err := job.environment(files)
	if err != nil {
		return err
	}
	m, err := r.modules.get(ctx, job.Module)
	if err != nil {
		return err
	}
	if timeout := cmp.Or(job.Timeout, DefaultTimeout); timeout > 0 {
		defer time.AfterFunc(timeout, func() { cancel(fmt.Errorf("%w: the limit is %v", ErrTimeout, timeout)) }).Stop()
	}

	done := make(chan error, 1)
	go func() {
		err := execute(ctx, m, files, &job, env)
		r.modules.release(m)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	// A guest that is stuck in a stream's Write is left there. It can do nothing more.
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
		return context.Cause(ctx)
	}
}

func execute(ctx context.Context, m *module, files *vfs.Files, job *Job, env []string) (err error) {
	mem := memory.New(cmp.Or(job.Memory, DefaultMemory))
	defer mem.Free()
	defer func() {
		// wazero panics if it is refused a module's first pages.
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %v", ErrTrap, p)
		}
		switch {
		case err == nil:
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case mem.Refused():
			err = fmt.Errorf("%w: the limit is %s", ErrMemory, humanize.IBytes(mem.Limit()))
		}
	}()

	process, err := preview1.NewProcess(ctx, files, job.Stdin, job.Stdout, job.Stderr)
	if err != nil {
		return err
	}
	defer process.Close()
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().
		WithArgs(append([]string{cmp.Or(job.Name, "tool")}, job.Args...)...).
		WithSysWalltime().WithNanotime(process.Nanotime, 1).WithRandSource(rand.Reader).WithOsyield(runtime.Gosched)
	for _, v := range env {
		key, value, _ := strings.Cut(v, "=")
		config = config.WithEnv(key, value)
	}

	guestCtx := process.Attach(experimental.WithMemoryAllocator(ctx, mem))
	instance, err := m.runtime.InstantiateModule(guestCtx, m.compiled, config)
	if err != nil {
		return outcome(err, strings.Contains(err.Error(), "wasm error"))
	}
	defer instance.Close(context.WithoutCancel(ctx))
	_, err = instance.ExportedFunction("_start").Call(guestCtx)
	return outcome(err, true)
}

func outcome(err error, started bool) error {
	exit, exited := errors.AsType[*sys.ExitError](err)
	switch {
	case err == nil || exited && exit.ExitCode() == 0:
		return nil
	case exited:
		return &ExitError{int(int32(exit.ExitCode()))}
	case started:
		return fmt.Errorf("%w: %s", ErrTrap, strings.TrimPrefix(err.Error(), "wasm error: "))
	}
	return fmt.Errorf("%w: %w", ErrBadModule, err)
}
