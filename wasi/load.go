package wasi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/wasi/internal/diskcache"
	"github.com/cairn/cairn/wasi/internal/engine"
	"github.com/cairn/cairn/wasi/internal/wire"
	"github.com/cairn/cairn/wasi/internal/worker"
)

// In a program whose GOMEMLIMIT is below this, workers compile on one core, and collect their garbage often.
const leanBelow = 256 << 20

// identify finds a job's module, and refuses one that is plainly unfit.
func (r *Runner) identify(job *Job) (module Tool, err error) {
	named := job.Module == nil && job.Tool != ""
	switch {
	case job.Shell:
		return Tool{}, nil // no module has this sum
	case !named:
		module = Tool{Size: int64(len(job.Module)), Read: func() ([]byte, error) { return job.Module, nil }}
		if err = engine.CheckHeader(job.Module); err != nil {
			err = fmt.Errorf("%w: %w", ErrBadModule, err)
		}
	case r.opts.FindTool == nil:
		err = fmt.Errorf("no tool %.140q: this runner has none", job.Tool)
	default:
		module, err = r.opts.FindTool(job.Tool)
	}
	if err == nil && module.Size > job.ModuleSize {
		err = over(ErrModuleSize, humanize.IBytes(uint64(job.ModuleSize)))
	}
	if err == nil && !named {
		module.Sum = r.sums.of(job.Module)
	}
	return module, err
}

func (r *Runner) cacheKey(module Tool) string {
	if r.opts.InProcess {
		return "local" + hex.EncodeToString(module.Sum[:]) // its code has checks for the timeout
	}
	return hex.EncodeToString(module.Sum[:])
}

// worker returns one that has the module: a warm one, or else a new one.
func (r *Runner) worker(ctx context.Context, job *Job, module Tool) (*warm, error) {
	key, isTool := poolKey{module.Sum, job.Memory}, job.Tool != ""
	if w := r.pool.take(key); w != nil {
		if isTool && !w.isTool {
			w.isTool = true
			r.cache.Promote(r.cacheKey(module))
		}
		return w, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, job.CompileTimeout, over(ErrCompileTimeout, job.CompileTimeout))
	defer cancel()
	if job.Shell {
		w, _, err := (&loader{Runner: r, job: job}).start(ctx, "", false)
		if err != nil {
			return nil, err
		}
		return &warm{Worker: w, key: key}, nil
	}
	code, err := module.Read()
	if err != nil {
		return nil, err
	}
	if job.Module == nil && sha256.Sum256(code) != module.Sum {
		return nil, fmt.Errorf("%w: its bytes do not match its sum", ErrBadModule)
	}
	w, err := (&loader{r, job, code, r.cacheKey(module)}).load(ctx)
	if err != nil {
		return nil, err
	}
	return &warm{Worker: w, key: key, isTool: isTool}, nil
}

// A loader gets one module into a new worker, by way of the cache on disk.
type loader struct {
	*Runner
	job  *Job
	code []byte
	key  string
}

var errBadCache = errors.New("the cache is of no use")

func (l *loader) load(ctx context.Context) (worker.Worker, error) {
	if w, err := l.fromCache(ctx); !errors.Is(err, errBadCache) {
		return w, err
	}
	if l.cache.Dir != "" {
		done, err := l.exclusively(ctx)
		if err != nil {
			return nil, err
		}
		defer done()
		if w, err := l.fromCache(ctx); !errors.Is(err, errBadCache) { // another job may have filled it
			return w, err
		}
		if w, err := l.fillCache(ctx); !errors.Is(err, errBadCache) {
			return w, err
		}
	}
	w, _, err := l.start(ctx, "", false)
	return w, err
}

// exclusively waits until no other job is compiling this module.
func (l *loader) exclusively(ctx context.Context) (done func(), err error) {
	for own := make(chan struct{}); ; {
		l.mu.Lock()
		other, busy := l.compiling[l.key]
		if !busy {
			l.compiling[l.key] = own
		}
		l.mu.Unlock()
		if !busy {
			return func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.compiling, l.key)
				close(own)
			}, nil
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (l *loader) fromCache(ctx context.Context) (worker.Worker, error) {
	entry := l.cache.Find(l.key, l.job.Tool != "")
	if entry == "" {
		return nil, errBadCache
	}
	w, _, err := l.start(ctx, entry, false)
	if errors.Is(err, errBadCache) {
		diskcache.Remove(entry) // it is for another processor, or another wazero
	}
	return w, err
}

func (l *loader) fillCache(ctx context.Context) (worker.Worker, error) {
	staged := l.cache.Stage()
	if staged == "" {
		return nil, errBadCache
	}
	w, heavy, err := l.start(ctx, staged, true)
	if err != nil {
		diskcache.Remove(staged)
		return nil, err
	}
	if kept := l.cache.Keep(staged, l.key, l.job.Tool != ""); kept && heavy {
		// What compiling took still counts against the limit, so a first run would have less than later ones.
		w.Close()
		return l.fromCache(ctx)
	}
	return w, nil
}

func (l *loader) start(ctx context.Context, cacheDir string, fill bool) (w worker.Worker, heavy bool, err error) {
	if w = worker.Local(); !l.opts.InProcess || l.job.Shell {
		if w, err = worker.Start(l.opts.Worker); err != nil {
			return nil, false, err
		}
	}
	loading := wire.Loading{Size: int64(len(l.code)), Memory: l.job.Memory, CacheDir: []byte(cacheDir), Fill: fill, Shell: l.job.Shell}
	loading.Lean = debug.SetMemoryLimit(-1) < leanBelow // that only asks
	result, err := w.Load(ctx, loading, l.code)
	if result.Outcome == wire.BadCache && cacheDir != "" {
		err = errBadCache
	} else if result.Outcome == wire.OutOfMemory {
		err = fmt.Errorf("compile the module: %w", l.job.failure(result))
	}
	if err = cmp.Or(err, l.job.failure(result)); err != nil {
		w.Close()
		return nil, false, err
	}
	return w, result.Heavy, nil
}
