package wasi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/broker"
	"github.com/cairn/cairn/wasi/internal/diskcache"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// Options tune a Runner. A nil *Options gives the defaults.
type Options struct {
	// MaxJobs run at once, and others queue. The default is twice the cores, and at least 8.
	MaxJobs int
	// IdleWorkers stay, each with one compiled module, for up to five minutes. The default is 8; below 0,
	// each job has a new worker.
	IdleWorkers int

	// CacheDir, if set, keeps compiled modules. They are native code, so nobody else must be able to write to it.
	CacheDir string
	// CacheSize bounds that folder. Tools have half, and other modules half. The default is 2 GiB.
	CacheSize int64

	// Worker is an executable to start as the worker instead of this program: cairn, or any other that
	// imports this package. It is for a program that cannot be started without its environment.
	Worker string
	// InProcess runs jobs in this process, at about half the speed. It is only for trusted modules:
	// a hostile one can outlast Timeout, and Memory then bounds only linear memory. The shell always has a worker.
	InProcess bool

	// FindTool finds the module of a job's Tool.
	FindTool func(name string) (Tool, error)
	// ListTools names the tools that are commands in the shell.
	ListTools func() ([]string, error)
}

// Runner runs jobs, and keeps their workers warm. It is safe for concurrent use.
type Runner struct {
	opts  Options
	cache diskcache.Cache
	turns chan struct{} // holds a token for each job that has its turn
	pool  pool
	sums  sums

	mu        sync.Mutex
	compiling map[string]chan struct{} // by cache key; closed when done
	closing   context.Context
	stop      context.CancelFunc
	runs      sync.WaitGroup
}

// NewRunner returns a Runner. It starts no worker until there is a job.
func NewRunner(opts *Options) *Runner {
	o := *cmp.Or(opts, &Options{})
	if o.MaxJobs <= 0 {
		o.MaxJobs = max(8, 2*runtime.GOMAXPROCS(0))
	}
	if o.Worker != filepath.Base(o.Worker) {
		o.Worker = absolute(o.Worker)
	}
	r := &Runner{
		opts: o, cache: diskcache.Cache{Dir: absolute(o.CacheDir), Size: resolve(o.CacheSize, 2<<30)},
		turns: make(chan struct{}, o.MaxJobs), pool: pool{size: cmp.Or(o.IdleWorkers, 8)}, compiling: map[string]chan struct{}{},
	}
	r.closing, r.stop = context.WithCancel(context.Background())
	return r
}

// absolute is for paths that a worker, which starts in "/", must find.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}

// Close stops the jobs in progress and ends every worker.
func (r *Runner) Close() error {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.runs.Wait()
	r.pool.close()
	return nil
}

// Run runs a job with fsys as its "/", or with no files if that is nil. It returns nil if the guest exits
// with status 0. Otherwise the error wraps one of this package's or ctx's cause, or is an [*ExitError], or
// says why the job did not start. A guest that writes to a closed pipe ends with status 141, as if by SIGPIPE.
func (r *Runner) Run(ctx context.Context, fsys vfs.FS, job Job) error {
	start, err := job.prepare(fsys)
	if err != nil {
		return err
	}
	return r.withWorker(ctx, &job, func(ctx context.Context, w *warm) error {
		ctx, cancel := context.WithTimeoutCause(ctx, job.Timeout, over(ErrTimeout, job.Timeout))
		defer cancel()
		return r.serve(ctx, w, fsys, &job, start, nil)
	})
}

