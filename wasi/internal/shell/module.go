package shell

import (
	"context"
	"errors"
	"sync"
	"syscall"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// runModule has the parent run a module, and carries its streams.
func (ss *session) runModule(spec proc.Spec, command wire.Command) int {
	command.Dir, command.Args, command.Env = []byte(spec.Dir), wire.Bytes(append([]string{spec.Name}, spec.Args...)), wire.Bytes(spec.Env)
	task, err := ss.client.Spawn(spec.Ctx, command)
	if err != nil {
		return complain(spec, proc.StatusCannotRun, "%s: %v\n", spec.Name, err)
	}
	defer task.Stop()
	var feeding sync.WaitGroup
	defer feeding.Wait()
	ctx, cancel := context.WithCancel(spec.Ctx)
	defer cancel()
	for {
		event, count, data, err := task.Next(ctx)
		if err != nil {
			return killedStatus(ctx)
		}
		switch event {
		case wire.WantsInput: // it may be polling, and print meanwhile
			feeding.Go(func() {
				buf := make([]byte, min(count, wire.MaxData))
				n, _ := spec.Files.Get(0).Read(ctx, buf) // any error is the end of its input
				if ctx.Err() == nil {
					_ = task.Feed(buf[:n]) // Next meets any error too
				} else {
					spec.Files.Get(0).Unread(buf[:n])
				}
			})
		case wire.Complained:
			spec.Files.Say(ctx, string(data))
		case wire.Printed:
			if _, err := spec.Files.Get(1).Write(ctx, data); errors.Is(err, syscall.EPIPE) {
				return proc.StatusBrokenPipe
			} else if err != nil && ctx.Err() == nil {
				return complain(spec, 1, "%s: write error: %v\n", spec.Name, err)
			}
		case wire.Ended:
			if len(data) > 0 {
				complain(spec, 0, "%s: %s\n", spec.Name, data)
			}
			return count & 0xff
		}
	}
}
