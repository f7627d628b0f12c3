package worker

import (
	"bytes"
	"context"
	"sync"

	"github.com/cairn/cairn/wasi/internal/broker"
	"github.com/cairn/cairn/wasi/internal/engine"
	"github.com/cairn/cairn/wasi/internal/memory"
	"github.com/cairn/cairn/wasi/internal/wire"
)

type local struct {
	busy   sync.WaitGroup
	module *engine.Module
	memory int64
}

// Local returns a Worker that runs its module in this process, which a hostile one can harm.
func Local() Worker { return &local{} }

func (l *local) Load(ctx context.Context, loading wire.Loading, code []byte) (wire.Result, error) {
	l.memory, code = loading.Memory, bytes.Clone(code)
	l.busy.Add(1)
	return await(ctx, func() (result wire.Result, _ error) {
		defer l.busy.Done()
		l.module, result = engine.Load(ctx, code, loading, true)
		return result, nil
	})
}

func (l *local) Run(ctx context.Context, job wire.Job, b *broker.Broker) (wire.Result, error) {
	l.busy.Add(1)
	return await(ctx, func() (wire.Result, error) {
		defer l.busy.Done()
		defer b.Close()
		mem := memory.New(l.memory)
		defer mem.Free()
		return l.module.Run(ctx, job, mem, b)
	})
}

func (*local) Alive() bool { return true }

// Close does not wait: the code of a job that was left behind must stay mapped until it returns.
func (l *local) Close() {
	go func() {
		if l.busy.Wait(); l.module != nil {
			l.module.Close()
		}
	}()
}