// serve runs a job in its worker. Script is nil, or the broker of the script that runs it.
func (r *Runner) serve(ctx context.Context, w *warm, fsys vfs.FS, job *Job, start wire.Job, script *broker.Broker) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	config := broker.Config{
		FS: fsys, ReadOnly: job.ReadOnly, Stdin: job.Stdin, Stdout: job.Stdout, Stderr: job.Stderr, Script: script,
		Limits: broker.Limits{OpenFiles: job.OpenFiles, Output: job.Output, Written: job.Written, Created: job.Created},
	}
	if job.Shell {
		config.Commands, config.Terminal = modules{r, fsys, job, make(chan struct{}, 1)}, job.Terminal
	}
	b, err := broker.New(ctx, stop, config)
	if err != nil {
		return err
	}
	result, err := w.Run(ctx, start, b)
	exceeded := b.Exceeded()
	w.spent = err != nil || exceeded != nil || result.Heavy || result.Outcome != wire.Exited
	return verdict(cmp.Or(err, job.failure(result)), exceeded)
}

// Compile does all that Run does before a job starts, so it tells whether the module can run, and makes
// the next job of it start fast.
func (r *Runner) Compile(ctx context.Context, job Job) error {
	return r.withWorker(ctx, &job, func(context.Context, *warm) error { return nil })
}

// withWorker resolves the job's limits, waits for its turn, and calls fn with a worker that has its module.
func (r *Runner) withWorker(ctx context.Context, job *Job, fn func(context.Context, *warm) error) error {
	r.mu.Lock()
	if r.closing.Err() != nil {
		r.mu.Unlock()
		return ErrClosed
	}
	r.runs.Add(1)
	r.mu.Unlock()
	defer r.runs.Done()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(r.closing, func() { cancel(ErrClosed) })()

	job.Limits = job.resolved()
	module, err := r.identify(job)
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	leave, err := r.Admit(ctx, job.QueueTimeout)
	if err != nil {
		return err
	}
	defer leave()
	w, err := r.worker(ctx, job, module)
	if err != nil {
		return err
	}
	defer r.pool.put(w)
	return fn(ctx, w)
}

// Admit waits for one of the MaxJobs turns, as Run does, and holds it until leave is called. It is for work of
// another kind that shares the limit. The timeout, and the error after it, are those of [Limits.QueueTimeout].
func (r *Runner) Admit(ctx context.Context, timeout time.Duration) (leave func(), err error) {
	leave = sync.OnceFunc(func() { <-r.turns })
	select {
	case r.turns <- struct{}{}:
		return leave, nil
	default:
	}
	timeout = resolve(timeout, DefaultLimits().QueueTimeout)
	select { // a channel serves those who wait in order
	case r.turns <- struct{}{}:
		return leave, nil
	case <-time.After(timeout):
		return nil, fmt.Errorf("%w, and jobs run %d at a time", over(ErrQueueTimeout, timeout), r.opts.MaxJobs)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-r.closing.Done():
		return nil, ErrClosed
	}
}

// failure returns the error that a result stands for.
func (j *Job) failure(result wire.Result) error {
	switch cause := strings.TrimSpace(result.Cause); result.Outcome {
	case wire.Exited:
		if result.Status == 0 {
			return nil
		}
		return &ExitError{int(result.Status)}
	case wire.Trapped:
		return fmt.Errorf("%w: %s", ErrTrap, cause)
	case wire.OutOfMemory:
		return over(ErrMemory, humanize.IBytes(uint64(j.Memory)))
	case wire.Exceeded:
		return fmt.Errorf("%w: %s", ErrScript, cause)
	case wire.Refused:
		return fmt.Errorf("%w: %s", ErrBadModule, cause)
	default:
		return fmt.Errorf("%w: %s", ErrWorker, cause)
	}
}

// verdict weighs how a job ended against a limit that it met on the way, if it did. A guest that was
// refused a write has failed whatever it says. One that was refused a descriptor may have coped.
func verdict(err, exceeded error) error {
	const statusBrokenPipe = 128 + 13
	_, exited := errors.AsType[*ExitError](err)
	switch gaveUp := exited || errors.Is(err, ErrTrap); {
	case exceeded != nil && (gaveUp || err == nil && !errors.Is(exceeded, ErrOpenFiles)):
		return exceeded
	case errors.Is(err, broker.ErrBrokenPipe):
		return &ExitError{statusBrokenPipe}
	}
	return err
}
